/* Guesses about what git tracks and ignores.  They must be quick. */
#pragma once

#include <stdbool.h>
#include <time.h>

#include "util/buf.h"

enum tracking {
	GIT_UNTRACKED,
	GIT_TRACKED,
	GIT_UNSURE,
};

/* The index file that was read last, for the next question.  Starts as { 0 }.
 */
struct index_copy {
	char *path;
	struct buf data;
	bool unreadable;
};

#define autoindex __attribute__((cleanup(git_tracked_free)))

void git_tracked_free(struct index_copy *);

/* The index of the nearest repository, or NULL.  name is the path in it. */
char *git_tracked_index(const char *path, const char **name);
/* Whether its index, or the lock that will replace that, has this very file. */
enum tracking git_tracked_file(const char *path);
enum tracking git_tracked_file_in(struct index_copy *, const char *path);
/* Whether that repository's index has a lock that is no newer than this time.
 */
bool git_tracked_was_locked(const char *path, struct timespec);
/* False only if the lock of its index certainly lacks this very file. */
bool git_tracked_lock_may_have(struct index_copy *, const char *path);
/* Whether the lock of its index says otherwise.  tracked is what that says. */
bool git_tracked_changes(struct index_copy *index, struct index_copy *lock,
    const char *path, bool *tracked);
/*
 * Whether the index of a working tree records files of another user or group.
 * Every start asks, so a large one is judged by its own owner and group.
 */
bool git_tracked_has_other_owners(const char *tree);
/*
 * Where a working tree's info/exclude would be.  The project's files decide it,
 * so it may be any path with that ending.  The caller frees it.
 */
char *git_tracked_exclude_file(const char *tree);
/*
 * False only if the nearest repository certainly has no entry at or under this
 * resolved path.
 */
bool git_tracked_maybe(struct index_copy *, const char *path);
