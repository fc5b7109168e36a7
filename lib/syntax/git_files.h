/* The formats of git's one-line files.  No I/O. */
#pragma once

#include "util/buf.h"

/*
 * The path after the prefix in a .git, gitdir or commondir file, or NULL.  It
 * lies in the text, from which the line's end is cut.
 */
const char *git_files_pointer(struct buf *text, const char *prefix);
/* Appends a newline, and a pattern of info/exclude that matches the path. */
void git_files_add_exclusion(struct buf *, const char *path);
