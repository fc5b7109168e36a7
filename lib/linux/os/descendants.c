/*
 * Finds and ends the processes of one job or compartment.  They share a pid
 * namespace with the others, so they are told apart by their ancestry in /proc.
 */
#include <sys/prctl.h>
#include <sys/wait.h>

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <signal.h>
#include <string.h>
#include <unistd.h>

#include "linux/os/descendants.h"
#include "linux/os/proc_status.h"
#include "sandbox/shared.h"
#include "util/compat.h"
#include "util/path.h"
#include "util/process.h"

/* Under enableWeakerNestedSandbox, /proc numbers processes as the host does. */
struct proc_entry {
	struct proc_status is;
	bool ours;
};

struct proc_entries {
	VEC_OF(struct proc_entry);
};

static int
by_number(const void *left, const void *right)
{
	const struct proc_entry *a = left, *b = right;

	return (a->is.number > b->is.number) - (a->is.number < b->is.number);
}

static void
mark_descendants(struct proc_entries *all, long ancestor)
{
	for (bool more = true; more;) {
		more = false;
		VEC_FOREACH(entry, all) {
			struct proc_entry key = { .is.number =
						      entry->is.parent };
			const struct proc_entry *parent = bsearch(
			    &key, all->v, all->n, sizeof(key), by_number);

			if (!entry->ours &&
			    (entry->is.parent == ancestor ||
				(parent != NULL && parent->ours)))
				more = entry->ours = true;
		}
	}
}

/* The kernel lists them in numerical order.  The caller frees the array. */
static struct proc_entries
list_all(void)
{
	struct proc_entries all = { 0 };
	struct proc_entry entry = { .ours = false };
	const struct dirent *name;
	DIR *proc = opendir("/proc");

	if (proc == NULL)
		return all;
	while ((name = readdir(proc)) != NULL)
		if (strtonum(name->d_name, 1, INT_MAX, NULL) > 0 &&
		    proc_status_read(dirfd(proc), name->d_name, &entry.is))
			VEC_PUSH(&all, entry);
	closedir(proc);
	return all;
}

/* The same, with our own descendants marked. */
static struct proc_entries
list_processes(void)
{
	struct proc_entries all = list_all();
	struct proc_status self;

	if (proc_status_read(AT_FDCWD, "/proc/self", &self))
		mark_descendants(&all, self.number);
	return all;
}

void
descendants_list(pid_t ancestor, struct pids *out)
{
	struct proc_entries all = list_all();

	mark_descendants(&all, ancestor);
	VEC_FOREACH(entry, &all)
		if (entry->ours)
			VEC_PUSH(out, (pid_t)entry->is.number);
	free(all.v);
}

void
shared_adopt_orphans(void)
{
	prctl(PR_SET_CHILD_SUBREAPER, 1);
	/* Out of reach of a command's "killall sbx-run". */
	prctl(PR_SET_NAME, "sbx-init");
}

static bool
has_children(void)
{
	pid_t pid;

	while ((pid = waitpid(-1, NULL, WNOHANG | __WALL)) > 0)
		continue;
	return pid == 0 || errno != ECHILD;
}

/* A process that forks during the scan is found by the next one. */
void
shared_signal_descendants(int number)
{
	while (number != SIGKILL || has_children()) {
		struct proc_entries all = list_processes();

		VEC_FOREACH(entry, &all)
			if (entry->ours)
				kill(entry->is.pid, number);
		free(all.v);
		if (number != SIGKILL)
			return;
		poll(NULL, 0, 1);
	}
}

void
shared_kill_session(pid_t session)
{
	struct proc_entries all = list_processes();

	VEC_FOREACH(entry, &all)
		if (entry->ours && getsid(entry->is.pid) == session)
			kill(entry->is.pid, SIGKILL);
	free(all.v);
}

size_t
shared_count_processes(const struct pids *leaders)
{
	struct proc_entries all = list_processes();
	size_t count = 0;

	VEC_FOREACH(entry, &all) {
		VEC_FOREACH(leader, leaders)
			entry->ours &= entry->is.pid != *leader;
		count += entry->ours && !entry->is.zombie;
	}
	free(all.v);
	return count;
}

int
shared_count_named(pid_t ancestor, const char *name)
{
	struct pids below = { 0 };
	int count = 0;

	descendants_list(ancestor, &below);
	VEC_FOREACH(pid, &below) {
		autostrv struct strv words = { 0 };

		process_arguments(*pid, &words);
		if (words.n > 0 && strcmp(path_name(words.v[0]), name) == 0)
			count++;
	}
	free(below.v);
	return count;
}

size_t
shared_count_threads(void)
{
	struct proc_entries all = list_processes();
	size_t count = 0;

	VEC_FOREACH(entry, &all)
		if (entry->is.number == entry->is.pid &&
		    kill(entry->is.pid, 0) == 0)
			count += (size_t)entry->is.threads;
	free(all.v);
	return count;
}

/*
 * Each compartment has sbx-mount and sbx-notify, and each but the first has
 * sbx-launch.  quota_processes_counted allows for two of these processes.
 */
size_t
shared_count_guards(size_t compartments)
{
	struct proc_entries all = list_processes();
	size_t threads = 0;

	VEC_FOREACH(entry, &all)
		if (entry->is.is_notify && entry->is.parent == getpid())
			threads = (size_t)entry->is.threads;
	free(all.v);
	return threads == 0 ? 0 : compartments * (threads + 2) - 3;
}

/* The init adopts whatever a leader leaves. */
bool
shared_leader_is_needed(void)
{
	return false;
}
