/*
 * Trapping each deletion of rm -r would double its time.  So the filter traps
 * only the open with which it enters the top directory, and we do at that
 * moment what we would have done for the deletions below.  This refuses
 * nothing.
 */
#pragma once

#include "linux/notify/guard_call.h"

/* Does nothing for any other call. */
void recursive_rm_prepare(const struct guard_call *);
