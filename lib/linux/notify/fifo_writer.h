/*
 * Opens a FIFO for writing on behalf of a trapped call.  A reader must find
 * that writer waiting, so the open really blocks, in a thread of its own.
 */
#pragma once

#include "linux/notify/target.h"

/*
 * fifo is an O_PATH descriptor that the caller may write.  Returns a
 * descriptor, or -1 on any failure, or once the caller has a signal or is gone.
 */
int fifo_writer_open(const struct target *, int fifo, int flags);
