/*
 * git-lfs installs its hooks on first use, and a push without them uploads no
 * object.  Each is written to a draft.  Closing a file is not trapped, so the
 * drafts are looked at on each later call: git opens /dev/null as it starts.
 */
#include <fcntl.h>

#include "linux/notify/git_private.h"
#include "policy/fs/lfs_hook.h"
#include "util/fd.h"
#include "util/path.h"

/* As after an init with no template, or for a new core.hooksPath. */
static int
make_directory(const struct guard_call *call)
{
	autoclose int fd = -1;

	if (!target_runs(&call->target, "git-lfs") ||
	    guard_judge_file(call->guard, call->name.path).protection !=
		PROTECTION_GIT_HOOK)
		return GIT_PASS;
	return notify_message_ask_git(call->guard->monitor, GIT_LFS_MKDIR,
		   call->name.path, NULL, &fd) == 0 ?
	    0 :
	    GIT_PASS;
}

int
git_lfs_decide(struct guard_call *call)
{
	struct git_calls *git = call->guard->git;

	if (call->op == FILE_MKDIR && !call->name.exists)
		return make_directory(call);
	if (call->op != FILE_OPEN || !(call->flags & O_CREAT) ||
	    call->name.exists || !lfs_hook_has_name(call->name.leaf) ||
	    !target_runs(&call->target, "git-lfs"))
		return GIT_PASS;
	struct verdict v = guard_judge_file(call->guard, call->name.path);
	if (v.allowed || v.protection != PROTECTION_GIT_HOOK)
		return GIT_PASS;

	git_calls_await_end(call->guard);
	pthread_mutex_lock(&git->mutex);
	int error = git_draft_start(&git->hooks, call);
	git->hooks_pending = true;
	pthread_mutex_unlock(&git->mutex);
	return error;
}

/* The monitor refuses any other text, and tells the user. */
static void
send_hook(const struct guard *guard, const struct draft *draft)
{
	autobuf struct buf text = { 0 };

	git_draft_read(draft, PATH_MAX - 1, &text);
	git_calls_tell(guard, GIT_LFS_HOOK, draft->path, buf_str(&text));
}

void
git_lfs_settle(const struct guard *guard, bool at_end)
{
	struct git_calls *git = guard->git;

	pthread_mutex_lock(&git->mutex);
	git_draft_settle(guard, &git->hooks, at_end, send_hook);
	git->hooks_pending = git->hooks.n > 0;
	pthread_mutex_unlock(&git->mutex);
}
