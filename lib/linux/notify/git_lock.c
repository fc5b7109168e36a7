/*
 * git changes its configuration by writing config.lock and renaming it.  The
 * caller gets a draft, and the real lock stays empty: the host's git might
 * rename that one, if the command deleted the host's own.  At the caller's
 * rename, we judge a copy of the draft, and write that copy.
 */
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#include "linux/notify/git_private.h"
#include "linux/notify/root_writes.h"
#include "policy/fs/git_config.h"
#include "policy/fs/git_layout.h"
#include "syntax/fold.h"
#include "util/fd.h"
#include "util/path.h"

#define TWIN "config.worktree"

/*
 * Whether it is the lock of a config file that the command may not write.  The
 * answer must not depend on what is at the name: the command can bind a socket
 * there and delete it, unseen, before the guard judges a call that we pass on.
 */
static bool
is_lock(const struct guard_call *call, const struct file_name *name)
{
	const char *leaf = path_name(name->path);

	if (name->foreign ||
	    (fold_skip(leaf, "config.lock") == NULL &&
		fold_skip(leaf, "config.worktree.lock") == NULL))
		return false;
	autofree char *config =
	    xstrndup(name->path, strrchr(name->path, '.') - name->path);
	struct verdict v = guard_judge_file(call->guard, name->path);
	return !guard_judge_file(call->guard, config).allowed &&
	    (v.allowed ||
		(v.protection == PROTECTION_GIT_CONFIG && v.rule == NULL &&
		    paths_region(call->guard->policy->paths, name->path)
			    ->access == ACCESS_WRITE));
}

/* Whether nothing but our own protection of git's configuration is on it. */
static bool
is_config(const struct guard *guard, const char *path)
{
	struct verdict v = guard_judge_file(guard, path);
	const struct region *region = paths_region(guard->policy->paths, path);

	return !v.allowed && v.protection == PROTECTION_GIT_CONFIG &&
	    v.rule == NULL &&
	    (region->access == ACCESS_WRITE || region->unmounted ||
		region->kind == KIND_MISSING);
}

static int
open_lock(struct guard_call *call)
{
	struct git_calls *git = call->guard->git;
	int error = guard_perform_for_caller(call);

	if (error != 0)
		return error;
	pthread_mutex_lock(&git->mutex);
	error = git_draft_start(&git->locks, call);
	pthread_mutex_unlock(&git->mutex);
	return error;
}

static int
read_draft(const struct guard_call *call, struct buf *out)
{
	struct git_calls *git = call->guard->git;

	pthread_mutex_lock(&git->mutex);
	struct draft *draft = git_draft_find(&git->locks, call->source.path);
	int result = draft ? git_draft_read(draft, GIT_CONFIG_MAX, out) : -1;
	pthread_mutex_unlock(&git->mutex);
	return result;
}

