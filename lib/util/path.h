/* Joining, splitting and comparing paths.  The caller frees each char *. */
#pragma once

#include "util/alloc.h"

/* name under dir, or name itself if it is absolute.  Nothing is looked up. */
char *path_join(const char *dir, const char *name);
/* The same, but a name that starts with "~/" is under home. */
char *path_join_tilde(const char *home, const char *dir, const char *name);
/* An absolute path without ".", "..", doubled or trailing slashes. */
char *path_clean(const char *absolute);
/* dirname(3) and basename(3) for a clean path.  The parent of "/" is "/". */
char *path_parent(const char *);
const char *path_name(const char *);

/* Whether a clean path is dir or lies under it. */
bool path_within(const char *path, const char *dir);
/* Like strcmp(3), but each directory sorts directly before its subtree. */
int path_compare(const char *, const char *);

/* Like realpath(3), but the part that cannot be looked up is kept as it is. */
char *path_resolve(const char *absolute);
