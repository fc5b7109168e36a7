/* Compares files with their entries in git's index, by contents. */
#pragma once

#include "util/vec.h"

struct index_match {
	bool found;
	bool skipped; /* it is marked skip-worktree */
	bool same;    /* it has the contents of the file or link at version */
};

/* Looks for path in the index, or in the lock that is about to replace that. */
struct index_match index_entries_match(
    const char *path, const char *version, bool in_lock);
/*
 * Does what "git update-index --refresh" would for these paths, in the
 * repository that holds dir.  Until then git takes a file that has been copied
 * for changed, and "merge --abort" stops at it.  A failure is left for the next
 * "git status" to mend.
 */
void index_entries_refresh(const char *dir, struct strv *paths);
