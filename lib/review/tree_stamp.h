/* Tells whether anything in some small directory trees may have changed. */
#pragma once

#include "util/buf.h"
#include "util/vec.h"

/*
 * Sets stamp, which starts empty, to the present state of the trees.  Returns
 * true only if that is certain to be the state that it held.
 */
bool tree_stamp_is_unchanged(struct buf *stamp, const struct strv *roots);
