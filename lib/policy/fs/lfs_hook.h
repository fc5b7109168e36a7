/* Recognises git-lfs's own hooks, which run nothing else.  No I/O. */
#pragma once

#include "util/buf.h"

bool lfs_hook_has_name(const char *hook);
/* Whether text is git-lfs's own hook of that name. */
bool lfs_hook_is_standard(const char *name, struct view text);
