/* Caches that a tool's own settings have moved. */
#pragma once

#include "util/context.h"
#include "util/vec.h"

/* Each tool is known by its variable in tool_caches.h. */

/* The cache that the tool's files name, or NULL.  The variable overrides it. */
char *moved_caches_main(const struct context *, const char *variable);
/* Appends the directories that they name, and the variable cannot move. */
void moved_caches_others(
    const struct context *, const char *variable, struct strv *);
/* The key by which a file, named as in tool_settings.h, moves the main one. */
const char *moved_caches_key(const struct context *, const char *file);
