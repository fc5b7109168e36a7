/* Shows the sandbox a file of git's that is held (review/held.h). */
#pragma once

#include "linux/mount/namespaces.h"
#include "util/vec.h"

/* A descriptor keeps each mount's id from being given to another. */
struct shown_mounts {
	VEC_OF(struct shown_mount);
};

/*
 * Mounts source read-only on path, inside, unless it is there already.  A
 * directory is laid over the real one.  Returns 0 or an errno, in the helper's
 * copy of the host's mounts. It is added to the list, unless that is NULL.
 */
int mount_show(const struct namespaces *, struct shown_mounts *,
    const char *source, const char *path);
/* Unmounts all that is in the list, newest first. */
int mount_show_withdraw(const struct namespaces *, struct shown_mounts *);
