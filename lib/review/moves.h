/* Finds the two halves of a move, among changes that list them apart. */
#pragma once

#include "review/change.h"

/*
 * Excludes each change that would destroy a file whose new place is excluded,
 * and so leave it only among the held changes.  Says so, if there is any.
 */
void moves_keep_sources(struct changes *);
