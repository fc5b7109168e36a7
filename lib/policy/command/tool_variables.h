/* The variables that particular tools need in order to work in the sandbox. */
#pragma once

#include "settings/settings.h"

/* layered is as in environment.h. */
void tool_variables_set(const struct context *, const struct settings *,
    const struct strv *layered, struct strv *env);
