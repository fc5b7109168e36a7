/*
 * A signal interrupts a trapped call that we have not yet received, unless its
 * handler has SA_RESTART.  The shells of Debian and Alpine handle SIGCHLD
 * without that flag, and so does Ruby before 3.3.  So a script with background
 * jobs would fail to open files, or skip them in silence.
 *
 * These handlers only set a variable or write to a pipe, and their programs
 * wait in calls that are never restarted.  So they lose nothing if we add the
 * flag. Other programs may count on being interrupted, and are left alone.
 */
#pragma once

#include "linux/notify/target.h"

/* Returns whether the call was the native rt_sigaction, which has continued. */
bool sigchld_restart_serve(const struct target *, const struct seccomp_data *);
