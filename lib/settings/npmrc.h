/* The few things that sbx-run must know of npm's own settings. */
#pragma once

#include "util/context.h"

/* Each returns an absolute path for the caller to free, or NULL. */

/* npm's global settings file, if a variable or the text of .npmrc moves it. */
char *npmrc_global_file(const struct context *, const char *text);
/* The cache that the .npmrc at path names. */
char *npmrc_cache(const struct context *, const char *path);

/* The length before the first section, which would take in what follows. */
size_t npmrc_top_len(const char *text);
