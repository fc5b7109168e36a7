/*
 * Finds the command's processes in the host's /proc.  Landlock lets us follow a
 * process's links there only if it is in our domain, or in one nested in that.
 */
#pragma once

#include <stdbool.h>

/* dir is in /proc, and is of a process or of one of its threads. */
typedef bool processes_inside_fn(int dir, void *arg);

/*
 * Calls the function for each, until it returns true, and returns whether it
 * did.  A process that starts meanwhile can be missed.
 */
bool processes_inside_find(processes_inside_fn *, void *arg);
