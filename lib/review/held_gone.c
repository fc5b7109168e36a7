/*
 * No mount can hide a single name, so a file whose deletion is held may stay in
 * view.  git ignores it while it is untracked.  If the index has it, as after
 * "git stash pop", git would commit the old contents.  So it is then covered by
 * a socket, which git sees as a change, refuses to add, and can replace.
 */
#include <sys/stat.h>

#include <time.h>
#include <unistd.h>

#include "policy/fs/git_tracked.h"
#include "review/held_show.h"
#include "review/index_entries.h"
#include "util/msg.h"
#include "util/path.h"
#include "util/text.h"

static bool
is_seen_by_git(const struct held *h, const struct held_file *file)
{
	return !h->view.asks_of_deletions && held_stays_in_view(h, file) &&
	    !S_ISDIR(file->before.mode);
}

static void
cover_if_tracked(struct held *h, struct held_file *file, bool in_lock)
{
	struct index_match entry =
	    index_entries_match(file->path, file->path, in_lock);
	autofree char *socket = path_join(h->work->dir, "gone");

	/* A sparse checkout only hides it, so the same contents do no harm. */
	file->sparse |= entry.skipped;
	if (!entry.found || (file->sparse && entry.same))
		return;
	mknod(socket, S_IFSOCK, 0);
	if (h->view.show(h->view.arg, socket, file->path) == 0)
		file->covered = true;
	else
		msg_warn("git deleted %s, but still sees the old file, and "
			 "could commit it (next: sbx-run --apply)",
		    file->path);
}

void
held_gone_cover(struct held *h, struct held_file *file)
{
	struct timespec now;

	clock_gettime(CLOCK_REALTIME, &now);
	if (is_seen_by_git(h, file) && !git_tracked_was_locked(file->path, now))
		cover_if_tracked(h, file, false);
}

static bool
is_bisected(const char *path)
{
	const char *name;
	autofree char *index = git_tracked_index(path, &name);
	autofree char *gitdir = index ? path_parent(index) : NULL;
	autofree char *start =
	    gitdir ? path_join(gitdir, "BISECT_START") : NULL;

	return start != NULL && access(start, F_OK) == 0;
}

/* Its test would blame the wrong commit.  Without mounts, it sees no change. */
static void
warn_of_bisection(struct held *h)
{
	VEC_FOREACH(file, &h->files) {
		if (h->warned_of_bisection || file->state == HELD_NOTHING ||
		    !(h->view.asks || held_stays_in_view(h, file)) ||
		    !is_bisected(file->path))
			continue;
		autofree char *word = text_word(file->path);
		msg_warn("the host's %s stays in view, which can "
			 "mislead git bisect run (allow: --unprotect %s)",
		    file->path, word);
		h->warned_of_bisection = true;
	}
}

void
held_gone_follow_index(struct held *h)
{
	autoindex struct index_copy lock = { 0 };

	warn_of_bisection(h);
	VEC_FOREACH(file, &h->files)
		if (is_seen_by_git(h, file) &&
		    git_tracked_lock_may_have(&lock, file->path))
			cover_if_tracked(h, file, true);
}

void
held_gone_warn(struct held *h)
{
	VEC_FOREACH(file, &h->files) {
		if (!file->covered || file->warned ||
		    !is_seen_by_git(h, file) ||
		    !index_entries_match(file->path, file->path, false).found)
			continue;
		msg_warn(
		    "git deleted %s, but this sandbox could not hide it, so "
		    "git took it for a file that cannot be added (next: "
		    "sbx-run --apply)",
		    file->path);
		file->warned = true;
	}
}
