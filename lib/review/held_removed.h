/*
 * Copies of the untracked protected files that git has really deleted, as "git
 * stash -u" does.  If git writes the same file in a later run, the host gets
 * its own back with no need for consent: the command could as well have left
 * it there.  A tracked file has no such copy, since it may have come with a
 * branch that the user distrusts and has left.
 */
#pragma once

#include <stdbool.h>

#include "util/context.h"

#define HELD_REMOVED_DIR "removed-v1" /* in the state directory */

/* Call before the real file at path is deleted. */
void held_removed_keep(const struct context *, const char *path);
/* Call when the host has that file again. */
void held_removed_forget(const struct context *, const char *path);
/* Forgets each file that the host has again: it may go on to delete it. */
void held_removed_prune(const struct context *);
/*
 * If git's version of path equals the copy, puts the copy back, and says so.
 * recent is where this run keeps its own copy, which a tracked file has too.
 */
bool held_removed_restore(const struct context *, const char *path,
    const char *version, const char *recent);
