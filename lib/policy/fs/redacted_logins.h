/* Records the logins that a copy lacks, for advice after a failure. */
#pragma once

#include "policy/fs/builder.h"
#include "policy/fs/tool_settings.h"

/* Adds to the layout each login that text has, and r's copy of it has not. */
void redacted_logins_add(struct builder *, const struct tool_settings *,
    const struct redaction *r, const char *text);
/* The same for a key that is shown as it is, but needs a withheld variable. */
void redacted_logins_add_variable(
    struct builder *, const char *file, const char *key, const char *name);
/* Under --npm-tokens, names each token that the command gets in a variable. */
void redacted_logins_tell_of_variables(
    const struct builder *, const struct redaction *, const char *text);
