/*
 * --npm-tokens, for a token that .npmrc takes from a variable, as in
 * //HOST/:_authToken=${NPM_TOKEN}.
 */
#pragma once

#include "policy/fs/builder.h"

/*
 * Masks each such variable for its registry, and puts the stand-in in place of
 * the reference in text, which is the contents of file.  Does nothing if a
 * command could have written the file, or a link in name, the path that led to
 * it: such a file could name any variable and any host.
 */
void token_variables_mask(struct builder *, const char *name,
    const struct path_node *file, struct buf *text);
