/*
 * With submodule.recurse, git writes each submodule's .git file again, with the
 * text that it has, and dies if it cannot.  So it gets a draft, which is never
 * used.  If the text turns out to differ, the user is told of the refusal.
 */
#include <fcntl.h>
#include <string.h>

#include "linux/notify/git_private.h"

static bool
is_unchanged(const struct draft *draft, const struct buf *text)
{
	autobuf struct buf real = { 0 };

	return git_calls_read(AT_FDCWD, draft->path, PATH_MAX, &real) == 0 &&
	    strcmp(buf_str(&real), buf_str(text)) == 0;
}

void
git_pointer_settle(const struct guard *guard, bool at_end)
{
	struct drafts *drafts = &guard->git->pointers;

	pthread_mutex_lock(&guard->git->mutex);
	for (size_t i = drafts->n; i-- > 0;) {
		autobuf struct buf text = { 0 };

		if (git_draft_read(&drafts->v[i], PATH_MAX, &text) == 0 &&
		    text.len == 0 && !at_end)
			continue;
		if (!is_unchanged(&drafts->v[i], &text))
			git_calls_tell(
			    guard, GIT_REFUSED, drafts->v[i].path, NULL);
		git_draft_remove(drafts, &drafts->v[i]);
	}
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
