/*
 * Landlock is not asked by access(2).  A program that tests a directory, and
 * would do without it, would go on and fail at its first write.  So we give the
 * answer that a read-only mount would.  It is only advice, so no race matters.
 */
#pragma once

#include "linux/notify/guard_call.h"

/* Returns whether the call was of that family, and has been answered. */
bool access_view_serve(
    struct guard_thread *, const struct target *, const struct seccomp_data *);
