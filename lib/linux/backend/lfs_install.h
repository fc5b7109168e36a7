/* The monitor's half of linux/notify/git_lfs.c, which makes the files. */
#pragma once

#include "sandbox/sandbox.h"

/* Each returns false if it refuses. */

bool lfs_install_hook(
    const struct sandbox *, const char *path, const char *text);
/* The directory of hooks itself, and none inside it. */
bool lfs_install_directory(const struct sandbox *, const char *path);
