/*
 * Without a mount namespace /dev/shm is the host's, so a named semaphore or
 * shared memory would outlive the run, and be in the way of the next.
 */
#pragma once

#include "linux/notify/guard.h"

/*
 * Removes what the command made there, except where a rule lets it write.  Call
 * it last, since the guard makes no file afterwards.
 */
void shm_files_remove(struct guard *);
