/* Shows git the held files in a sandbox that has no mounts. */
#pragma once

#include "linux/notify/guard_call.h"

/* Answers a call that only looks.  False if it is left for guard_serve. */
bool git_view_serve(
    struct guard *, const struct target *, const struct seccomp_data *);
/* For a call that makes or removes a name.  As guard_bare_decide. */
int git_view_decide(struct guard_call *);
/* An O_PATH descriptor of what git sees at a call's name, or -1 for nothing. */
int git_view_open(const struct guard_call *);
