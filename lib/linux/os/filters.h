/*
 * Tells a process that will end by itself, as the one in "exec > >(tee log)",
 * from a server that a command has left.
 */
#pragma once

#include <sys/types.h>

#include <stdint.h>

/*
 * A filter is a process of the init's session that reads a pipe with no writer
 * left, and can still deliver its output.  The pipe with that inode does not
 * count.  Returns 0 if there is none.  Otherwise the number changes from call
 * to call while one reads, computes, or waits for its reader.
 */
uint64_t filters_progress(pid_t init, ino_t except);
