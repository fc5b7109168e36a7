/* npm's global settings, which lie under its prefix. */
#pragma once

#include "util/context.h"

/*
 * The path of that file, if a variable or the text of the user's .npmrc names a
 * prefix; or NULL.  The caller frees it.
 */
char *npm_global_file(const struct context *, const char *npmrc);
/* The length before the first section, which would take in what follows. */
size_t npm_global_top_len(const char *text);
