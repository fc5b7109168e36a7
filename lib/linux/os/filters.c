#include <sys/ioctl.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/vfs.h>

#include <fcntl.h>
#include <linux/magic.h>
#include <poll.h>
#include <time.h>
#include <unistd.h>

#include "linux/os/descendants.h"
#include "linux/os/filters.h"
#include "util/clock.h"
#include "util/fd.h"

/* Coarse, so that a server which wakes now and then seems idle. */
#define CPU_STEP_NS 100000000

/*
 * A process's stdin or stdout if that is a pipe, or -1.  The process can put
 * any file there, so it is opened only once it is known.
 */
static int
open_pipe(pid_t pid, int number, ino_t except)
{
	autofree char *path = xasprintf("/proc/%d/fd/%d", pid, number);
	autoclose int file = open(path, O_PATH | O_CLOEXEC);
	struct statfs fs;
	struct stat st;

	if (file < 0 || fstatfs(file, &fs) < 0 || fs.f_type != PIPEFS_MAGIC ||
	    fstat(file, &st) < 0 || st.st_ino == except)
		return -1;

	autofree char *handle = xasprintf("/proc/self/fd/%d", file);
	return open(handle,
	    (number == STDIN_FILENO ? O_RDONLY : O_WRONLY) | O_NONBLOCK |
		O_CLOEXEC);
}

static uint64_t
cpu_steps(pid_t pid)
{
	struct timespec used;
	clockid_t clock;

	if (clock_getcpuclockid(pid, &clock) != 0 ||
	    clock_gettime(clock, &used) < 0)
		return 0;
	return ((uint64_t)used.tv_sec * 1000000000 + (uint64_t)used.tv_nsec) /
	    CPU_STEP_NS;
}

/* A socket or a terminal cannot be opened again to ask whether it is full. */
static bool
is_blocked_in_write(pid_t pid)
{
	autofree char *path = xasprintf("/proc/%d/syscall", pid);
	autoclose int fd = open(path, O_RDONLY | O_CLOEXEC);
	autobuf struct buf text = { 0 };

	if (fd < 0 || fd_read_all(fd, 256, &text) < 0)
		return false;

	long number = strtol(buf_str(&text), NULL, 10);
	return number == SYS_write || number == SYS_writev;
}

/* 0 unless it is a filter. */
static uint64_t
progress_of(pid_t pid, ino_t except)
{
	autoclose int in = open_pipe(pid, STDIN_FILENO, except);
	autoclose int out = open_pipe(pid, STDOUT_FILENO, 0);
	struct pollfd ends[] = { { in, 0, 0 }, { out, POLLOUT, 0 } };
	int unread = 0;

	poll(ends, NITEMS(ends), 0);
	if (!(ends[0].revents & POLLHUP) || (ends[1].revents & POLLERR))
		return 0;
	if (out >= 0 ? !(ends[1].revents & POLLOUT) : is_blocked_in_write(pid))
		return (uint64_t)clock_ms();
	ioctl(in, FIONREAD, &unread);
	return 1 + (uint64_t)unread;
}

/*
 * A daemon may have such an input too, but it has left the session.  A filter's
 * work may be done by its children, as with xargs.
 */
static uint64_t
look(pid_t init, ino_t except)
{
	struct pids below = { 0 };
	uint64_t filters = 0, cpu = 0;

	descendants_list(init, &below);
	VEC_FOREACH(pid, &below) {
		if (getsid(*pid) != init)
			continue;
		filters += progress_of(*pid, except);
		cpu += cpu_steps(*pid);
	}
	free(below.v);
	return filters != 0 ? filters + (cpu << 32) : 0;
}

/* One look can miss the turn from one filter to the next. */
uint64_t
filters_progress(pid_t init, ino_t except)
{
	uint64_t first = look(init, except);

	return first != 0 ? first : look(init, except);
}
