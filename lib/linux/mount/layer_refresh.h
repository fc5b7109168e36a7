/*
 * Keeps a cache's layer from covering what the host has changed since.  An old
 * copy of a tool's index would name files that are gone, and lack the new ones.
 */
#pragma once

#include <stdbool.h>

/*
 * Removes the outdated entries of the directory layer in stack, which no
 * sandbox may be using.  host, the cache's path, is only read.  What cannot be
 * compared or removed is left as it is.
 *
 * Unless forced, most calls only look near the top.  The time of the last full
 * comparison is that of the empty file "compared" in stack.
 */
void layer_refresh(int stack, const char *layer, const char *host, bool force);
