#include <sys/syscall.h>

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#include "linux/notify/access_view.h"
#include "linux/notify/copy_view.h"
#include "linux/notify/root_writes.h"
#include "util/fd.h"
#include "util/path.h"

/* From Linux 5.1 on, every architecture numbers new calls alike. */
#define FACCESSAT2 (SYS_pidfd_open + 5)
#ifdef SYS_access
#define ACCESS SYS_access
#else
#define ACCESS (-1)
#endif

static bool
is_read_only(const struct guard *guard, const struct file_name *name)
{
	if (!name->exists || name->foreign || name->leaf[0] == '\0' ||
	    !(S_ISREG(name->st.st_mode) || S_ISDIR(name->st.st_mode)) ||
	    path_within(name->path, "/dev"))
		return false;
	/* Its tool has been told to write elsewhere, and should still read
	 * here. */
	VEC_FOREACH(cache, settings_list(guard->policy->settings, KEY_CACHES))
		if (strcmp(cache->value, name->path) == 0)
			return false;

	const struct region *region =
	    paths_region(guard->policy->paths, name->path);
	return region->access < ACCESS_WRITE && !region->unmounted &&
	    region->kind != KIND_MISSING;
}

static bool
is_hidden(const struct guard *guard, const struct file_name *name)
{
	if (!name->exists || name->foreign || path_within(name->path, "/dev"))
		return false;
	return copy_view_find(guard, name->path) == NULL &&
	    !paths_read(guard->policy->paths, name->path).allowed;
}

/* Reading and searching stay the command's own, as one of the others. */
static bool
is_writable_by_root(
    const struct guard *guard, const struct file_name *name, uint64_t mode)
{
	return (mode & W_OK) && name->exists &&
	    !(mode & ~(name->st.st_mode | S_IWOTH) & S_IRWXO) &&
	    root_writes_cover(guard, name);
}

bool
access_view_serve(struct guard_thread *thread, const struct target *target,
    const struct seccomp_data *data)
{
	bool relative = data->nr == SYS_faccessat || data->nr == FACCESSAT2;
	bool follows =
	    data->nr != FACCESSAT2 || !(data->args[3] & AT_SYMLINK_NOFOLLOW);
	struct file_name name = { .dir = -1 };
	char path[PATH_MAX];

	if (!thread->guard->bare || !(relative || data->nr == ACCESS))
		return false;
	if (target_read_string(target, data->args[relative], path, PATH_MAX) ==
	    0)
		file_name_resolve(&name, target, &thread->mounts,
		    &(struct name_request){
			relative ? (int)data->args[0] : AT_FDCWD, path,
			follows ? LAST_FOLLOW : LAST_NOFOLLOW, 0 });

	uint64_t mode = data->args[relative + 1];
	if ((mode & R_OK) && is_hidden(thread->guard, &name))
		target_answer(target, EACCES);
	else if ((mode & W_OK) && is_read_only(thread->guard, &name))
		target_answer(target, EROFS);
	else if (is_writable_by_root(thread->guard, &name, mode))
		target_answer(target, 0);
	else
		target_continue(target);
	fd_close(&name.dir);
	return true;
}
