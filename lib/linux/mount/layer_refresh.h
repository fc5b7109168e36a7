/*
 * When the host clears a tool's cache, the layer's part must go too, or its
 * copy of the tool's index would name files that are gone.
 *
 * Apart from the indexes of layer_index.h, only whole directories go.  Choosing
 * file by file would leave a mixture that neither side ever had.
 */
#pragma once

/*
 * Removes from layer 0 of a stack each directory near the top that the host has
 * deleted, and each environment that is mixed with the host's.  No sandbox may
 * be using the stack.  host is the cache's path.
 */
void layer_refresh(int stack, const char *host);
/* Call at every start, after that.  It dates the empty file "started". */
void layer_refresh_note_start(int stack);
