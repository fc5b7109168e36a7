/* What stderr says of denials: a bounded number of lines, and a summary. */
#pragma once

#include "report/known_denials.h"
#include "report/tally.h"

struct denial_record {
	enum denial kind;
	const char *target, *grant;
	const struct verdict *verdict;
	const struct known_denial *known;
	char *flag; /* with its argument, quoted; or NULL */
};

/* Starts as { 0 }. */
struct denial_lines {
	struct tally subjects; /* lines for each flag or target */
	struct strv held;      /* lines to print if the command fails */
	struct strv flags;     /* to suggest if it fails */
	struct strv profiles; /* the same, with -p in place of what it covers */
	unsigned printed[DENIAL_KINDS];
	uint64_t refusals; /* apart from those that are told after a failure */
	uint64_t repeats, unnamed;
};

void denial_lines_free(struct denial_lines *);

/* Neither takes a DENIAL_COMMAND.  This one is for a new target. */
void denial_lines_add(
    struct denial_lines *, const struct policy *, const struct denial_record *);
/* For a target that is repeated, or else that the log has no room for. */
void denial_lines_count(
    struct denial_lines *, const struct denial_record *, bool repeated);
/* Prints the held lines and the summary, once the job has ended. */
void denial_lines_finish(const struct denial_lines *, const struct job *);
