#include <sys/stat.h>

#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#include "linux/mount/layer_index.h"
#include "review/change.h"
#include "util/dir.h"
#include "util/fd.h"
#include "util/text.h"

#define PRE_COMMIT_FILE "db.db"
#define PRE_COMMIT_SIGN "README"       /* which it keeps beside that */
#define GRADLE_DIRECTORY "metadata-2." /* and a version */

static bool
is_overtaken(int layer, int host, const char *name)
{
	struct stat own, real;

	return fstatat(layer, name, &own, AT_SYMLINK_NOFOLLOW) == 0 &&
	    fstatat(host, name, &real, AT_SYMLINK_NOFOLLOW) == 0 &&
	    S_ISREG(own.st_mode) && S_ISREG(real.st_mode) &&
	    change_file_state(&real).mtime > change_file_state(&own).mtime;
}

bool
layer_index_is_stale(int layer, int host, const char *name)
{
	if (strcmp(name, PRE_COMMIT_FILE) == 0)
		return faccessat(host, PRE_COMMIT_SIGN, F_OK, 0) == 0 &&
		    is_overtaken(layer, host, name);
	if (!text_starts(name, GRADLE_DIRECTORY))
		return false;

	autoclose int own = dir_open(layer, name), real = dir_open(host, name);
	autostrv struct strv files = { 0 };

	dir_list(own, ".", &files);
	VEC_FOREACH(file, &files)
		if (is_overtaken(own, real, *file))
			return true;
	return false;
}
