/*
 * What is kept for each project: temporary files, caches and a private home.
 * A record in STATE/projects-v1 says which project a key stands for, and each
 * run holds a shared lock on it, and another beside the temporary files.
 */
#pragma once

#include <stdint.h>

#include "util/context.h"
#include "util/ipc.h"
#include "util/vec.h"

/*
 * Records the project, and adds the locks, for ipc_unlock_fds at the end of
 * the run.  One that cannot be had is -1.  On a project's first run, and once a
 * day, also frees what is kept for projects that were deleted.
 */
void storage_use(const struct context *, struct fds *locks);

/* The keys for which anything is kept, sorted. */
void storage_keys(const struct context *, struct strv *);
/* The project's path, or NULL if it has no record.  The caller frees it. */
char *storage_project(const struct context *, const char *key, bool *deleted);
/* The disk space that is kept for a key. */
uint64_t storage_bytes(const struct context *, const char *key);
/* Spares saved_patches.h's files.  Fails with EWOULDBLOCK in err->code while a
 * run uses it. */
int storage_free(const struct context *, const char *key, struct error *);
