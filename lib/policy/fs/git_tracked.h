/* Guesses about what git tracks and ignores, which parse nothing of the index.
 */
#pragma once

#include <stdbool.h>

/*
 * False only if the nearest repository certainly has no entry at or under this
 * resolved path.
 */
bool git_tracked_maybe(const char *path);

enum tracking {
	GIT_UNTRACKED,
	GIT_TRACKED,
	GIT_UNSURE,
};

/* Whether that repository has an entry for this very file. */
enum tracking git_tracked_file(const char *path);
/* Whether the lock of its index says otherwise.  tracked is what that says. */
bool git_tracked_changes(const char *path, bool *tracked);
/*
 * Where a working tree's info/exclude would be.  The project's files decide it,
 * so it may be any path with that ending.  The caller frees it.
 */
char *git_tracked_exclude_file(const char *tree);
