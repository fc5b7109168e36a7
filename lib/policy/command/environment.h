/* Builds the environment that the command starts with. */
#pragma once

#include "policy/fs/paths.h"
#include "settings/settings.h"

/*
 * Set to 1 in the sandbox.  Anyone can set it, so it may change the wording of
 * a message but must never grant anything.
 */
#define ENVIRONMENT_MARK "SBX_RUN"

/*
 * Fills env from our own environment.  For a sandboxed command, ours holds
 * what the back end adds (the proxy variables); the caller's proxy variables
 * go, and TMPDIR and the caches are set.  For a command that runs outside,
 * ours is NULL.  The environment and credentials keys apply last, to both.
 */
void environment_build(const struct context *, const struct settings *,
    const struct strv *ours, struct strv *env);
/* The same, but a cache in one of the layered directories is not moved. */
void environment_build_layered(const struct context *, const struct settings *,
    const struct strv *ours, const struct strv *layered, struct strv *env);
/* Sets one of our own variables, unless environment.unset names it. */
void environment_set_own(const struct settings *, const char *name,
    const char *value, struct strv *env);
/* Adds each NAME=VALUE whose name env lacks. */
void environment_add_missing(const struct strv *pairs, struct strv *env);
/* By the environment keys alone, for a sandboxed command. */
enum variable_fate environment_fate(const struct settings *, const char *name);
