/*
 * A tool whose own settings name a CA ignores the usual variables, and so would
 * reject the run's.  Such a tool is given a file with both, by a variable that
 * it prefers to those settings.  The worker never trusts that file.
 */
#pragma once

#include "policy/policy.h"

/* Call it after ca_files_environment, with the same two lists. */
void tool_cas_environment(
    const struct policy *, const struct strv *ours, struct strv *env);
