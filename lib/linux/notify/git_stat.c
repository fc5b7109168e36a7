/*
 * Each run has its own copies of the held files, so their inodes are not those
 * in git's index, and merge --abort would stop at "not uptodate".  The copy of
 * the index that git is given has the new ones.
 */
#include <string.h>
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
	for (size_t at = 0; at < list.len; at += strlen(list.data + at) + 1)
		strv_add(paths, buf_str(&list) + at);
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
	entry->ctime = (uint32_t)st.st_ctim.tv_sec;
	entry->ctime_ns = (uint32_t)st.st_ctim.tv_nsec;
	entry->device = (uint32_t)st.st_dev;
	entry->inode = (uint32_t)st.st_ino;
	return true;
}
