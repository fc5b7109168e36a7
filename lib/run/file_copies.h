/* Writes the policy's copies of settings files where the command finds them. */
#pragma once

#include "policy/policy.h"

/*
 * Adds the variables that name them to env.  A copy in the private home that a
 * command has changed is left alone.
 */
int file_copies_write(const struct policy *, struct strv *env, struct error *);
