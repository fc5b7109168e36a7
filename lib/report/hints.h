/* Advice after a failure that no recorded denial explains. */
#pragma once

#include "job/job.h"
#include "policy/policy.h"

/* Prints at most one line, and does nothing after a success. */
void hints_print(const struct policy *, const struct job *);
