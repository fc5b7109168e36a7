#include <sys/stat.h>

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <string.h>
#include <unistd.h>

#include "review/nofollow.h"
#include "run/file_copies.h"
#include "settings/merge.h"
#include "settings/tool_caches.h"
#include "util/fd.h"
#include "util/file.h"
#include "util/path.h"

static bool
holds(int dir, const char *name, const char *content)
{
	autoclose int fd =
	    openat(dir, name, O_RDONLY | O_NONBLOCK | O_NOFOLLOW | O_CLOEXEC);
	autobuf struct buf old = { 0 };

	return fd >= 0 && fd_read_all(fd, strlen(content), &old) == 0 &&
	    strcmp(buf_str(&old), content) == 0;
}

/* A run that starts at the same time may make the same link. */
static int
write_link(int dir, const struct file_copy *copy, struct error *err)
{
	const char *name = path_name(copy->path);
	char old[PATH_MAX] = "";

	if (readlinkat(dir, name, old, sizeof(old) - 1) > 0 &&
	    strcmp(old, copy->content) == 0)
		return 0;
	unlinkat(dir, name, 0);
	if (symlinkat(copy->content, dir, name) < 0 && errno != EEXIST)
		return error_sys(err, "cannot write %s", copy->path);
	return 0;
}

static int
write_copy(const struct file_copy *copy, struct error *err)
{
	static const struct timespec times[] = { { TOOL_CACHES_COPY_TIME, 0 },
		{ TOOL_CACHES_COPY_TIME, 0 } };
	autodircache struct dir_cache cache = { 0 };
	int dir = nofollow_make_parent(&cache, copy->path, 0700);
	const char *name = path_name(copy->path);
	struct stat st;

	if (dir < 0)
		return error_sys(
		    err, "cannot write %s (fix: sbx-run --clean)", copy->path);
	/* An empty file is what a mount on this name leaves behind. */
	if (copy->variable == NULL &&
	    fstatat(dir, name, &st, AT_SYMLINK_NOFOLLOW) == 0 &&
	    st.st_mtime != TOOL_CACHES_COPY_TIME && st.st_size > 0)
		return 0;
	if (!copy->link && holds(dir, name, copy->content))
		return 0;
	if ((copy->link ? write_link(dir, copy, err) :
			  file_replace_at(dir, name, copy->content,
			      strlen(copy->content), 0600, err)) < 0)
		return -1;
	utimensat(dir, name, times, AT_SYMLINK_NOFOLLOW);
	return 0;
}

int
file_copies_write(
    const struct policy *policy, struct strv *env, struct error *err)
{
	VEC_FOREACH(copy, &paths_layout(policy->paths)->copies) {
		if (copy->content == NULL)
			tool_caches_remove_copy(copy->path);
		else if (copy->move == NULL && write_copy(copy, err) < 0)
			return -1;
		if (copy->variable != NULL)
			strv_setenv(env, copy->variable, copy->path);
	}
	return 0;
}

int
file_copies_write_moved(
    const struct policy *policy, const struct strv *layered, struct error *err)
{
	/* An earlier run may have left a link where a tool's home is to be. */
	tool_caches_unlink(policy->context, policy->settings, layered);
	VEC_FOREACH(copy, &paths_layout(policy->paths)->copies) {
		if (copy->move == NULL || copy->content == NULL)
			continue;
		if (tool_caches_is_needless(
			policy->context, policy->settings, copy->move, layered))
			tool_caches_remove_copy(copy->path);
		else if (write_copy(copy, err) < 0)
			return -1;
	}
	return 0;
}
