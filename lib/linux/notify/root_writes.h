/*
 * In a container, root often works in a checkout that another user owns.  The
 * command has no capability, but without namespaces the guard makes all its
 * writes.  So there sbx-notify keeps the two capabilities that override a
 * file's owner, and a thread uses them only for a write that the policy has
 * allowed.
 */
#pragma once

#include "linux/notify/guard_call.h"

/* The capabilities to keep, or 0.  Call it before giving any up. */
uint64_t root_writes_capabilities(const struct policy *, unsigned variant);

/* Whether the guard would write a resolved path whatever its mode says. */
bool root_writes_cover(const struct guard *, const char *path);
/* The thread has them between these, if they cover path.  Both keep errno. */
void root_writes_begin(const struct guard *, const char *path);
void root_writes_end(const struct guard *);
