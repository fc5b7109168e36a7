/*
 * Which changes to a repository's configuration are harmless on the host: those
 * that profiles/git-config.list names.  No I/O.
 */
#pragma once

#include "util/buf.h"
#include "util/vec.h"

#define GIT_CONFIG_MAX (1 << 20) /* bytes in a file that can be judged */

/*
 * Returns NULL if after may replace before, and adds to urls each key that now
 * sends git to another address.  Otherwise returns, for the caller to free, the
 * first key that may not change, or "" if a text cannot be read with certainty.
 * twin is the other one of config and config.worktree in gitdir, or empty.
 */
char *git_config_judge(const char *gitdir, struct view before,
    struct view after, struct view twin, struct strv *urls);

/*
 * For a repository that the command made: the first key that is not known to
 * be harmless, "" as above, or NULL.
 */
char *git_config_first_risk(struct view text);
