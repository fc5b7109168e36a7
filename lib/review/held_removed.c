#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#include "policy/fs/git_tracked.h"
#include "review/held_removed.h"
#include "review/held_show.h"
#include "review/mount_point.h"
#include "review/nofollow.h"
#include "util/dir.h"
#include "util/msg.h"
#include "util/path.h"

static char *
place_of(const struct context *context, const char *path)
{
	return xasprintf("%s/" HELD_REMOVED_DIR "/%s%s", context->state_dir,
	    context->key, path + strlen(context->project));
}

void
held_removed_keep(const struct context *context, const char *path)
{
	autofree char *place = place_of(context, path);

	if (git_tracked_file(path) != GIT_TRACKED &&
	    held_show_clear(context->state_dir, place) == 0)
		held_store_copy(path, place);
}

void
held_removed_forget(const struct context *context, const char *path)
{
	autodircache struct dir_cache cache = { 0 };
	autofree char *place = place_of(context, path);

	if (nofollow_parent(&cache, place) >= 0)
		unlinkat(cache.fd, path_name(place), 0);
}

static void
prune(const struct context *context, const char *path) /* NOLINT */
{
	autodircache struct dir_cache cache = { 0 };
	autofree char *place = place_of(context, path);
	autostrv struct strv names = { 0 };
	struct stat st;

	if (nofollow_stat(&cache, place, &st) < 0 || st.st_mode == 0)
		return;
	if (!S_ISDIR(st.st_mode)) {
		if (mount_point_real_state(path).mode != 0)
			held_removed_forget(context, path);
		return;
	}
	dir_list(cache.fd, path_name(place), &names);
	VEC_FOREACH(name, &names) {
		autofree char *child = path_join(path, *name);

		prune(context, child);
	}
	unlinkat(cache.fd, path_name(place), AT_REMOVEDIR);
}

void
held_removed_prune(const struct context *context)
{
	prune(context, context->project);
}

bool
held_removed_restore(const struct context *context, const char *path,
    const char *version, const char *recent)
{
	autofree char *kept = place_of(context, path);
	const char *place = held_store_same(recent, version) ? recent : kept;

	/* Making a mount point makes the directories on the way. */
	if (!held_store_same(place, version) || mount_point_make(path) < 0)
		return false;
	mount_point_remove(path);
	if (held_store_copy(place, path) < 0)
		return false;
	held_removed_forget(context, path);
	msg_notice("put back %s, as it was when git removed it",
	    path + strlen(context->project) + 1);
	return true;
}
