/*
 * Tells whether a signal was sent to our whole process group, as by timeout(1)
 * or a CI runner, or to us alone.  The kernel does not say, so a child in that
 * group reports each SIGTERM and SIGHUP that it gets.
 */
#pragma once

#include <sys/types.h>

#include <stdbool.h>

#define GROUP_WATCH_FLAG "--internal-group"

/* Starts as all zeros. */
struct group_watch {
	pid_t child;
	int socket;
};

/* If the child cannot start, every signal counts as ours alone. */
void group_watch_start(struct group_watch *, const char *self);
/* Whether the child has had this signal too.  Waits a moment for its word. */
bool group_watch_saw(const struct group_watch *, int number);
void group_watch_stop(struct group_watch *);

/* The child. */
_Noreturn void group_watch_main(void);
