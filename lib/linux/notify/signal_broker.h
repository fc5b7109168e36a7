/*
 * Before Linux 6.12, Landlock lets a process signal any other of its user's.
 * So in a sandbox with no PID namespace, the calls that send signals are
 * trapped, and we send those that stay inside.
 */
#pragma once

#include "linux/notify/target.h"

/* Answers a call.  False if it is not one of these. */
bool signal_broker_serve(
    const struct target *, const char *call, const __u64 *args);
