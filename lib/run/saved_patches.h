/*
 * While its hooks run, pre-commit keeps the user's unstaged changes only as a
 * patch in its cache.  If it is killed, they are nowhere else, and that cache
 * is one that sbx-run frees.  So such patches are copied to
 * STATE/patches-v1/KEY, which only the user empties.
 */
#pragma once

#include "job/job.h"
#include "util/context.h"

/* Before a project's caches are freed: saves them all, and says where. */
int saved_patches_save_all(
    const struct context *, const char *key, struct error *);
/* If the command was stopped: saves and names those that it made. */
void saved_patches_after_run(const struct context *, const struct outcome *);
