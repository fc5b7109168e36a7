/*
 * Tells what git is doing from its command line.  Any program can pose as git,
 * so no protection may rest on an answer.
 */
#pragma once

#include "linux/notify/target.h"

/* Whether it is git with that command, and that next word unless NULL. */
bool git_command_is(const struct target *, const char *, const char *);
/* Whether it brings the user's edits back from a stash, after a failed merge.
 */
bool git_command_restores_edits(const struct target *);
/* Whether its parent is a git stash that has removed the untracked files. */
bool git_command_follows_cleaning(const struct target *);
/* Whether it takes away the edits that its parent, git stash, has saved. */
bool git_command_ends_stashing(const struct target *);
/* Whether it only marks or removes entries of the index. */
bool git_command_edits_marks(const struct target *);
/* Whether it is a checkout, and no step of a merge or a stash. */
bool git_command_checks_out(const struct target *);
