/*
 * Some tools open their cache's index for writing even when they fetch nothing.
 * That copies it to the layer, where it would cover whatever the host adds or
 * prunes later.
 */
#pragma once

#include <stdbool.h>

/*
 * Whether the entry name of a layer's directory is such an index, and the one
 * in the host's directory has been written since.
 */
bool layer_index_is_stale(int layer, int host, const char *name);
