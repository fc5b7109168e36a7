/* Looks a setting up in the files of another tool.  Any of them may be hostile.
 */
#pragma once

#include "syntax/redact.h"
#include "util/context.h"

/*
 * Appends each file of this name that exists: in the command's directory, in
 * those above it, and last the user's own, wherever a variable has moved it.
 * A name that starts with "/" or "~/" has only one place.
 */
void tool_values_places(
    const struct context *, const char *name, struct strv *paths);
/* Appends a file's text, or nothing. */
void tool_values_text(const char *path, struct buf *);
/* Appends the values of keys, written as in struct redaction, without quotes.
 */
void tool_values_read(
    const char *path, enum redact_syntax, const char *keys, struct strv *);
