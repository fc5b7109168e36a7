#include <sys/mount.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include <errno.h>
#include <fcntl.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <unistd.h>

#include "linux/confine/privileges.h"
#include "linux/launch/sibling.h"
#include "util/compat.h"
#include "util/fd.h"

#define CONTROL_FD 3

/* The user namespace is first: it gives the right to join the others. */
static const char *const shared[] = { "user", "net", "ipc", "uts", "pid" };

static _Noreturn void
fail(const char *step)
{
	dprintf(STDERR_FILENO, "cannot %s: %s\n", step, strerror(errno));
	_exit(1);
}

static int
open_namespace(pid_t first, const char *kind)
{
	autofree char *path = xasprintf("/proc/%d/ns/%s", first, kind);
	int fd = open(path, O_RDONLY | O_CLOEXEC);

	if (fd < 0)
		fail("open the sandbox's namespaces");
	return fd;
}

static void
join_namespaces(pid_t first)
{
	int fds[NITEMS(shared)];

	for (size_t i = 0; i < NITEMS(shared); i++)
		fds[i] = open_namespace(first, shared[i]);
	for (size_t i = 0; i < NITEMS(shared); i++)
		if (setns(fds[i], 0) < 0)
			fail("join the sandbox's namespaces");
	if (unshare(CLONE_NEWNS) < 0 ||
	    mount(NULL, "/", NULL, MS_REC | MS_PRIVATE, NULL) < 0)
		fail("make a mount namespace");
}

/* The sandbox's commands can see us now.  Their Landlock rules keep them off.
 */
static _Noreturn void
become_init(int control, bool weaker, const char *self)
{
	if (!weaker &&
	    mount("proc", "/proc", "proc", MS_NOSUID | MS_NODEV | MS_NOEXEC,
		NULL) < 0)
		fail("mount /proc");
	for (int number = 0; prctl(PR_CAPBSET_DROP, number) == 0; number++)
		continue;
	if (errno != EINVAL || privileges_keep_capabilities(0) < 0)
		fail("give up every capability");
	if (chdir("/") < 0 || dup2(control, CONTROL_FD) < 0 ||
	    fcntl(CONTROL_FD, F_SETFD, 0) < 0)
		fail("prepare the init");
	execle(self, self, INIT_FLAG, "3", NULL, (char *[]){ NULL });
	fail("execute the init");
}

/* Unlike process 1, this init can be stopped by a command: undo that. */
static _Noreturn void
supervise(pid_t init)
{
	int status;

	closefrom(0);
	privileges_keep_capabilities(0);
	while (waitpid(init, &status, WUNTRACED) == init && WIFSTOPPED(status))
		kill(init, SIGCONT);
	_exit(0);
}

static _Noreturn void
launch(const struct bwrap *ends, pid_t first, const char *self)
{
	sigset_t all;

	sigfillset(&all);
	sigprocmask(SIG_BLOCK, &all, NULL);
	setsid();
	prctl(PR_SET_NAME, "sbx-launch");
	if (dup2(ends->output, STDERR_FILENO) < 0)
		_exit(1);
	join_namespaces(first);

	pid_t init = fork();
	if (init == 0)
		become_init(ends->control, ends->weaker, self);
	if (init < 0)
		fail("start a process");
	dprintf(ends->info, "{ \"child-pid\": %d }\n", init);
	supervise(init);
}

int
sibling_start(struct bwrap *b, pid_t first, bool weaker, const char *self,
    struct error *err)
{
	int control[2] = { -1, -1 }, info[2] = { -1, -1 },
	    output[2] = { -1, -1 };
	bool made = fd_socketpair(control) == 0 && fd_pipe(info) == 0 &&
	    fd_pipe(output) == 0;
	pid_t pid = made ? fork() : -1;

	if (pid == 0)
		launch(&(struct bwrap){ .weaker = weaker,
			   .control = control[1],
			   .info = info[1],
			   .output = output[1] },
		    first, self);
	*b = (struct bwrap){ xstrdup(self), weaker, pid,
		pid < 0 ? -1 : (int)syscall(SYS_pidfd_open, pid, 0), control[0],
		info[0], output[0] };
	fd_close(&control[1]);
	fd_close(&info[1]);
	fd_close(&output[1]);
	return b->ended < 0 ? error_sys(err, "cannot start a compartment") : 0;
}
