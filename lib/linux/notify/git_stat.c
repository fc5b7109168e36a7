/*
 * Each run has its own copies of the held files, so their inodes are not those
 * in git's index, and merge --abort would stop at "not uptodate".  The copy of
 * the index that git is given has the new ones.
 */
#include <unistd.h>

#include "linux/notify/git_private.h"
#include "util/fd.h"

#define MAX_LIST (64 << 20)

void
git_stat_list_held(
    const struct guard *guard, const char *tree, struct strv *paths)
{
	autobuf struct buf list = { 0 };
	autoclose int fd = -1;

	if (!guard->git->holds ||
	    notify_message_ask_git(
		guard->monitor, GIT_PATHS, tree, NULL, &fd) != 0 ||
	    fd_read_all(fd, MAX_LIST, &list) < 0)
		return;
	strv_add_records(paths, buf_str(&list), list.len);
}

static bool
look_as_git_does(const struct guard *guard, const char *path, struct stat *st)
{
	autoclose int fd = -1;

	if (!guard->bare)
		return lstat(path, st) == 0;
	return notify_message_ask_git(
		   guard->monitor, GIT_FIND, path, NULL, &fd) == 0 &&
	    fstat(fd, st) == 0;
}

/* Only git writes a held file, and a copy keeps its time to the nanosecond. */
bool
git_stat_refresh(
    const struct guard *guard, const char *path, struct index_entry *entry)
{
	struct stat st;

	if (!look_as_git_does(guard, path, &st) ||
	    entry->mtime != (uint32_t)st.st_mtim.tv_sec ||
	    entry->mtime_ns != st.st_mtim.tv_nsec ||
	    entry->size != (uint32_t)st.st_size)
		return false;
	git_index_skip_set_stat(entry, &st);
	return true;
}
