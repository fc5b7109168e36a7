#include <sys/stat.h>
#include <sys/vfs.h>

#include <fcntl.h>
#include <linux/magic.h>
#include <poll.h>
#include <unistd.h>

#include "linux/os/descendants.h"
#include "linux/os/filters.h"
#include "util/fd.h"

/*
 * Whether a process's stdin or stdout is a pipe whose other end is closed.  The
 * process can put any file there, so it is opened only once it is known.
 */
static bool
has_broken_pipe(pid_t pid, int number, ino_t except)
{
	autofree char *path = xasprintf("/proc/%d/fd/%d", pid, number);
	autoclose int file = open(path, O_PATH | O_CLOEXEC);
	struct statfs fs;
	struct stat st;

	if (file < 0 || fstatfs(file, &fs) < 0 || fs.f_type != PIPEFS_MAGIC ||
	    fstat(file, &st) < 0 || st.st_ino == except)
		return false;

	autofree char *handle = xasprintf("/proc/self/fd/%d", file);
	autoclose int end = open(handle,
	    (number == STDIN_FILENO ? O_RDONLY : O_WRONLY) | O_NONBLOCK |
		O_CLOEXEC);
	return poll(&(struct pollfd){ end, 0, 0 }, 1, 0) > 0;
}

/* A daemon may have such an input too, but it has left the session. */
static bool
look(pid_t init, ino_t except)
{
	struct pids below = { 0 };
	bool found = false;

	descendants_list(init, &below);
	VEC_FOREACH(pid, &below)
		found = found ||
		    (getsid(*pid) == init &&
			has_broken_pipe(*pid, STDIN_FILENO, except) &&
			!has_broken_pipe(*pid, STDOUT_FILENO, 0));
	free(below.v);
	return found;
}

/* One look can miss the turn from one filter to the next. */
bool
filters_at_work(pid_t init, ino_t except)
{
	for (int looks = 0; looks < 2; looks++)
		if (look(init, except))
			return true;
	return false;
}
