/*
 * Caches that a tool's own settings have moved.  Each tool is known by its
 * variable in tool_caches.h.
 */
#pragma once

#include "util/context.h"
#include "util/vec.h"

struct moved_cache {
	char *dir; /* which the caller frees */
	/* That names it, for tool_caches_follow; NULL if a variable does. */
	const char *file;
};

struct moved_caches {
	VEC_OF(struct moved_cache);
};

/* The cache that the tool's files name, or NULL.  The variable overrides it. */
char *moved_caches_main(const struct context *, const char *variable);
/* Appends the directories that they name, and the variable cannot move. */
void moved_caches_others(
    const struct context *, const char *variable, struct moved_caches *);
/* Whether the user has chosen one, even by a path that is not followed. */
bool moved_caches_has_pnpm_store(const struct context *);
/* The key by which file moves the main cache, or NULL. */
const char *moved_caches_key(
    const struct context *, const char *variable, const char *file);
