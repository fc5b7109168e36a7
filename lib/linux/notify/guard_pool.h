/*
 * The threads that receive trapped calls for the guard.  One is always waiting,
 * since a signal can interrupt a call until it has been received.
 */
#pragma once

#include "linux/notify/guard.h"

struct guard_pool;

/*
 * A call that is not the guard's is sent to the socket others, as a struct
 * seccomp_notif.  With fixed, every thread exists on return, so that a limit on
 * processes can allow for them.  NULL and errno on failure.
 */
struct guard_pool *guard_pool_new(struct guard *, int others, bool fixed);
void guard_pool_serve(struct guard_pool *, int listener);

/*
 * A thread of the pool calls these around a wait for another process, which may
 * need the guard first.  Even a fixed pool grows if all its threads wait.
 */
void guard_pool_begin_wait(void);
void guard_pool_end_wait(void);

/* A detached thread with a small stack.  Returns 0 or an errno. */
int guard_pool_start_thread(void *(*run)(void *), void *arg);
