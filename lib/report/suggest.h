/*
 * Suggests the narrowest grant that would allow what was denied.  A grant is a
 * host entry or a literal path, which ends in a slash if it is a directory yet
 * to be made.  Every returned string is the caller's to free.
 */
#pragma once

#include "policy/policy.h"

/* What a refused write was trying to do. */
enum intent {
	INTENT_MODIFY,	   /* change what is there */
	INTENT_CREATE,	   /* make a file */
	INTENT_CREATE_NEW, /* with O_EXCL */
	INTENT_MKDIR,
	INTENT_REMOVE, /* or rename, replace, or make a link */
};

/* Each returns a grant, or NULL if there is none that is narrow enough. */
char *suggest_write(const struct policy *, const char *path, enum intent);
char *suggest_host(const struct policy *, const char *target);

/*
 * The directory where a tool keeps path, such as ~/.cache/TOOL, ~/.TOOL or
 * /srv/TOOL-cache, or NULL.  One that holds programs or hidden files is passed
 * over.
 */
char *suggest_tool_dir(const struct policy *, const char *path);

/* The name of a built-in profile that allows this host, or NULL. */
char *suggest_profile(const char *host);
/* The same for one that would give path a private layer. */
char *suggest_cache_profile(const struct policy *, const char *path);
/* The directory that such a profile would give a layer, or NULL. */
char *suggest_cache_dir(const struct policy *, const char *path);
bool suggest_uses_profile(const struct policy *, const char *name);

/* Whether dir holds too much of the user's or the system's to be proposed. */
bool suggest_too_wide(const struct context *, const char *dir);
/* Whether grant is a missing file, which no rule can make writable. */
bool suggest_needs_creating(const char *grant);

/* A path as a settings entry that matches it alone, or NULL if none can. */
char *suggest_path_entry(const char *grant);
