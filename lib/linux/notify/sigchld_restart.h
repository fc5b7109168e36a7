/*
 * A signal interrupts a trapped call that we have not yet received, unless its
 * handler has SA_RESTART.  dash, which is /bin/sh on Debian, handles SIGCHLD
 * without that flag and takes a failed opendir(3) for an empty directory.  So a
 * script with background jobs would skip files in silence.
 *
 * dash's handler only sets a variable, and it waits in sigsuspend(2), which is
 * never restarted.  So it loses nothing if we add the flag.  Other programs may
 * count on being interrupted, and are left alone.
 */
#pragma once

#include "linux/notify/target.h"

/* Returns whether the call was the native rt_sigaction, which has continued. */
bool sigchld_restart_serve(const struct target *, const struct seccomp_data *);
