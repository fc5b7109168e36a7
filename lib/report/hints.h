/* Advice after a run, on what no recorded denial explains. */
#pragma once

#include "job/job.h"
#include "policy/policy.h"

/* What else is known of the run. */
struct clues {
	bool used_ssh;	  /* it connected to what seems to be an ssh server */
	bool told_denial; /* of a path that programs often do without */
	const struct strv *targets; /* that it connected to */
};

/* Prints at most one line, and does nothing after a success. */
void hints_print(const struct policy *, const struct job *, struct clues);
/*
 * Warns of each link in a writable bin directory that leads to a file that is
 * only in a cache's layer, as "uv tool install" leaves.
 */
void hints_check_links(const struct policy *);
/* As when a checkout is mounted into a container that runs as root. */
bool hints_say_if_closed_to_root(const struct policy *);