static int
fill_lock(const struct guard_call *call, const struct buf *text)
{
	const struct file_name *lock = &call->source, *config = &call->name;
	autoclose int fd = openat(lock->dir, lock->leaf,
	    O_WRONLY | O_TRUNC | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
	mode_t mode = config->exists ? config->st.st_mode & 0777 :
				       lock->st.st_mode & 0664;

	if (fd < 0 || fd_write_all(fd, text->data, text->len) < 0)
		return errno;
	fchmod(fd, mode);
	return 0;
}

/* Reads the other one of config and config.worktree. */
static int
read_twin(const struct file_name *config, struct buf *out)
{
	const char *leaf = fold_skip(config->leaf, "config") ? TWIN : "config";

	return git_calls_read(config->dir, leaf, GIT_CONFIG_MAX, out);
}

static int
make_twin(const struct file_name *config, const struct buf *text)
{
	autoclose int fd = openat(
	    config->dir, TWIN, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);

	if (fd < 0)
		return errno;
	fchmod(fd, config->st.st_mode & 0666);
	if (fd_write_all(fd, text->data, text->len) == 0)
		return 0;
	unlinkat(config->dir, TWIN, 0);
	return EIO;
}

/* git does not read a new config.worktree until config has been replaced. */
static int
replace_config(
    struct guard_call *call, const struct buf *text, const struct buf *twin)
{
	int error = fill_lock(call, text);

	root_writes_begin(call->guard, call->name.path);
	if (error == 0 && twin->len > 0)
		error = make_twin(&call->name, twin);
	root_writes_end(call->guard);
	if (error != 0 || (error = guard_perform_for_caller(call)) == 0 ||
	    twin->len == 0)
		return error;
	root_writes_begin(call->guard, call->name.path);
	unlinkat(call->name.dir, TWIN, 0);
	root_writes_end(call->guard);
	return error;
}

static int
commit_lock(struct guard_call *call)
{
	const struct file_name *config = &call->name;
	autobuf struct buf before = { 0 }, after = { 0 }, twin = { 0 };
	autobuf struct buf shared = { 0 }, own = { 0 };
	autostrv struct strv urls = { 0 };

	if (!made_files_has(
		call->guard->made, call->source.dir, call->source.leaf) ||
	    read_draft(call, &after) < 0 ||
	    (git_calls_read(
		 config->dir, config->leaf, GIT_CONFIG_MAX, &before) < 0 &&
		errno != ENOENT) ||
	    (read_twin(config, &twin) < 0 && errno != ENOENT))
		return GIT_PASS;

	autofree char *gitdir = path_parent(config->path);
	autofree char *twin_path = path_join(gitdir, TWIN);
	struct view old = view_of(before.data, before.len),
		    new = view_of(after.data, after.len),
		    other = view_of(twin.data, twin.len);
	autofree char *key = git_config_judge(gitdir, old, new, other, &urls);
	if (key != NULL &&
	    !(strcmp(config->leaf, "config") == 0 &&
		is_config(call->guard, twin_path) &&
		git_layout_split(
		    gitdir, old, new, other, &shared, &own, &urls))) {
		git_calls_tell(call->guard, GIT_KEY_REFUSED, config->path, key);
		return EROFS;
	}
	int error = replace_config(call, key ? &shared : &after, &own);
	if (error != 0)
		return error;
	/* The value is harmless, but the command may put a link at that path.
	 */
	if (git_layout_moves_worktree(old, new))
		git_calls_note(call->guard, &call->guard->git->placed, gitdir);
	VEC_FOREACH(url, &urls)
		git_calls_tell(
		    call->guard, GIT_URL_CHANGED, config->path, *url);
	return 0;
}

static int
decide_from_lock(struct guard_call *call)
{
	autofree char *lock = xasprintf("%s.lock", call->name.path);

	if (strcmp(lock, call->source.path) != 0)
		return EROFS;
	/* Left to the guard, which refuses to write the config, and says so. */
	if (call->op != FILE_RENAME || call->flags != 0 ||
	    !is_config(call->guard, call->name.path))
		return GIT_PASS;
	return commit_lock(call);
}

/* git init flips this bit, and would record core.filemode = false if it failed.
 */
static bool
probes_file_mode(const struct guard_call *call)
{
	return call->name.exists && strcmp(call->name.leaf, "config") == 0 &&
	    ((call->mode ^ call->name.st.st_mode) & 07777) == S_IXUSR &&
	    is_config(call->guard, call->name.path);
}

int
git_lock_decide(struct guard_call *call)
{
	bool opens = call->op == FILE_OPEN;

	if (call->op == FILE_CHMOD)
		return probes_file_mode(call) ? guard_perform_for_caller(call) :
						GIT_PASS;
	if (guard_has_source(call) && is_lock(call, &call->source))
		return decide_from_lock(call);
	if (call->op == FILE_REMOVE || !is_lock(call, &call->name) ||
	    guard_only_reads(call))
		return GIT_PASS;
	if (opens && (call->flags & O_CREAT) && !call->name.exists)
		return open_lock(call);
	return opens && (call->flags & O_EXCL) ? EEXIST : EROFS;
}
