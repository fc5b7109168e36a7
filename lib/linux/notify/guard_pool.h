/*
 * The threads that receive trapped calls for the guard.  One is always waiting,
 * since a signal can interrupt a call until it has been received.
 */
#pragma once

#include "linux/notify/guard.h"

struct guard_pool;

/* Which threads exist before the command does. */
enum guard_pool_start {
	POOL_EMPTY,
	POOL_READY, /* enough for the calls of the dynamic loader */
	POOL_FIXED, /* all, so that a limit on processes can allow for them */
};

/*
 * A call that is not the guard's is sent to the socket others, as a struct
 * seccomp_notif.  NULL and errno on failure.
 */
struct guard_pool *guard_pool_new(
    struct guard *, int others, enum guard_pool_start);
void guard_pool_serve(struct guard_pool *, int listener);

/* A detached thread with a small stack.  Returns 0 or an errno. */
int guard_pool_start_thread(void *(*run)(void *), void *arg);
