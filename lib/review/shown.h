/*
 * Remembers which set --diff last showed in a project.  Any run can replace the
 * latest set, and an --apply with no id must not take one that the user has not
 * read.  The record is the symlink STATE/shown/KEY, whose text is the id.
 */
#pragma once

#include "review/changeset.h"

#define SHOWN_DIR "shown-v1" /* in the state directory */

void shown_record(const struct context *, const struct changeset *);
/* Fails if another set was shown, and the user has not decided on it. */
int shown_check(
    const struct context *, const struct changeset *, struct error *);
/* Whether to apply or drop this set is to decide on what was shown. */
bool shown_is_decided_by(const struct context *, const struct changeset *);
void shown_forget(const struct context *);
