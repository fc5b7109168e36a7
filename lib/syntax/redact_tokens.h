/* What looks like a secret, for the syntaxes that have no allow list. */
#pragma once

#include "syntax/redact.h"

/* Whether a key's name suggests a secret, and is not among those allowed. */
bool redact_tokens_names_secret(const struct redaction *, const char *key);
/* Whether a value, without its quotes, is no secret under any name. */
bool redact_tokens_is_harmless(const char *value);
/* Appends a word to the copy, without a login or a URL's query. */
void redact_tokens_add_word(
    struct redaction *, const char *key, const char *word);
