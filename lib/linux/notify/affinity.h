/*
 * Giving a caller a descriptor wakes it, and then us, on whichever processor is
 * idle.  That costs more than the call itself, so both are held on ours
 * meanwhile.  The caller waits in its call throughout, so it never runs with
 * the narrow mask, or passes it to a child.
 */
#pragma once

#include "linux/notify/target.h"

/* As target_give_fd.  This thread may stay held for a few more calls. */
int affinity_give_fd(const struct target *, int fd, bool close_on_exec);
/* Lets this thread run anywhere again. */
void affinity_release(void);
