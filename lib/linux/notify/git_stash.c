/*
 * "git stash pop" brings untracked files back through an index of its own, and
 * stops if one of them exists.  A file whose deletion is held does exist, where
 * no overlay can hide it.  So that deletion is taken back, and git is told that
 * it has checked the file out already.  Without mounts, git does not see it.
 */
#include <fcntl.h>
#include <unistd.h>

#include "linux/notify/git_private.h"
#include "util/fd.h"
#include "util/path.h"
#include "util/text.h"

struct stash_walk {
	const struct guard *guard;
	char tree[PATH_MAX];
	bool changed;
};

/* "git stash --patch" fills the same index from HEAD. */
static bool
reads_untracked_files(const struct target *target)
{
	autostrv struct strv words = { 0 };

	return target_runs(target, "git") &&
	    target_arguments(target, &words) == 0 &&
	    strv_has(&words, "read-tree") && !strv_has(&words, "HEAD");
}

static void
adopt_file(void *arg, struct index_entry *entry)
{
	struct stash_walk *w = arg;
	autofree char *joined = xasprintf("%s/%s", w->tree, entry->path);
	autofree char *path = path_clean(joined);
	autoclose int fd = -1;
	struct stat st;

	if (lstat(path, &st) < 0 ||
	    notify_message_ask_git(
		w->guard->monitor, GIT_UNDELETE, path, NULL, &fd) != 0)
		return;
	git_index_skip_set_stat(entry, &st);
	w->changed = true;
}

/*
 * git compares the contents of a file that is newer than the index.  So with an
 * ancient index, a file that is not the stash's still stops the pop.
 */
int
git_stash_decide(struct guard_call *call)
{
	static const struct timespec ancient[] = { { 1, 0 }, { 1, 0 } };
	const struct file_name *lock = &call->source;
	autobuf struct buf index = { 0 }, edited = { 0 };

	if (call->guard->bare || !call->guard->git->holds ||
	    call->op != FILE_RENAME || !lock->exists ||
	    !text_starts(call->name.leaf, "index.stash.") ||
	    !reads_untracked_files(&call->target) ||
	    guard_judge(call).error != 0)
		return GIT_PASS;

	struct stash_walk w = { .guard = call->guard };
	if (!file_name_read_callers(&call->target, AT_FDCWD, w.tree) ||
	    git_calls_read(lock->dir, lock->leaf, GIT_INDEX_MAX, &index) < 0 ||
	    !git_index_skip_edit(
		view_of(index.data, index.len), adopt_file, &w, &edited) ||
	    !w.changed)
		return GIT_PASS;

	autoclose int fd = git_calls_rewrite(lock, &edited);
	return fd < 0 || futimens(fd, ancient) < 0 ? errno : GIT_PASS;
}
