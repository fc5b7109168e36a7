/* What descendants.c offers besides its part of sandbox/shared.h. */
#pragma once

#include "sandbox/shared.h"

/* Appends each process below one, as /proc numbers them. */
void descendants_list(pid_t ancestor, struct pids *);
