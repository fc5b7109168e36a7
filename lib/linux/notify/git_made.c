/*
 * A repository that the command makes is its own to write, and the host's git
 * will obey it.  So at the end, each is searched for what would run.
 */
#include <dirent.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#include "linux/notify/git_private.h"
#include "policy/fs/git_config.h"
#include "policy/fs/lfs_hook.h"
#include "syntax/fold.h"
#include "syntax/gitconfig_strict.h"
#include "util/fd.h"
#include "util/path.h"
#include "util/text.h"

static bool
is_named(const char *path, const char *name)
{
	return fold_skip(path_name(path), name) != NULL;
}

/*
 * The git directory, or the .git file, that a call may help to make; or NULL.
 * bind(2) is not trapped, and git takes a socket for objects or refs, so the
 * hooks and config of a directory that has only its HEAD count too.
 */
static char *
repository_of(const struct guard_call *call)
{
	const struct file_name *name = &call->name;
	const char *path = name->path;

	if (call->op == FILE_REMOVE ||
	    (call->op == FILE_OPEN && !(call->flags & (O_ACCMODE | O_CREAT))) ||
	    paths_region(call->guard->policy->paths, path)->unguarded)
		return NULL;
	if (is_named(path, ".git"))
		return name->exists || call->op == FILE_MKDIR ? NULL :
								xstrdup(path);
	autofree char *dir = path_parent(path);
	if (is_named(path, "HEAD"))
		return !name->exists || S_ISSOCK(name->st.st_mode) ? TAKE(dir) :
								     NULL;
	if (is_named(dir, "hooks")) {
		autofree char *hooks = dir;

		dir = path_parent(hooks);
	} else if (!is_named(path, "hooks") && !is_named(path, "config")) {
		return NULL;
	}
	return git_calls_has(dir, "HEAD") && !git_calls_has(dir, "commondir") &&
		!(git_calls_has(dir, "objects") && git_calls_has(dir, "refs")) ?
	    TAKE(dir) :
	    NULL;
}

void
git_made_note(const struct guard_call *call)
{
	autofree char *dir = repository_of(call);

	if (dir != NULL)
		git_calls_note(
		    call->guard, &call->guard->git->repositories, dir);
}

static bool
is_harmless_hook(DIR *hooks, const char *name)
{
	autobuf struct buf text = { 0 };

	return name[0] == '.' || text_ends(name, ".sample") ||
	    (git_calls_read(dirfd(hooks), name, PATH_MAX, &text) == 0 &&
		lfs_hook_is_standard(name, view_of(text.data, text.len)));
}

static bool
report_hook(const struct guard *guard, const char *repository, const char *dir)
{
	autofree char *path = path_join(dir, "hooks");
	DIR *hooks = opendir(path);
	const struct dirent *entry;

	/* git can run a hook from a directory that cannot be listed. */
	if (hooks == NULL) {
		if (errno == EACCES)
			git_calls_tell(
			    guard, GIT_MADE_HOOK, repository, "directory");
		return false;
	}
	while ((entry = readdir(hooks)) != NULL &&
	    is_harmless_hook(hooks, entry->d_name))
		continue;
	if (entry != NULL)
		git_calls_tell(guard, GIT_MADE_HOOK, repository, entry->d_name);
	closedir(hooks);
	return entry != NULL;
}

/* The host's checkout writes to core.worktree, so that must lead back here. */
static bool
has_foreign_worktree(
    const struct guard *guard, const char *dir, const char *name)
{
	autogitsettings struct git_settings all = { 0 };
	autofree char *file = path_join(dir, name);
	autobuf struct buf text = { 0 };
	bool foreign = false;

	git_calls_read(AT_FDCWD, file, GIT_CONFIG_MAX, &text);
	gitconfig_strict_parse(view_of(text.data, text.len), &all);
	VEC_FOREACH(s, &all) {
		if (strcmp(s->key, "core.worktree") != 0 || s->value == NULL)
			continue;
		autofree char *tree = path_join(dir, s->value);
		autofree char *clean = path_clean(tree);
		autofree char *dot_git = path_join(tree, ".git");
		autofree char *pointed =
		    git_calls_follow(tree, ".git", "gitdir: ");
		autofree char *back =
		    pointed ? TAKE(pointed) : git_calls_resolve(dot_git);

		/* git rm leaves the key of a submodule whose tree has gone. */
		if (!git_calls_has(tree, ".") &&
		    guard_judge_file(guard, clean).allowed)
			continue;
		foreign |= back == NULL || strcmp(back, dir) != 0;
	}
	return foreign;
}

static bool
leads_elsewhere(const struct guard *guard, const char *dir)
{
	return has_foreign_worktree(guard, dir, "config") ||
	    has_foreign_worktree(guard, dir, "config.worktree");
}

static bool
report_key(const struct guard *guard, const char *repository, const char *dir,
    const char *name)
{
	autofree char *path = path_join(dir, name);
	autobuf struct buf text = { 0 };

	if (!git_calls_has(dir, name))
		return false;
	autofree char *key =
	    git_calls_read(AT_FDCWD, path, GIT_CONFIG_MAX, &text) < 0 ?
	    xstrdup("") :
	    git_config_first_risk(view_of(text.data, text.len));
	if (key == NULL && has_foreign_worktree(guard, dir, name))
		key = xstrdup("core.worktree");
	if (key != NULL)
		git_calls_tell(guard, GIT_MADE_KEY, repository, key);
	return key != NULL;
}

/*
 * Adds the directory that a pointer leads to, unless the command could not
 * write there: a new worktree leads to the user's own hooks.  Takes dir.
 */
static void
add_target(const struct guard *guard, struct strv *dirs, char *dir)
{
	autofree char *hooks = dir ? path_join(dir, "hooks") : NULL;

	if (dir != NULL && !strv_has(&guard->git->repositories, dir) &&
	    guard_judge_file(guard, hooks).allowed)
		strv_push(dirs, dir);
	else
		free(dir);
}

static void
report(const struct guard *guard, const char *path)
{
	autofree char *tree = path_parent(path);
	autofree char *pointed = is_named(path, ".git") ?
	    git_calls_follow(tree, path_name(path), "gitdir: ") :
	    NULL;
	autofree char *dir = pointed ? TAKE(pointed) : git_calls_resolve(path);
	autostrv struct strv dirs = { 0 };

	if (dir == NULL || !git_calls_has(dir, "HEAD") ||
	    !(git_calls_has(dir, "objects") || git_calls_has(dir, "commondir")))
		return;
	if (strcmp(dir, path) == 0)
		strv_add(&dirs, dir);
	else
		add_target(guard, &dirs, xstrdup(dir));
	add_target(guard, &dirs, git_calls_follow(dir, "commondir", ""));
	VEC_FOREACH(each, &dirs)
		if (report_hook(guard, path, *each) ||
		    report_key(guard, path, *each, "config") ||
		    report_key(guard, path, *each, "config.worktree"))
			return;
	/* The user's own submodule, with a link where its working tree was. */
	if (leads_elsewhere(guard, dir))
		git_calls_tell(guard, GIT_MADE_KEY, path, "core.worktree");
}

void
git_made_report(const struct guard *guard)
{
	struct git_calls *git = guard->git;

	pthread_mutex_lock(&git->mutex);
	strv_sort(&git->repositories);
	VEC_FOREACH(dir, &git->repositories)
		report(guard, *dir);
	VEC_FOREACH(dir, &git->placed)
		if (leads_elsewhere(guard, *dir))
			git_calls_tell(guard, GIT_MISPLACED, *dir, NULL);
	pthread_mutex_unlock(&git->mutex);
}
