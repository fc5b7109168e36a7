/*
 * An sbx-run inside another's sandbox can usually make none of its own.  The
 * outer one still confines the command, which is enough if it allows nothing
 * that the inner policy forbids.
 */
#pragma once

#include "policy/policy.h"

/* Whether we descend from the init of a sandbox.  Always false on macOS. */
bool nested_in_sandbox(void);
/*
 * Fails if that sandbox is known to refuse user namespaces.  Trying anyway
 * would make it report the writes of our set-up as the command's.
 */
int nested_check(struct error *);

/* Adds the variables that an inner sbx-run compares its policy with. */
void nested_environment(const struct policy *, struct strv *env);

/* Each returns one example, which the caller frees, or NULL if it finds none.
 */

/* What the outer sandbox allows and this policy does not. */
char *nested_unmet(const struct policy *);
/* What this policy grants and the outer sandbox refuses. */
char *nested_withheld(const struct policy *);
