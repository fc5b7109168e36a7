/*
 * Protects what git_targets.h finds.  Finding every repository at launch would
 * take a scan, and miss what the host changes later.  So each directory above a
 * path is asked when the path is written.
 */
#pragma once

#include "policy/fs/paths.h"

/* The place in struct paths for the last answers about some trees. */
struct git_recent *git_nested_new_recent(void);
void git_nested_free_recent(struct git_recent *);

/*
 * Looks in the project, and in each directory from the one that the path's
 * first top bytes name.  If one protects the path, fills in the verdict's
 * reason and protection.
 */
bool git_nested_refuse(const struct paths *, const char *path, size_t top,
    const struct path_facts *, struct verdict *);
/* Whether such a protected path lies below this one. */
bool git_nested_lies_below(const struct paths *, const char *path, size_t top,
    const struct path_facts *);
