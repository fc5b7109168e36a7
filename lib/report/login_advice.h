/* Advice for a failure that a withheld login may explain. */
#pragma once

#include "policy/policy.h"

/*
 * The login that the run is likely to have needed, or NULL.  words are those of
 * its command line, and targets each "HOST:PORT" that it connected to.
 */
const struct withheld_login *login_advice_find(const struct policy *,
    const struct strv *words, const struct strv *targets);
/* A hidden file with a login for a target, to be freed; or NULL. */
char *login_advice_hidden_file(const struct policy *, const struct strv *words,
    const struct strv *targets);
