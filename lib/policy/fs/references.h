/*
 * The settings of npm, pnpm and Yarn may refer to a variable, as ${NAME}.  If
 * the command lacks it, Yarn dies, and pnpm ignores the whole file, with the
 * setting that turns install scripts off.
 */
#pragma once

#include "policy/fs/paths.h"

/*
 * Rewrites each line of text that refers to such a variable.  A value that
 * starts with one gets its contents, if only a bare "*" has removed it and the
 * copy has an allow list.  Any other such line goes, and r is told.
 */
void references_resolve(
    const struct paths_options *, struct redaction *r, struct buf *text);
