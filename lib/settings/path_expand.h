/* Expands a path from the settings (~, $HOME, relative) to an absolute one. */
#pragma once

#include "settings/reader.h"

enum path_syntax {
	PATH_SYNTAX_PLAIN,     /* as in filesystem.allowWrite */
	PATH_SYNTAX_LITERAL,   /* the same, and never a pattern */
	PATH_SYNTAX_RULE,      /* as in Edit() */
	PATH_SYNTAX_DENY_RULE, /* the same; a bare name matches at any depth */
};

/* Adds an entry for path.  text, which the loader owns, is the whole rule. */
int path_expand_add(struct reader *, enum key, const char *text,
    const char *path, enum path_syntax);

/* Whether an entry covers a clean path.  Symlinks are not followed. */
bool path_expand_covers(const struct entry *, const char *path);
/* Whether an entry of the key covers path, and does not also cover wider. */
bool path_expand_covers_narrowly(
    const struct settings *, enum key, const char *path, const char *wider);
