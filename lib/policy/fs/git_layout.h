/*
 * With extensions.worktreeConfig, core.bare=true and core.worktree belong in
 * config.worktree.  git sets the extension first and moves the key afterwards.
 * In between, a linked worktree heeds the key too, and may lie over the hooks.
 * A command could stop there, so both steps are taken at once.  No I/O.
 */
#pragma once

#include "util/buf.h"
#include "util/vec.h"

/*
 * For a change to config that git_config_judge refuses, with its arguments.
 * Returns whether it is harmless once that key is taken out.  shared is then
 * the text for config, and own that for a new config.worktree, or empty if twin
 * has the key already.
 */
bool git_layout_split(const char *gitdir, struct view before, struct view after,
    struct view twin, struct buf *shared, struct buf *own, struct strv *urls);

bool git_layout_moves_worktree(struct view before, struct view after);
