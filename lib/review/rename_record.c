#include <sys/stat.h>

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <string.h>
#include <unistd.h>

#include "review/overlay.h"
#include "review/rename_record.h"
#include "util/dir.h"
#include "util/fd.h"
#include "util/path.h"

/* path is hostile.  Cleaning it keeps ".." from leaving the layer. */
static int
delete_old(int layer, const char *path)
{
	autofree char *clean = path_clean(path);
	autofree char *parent = path_parent(clean);
	autoclose int dir = dir_open(layer, parent + 1);

	if (dir < 0 || strcmp(clean, "/") == 0)
		return 0;
	if (dir_remove(dir, path_name(clean)) < 0)
		return -1;
	return overlay_whiteout(dir, path_name(clean));
}

int
rename_record_settle(int layer)
{
	autoclose int record = dir_open(layer, RENAME_RECORD);
	char old[PATH_MAX] = "";
	struct stat st;

	if (record < 0)
		return 0;
	if (readlinkat(record, RENAME_RECORD_OLD, old, sizeof(old) - 1) > 0) {
		bool renamed = fstatat(record, RENAME_RECORD_TREE, &st,
				   AT_SYMLINK_NOFOLLOW) < 0 &&
		    errno == ENOENT;

		if (renamed && old[0] == '/' && delete_old(layer, old) < 0)
			return -1;
		if (dir_remove(record, RENAME_RECORD_OLD) < 0)
			return -1;
	}
	return dir_remove(layer, RENAME_RECORD);
}
