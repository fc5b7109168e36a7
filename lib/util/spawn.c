#include <sys/wait.h>

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>

#include "util/compat.h"
#include "util/fd.h"
#include "util/spawn.h"
#include "util/status.h"
#include "util/vec.h"

#define OUTPUT_MAX 65536

/* macOS has only a deprecated vfork, which copies as fork does. */
#ifdef __APPLE__
#define FORK fork
#else
#define FORK vfork
#endif

/*
 * Makes spec->fds the descriptors from 0 up, moves *failure to the next number,
 * and closes all others.
 */
static int
place_descriptors(const struct spawn *spec, int *failure)
{
	int from[SPAWN_FDS_MAX], count = spec->fd_count;
	int moved = fcntl(*failure, F_DUPFD, count + 1);

	if (moved < 0)
		return -1;
	*failure = moved;
	/*
	 * Copy each above the targets first: a source may be another's target.
	 */
	for (int i = 0; i < count; i++) {
		int fd =
		    spec->fds[i] < 0 ? open("/dev/null", O_RDWR) : spec->fds[i];

		if (fd < 0 || (from[i] = fcntl(fd, F_DUPFD, count + 1)) < 0)
			return -1;
	}
	for (int i = 0; i < count; i++)
		if (dup2(from[i], i) < 0)
			return -1;
	if (dup2(moved, count) < 0)
		return -1;
	*failure = count;
	closefrom(count + 1);
	return fcntl(count, F_SETFD, FD_CLOEXEC);
}

/*
 * Runs in the child.  On an error it writes errno to failure, a close-on-exec
 * pipe.
 */
static _Noreturn void
execute(const struct spawn *spec, int failure)
{
	static char *const no_variables[] = { NULL };
	sigset_t none;

	for (int number = 1; number < NSIG; number++)
		signal(number, SIG_DFL);
	if ((spec->same_group || setsid() >= 0) && chdir("/") == 0 &&
	    place_descriptors(spec, &failure) == 0 &&
	    (spec->prepare == NULL || spec->prepare(spec->arg) == 0)) {
		sigemptyset(&none);
		if (!spec->block_signals)
			sigprocmask(SIG_SETMASK, &none, NULL);
		execve(spec->program ? spec->program : spec->argv[0],
		    spec->argv, spec->env ? spec->env : no_variables);
	}
	int code = errno;
	fd_write_all(failure, &code, sizeof(code));
	_exit(STATUS_NOT_FOUND);
}

/* posix_spawn(3) would leave two real-time signals ignored in the child. */
static pid_t
start_child(const struct spawn *spec, int failure)
{
	/* NOLINTBEGIN(clang-analyzer-*fork): only system calls follow. */
	pid_t pid = FORK();

	if (pid == 0)
		execute(spec, failure);
	/* NOLINTEND(clang-analyzer-*fork) */
	return pid;
}

pid_t
spawn_start(const struct spawn *spec)
{
	sigset_t all, before;
	int ends[2];

	if (fd_pipe(ends) < 0)
		return -1;
	autoclose int reader = ends[0], writer = ends[1];

	/* Our handlers must not run in the child. */
	sigfillset(&all);
	pthread_sigmask(SIG_SETMASK, &all, &before);
	pid_t pid = start_child(spec, writer);
	int code = errno;
	fd_close(&writer);
	if (pid > 0 && read(reader, &code, sizeof(code)) > 0) {
		spawn_wait(pid);
		pid = -1;
	}
	pthread_sigmask(SIG_SETMASK, &before, NULL);
	errno = code;
	return pid;
}

int
spawn_wait(pid_t pid)
{
	int status;

	while (waitpid(pid, &status, 0) < 0)
		if (errno != EINTR)
			return -1;
	return status;
}

int
spawn_run(struct buf *output, ...)
{
	autostrv struct strv argv = { 0 };
	int ends[2];
	va_list words;

	va_start(words, output);
	for (const char *word; (word = va_arg(words, const char *)) != NULL;)
		strv_add(&argv, word);
	va_end(words);

	if (argv.n == 0 || fd_pipe(ends) < 0)
		return -1;
	autoclose int reader = ends[0], writer = ends[1];
	siginfo_t info;

	/*
	 * The pipe is read only after the child exits, so a full pipe must not
	 * block it.
	 */
	fd_set_nonblocking(writer);
	pid_t pid = spawn_start(&(struct spawn){ .argv = argv.v,
	    .fds = (int[]){ -1, writer, writer },
	    .fd_count = 3 });
	fd_close(&writer);
	if (pid < 0 &&
	    (errno == EAGAIN || errno == ENOMEM || errno == EMFILE ||
		errno == ENFILE))
		return -1;
	if (pid < 0) {
		buf_printf(
		    output, "cannot run %s: %s\n", argv.v[0], strerror(errno));
		return STATUS_NOT_FOUND << 8;
	}
	/*
	 * Kill the whole group before reading: a bubblewrap that dies while
	 * starting leaves a child that holds the pipe open.
	 */
	waitid(P_PID, pid, &info, WEXITED | WNOWAIT);
	kill(-pid, SIGKILL);
	fd_read_all(reader, OUTPUT_MAX, output);
	return spawn_wait(pid);
}

int
spawn_read(char *const *argv, size_t max, struct buf *output)
{
	int ends[2];

	if (fd_pipe(ends) < 0)
		return -1;
	pid_t pid = spawn_start(&(struct spawn){ .argv = argv,
	    .env = environ,
	    .fds = (int[]){ -1, ends[1], -1 },
	    .fd_count = 3 });
	fd_close(&ends[1]);
	int result = fd_read_all(ends[0], max, output);
	fd_close(&ends[0]);
	return pid > 0 && spawn_wait(pid) == 0 ? result : -1;
}
