/*
 * Without an IPC namespace, System V shared memory, semaphores and message
 * queues are the host's.  So we make each of the command's objects, under no
 * key of the host's, and let a call continue only if it names one of those.
 */
#pragma once

#include "linux/notify/target.h"
#include "util/vec.h"

struct sysv_broker {
	VEC_OF(struct sysv_object);
};

/* Answers a call.  False if it is not one of these. */
bool sysv_broker_serve(struct sysv_broker *, const struct target *,
    const char *call, const __u64 *args);
/* Removes the objects that are left. */
void sysv_broker_finish(struct sysv_broker *);
