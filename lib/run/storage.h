/*
 * What is kept for each project: temporary files, caches and a private home.
 * A record in STATE/projects-v1 says which project a key stands for, and each
 * run holds a shared lock on it.
 */
#pragma once

#include <stdint.h>

#include "util/context.h"
#include "util/vec.h"

/*
 * Records the project, and returns the lock for the caller to keep while it
 * runs, or -1 if no record can be kept.  On a project's first run, and once a
 * day, also frees what is kept for projects that were deleted.
 */
int storage_use(const struct context *);

/* The keys for which anything is kept, sorted. */
void storage_keys(const struct context *, struct strv *);
/* The project's path, or NULL if it has no record.  The caller frees it. */
char *storage_project(const struct context *, const char *key, bool *deleted);
/* The disk space that is kept for a key. */
uint64_t storage_bytes(const struct context *, const char *key);
/* Spares saved_patches.h's files.  Fails with EWOULDBLOCK in err->code while a
 * run uses it. */
int storage_free(const struct context *, const char *key, struct error *);
