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
