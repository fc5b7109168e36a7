/*
 * A directory may not be renamed to a name that leads to a protected one, such
 * as .github: another run could fill it after it was searched.  So the guard
 * makes the new directory and moves the entries one by one, as mv(1) might.
 * Each of those calls is judged as if the command had made it.
 */
#include <errno.h>
#include <fcntl.h>
#include <linux/fs.h>
#include <linux/openat2.h>

#include "linux/notify/guard_call.h"
#include "util/dir.h"
#include "util/fd.h"
#include "util/path.h"

#define MAX_DEPTH 8
#define MAX_ENTRIES 256 /* the run could end in the middle of a long move */

static struct guard_call *
new_step(const struct guard_call *whole, enum file_op op, int flags)
{
	struct guard_call *call = xcalloc(1, sizeof(*call));

	call->guard = whole->guard;
	call->thread = whole->thread;
	call->target = whole->target;
	call->op = op;
	call->flags = flags;
	call->mode = whole->source.st.st_mode & 07777;
	call->fd = call->source.dir = -1;
	return call;
}

static void
resolve(struct guard_call *call, struct file_name *name, const char *path)
{
	file_name_resolve(name, &call->target, &call->thread->mounts,
	    &(struct name_request){
		AT_FDCWD, path, LAST_ENTRY, RESOLVE_NO_SYMLINKS });
}

/* Returns whether the call was permitted and made.  Only a rename has from. */
static bool
step(const struct guard_call *whole, enum file_op op, const char *from,
    const char *to)
{
	autofree struct guard_call *call =
	    new_step(whole, op, from != NULL ? RENAME_NOREPLACE : 0);

	resolve(call, &call->name, to);
	if (from != NULL)
		resolve(call, &call->source, from);

	int result = guard_decide(call);
	fd_close(&call->name.dir);
	fd_close(&call->source.dir);
	return result == 0;
}

static bool
move_entry(const struct guard_call *whole, const struct file_name *from,
    const struct file_name *to, const char *entry)
{
	autofree char *old = path_join(from->path, entry);
	autofree char *new = path_join(to->path, entry);

	return step(whole, FILE_RENAME, old, new);
}

/* The verdict on the whole rename covers both of its names. */
static bool
remove_if_empty(const struct guard_call *whole, const struct file_name *name)
{
	autofree struct guard_call *call =
	    new_step(whole, FILE_REMOVE, AT_REMOVEDIR);

	call->name = *name;
	return guard_perform_for_caller(call) == 0;
}

static int
move_entries(const struct guard_call *call)
{
	const struct file_name *from = &call->source, *to = &call->name;
	autostrv struct strv names = { 0 };
	size_t moved = 0;

	if (dir_list(from->dir, from->leaf, &names) < 0 ||
	    names.n > MAX_ENTRIES || !step(call, FILE_MKDIR, NULL, to->path))
		return EXDEV;
	/* The caller's umask may have narrowed the mode. */
	step(call, FILE_CHMOD, NULL, to->path);
	while (moved < names.n && move_entry(call, from, to, names.v[moved]))
		moved++;
	if (remove_if_empty(call, from))
		return 0;
	while (moved-- > 0)
		move_entry(call, to, from, names.v[moved]);
	/* After EXDEV, mv(1) would put the rest inside what is left. */
	return remove_if_empty(call, to) ? EXDEV : EIO;
}

int
guard_move_by_entries(const struct guard_call *call)
{
	static _Thread_local int depth;

	if (depth == MAX_DEPTH || (call->flags & ~RENAME_NOREPLACE))
		return EXDEV;
	depth++;
	int error = move_entries(call);
	depth--;
	return error;
}
