/*
 * pnpm links files from its store, so a project that is not on the home's file
 * system has a store at the top of its own.  Inside, pnpm must be told of that
 * store, since no link can cross the project's mount.
 */
#pragma once

#include "util/context.h"

/* NULL unless pnpm would choose such a store.  The caller frees it. */
char *pnpm_store_find(const struct context *);
