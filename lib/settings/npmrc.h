/* The few things that sbx-run must know of npm's own settings. */
#pragma once

#include "util/context.h"

/*
 * npm's global settings file, if a variable or the text of .npmrc moves it, or
 * NULL.  The caller frees it.
 */
char *npmrc_global_file(const struct context *, const char *text);

/* The length before the first section, which would take in what follows. */
size_t npmrc_top_len(const char *text);
