#include <fcntl.h>
#include <string.h>
#include <time.h>

#include "review/change.h"
#include "review/tree_stamp.h"
#include "util/dir.h"
#include "util/fd.h"

#define MAX_STAMP (64 << 10)
#define MAX_DEPTH 32
/* A second change within one tick of a file system's clock leaves no trace. */
#define TICK_SECONDS 2

static bool
add_entry(struct buf *stamp, int dir, const char *name, int depth) /* NOLINT */
{
	autostrv struct strv names = { 0 };
	struct stat st;

	if (stamp->len > MAX_STAMP || depth > MAX_DEPTH ||
	    fstatat(dir, name, &st, AT_SYMLINK_NOFOLLOW) < 0)
		return false;
	struct file_state state = change_file_state(&st);
	const uint64_t mark[] = { state.inode, state.ctime };

	buf_add(stamp, mark, sizeof(mark));
	if (st.st_ctime > time(NULL) - TICK_SECONDS)
		return false;
	if (!S_ISDIR(st.st_mode))
		return true;
	autoclose int self = dir_open(dir, name);
	if (self < 0 || dir_list(self, ".", &names) < 0)
		return false;
	VEC_FOREACH(child, &names)
		if (!add_entry(stamp, self, *child, depth + 1))
			return false;
	return true;
}

bool
tree_stamp_is_unchanged(struct buf *stamp, const struct strv *roots)
{
	autobuf struct buf old = *stamp;

	*stamp = (struct buf){ 0 };
	VEC_FOREACH(root, roots) {
		if (!add_entry(stamp, AT_FDCWD, *root, 0)) {
			buf_free(stamp);
			return false;
		}
	}
	return old.len == stamp->len &&
	    memcmp(buf_str(&old), buf_str(stamp), old.len) == 0;
}
