/* Opens a FIFO for reading on behalf of a trapped call. */
#pragma once

#include "linux/notify/target.h"

/*
 * Waits for a writer as open(2) does, but only as long as the caller would: a
 * reader that outlived it would swallow the next writer's data.  Returns a
 * descriptor, or -1 and an errno to answer with.
 */
int fifo_reader_open(const struct target *, const char *path, int flags);
