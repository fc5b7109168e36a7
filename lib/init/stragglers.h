/* The time that a command's other processes get, once it has ended. */
#pragma once

#include <stdbool.h>

/* What the init waits on. */
struct stragglers {
	int child_ended; /* has a byte for each SIGCHLD */
	int control;
};

/*
 * Waits for at most ms, until none is left.  Only the monitor's end cuts that
 * short.  Returns whether the time ran out.
 */
bool stragglers_await(const struct stragglers *, int ms);
/*
 * After a plain exit: waits a moment, and then until the monitor says to end,
 * for at most limit_ms if that is not negative.  The monitor looks at what is
 * left, since a trapped call could block the init for ever.  Returns whether
 * the time ran out on a process that it was waiting for.
 */
bool stragglers_drain(const struct stragglers *, int limit_ms);
