/*
 * Tells a process that will end by itself, as the one in "exec > >(tee log)",
 * from a server that a command has left.
 */
#pragma once

#include <sys/types.h>

#include <stdbool.h>

/*
 * Whether a process of the init's session reads a pipe that has no writer left,
 * and can still deliver its output.  The pipe with that inode does not count.
 */
bool filters_at_work(pid_t init, ino_t except);
