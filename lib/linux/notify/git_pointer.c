/*
 * With submodule.recurse, git writes each submodule's .git file again, with the
 * text that it has, and dies if it cannot.  So it gets a draft, which is never
 * used.  If the text turns out to differ, the user is told of the refusal.
 */
#include <fcntl.h>
#include <string.h>

#include "linux/notify/git_private.h"

static void
report_change(const struct guard *guard, const struct draft *draft)
{
	if (!git_draft_changes_nothing(draft))
		git_calls_tell(guard, GIT_REFUSED, draft->path, NULL);
}

void
git_pointer_settle(const struct guard *guard, bool at_end)
{
	pthread_mutex_lock(&guard->git->mutex);
	git_draft_settle(guard, &guard->git->pointers, at_end, report_change);
	pthread_mutex_unlock(&guard->git->mutex);
}

int
git_pointer_decide(struct guard_call *call)
{
	struct git_calls *git = call->guard->git;
	const struct file_name *name = &call->name;

	if (call->op != FILE_OPEN || !(call->flags & O_TRUNC) ||
	    !name->exists || !S_ISREG(name->st.st_mode) ||
	    strcmp(name->leaf, ".git") != 0 ||
	    guard_judge_file(call->guard, name->path).protection !=
		PROTECTION_GIT_POINTER ||
	    !target_runs(&call->target, "git"))
		return GIT_PASS;

	git_calls_await_end(call->guard);
	git_pointer_settle(call->guard, false);
	pthread_mutex_lock(&git->mutex);
	int error = git_draft_start(&git->pointers, call);
	pthread_mutex_unlock(&git->mutex);
	return error;
}
