/*
 * In a container, root often works in a checkout that another user owns.  The
 * command has no capability, but without namespaces the guard makes all its
 * writes.  So there sbx-notify keeps the two capabilities that override a
 * file's owner, and a thread uses them only for a write to that user's files
 * that the policy has allowed.
 */
#pragma once

#include "linux/notify/guard_call.h"

/* Sets the guard's reserve and owner.  Call it before giving anything up. */
void root_writes_init(struct guard *);

/* Whether the guard would write that file whatever its mode says. */
bool root_writes_cover(const struct guard *, const struct file_name *);
/* Whether a permitted call may have them.  None may change what can be read. */
bool root_writes_suit(const struct guard_call *);

/* The thread has them between these two, which both keep errno. */
void root_writes_begin(const struct guard *, const char *path);
void root_writes_end(const struct guard *);
