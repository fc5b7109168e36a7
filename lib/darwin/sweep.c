#include <poll.h>
#include <signal.h>
#include <unistd.h>

#include "darwin/processes.h"
#include "darwin/sweep.h"
#include "util/clock.h"

/* A process that is stuck in the kernel must not keep the run from ending. */
#define PATIENCE_MS 5000

static bool
is_among(const struct processes *list, pid_t pid)
{
	VEC_FOREACH(process, list)
		if (process->pid == pid)
			return true;
	return false;
}

/* Sends SIGSTOP, so that none forks or is orphaned.  Returns how many more. */
static size_t
stop_more(pid_t session, struct processes *stopped)
{
	struct processes all = { 0 };
	size_t before = stopped->n;

	processes_list(&all);
	VEC_FOREACH(process, &all)
		if (process->pid > 1 && process->pid != getpid() &&
		    (getsid(process->pid) == session ||
			is_among(stopped, process->parent) ||
			is_among(stopped, getsid(process->pid))) &&
		    !is_among(stopped, process->pid) &&
		    kill(process->pid, SIGSTOP) == 0)
			VEC_PUSH(stopped, *process);
	free(all.v);
	return stopped->n - before;
}

static bool
any_alive(const struct processes *killed)
{
	struct processes all = { 0 };
	bool found = false;

	processes_list(&all);
	VEC_FOREACH(process, &all)
		found |= is_among(killed, process->pid);
	free(all.v);
	return found;
}

void
sweep_session(pid_t session)
{
	int64_t deadline = clock_ms() + PATIENCE_MS;
	struct processes stopped = { 0 };

	while (stop_more(session, &stopped) > 0 && clock_ms() < deadline)
		continue;
	VEC_FOREACH(process, &stopped)
		kill(process->pid, SIGKILL);
	while (stopped.n > 0 && any_alive(&stopped) && clock_ms() < deadline)
		poll(NULL, 0, 1);
	free(stopped.v);
}
