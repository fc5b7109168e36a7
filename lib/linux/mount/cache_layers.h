/*
 * The private layers over the host's caches.
 *
 * Each cache of each project has a stack of numbered layers, in
 * STATE/caches-v1/PROJECT/CACHE.  Two overlays must not write to one upper
 * directory, so a run locks a layer for itself, and has the others below it,
 * and below those the host's directory.  Its layer is one above which nothing
 * has been written, so that later writes always cover earlier ones.  A run that
 * finds itself alone first merges the stack into layer 0, and removes from that
 * what the host has cleared since.
 */
#pragma once

#include "policy/policy.h"

/*
 * Mounts the overlay for the host's directory path on the directory at.  Needs
 * the sandbox's user namespace.  Returns -1 and sets errno on failure.
 */
int cache_layers_mount(const struct policy *, const char *path, const char *at);

/* Whether path has been mounted so. */
bool cache_layers_has(const char *path);
/* Appends each such path, and a NUL after it. */
void cache_layers_list(struct buf *);

/* Once the sandbox is empty: lets the next run have the layers. */
void cache_layers_release(void);
