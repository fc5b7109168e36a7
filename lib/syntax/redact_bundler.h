/* Bundler keeps each login under its host's name, among its other settings. */
#pragma once

#include <stdbool.h>

/* Takes an entry of its config file, without quotes. */
bool redact_bundler_is_credential(const char *key, const char *value);
