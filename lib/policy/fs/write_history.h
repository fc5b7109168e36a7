/*
 * Which trees and files sandboxed commands have been able to write, in any
 * project, and since when.  A link that has appeared in one since may be a
 * command's.
 */
#pragma once

#include <time.h>

#include "util/context.h"

int write_history_add(const struct context *, const char *dir, struct error *);
/* Whether dir itself is recorded, or may be, and if so when it first was. */
bool write_history_find(const struct context *, const char *dir, time_t *since);
