#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <unistd.h>

#include "linux/launch/bwrap.h"
#include "util/compat.h"
#include "util/fd.h"
#include "util/signals.h"
#include "util/spawn.h"

/* The descriptors that bubblewrap starts with. */
enum {
	CONTROL_FD = 3,
	INFO_FD,
	INFO_READER_FD,
	FD_COUNT,
};

/*
 * There is no --die-with-parent, and bubblewrap holds a reader of its own info
 * pipe: if it dies in mid-start, its child waits for it for ever.  The init
 * ends the sandbox when the control socket closes.
 *
 * There is no cgroup namespace.  Programs find their memory and CPU limits by
 * /proc/self/cgroup, whose path must fit the host's /sys/fs/cgroup.
 */
void
bwrap_arguments(
    const char *path, bool weaker, const char *self, struct strv *argv)
{
	strv_add_all(argv, path, "--unshare-user", "--unshare-pid",
	    "--unshare-net", "--unshare-ipc", "--unshare-uts", "--cap-drop",
	    "ALL", "--as-pid-1", "--ro-bind", "/", "/", "--chdir", "/", NULL);
	if (!weaker)
		strv_add_all(argv, "--proc", "/proc", NULL);
	strv_add(argv, "--info-fd");
	strv_push(argv, xasprintf("%d", INFO_FD));
	strv_add_all(argv, "--", self, INIT_FLAG, NULL);
	strv_push(argv, xasprintf("%d", CONTROL_FD));
}

int
bwrap_start(struct bwrap *b, const char *path, bool weaker, const char *self,
    struct error *err)
{
	int control[2] = { -1, -1 }, info[2] = { -1, -1 },
	    output[2] = { -1, -1 };
	autostrv struct strv argv = { 0 };
	int code = 0;

	bwrap_arguments(path, weaker, self, &argv);
	*b = (struct bwrap){ .path = xstrdup(path), .weaker = weaker };
	/* No signal that is meant for the command may stop or kill it. */
	if (fd_socketpair(control) < 0 || fd_pipe(info) < 0 ||
	    fd_pipe(output) < 0 ||
	    (b->pid = spawn_start(&(struct spawn){ .argv = argv.v,
		 .fds = (int[]){ output[0], output[1], output[1], control[1],
		     info[1], info[0] },
		 .fd_count = FD_COUNT,
		 .block_signals = true })) < 0)
		code = errno;
	b->control = control[0];
	b->info = info[0];
	b->output = output[0];
	fd_close(&control[1]);
	fd_close(&info[1]);
	fd_close(&output[1]);
	b->ended = code == 0 ? (int)syscall(SYS_pidfd_open, b->pid, 0) : -1;
	if (b->ended >= 0)
		return 0;
	if (code == 0) {
		code = errno;
		bwrap_wait(b, NULL);
	}
	bwrap_free(b);
	errno = code;
	return error_sys(err, "cannot start %s", path);
}

bool
bwrap_wait_ready(const struct bwrap *b, int other)
{
	struct pollfd ready[] = { { b->control, POLLIN, 0 },
		{ b->ended, POLLIN, 0 }, { other, POLLIN, 0 } };
	char byte;

	return signals_poll(ready, NITEMS(ready)) == 0 &&
	    recv(b->control, &byte, 1, MSG_PEEK | MSG_DONTWAIT) == 1;
}

int
bwrap_wait(struct bwrap *b, struct buf *output)
{
	int status = -1;

	fd_close(&b->control);
	if (b->pid > 0) {
		siginfo_t info;

		/* One that died in mid-start has left a child in its group. */
		waitid(P_PID, b->pid, &info, WEXITED | WNOWAIT);
		kill(-b->pid, SIGKILL);
		waitpid(b->pid, &status, 0);
	}
	b->pid = 0;
	if (output != NULL && fd_set_nonblocking(b->output) == 0) {
		ssize_t n = read(b->output, buf_reserve(output, 4096), 4096);

		buf_resize(output, output->len + (n > 0 ? n : 0));
	}
	return status;
}

void
bwrap_free(struct bwrap *b)
{
	if (b->path == NULL)
		return;
	fd_close(&b->control);
	fd_close(&b->ended);
	fd_close(&b->info);
	fd_close(&b->output);
	free(TAKE(b->path));
	b->pid = 0;
}
