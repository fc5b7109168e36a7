/* What is known of the paths that everyday programs are often refused. */
#pragma once

#include "report/denial_log.h"

/* When the user is told of a denial. */
enum tell {
	TELL_AT_ONCE,
	TELL_AFTER_FAILURE,
	TELL_NEVER, /* nor is it in the report */
};

struct known_denial {
	enum denial kind;
	/* For fnmatch(3).  With a final slash, it covers what is below too. */
	const char *pattern;
	enum tell when;
	const char *profile; /* that does away with the denial; or NULL */
	const char *advice;  /* for when no flag can be suggested; or NULL */
	bool futile;	     /* the program would only stop at another path */
};

/* Never NULL: any other denial is told at once, with nothing to add. */
const struct known_denial *known_denials_find(enum denial, const char *target);
