#include <errno.h>
#include <sched.h>

#include "linux/notify/affinity.h"

/* After so many, the scheduler may move us off a processor that is busy. */
#define CALLS_HELD 32

static _Thread_local cpu_set_t ours;
static _Thread_local int calls_left;

/* Holds a thread on one processor, if it may run there. */
static bool
hold(pid_t thread, int processor, cpu_set_t *before)
{
	cpu_set_t one;

	if (processor < 0 ||
	    sched_getaffinity(thread, sizeof(*before), before) < 0 ||
	    !CPU_ISSET(processor, before))
		return false;
	CPU_ZERO(&one);
	CPU_SET(processor, &one);
	return sched_setaffinity(thread, sizeof(one), &one) == 0;
}

void
affinity_release(void)
{
	if (calls_left > 0)
		sched_setaffinity(0, sizeof(ours), &ours);
	calls_left = 0;
}

int
affinity_give_fd(const struct target *target, int fd, bool close_on_exec)
{
	int processor = sched_getcpu();
	cpu_set_t theirs;
	bool held = hold(target->thread, processor, &theirs);

	if (held && calls_left == 0 && hold(0, processor, &ours))
		calls_left = CALLS_HELD;

	int number = target_give_fd(target, fd, close_on_exec), error = errno;
	if (held)
		sched_setaffinity(target->thread, sizeof(theirs), &theirs);
	if (calls_left > 1)
		calls_left--;
	else
		affinity_release();
	errno = error;
	return number;
}
