/*
 * The settings of npm, pnpm and Yarn may refer to a variable, as ${NAME}.  If
 * the command lacks it, Yarn dies, and pnpm ignores the whole file, with the
 * setting that turns install scripts off.  With ${NAME:-default}, they use
 * another value and say nothing.
 */
#pragma once

#include "policy/fs/builder.h"

/*
 * For a copy: rewrites each line of text that refers to such a variable.  A
 * value that starts with one gets its contents, if only a bare "*" has removed
 * it and the copy has an allow list.  Any other such line goes, and the user is
 * told unless it is a login.
 */
void references_resolve(
    const struct builder *, struct redaction *, struct buf *text);
/* The first such variable in a line, for the caller to free; or NULL. */
char *references_withheld(
    const struct builder *, enum redact_syntax, const char *line);
/*
 * For the files that the command reads as they are, in its directory and those
 * above: adds each variable that they refer to to the layout's referenced, with
 * a value to stand in for it.
 */
void references_collect(struct builder *);
