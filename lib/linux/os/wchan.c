#include <errno.h>
#include <fcntl.h>
#include <glob.h>
#include <string.h>
#include <unistd.h>

#include "linux/os/descendants.h"
#include "linux/os/wchan.h"
#include "util/clock.h"
#include "util/fd.h"

#define HIDDEN_AFTER_MS 300

static bool seen; /* some wchan was shown, so this kernel hides none */

/* The kernel names the function that a process sleeps in, or says "0". */
static void
read_name(const char *path, struct buf *name)
{
	autoclose int fd = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);

	if (fd >= 0)
		fd_read_all(fd, 256, name);
}

bool
wchan_is_poll(const char *path)
{
	autobuf struct buf name = { 0 };

	read_name(path, &name);
	return strstr(buf_str(&name), "poll") != NULL ||
	    strstr(buf_str(&name), "select") != NULL;
}

/* One look proves nothing: a process that is still on a run queue says "0". */
static bool
stays_hidden(bool shown_now)
{
	static int64_t first_look;

	if (first_look == 0)
		first_look = clock_ms();
	seen |= shown_now;
	return !seen && clock_ms() - first_look >= HIDDEN_AFTER_MS;
}

bool
wchan_is_hidden(pid_t poller)
{
	autofree char *path = xasprintf("/proc/%d/wchan", poller);

	return stays_hidden(seen || wchan_is_poll(path));
}

/* Whether a file that matches, other than skipped, is that of a poller. */
static bool
any_polls(const char *pattern, const char *skipped)
{
	bool found = false;
	glob_t threads;

	if (glob(pattern, GLOB_NOSORT, NULL, &threads) != 0)
		return false;
	for (size_t i = 0; i < threads.gl_pathc && !found; i++)
		found = strcmp(threads.gl_pathv[i], skipped) != 0 &&
		    wchan_is_poll(threads.gl_pathv[i]);
	globfree(&threads);
	return found;
}

bool
wchan_may_poll(pid_t init)
{
	autofree char *pattern =
	    xasprintf("/proc/%d/root/proc/[0-9]*/task/*/wchan", init);
	autofree char *own =
	    xasprintf("/proc/%d/root/proc/1/task/1/wchan", init);

	return wchan_is_hidden(init) || any_polls(pattern, own);
}

static bool
is_named(pid_t pid)
{
	autofree char *path = xasprintf("/proc/%d/wchan", pid);
	autobuf struct buf name = { 0 };

	read_name(path, &name);
	return name.len > 1;
}

/* This init hides its own wchan, so any other process must prove them shown. */
bool
wchan_may_poll_below(pid_t init)
{
	struct pids below = { 0 };
	bool shown = is_named(getppid()), found = false;

	descendants_list(init, &below);
	VEC_FOREACH(pid, &below) {
		autofree char *pattern =
		    xasprintf("/proc/%d/task/*/wchan", *pid);

		shown |= is_named(*pid);
		found |= any_polls(pattern, "");
	}
	free(below.v);
	return stays_hidden(shown) || found;
}
