/*
 * Edits the entries in a copy of a git index, so that git takes their files for
 * unchanged.  With the skip-worktree bit, it never looks at one.  No I/O.
 */
#pragma once

#include "util/buf.h"

struct index_entry {
	const char *path;
	uint32_t mtime, mtime_ns, size;
	/* The callback may change the rest. */
	uint32_t ctime, ctime_ns, device, inode;
	bool skipped;
	bool doubted; /* makes git read the file again */
};

typedef void git_index_skip_fn(void *arg, struct index_entry *);

/*
 * Calls the function for each entry, and appends the index that results.
 * Returns false, having called nothing, for anything but an index of version
 * 2, 3 or 4 in one file.
 */
bool git_index_skip_edit(
    struct view index, git_index_skip_fn *, void *arg, struct buf *out);
