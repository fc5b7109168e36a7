/*
 * Some files of a working tree can be neither written nor held, such as those
 * above a run's directory.  git finds that out in the middle of a checkout, and
 * goes on: it would leave half of each branch, and may even report success.  So
 * while git has the index locked, we note what it replaces.  At the first
 * refusal, we put that back, and keep git from going on.
 */
#include <fcntl.h>
#include <linux/openat2.h>
#include <string.h>
#include <unistd.h>

#include "linux/notify/domains.h"
#include "linux/notify/git_private.h"
#include "linux/notify/git_view.h"
#include "util/compat.h"
#include "util/fd.h"
#include "util/path.h"

#define MAX_KEPT (256 << 20) /* bytes; past that, a file is not put back */

/* The call that takes one of git's back. */
struct undo_step {
	enum file_op op;
	int flags;
	mode_t mode;
	char *path;
	struct buf data; /* a file's contents, or a link's target */
};

static void
free_steps(struct undo_steps *steps)
{
	VEC_FOREACH(step, steps) {
		free(step->path);
		buf_free(&step->data);
	}
	free(steps->v);
}

/* Starts afresh for a thread, or for none.  The caller frees the old steps. */
static struct undo_steps
restart(struct git_calls *git, pid_t owner)
{
	pthread_mutex_lock(&git->mutex);
	struct undo_steps old = git->undo;
	git->undo = (struct undo_steps){ 0 };
	git->undo_bytes = 0;
	git->undone = false;
	git->index_owner = owner;
	pthread_mutex_unlock(&git->mutex);
	return old;
}

static bool
creates(const struct guard_call *call)
{
	return call->op == FILE_MKDIR || call->op == FILE_SYMLINK ||
	    (call->op == FILE_OPEN && (call->flags & O_CREAT) &&
		(call->flags & O_EXCL));
}

/* Not rmdir, which git tries on any directory that it may have emptied. */
static bool
changes_tree(const struct guard_call *call)
{
	return creates(call) ?
	    !call->name.exists :
	    call->name.exists && !(call->flags & AT_REMOVEDIR);
}

struct old_file {
	int fd; /* O_PATH */
	size_t max;
	struct undo_step *step;
};

/* Fills in the step that makes the file again.  Returns 0 or an errno. */
static int
read_old_file(void *arg)
{
	const struct old_file *old = arg;
	struct undo_step *step = old->step;
	char text[PATH_MAX];
	struct stat st;

	if (fstat(old->fd, &st) < 0)
		return errno;
	step->mode = st.st_mode & 0777;
	if (S_ISDIR(st.st_mode)) {
		step->op = FILE_MKDIR;
		return 0;
	}
	if (S_ISLNK(st.st_mode)) {
		ssize_t len = readlinkat(old->fd, "", text, sizeof(text));

		step->op = FILE_SYMLINK;
		buf_add(&step->data, text, len < 0 ? 0 : (size_t)len);
		return len < 0 ? EIO : 0;
	}
	step->op = FILE_OPEN;
	step->flags = O_WRONLY | O_CREAT | O_EXCL;
	autoclose int fd =
	    S_ISREG(st.st_mode) && (size_t)st.st_size <= old->max ?
	    open(file_name_handle(old->fd, text), O_RDONLY | O_CLOEXEC) :
	    -1;
	return fd < 0 || fd_read_all(fd, old->max, &step->data) < 0 ? EIO : 0;
}

/* If git's call then fails, so will the step, and no harm is done. */
static void
note(const struct guard_call *call)
{
	struct git_calls *git = call->guard->git;
	struct undo_step step = { FILE_REMOVE,
		.flags = call->op == FILE_MKDIR ? AT_REMOVEDIR : 0 };
	autoclose int fd = git_view_open(call);
	size_t kept = git->undo_bytes;

	if ((fd < 0) != creates(call) || kept >= MAX_KEPT)
		return;
	/* The caller may have given up its right to read the file. */
	if (fd >= 0 &&
	    domains_run(call->guard->domains, &call->target, read_old_file,
		&(struct old_file){ fd, MAX_KEPT - kept, &step }) != 0) {
		buf_free(&step.data);
		return;
	}
	step.path = xstrdup(call->name.path);
	git->undo_bytes += sizeof(step) + strlen(step.path) + step.data.cap;
	pthread_mutex_lock(&git->mutex);
	VEC_PUSH(&git->undo, step);
	pthread_mutex_unlock(&git->mutex);
}

