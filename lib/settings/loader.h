/* Collects the entries of every source, before merge.c decides which count. */
#pragma once

#include "settings/settings.h"

/* Starts with context, request and err set, and the rest zero. */
struct loader {
	const struct context *context;
	const struct request *request;
	struct error *err;

	struct entries entries; /* lowest source first */
	struct strv strings;	/* everything that entries point to */
	struct strv files;	/* for settings_files */
	struct strv profiles;	/* those that the current source has loaded */
	struct strv notices, notice_files; /* in step */
	size_t notices_cut;		   /* how many notices did not fit */
	size_t cut_file; /* a notice on a file that had too many */
};

void loader_free(struct loader *);

/* Takes ownership of a string, which then lasts as long as the entries do. */
const char *loader_own(struct loader *, char *);

/*
 * Call when looking up path gave EACCES.  Fails if the directory that cannot be
 * searched is the user's own: a sandboxed command may have changed its mode to
 * get rid of the rules in it.
 */
int loader_check_searchable(struct loader *, const char *path);

/* Queues a notice about a file, for when the load succeeds.  No duplicates. */
void loader_notice(struct loader *, const char *file, const char *, ...)
    PRINTF(3, 4);
void loader_print_notices(const struct loader *);
