#include <errno.h>
#include <fcntl.h>
#include <linux/capability.h>
#include <pwd.h>
#include <string.h>
#include <unistd.h>

#include "linux/confine/privileges.h"
#include "linux/notify/root_writes.h"
#include "util/path.h"
#include "util/text.h"

#define OVERRIDING (CAPABILITY(CAP_DAC_OVERRIDE) | CAPABILITY(CAP_FOWNER))

void
root_writes_init(struct guard *guard)
{
	const struct context *context = guard->policy->context;
	struct stat st;

	if (!guard->bare || !context_is_anothers_checkout(context) ||
	    stat(context->project, &st) < 0)
		return;
	guard->reserve = OVERRIDING;
	guard->owner = st.st_uid;

	const struct passwd *user = getpwuid(st.st_uid);
	if (user != NULL)
		guard->owners_home = path_resolve(user->pw_dir);
}

/*
 * Only our own home has its start-up files protected, so the owner's is left
 * out, with any grant that could rename it.  The project and a linked
 * worktree's git directory may lie in it.
 */
static bool
covers_path(const struct guard *guard, const char *path)
{
	const struct paths *paths = guard->policy->paths;

	if (guard->reserve == 0 || path[0] != '/' ||
	    !paths_in_writable_tree(paths, path))
		return false;
	if (path_within(path, guard->policy->context->project) ||
	    strstr(path, ".git/") != NULL)
		return true;

	const struct region *grant = paths_region(paths, path);
	const char *home = guard->owners_home;
	return !grant->unguarded &&
	    (home == NULL ||
		(!path_within(path, home) && !path_within(home, grant->path)));
}

static bool
is_ours(const struct guard *guard, const struct stat *st)
{
	return st->st_uid == 0 || st->st_uid == guard->owner;
}

bool
root_writes_cover(const struct guard *guard, const struct file_name *name)
{
	struct stat dir;

	return covers_path(guard, name->path) && !name->foreign &&
	    (!name->exists || is_ours(guard, &name->st)) &&
	    (strcmp(name->path, guard->policy->context->project) == 0 ||
		(fstat(name->dir, &dir) == 0 && is_ours(guard, &dir)));
}

/* Whether root could take it from where it lies with no capability. */
static bool
is_roots_to_move(const struct file_name *source)
{
	struct stat dir;

	return source->st.st_uid == 0 && fstat(source->dir, &dir) == 0 &&
	    (dir.st_uid == 0 || (dir.st_mode & S_IWOTH));
}

bool
root_writes_suit(const struct guard_call *call)
{
	const struct file_name *name = &call->name, *source = &call->source;
	mode_t old = name->exists ? name->st.st_mode : 0;
	mode_t reading =
	    S_IROTH | S_IRGRP | (S_ISDIR(old) ? S_IXOTH | S_IXGRP : 0);

	if (!root_writes_cover(call->guard, name))
		return false;
	switch (call->op) {
	case FILE_OPEN:
		return !name->exists || (old & S_IROTH) ||
		    (call->flags & O_ACCMODE) == O_WRONLY;
	case FILE_CHMOD:
		return !((call->mode ^ old) & reading) &&
		    !(call->mode & ~old & (S_ISUID | S_ISGID));
	case FILE_SET_XATTR:
	case FILE_REMOVE_XATTR:
		return text_starts(call->text, "user.");
	case FILE_RENAME:
	case FILE_LINK:
		return is_roots_to_move(source) ||
		    root_writes_cover(call->guard, source);
	default:
		return true;
	}
}

void
root_writes_begin(const struct guard *guard, const char *path)
{
	int saved = errno;

	if (covers_path(guard, path))
		privileges_use_capabilities(guard->reserve);
	errno = saved;
}

void
root_writes_end(const struct guard *guard)
{
	int saved = errno;

	if (guard->reserve != 0 && privileges_use_capabilities(0) < 0)
		_exit(1);
	errno = saved;
}
