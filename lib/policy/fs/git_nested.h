/*
 * What the configuration of a repository below a writable directory makes git
 * run or read: its core.hooksPath and its included files.  Finding those
 * repositories at launch would take a scan, so each directory above a path is
 * asked when the path is written.
 */
#pragma once

#include "policy/fs/paths.h"

/*
 * Looks in the directories after the path's first top bytes.  If one protects
 * the path, fills in the verdict's reason and protection.
 */
bool git_nested_refuse(const struct paths *, const char *path, size_t top,
    const struct path_facts *, struct verdict *);
/* Whether such a protected path lies below this one. */
bool git_nested_lies_below(const struct paths *, const char *path, size_t top,
    const struct path_facts *);
