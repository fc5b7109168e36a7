/*
 * husky, lefthook and simple-git-hooks write their hooks again at each "npm
 * install", which fails if they cannot.  So for a hook that exists they get a
 * draft, which is never used.  If its text turns out to differ, the user is
 * told of the refusal.
 */
#include <fcntl.h>
#include <fnmatch.h>
#include <string.h>

#include "linux/notify/git_private.h"
#include "util/fd.h"
#include "util/path.h"

#define MAX_HOOK (1 << 16)

static bool
installs_hooks(const struct target *target)
{
	static const char *const scripts[] = { "*/husky", "*/husky/*",
		"*/simple-git-hooks", "*/simple-git-hooks/*",
		"*.husky/install.*js" };
	autostrv struct strv words = { 0 };

	if (target_arguments(target, &words) < 0 || words.n < 2)
		return false;
	if (target_runs(target, "lefthook"))
		return strcmp(words.v[1], "install") == 0;
	for (size_t i = 0; i < NITEMS(scripts); i++)
		if (fnmatch(scripts[i], words.v[1], 0) == 0)
			return target_runs(target, "node");
	return false;
}

static bool
is_unchanged(const struct draft *draft)
{
	autobuf struct buf old = { 0 }, new = { 0 };

	return git_calls_read(AT_FDCWD, draft->path, MAX_HOOK, &old) == 0 &&
	    git_draft_read(draft, MAX_HOOK, &new) == 0 &&
	    old.len ==
	    new.len &&memcmp(buf_str(&old), buf_str(&new), old.len) == 0;
}

static void
report(const struct guard *guard, const char *path)
{
	autofree char *dir = path_parent(path);

	/* With a flag for one hook, it would still be refused the rest. */
	git_calls_tell(guard, GIT_REFUSED,
	    guard_judge_file(guard, dir).allowed ? path : dir, NULL);
}

/* Another command of a named sandbox may be about to fill an empty draft. */
void
git_reinstall_report(const struct guard *guard, bool at_end)
{
	struct drafts *drafts = &guard->git->reinstalled;
	struct stat st;

	pthread_mutex_lock(&guard->git->mutex);
	for (size_t i = drafts->n; i-- > 0;) {
		struct draft *draft = &drafts->v[i];

		if (!at_end && fstat(draft->fd, &st) == 0 && st.st_size == 0)
			continue;
		if (!is_unchanged(draft))
			report(guard, draft->path);
		git_draft_remove(drafts, draft);
	}
	pthread_mutex_unlock(&guard->git->mutex);
}

int
git_reinstall_decide(struct guard_call *call)
{
	struct git_calls *git = call->guard->git;
	const struct file_name *name = &call->name;
	bool writes = call->op == FILE_OPEN &&
	    call->wanted.last != LAST_ENTRY &&
	    (call->flags & (O_ACCMODE | O_APPEND)) == O_WRONLY;
	bool removes = call->op == FILE_REMOVE && call->flags == 0;
	bool keeps_mode = call->op == FILE_CHMOD && name->exists &&
	    call->mode == (name->st.st_mode & 07777);

	if (!(writes || removes || keeps_mode) || !name->exists ||
	    !S_ISREG(name->st.st_mode))
		return GIT_PASS;

	struct verdict v = guard_judge_file(call->guard, name->path);
	if (v.protection != PROTECTION_GIT_HOOK || v.allowed ||
	    v.rule != NULL || !installs_hooks(&call->target))
		return GIT_PASS;
	if (keeps_mode)
		return 0;
	/* It means to make a hook executable that is not. */
	if (writes && (call->mode & ~name->st.st_mode & S_IXUSR))
		return GIT_PASS;

	/* A hook that is removed, and not written again, has an empty draft. */
	git_calls_await_end(call->guard);
	pthread_mutex_lock(&git->mutex);
	int error = git->reinstalled.n < GIT_MAX_DRAFTS ?
	    git_draft_start(&git->reinstalled, call) :
	    GIT_PASS;
	pthread_mutex_unlock(&git->mutex);
	if (removes)
		fd_close(&call->fd);
	return error;
}
