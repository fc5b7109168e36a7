#include <sys/statvfs.h>
#include <sys/vfs.h>

#include <fcntl.h>
#include <string.h>

#include "linux/confine/seccomp_rules.h"
#include "linux/notify/git_private.h"
#include "linux/notify/recursive_rm.h"
#include "util/fd.h"
#include "util/path.h"
#include "util/text.h"

/* With -i, the user may yet say no.  The last such option counts. */
static bool
removes_without_asking(const struct target *target)
{
	autostrv struct strv words = { 0 };
	bool asks = false;

	if (!target_runs(target, "rm") || target_arguments(target, &words) < 0)
		return false;
	for (size_t i = 1; i < words.n && strcmp(words.v[i], "--") != 0; i++) {
		const char *word = words.v[i];

		if (text_starts(word, "--f") || text_starts(word, "--i"))
			asks = word[2] == 'i' &&
			    (strchr(word, '=') == NULL || strstr(word, "=a") ||
				strstr(word, "=y"));
		else if (word[0] == '-' && word[1] != '-')
			for (; (word = strpbrk(word, "fiI")) != NULL; word++)
				asks = *word == 'i';
	}
	return !asks;
}

/* The directory itself, or the first path in it, that a mount will keep. */
static const char *
find_obstacle(const struct paths *paths, const char *dir)
{
	if (guard_mount_keeps(paths_region(paths, dir)))
		return dir;
	VEC_FOREACH(region, &paths_layout(paths)->regions)
		if (guard_mount_keeps(region) && path_within(region->path, dir))
			return region->path;
	return NULL;
}

/* A later command of a named sandbox mounts the hooks of a new repository. */
static char *
find_later_mount(const char *dir)
{
	autofree char *hooks = path_join(
	    dir, strcmp(path_name(dir), ".git") == 0 ? "hooks" : ".git/hooks");
	autofree char *real = git_calls_resolve(hooks);
	autoclose int fd = real != NULL && strcmp(real, hooks) == 0 ?
	    open(hooks, O_PATH | O_CLOEXEC) :
	    -1;
	struct statfs fs;

	return fd >= 0 && fstatfs(fd, &fs) == 0 && (fs.f_flags & ST_RDONLY) ?
	    TAKE(hooks) :
	    NULL;
}

void
recursive_rm_prepare(const struct guard_call *call)
{
	const struct guard *guard = call->guard;
	const struct paths *paths = guard->policy->paths;
	autostrv struct strv held = { 0 };

	if (guard->sees_removals || call->op != FILE_OPEN ||
	    (call->flags & SECCOMP_RULES_RM_OPEN) != SECCOMP_RULES_RM_OPEN ||
	    call->wanted.dir != AT_FDCWD || !call->name.exists ||
	    !S_ISDIR(call->name.st.st_mode))
		return;

	const char *obstacle = find_obstacle(paths, call->name.path);
	autofree char *later =
	    obstacle ? NULL : find_later_mount(call->name.path);
	if (later != NULL)
		obstacle = later;
	git_stat_list_held(guard, call->name.path, &held);
	if ((obstacle == NULL && held.n == 0) ||
	    !removes_without_asking(&call->target))
		return;
	if (obstacle != NULL)
		guard_tell(call, REMOVES, obstacle);
	/* A held file is a mount point, which rm could not unlink. */
	VEC_FOREACH(path, &held)
		if (!guard_mount_keeps(paths_region(paths, *path)))
			git_calls_tell(guard, GIT_REMOVE, *path, NULL);
}
