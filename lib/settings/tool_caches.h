/*
 * The variables that move a tool's cache into $SBX_RUN_CACHE.  The built-in
 * profiles set them for when the usual place cannot have a private layer.
 */
#pragma once

#include "settings/settings.h"

/* Under the state directory.  It holds a directory for each project. */
#define TOOL_CACHES_LAYERS "caches-v1"
/* A copy of a settings file has this mtime, until a command writes it. */
#define TOOL_CACHES_COPY_TIME 1000000000

struct tool_cache {
	const char *variable;
	const char *moved; /* where it points, under $SBX_RUN_CACHE */
	const char *usual; /* under the home directory; NULL if the system's */
	bool options;	   /* it holds options, and not a path */
};

/* The row for a variable, or NULL. */
const struct tool_cache *tool_caches_named(const char *variable);
/* The row for an environment.set entry of a built-in profile, or NULL. */
const struct tool_cache *tool_caches_find(const struct entry *);

/*
 * Where a path under the home directory is, once variables such as
 * XDG_CACHE_HOME have moved it.  The caller frees this and the next three.
 */
char *tool_caches_follow(const struct context *, const char *relative);
/* Where the tool keeps its cache outside. */
char *tool_caches_place(const struct context *, const struct tool_cache *);
/* The same, but NULL unless the user has moved it, as with its variable. */
char *tool_caches_chosen(const struct context *, const struct tool_cache *);
/* A filesystem.caches entry.  Those of the built-in profiles follow XDG_*. */
char *tool_caches_directory(const struct context *, const struct entry *);

/* Appends every place that a variable gives a path.  The first is in use. */
void tool_caches_follow_all(
    const struct context *, const char *relative, struct strv *);

/* Whether an entry is from a profile that is compiled in. */
bool tool_caches_is_builtin(const struct entry *);

/*
 * Whether a cache is under a grant that is narrower than the home directory, or
 * in one of layered, which are resolved paths.
 */
bool tool_caches_can_write(const struct context *, const struct settings *,
    const char *place, const struct strv *layered);
/*
 * Whether an environment.set entry would move a cache that can be written where
 * it is, or in a private home.
 */
bool tool_caches_is_needless(const struct context *, const struct settings *,
    const struct entry *, const struct strv *layered);

/*
 * A cache that has gone into a layer leaves a link to its usual place.  This
 * removes each link that a variable is about to point to.
 */
void tool_caches_unlink(const struct context *, const struct settings *,
    const struct strv *layered);
/* Removes a copy of a settings file, unless a command has changed it. */
void tool_caches_remove_copy(const char *path);
