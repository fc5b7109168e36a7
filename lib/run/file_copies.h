/* Writes the policy's copies of settings files where the command finds them. */
#pragma once

#include "policy/policy.h"

/*
 * Adds the variables that name them to env.  A copy in the private home that a
 * command has changed is left alone.
 */
int file_copies_write(const struct policy *, struct strv *env, struct error *);
/*
 * Fills each tool's home that a profile has moved.  Call it once the mounts are
 * made, with the directories that got a layer.
 */
int file_copies_write_moved(
    const struct policy *, const struct strv *layered, struct error *);
