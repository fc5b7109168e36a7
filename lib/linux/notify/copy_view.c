#include <sys/mman.h>

#include <errno.h>
#include <fcntl.h>
#include <string.h>

#include "linux/netconf/resolv_files.h"
#include "linux/notify/copy_view.h"
#include "policy/fs/tool_settings.h"
#include "util/fd.h"
#include "util/path.h"

void
copy_view_init(struct guard *guard)
{
	VEC_FOREACH(copy, &paths_layout(guard->policy->paths)->overrides)
		VEC_PUSH(&guard->copies, *copy);
	VEC_FOREACH(copy, &guard->policy->masked_files)
		VEC_PUSH(&guard->copies, *copy);
	resolv_files_drop_allowed(guard->policy, &guard->copies);
}

/* A tool's file is often a link, to one of another name. */
bool
copy_view_may_apply(
    const struct guard *guard, const struct target *target, uint64_t at)
{
	char path[PATH_MAX];

	if (guard->copies.n == 0 ||
	    target_read_string(target, at, path, sizeof(path)) < 0)
		return false;

	const char *leaf = path_name(path);
	VEC_FOREACH(copy, &guard->copies)
		if (strcmp(leaf, path_name(copy->path)) == 0)
			return true;
	for (const struct tool_settings *tool = tool_settings_table;
	     tool->path != NULL; tool++)
		if (strcmp(leaf, path_name(tool->path)) == 0)
			return true;
	return false;
}

/* ssh refuses a configuration that others could write. */
int
copy_view_give(struct guard_call *call, struct view content)
{
	const struct timespec times[] = { call->name.st.st_atim,
		call->name.st.st_mtim };
	autoclose int file = memfd_create("copy", MFD_CLOEXEC);
	char handle[FILE_NAME_HANDLE];

	if (file < 0 || fd_write_all(file, content.data, content.len) < 0 ||
	    futimens(file, times) < 0 || fchmod(file, S_IRUSR) < 0)
		return errno;
	call->fd = open(file_name_handle(file, handle), O_RDONLY | O_CLOEXEC);
	return call->fd < 0 ? errno : 0;
}

int
copy_view_decide(struct guard_call *call)
{
	const struct file_name *name = &call->name;

	if (!name->exists || name->foreign || (call->flags & O_DIRECTORY))
		return GUARD_UNDECIDED;
	VEC_FOREACH(copy, &call->guard->copies)
		if (strcmp(copy->path, name->path) == 0)
			return copy_view_give(call,
			    view_of(copy->content, strlen(copy->content)));
	return GUARD_UNDECIDED;
}
