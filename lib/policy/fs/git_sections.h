/*
 * When a key that profiles/git-config.list lacks may go or move with its whole
 * section, as git removes or renames a remote or a branch.  No I/O.
 */
#pragma once

#include "syntax/gitconfig_strict.h"

/* Whether git can safely be given the name of the key's subsection. */
bool git_sections_has_plain_name(const char *key);
/* Whether a setting may be missing from after. */
bool git_sections_may_remove(
    const struct git_settings *after, const struct git_setting *);
/* Whether a setting may be added to before. */
bool git_sections_may_add(
    const struct git_settings *before, const struct git_setting *);
/* Whether one remote has a new name, and nothing else differs. */
bool git_sections_renames_remote(
    const struct git_settings *before, const struct git_settings *after);
