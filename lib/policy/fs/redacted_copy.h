/* What the copy of a tool's settings file holds.  redacted_files.c places it.
 */
#pragma once

#include "policy/fs/builder.h"
#include "policy/fs/tool_settings.h"

/* Sets up r, and fills its copy.  Returns false if the file gets none. */
bool redacted_copy_make(struct builder *, const struct tool_settings *,
    const struct path_node *file, struct redaction *r);
/* For a file that gets no copy: has --npm-tokens hide its tokens elsewhere. */
void redacted_copy_note_tokens(struct builder *, const struct tool_settings *,
    const struct path_node *file);
/* Whether a rule of the user's, or one of sbx-run's own, hides the file. */
bool redacted_copy_is_forbidden(
    const struct builder *, const struct path_node *file, const char *path);
/* Whether a grant shows the real file. */
bool redacted_copy_is_waived(
    const struct builder *, const struct path_node *file);
/* npm's global file, given the text of .npmrc, or NULL if it may not be read.
 */
const struct path_node *redacted_copy_find_npm_global(
    struct builder *, const char *npmrc);
