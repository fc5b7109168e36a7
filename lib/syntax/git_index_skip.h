/*
 * Edits the entries in a copy of a git index, so that git takes their files for
 * unchanged.  With the skip-worktree bit, it never looks at one.  No I/O.
 */
#pragma once

#include <sys/stat.h>

#include "util/buf.h"

struct index_entry {
	const char *path;
	struct view hash;
	/* The callback may change the rest. */
	uint32_t ctime, ctime_ns, mtime, mtime_ns;
	uint32_t device, inode, mode, uid, gid, size;
	bool skipped, assumed; /* skip-worktree and assume-unchanged */
};

typedef void git_index_skip_fn(void *arg, struct index_entry *);

/*
 * Calls the function for each entry, and appends the index that results.
 * Returns false, having called nothing, for anything but an index of version
 * 2, 3 or 4 in one file.
 */
bool git_index_skip_edit(
    struct view index, git_index_skip_fn *, void *arg, struct buf *out);
/* Gives an entry a file's times, identity and size. */
void git_index_skip_set_stat(struct index_entry *, const struct stat *);
/* Gives an entry the owner and group of its own file.  False if nothing
 * changed. */
bool git_index_skip_set_owner(struct index_entry *, const struct stat *);
/* Whether git would give these contents that object name. */
bool git_index_skip_is_blob(struct view hash, struct view contents);
