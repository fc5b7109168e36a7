#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <unistd.h>

#include "linux/notify/processes_inside.h"
#include "util/compat.h"
#include "util/dir.h"
#include "util/fd.h"

/* Fails with ENOENT for a thread that has ended, and EACCES for one outside. */
static bool
is_running_inside(int dir)
{
	char first;

	return readlinkat(dir, "root", &first, 1) > 0;
}

/* A process whose main thread has ended shows its descriptors in the others. */
static bool
visit_other_thread(int process, processes_inside_fn *visit, void *arg)
{
	autoclose int tasks = dir_open(process, "task");
	autostrv struct strv names = { 0 };

	if (tasks >= 0)
		dir_list(tasks, ".", &names);
	VEC_FOREACH(name, &names) {
		autoclose int dir = dir_open(tasks, *name);

		if (dir >= 0 && is_running_inside(dir))
			return visit(dir, arg);
	}
	return false;
}

/* Our working directory is /proc. */
bool
processes_inside_find(processes_inside_fn *visit, void *arg)
{
	autostrv struct strv names = { 0 };
	pid_t self = getpid();

	dir_list(AT_FDCWD, ".", &names);
	VEC_FOREACH(name, &names) {
		pid_t pid = (pid_t)strtonum(*name, 1, INT_MAX, NULL);

		if (pid == 0 || pid == self)
			continue;
		autoclose int dir = open(*name, O_PATH | O_CLOEXEC);
		if (dir < 0)
			continue;
		if (is_running_inside(dir) ?
			visit(dir, arg) :
			errno == ENOENT && visit_other_thread(dir, visit, arg))
			return true;
	}
	return false;
}