/* The step is judged, and held if need be, as if git had made the call. */
static void
take_step(const struct guard_call *cause, const struct undo_step *step)
{
	autofree struct guard_call *call = xmalloc(sizeof(*call));

	*call = (struct guard_call){ cause->guard, cause->thread, cause->target,
		.op = step->op, .flags = step->flags, .mode = step->mode,
		.wanted = { AT_FDCWD, step->path, LAST_ENTRY,
		    RESOLVE_NO_SYMLINKS },
		.source.dir = -1, .fd = -1 };
	if (step->op == FILE_SYMLINK)
		strlcpy(call->text, buf_str(&step->data), sizeof(call->text));
	file_name_resolve(
	    &call->name, &call->target, &call->thread->mounts, &call->wanted);
	/* There is no call of git's own for the kernel to continue. */
	if (guard_decide(call) == GUARD_CONTINUE && !call->name.foreign &&
	    guard_judge(call).error == 0)
		guard_perform_for_caller(call);
	if (call->fd >= 0 &&
	    fd_write_all(call->fd, step->data.data, step->data.len) == 0)
		fchmod(call->fd, step->mode);
	fd_close(&call->fd);
	fd_close(&call->name.dir);
}

static void
undo(struct guard_call *call, const char *protected)
{
	struct guard *guard = call->guard;
	struct undo_steps steps = restart(guard->git, 0);

	/* Some steps need the lock to themselves.  Our caller releases it. */
	pthread_rwlock_unlock(&guard->names_lock);
	pthread_rwlock_wrlock(&guard->names_lock);
	for (size_t i = steps.n; i-- > 0;)
		take_step(call, &steps.v[i]);
	free_steps(&steps);
	guard->git->undone = true;
	guard->git->index_owner = call->target.thread;
	git_calls_tell(guard, GIT_UNDONE, protected, NULL);
}

/* git works from the top of its tree, so this leaves out a submodule's git. */
static bool
locks_projects_index(const struct guard_call *call)
{
	const struct policy *policy = call->guard->policy;
	char cwd[PATH_MAX];

	return creates(call) && !call->name.exists &&
	    file_name_read_callers(&call->target, AT_FDCWD, cwd) &&
	    strcmp(cwd, policy->context->project) == 0 &&
	    target_runs(&call->target, "git");
}

/* The owner releases the lock by renaming it, or by removing it. */
static int
follow_lock(const struct guard_call *call)
{
	struct git_calls *git = call->guard->git;
	bool owns = git->index_owner == call->target.thread;

	if (owns && git->undone && call->op == FILE_RENAME)
		return EROFS;
	if (locks_projects_index(call) ||
	    (owns && (call->op == FILE_RENAME || call->op == FILE_REMOVE))) {
		struct undo_steps old =
		    restart(git, creates(call) ? call->target.thread : 0);

		free_steps(&old);
	}
	return GUARD_UNDECIDED;
}

/* A project may track a file of that name. */
static bool
is_index_lock(const struct file_name *name)
{
	struct stat st;

	return name->error == 0 && strcmp(name->leaf, "index.lock") == 0 &&
	    fstatat(name->dir, "HEAD", &st, 0) == 0;
}

/* Whether the index's owner makes or deletes a name in the working tree. */
static bool
is_part_of_checkout(const struct guard_call *call)
{
	const char *project = call->guard->policy->context->project;
	const char *path = call->name.path;

	return call->guard->git->index_owner == call->target.thread &&
	    !call->name.foreign && (creates(call) || call->op == FILE_REMOVE) &&
	    path_within(path, project) &&
	    strstr(path + strlen(project), "/.git/") == NULL;
}

int
git_undo_decide(struct guard_call *call)
{
	const struct guard *guard = call->guard;
	const struct paths *paths = guard->policy->paths;
	const char *path = call->name.path;
	const struct file_name *from =
	    call->op == FILE_RENAME ? &call->source : &call->name;

	if (!guard->enforces || call->name.foreign)
		return GUARD_UNDECIDED;
	if (is_index_lock(from))
		return follow_lock(call);
	if (!is_part_of_checkout(call))
		return GUARD_UNDECIDED;
	/* git replaces a file, so a grant of that file alone does not help. */
	autofree char *dir = path_parent(path);
	if (!paths_in_writable_tree(paths, dir)) {
		/* The guard goes on to refuse the call itself. */
		if (!guard->git->undone && changes_tree(call))
			undo(call, "/");
	} else if (guard->git->undone) {
		return EROFS;
	} else if (paths_read(paths, path).allowed) {
		note(call);
	}
	return GUARD_UNDECIDED;
}

/* git expects to fail at a directory, unless it wants a file in its place. */
static bool
was_refused(const struct guard_call *call, int result)
{
	const struct file_name *name = &call->name;
	bool is_directory = name->exists && S_ISDIR(name->st.st_mode);

	if (result == 0 || name->error != 0)
		return false;
	if (creates(call))
		return !(is_directory && call->op == FILE_MKDIR) &&
		    guard_judge(call).error != 0;
	if (!name->exists || is_directory)
		return false;
	/* A deletion that continues is refused by a mount, if at all. */
	return result == GUARD_CONTINUE ?
	    guard_judge(call).error != 0 :
	    !guard_judge_file(call->guard, name->path).allowed;
}

void
git_undo_if_refused(struct guard_call *call, int result)
{
	if (is_part_of_checkout(call) && !call->guard->git->undone &&
	    was_refused(call, result))
		undo(call, call->name.path);
}
