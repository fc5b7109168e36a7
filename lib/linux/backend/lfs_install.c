#include <errno.h>
#include <fcntl.h>
#include <string.h>

#include "linux/backend/lfs_install.h"
#include "policy/fs/lfs_hook.h"
#include "review/nofollow.h"
#include "util/fd.h"
#include "util/msg.h"
#include "util/path.h"

static int
write_hook(const char *path, const char *text)
{
	autodircache struct dir_cache cache = { 0 };
	int dir = nofollow_parent(&cache, path);
	autoclose int fd = dir < 0 ?
	    -1 :
	    openat(dir, path_name(path),
		O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0755);

	return fd < 0 ? -1 : fd_write_all(fd, text, strlen(text));
}

static bool
may_install(const struct sandbox *sandbox, const char *path)
{
	static bool warned;
	struct verdict verdict = paths_write(sandbox->policy->paths, path);

	if (verdict.protection == PROTECTION_GIT_HOOK && verdict.rule == NULL &&
	    sandbox->layers == NULL &&
	    paths_in_writable_tree(sandbox->policy->paths, path))
		return true;
	if (!warned)
		msg_warn(
		    "git-lfs cannot install its hooks, so a push would "
		    "upload no LFS objects (fix: run git lfs update outside)");
	warned = true;
	return false;
}

bool
lfs_install_hook(
    const struct sandbox *sandbox, const char *path, const char *text)
{
	if (paths_write(sandbox->policy->paths, path).allowed)
		return true;
	if (!lfs_hook_is_standard(
		path_name(path), view_of(text, strlen(text))) ||
	    !may_install(sandbox, path))
		return false;
	if (write_hook(path, text) < 0 && errno != EEXIST)
		msg_warn("cannot install %s: %s", path, strerror(errno));
	return true;
}

bool
lfs_install_directory(const struct sandbox *sandbox, const char *path)
{
	autodircache struct dir_cache cache = { 0 };
	autofree char *parent = path_parent(path);

	return paths_write(sandbox->policy->paths, parent).protection !=
	    PROTECTION_GIT_HOOK &&
	    may_install(sandbox, path) && nofollow_parent(&cache, path) >= 0 &&
	    mkdirat(cache.fd, path_name(path), 0755) == 0;
}
