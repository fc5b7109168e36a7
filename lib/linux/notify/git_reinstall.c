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
		"*/simple-git-hooks", "*/simple-git-hooks/*" };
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

void
git_reinstall_report(const struct guard *guard)
{
	struct drafts *drafts = &guard->git->reinstalled;

	pthread_mutex_lock(&guard->git->mutex);
	while (drafts->n > 0) {
		autofree char *dir = path_parent(drafts->v->path);

		/* With a flag for one hook, it would still be refused the rest.
		 */
		if (!is_unchanged(drafts->v))
			git_calls_tell(guard, GIT_REFUSED,
			    guard_judge_file(guard, dir).allowed ?
				drafts->v->path :
				dir,
			    NULL);
		git_draft_remove(drafts, drafts->v);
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

	/* A hook that is removed, and not written again, has an empty draft. */
	git_calls_await_end(call->guard);
	pthread_mutex_lock(&git->mutex);
	int error = git_draft_start(&git->reinstalled, call);
	pthread_mutex_unlock(&git->mutex);
	if (removes)
		fd_close(&call->fd);
	return error;
}
