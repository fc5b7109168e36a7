/*
 * Poetry and conda keep environments in their caches.  If a package is upgraded
 * both in the layer and on the host, a command would see two versions at once.
 */
#pragma once

#include <stdbool.h>

/* Whether that is so of a directory that both of them have. */
bool layer_environment_is_mixed(int layer, int host);
