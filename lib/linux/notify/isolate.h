/* How sbx-notify gives up the monitor's rights.  Failures set errno. */
#pragma once

#include "util/ipc.h"

/* Its one descriptor after isolate_from_monitor. */
#define ISOLATE_MONITOR_FD 0

/* Drops the descriptors, terminal and environment that fork(2) gave it. */
int isolate_from_monitor(int monitor);
/*
 * Moves into the sandbox's user, network and mount namespaces, given enum
 * notify_entry's descriptors.  It stays out of the PID namespace, where the
 * command could signal it.  The working directory becomes the host's /proc,
 * since notifications name threads by the host's numbers.
 */
int isolate_in_sandbox(const struct fds *entry);
/*
 * Instead of that, given enum notify_bare_entry's descriptors: enters the outer
 * Landlock domain, and starts the program as the init in it.
 */
int isolate_around_sandbox(
    const struct fds *entry, const char *program, uint64_t reserve);
/*
 * Keeps only the capabilities and calls that this filter variant needs.  Those
 * in reserve (root_writes.h) are kept too, but not effective.
 */
int isolate_privileges(unsigned variant, uint64_t reserve);
