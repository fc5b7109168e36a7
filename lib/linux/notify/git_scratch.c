/*
 * What a command writes to /tmp is dropped when the run ends, but what git
 * writes to the repository of a worktree there stays.  git must not be led to
 * give up a stash, or to move such a worktree's HEAD, for files that will go.
 */
#include <fcntl.h>
#include <string.h>

#include "linux/notify/git_private.h"
#include "util/path.h"

/* The launch protects the commondir of each git directory that it finds. */
static bool
was_there_at_launch(const struct guard *guard, const char *gitdir)
{
	const struct paths *paths = guard->policy->paths;
	autofree char *file = path_join(gitdir, "commondir");

	return strcmp(paths_region(paths, file)->path, file) == 0 &&
	    !made_files_has(guard->made, AT_FDCWD, gitdir);
}

/* The git directory of a tree that is dropped, if that outlasts it; or NULL. */
static char *
lasting_gitdir(const struct guard *guard, const char *tree)
{
	const struct paths *paths = guard->policy->paths;

	if (!paths_write_is_dropped(paths, tree))
		return NULL;

	autofree char *gitdir = git_calls_follow(tree, ".git", "gitdir: ");
	if (gitdir == NULL)
		gitdir = path_join(tree, ".git");
	return paths_write_is_dropped(paths, gitdir) ? NULL : TAKE(gitdir);
}

bool
git_scratch_is_hosts_tree(const struct guard *guard, const char *tree)
{
	autofree char *gitdir = lasting_gitdir(guard, tree);

	return gitdir != NULL && was_there_at_launch(guard, gitdir);
}

static bool
has_stashed_in(struct git_calls *git, const char *tree)
{
	pthread_mutex_lock(&git->mutex);
	bool found = strv_has(&git->stashed_in, tree);
	pthread_mutex_unlock(&git->mutex);
	return found;
}

/*
 * The command may do as it likes in a worktree that it has added, but not pop a
 * stash from elsewhere.  git locks the index before it changes anything.
 */
int
git_scratch_decide(struct guard_call *call)
{
	const struct guard *guard = call->guard;
	char tree[PATH_MAX];

	if (call->op != FILE_OPEN || !(call->flags & O_CREAT) ||
	    strcmp(call->name.leaf, "index.lock") != 0 ||
	    !file_name_read_callers(&call->target, AT_FDCWD, tree))
		return GIT_PASS;

	autofree char *gitdir = lasting_gitdir(guard, tree);
	if (gitdir == NULL || was_there_at_launch(guard, gitdir))
		return GIT_PASS;
	if (git_command_ends_stashing(&call->target))
		git_calls_note(guard, &guard->git->stashed_in, tree);
	if (!(git_command_is(&call->target, "stash", "pop") ||
		git_command_is(&call->target, "stash", "branch")) ||
	    has_stashed_in(guard->git, tree))
		return GIT_PASS;
	git_calls_tell(guard, GIT_POP_REFUSED, tree, NULL);
	return EROFS;
}
