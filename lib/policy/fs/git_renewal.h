/* Which of git.c's protections give way as a worktree or submodule is removed.
 */
#pragma once

#include "policy/fs/builder.h"

bool git_renewal_is_writable(struct builder *, const struct path_node *);
/* tree may be NULL, here and below. */
bool git_renewal_is_in_project(
    const struct builder *, const struct path_node *tree);
/*
 * Whether git may remove a working tree and add it again.  That gives a command
 * nothing new: it could put a repository of its own in that place.
 */
bool git_renewal_is_removable(struct builder *, const struct path_node *tree);

/* Lets a protected name in dir be deleted, and made anew once dir is new. */
void git_renewal_allow(
    struct builder *, struct path_node *dir, const char *name);
/* The same for each protected name of a git directory. */
void git_renewal_allow_gitdir(struct builder *, struct path_node *gitdir);
