/*
 * The paths outside its git directory that a repository makes git run or read
 * at this moment: core.hooksPath, the targets of linked hooks, included files.
 */
#pragma once

#include "policy/fs/paths.h"

struct git_targets {
	struct strv hooks, includes;
	bool unknown; /* there may be more, which could not be read */
	bool lacks_config;
};

/* Adds those of the repository at tree.  type is that of its .git. */
void git_targets_find(const struct paths *, const char *tree, mode_t type,
    const struct path_facts *, struct git_targets *);
void git_targets_free(struct git_targets *);
