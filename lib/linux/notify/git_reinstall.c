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

static void
report_change(const struct guard *guard, const struct draft *draft)
{
	autofree char *dir = path_parent(draft->path);

	/* With a flag for one hook, it would still be refused the rest. */
	if (!git_draft_changes_nothing(draft))
		git_calls_tell(guard, GIT_REFUSED,
		    guard_judge_file(guard, dir).allowed ? draft->path : dir,
		    NULL);
}

void
git_reinstall_settle(const struct guard *guard, bool at_end)
{
	pthread_mutex_lock(&guard->git->mutex);
	git_draft_settle(
	    guard, &guard->git->reinstalled, at_end, report_change);
	pthread_mutex_unlock(&guard->git->mutex);
}

static int
start_draft(struct drafts *drafts, struct guard_call *call)
{
	bool was_removed = git_draft_find(drafts, call->name.path) != NULL;

	/* It means to make a hook executable that is not. */
	if (call->op == FILE_OPEN && was_removed &&
	    (call->mode & ~call->name.st.st_mode & S_IXUSR))
		return GIT_PASS;
	if (drafts->n == GIT_MAX_DRAFTS)
		return GIT_PASS;

	int error = git_draft_start(drafts, call);
	if (error != 0 || call->op == FILE_OPEN)
		return error;
	/* Unless the hook is written again, this NUL counts as a change. */
	autoclose int fd = fd_take(&call->fd);
	return fd_write_all(fd, "", 1) < 0 ? errno : 0;
}

static bool
is_installed_hook(const struct guard_call *call)
{
	struct verdict v = guard_judge_file(call->guard, call->name.path);

	return v.protection == PROTECTION_GIT_HOOK && !v.allowed &&
	    v.rule == NULL && installs_hooks(&call->target);
}

/* After "git clean -x", the host still has the hook, whose deletion is held. */
static bool
brings_back(const struct guard_call *call)
{
	autoclose int fd = -1;

	return call->guard->git->holds && is_installed_hook(call) &&
	    notify_message_ask_git(call->guard->monitor, GIT_UNDELETE,
		call->name.path, NULL, &fd) == 0;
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

	/* The name has to be resolved again. */
	if ((writes || call->op == FILE_MKDIR) && brings_back(call))
		return GUARD_BLOCKS;
	if (!(writes || removes || keeps_mode) || !name->exists ||
	    !S_ISREG(name->st.st_mode) || !is_installed_hook(call))
		return GIT_PASS;
	if (keeps_mode)
		return 0;
	git_calls_await_end(call->guard);
	pthread_mutex_lock(&git->mutex);
	int result = start_draft(&git->reinstalled, call);
	pthread_mutex_unlock(&git->mutex);
	return result;
}
