/* Reads the user's git configuration as git would in this project. */
#pragma once

#include "policy/fs/builder.h"
#include "util/buf.h"

/* Appends the text of an included file, or nothing if it may not be shown. */
typedef void git_includes_reader(
    struct builder *, const char *path, struct buf *);

/*
 * Rewrites text, the contents of the file at path, so that each include that
 * applies is replaced by its settings.  Those with a subsection are dropped.
 */
void git_includes_expand(struct builder *, const char *path, struct buf *text,
    git_includes_reader *);
