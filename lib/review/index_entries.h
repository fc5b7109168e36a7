/* Compares files with their entries in git's index, by contents. */
#pragma once

#include "util/vec.h"

/* Whether the entry of path has the contents of the file or link at version. */
bool index_entries_has(const char *path, const char *version);
/*
 * Does what "git update-index --refresh" would for these paths, in the
 * repository that holds dir.  Until then git takes a file that has been copied
 * for changed, and "merge --abort" stops at it.  A failure is left for the next
 * "git status" to mend.
 */
void index_entries_refresh(const char *dir, struct strv *paths);
