#include <sys/file.h>
#include <sys/mount.h>
#include <sys/stat.h>

#include <errno.h>
#include <fcntl.h>
#include <sha2.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "linux/mount/cache_layers.h"
#include "linux/mount/layer_merge.h"
#include "linux/mount/layer_refresh.h"
#include "linux/os/mount_fd.h"
#include "review/overlay.h"
#include "review/rename_record.h"
#include "settings/tool_caches.h"
#include "util/dir.h"
#include "util/fd.h"
#include "util/file.h"
#include "util/path.h"

/* Their names must fit in mount(2)'s page of options. */
#define LAYERS_MAX 400
#define DIRECTORY (O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC)

/* Layer N is the directory N, and has the work directory N.work. */
struct layer_stack {
	int dir;
	int count;
	int own;	  /* the number of this run's layer */
	int lock;	  /* on that layer */
	struct buf lower; /* the others that hold anything, as "2:0:" */
};

/* The mount helper serves one sandbox. */
static struct strv mounted;
static struct {
	VEC_OF(int);
} locks;

#define LAYER_NAME(name, format, n) \
	char name[32];              \
	snprintf(name, sizeof(name), format, n)

/* An open layer that no other run has, or -1. */
static int
lock_layer(const struct layer_stack *stack, int n)
{
	LAYER_NAME(name, "%d", n);
	autoclose int fd = openat(stack->dir, name, DIRECTORY);

	return fd < 0 || flock(fd, LOCK_EX | LOCK_NB) < 0 ? -1 : fd_take(&fd);
}

static bool
is_empty(const struct layer_stack *stack, int n)
{
	LAYER_NAME(name, "%d", n);
	autostrv struct strv names = { 0 };

	return dir_list(stack->dir, name, &names) == 0 && names.n == 0;
}

static void
count_layers(struct layer_stack *stack)
{
	for (stack->count = 0;; stack->count++) {
		LAYER_NAME(name, "%d", stack->count);

		if (faccessat(stack->dir, name, F_OK, 0) < 0)
			return;
	}
}

/* Repairs each layer whose run has ended.  Returns whether all have. */
static bool
settle_layers(const struct layer_stack *stack)
{
	bool alone = true;

	for (int n = 0; n < stack->count; n++) {
		autoclose int lock = lock_layer(stack, n);

		if (lock < 0 || rename_record_settle(lock) < 0)
			alone = false;
	}
	return alone;
}

/* From the top down, so that the numbers never have a gap. */
static int
merge_layers(struct layer_stack *stack)
{
	for (; stack->count > 1; stack->count--) {
		LAYER_NAME(top, "%d", stack->count - 1);
		LAYER_NAME(work, "%d.work", stack->count - 1);
		LAYER_NAME(below, "%d", stack->count - 2);

		if (dir_remove(stack->dir, work) < 0 ||
		    layer_merge(stack->dir, top, stack->dir, below) < 0)
			return -1;
	}
	return 0;
}

static int
take_layer(struct layer_stack *stack)
{
	int top = stack->count > 0 ? stack->count - 1 : 0;

	while (top > 0 && is_empty(stack, top))
		top--;
	for (stack->own = top; stack->own < LAYERS_MAX; stack->own++) {
		LAYER_NAME(name, "%d", stack->own);

		if (stack->own >= stack->count &&
		    mkdirat(stack->dir, name, 0700) < 0)
			return -1;
		if ((stack->lock = lock_layer(stack, stack->own)) >= 0)
			break;
	}
	for (int n = top; n >= 0; n--)
		if (n != stack->own && !is_empty(stack, n))
			buf_printf(&stack->lower, "%d:", n);
	return stack->lock;
}

/* overlayfs makes these with mode 0, which would stop the user's rm -r. */
static void
open_work_directories(const char *work)
{
	static const char *const made[] = { "work", "work/incompat",
		"work/incompat/volatile" };

	for (size_t i = 0; i < NITEMS(made); i++) {
		autofree char *path = path_join(work, made[i]);

		chmod(path, 0700);
	}
}

/*
 * Without "volatile", each unmount would sync the whole file system.  With it,
 * the kernel leaves a mark in the work directory, which stops the next mount.
 */
static int
mount_stack(const struct layer_stack *stack, const char *path, const char *at)
{
	LAYER_NAME(work, "%d.work", stack->own);
	autoclose int host = mount_fd_open(AT_FDCWD, path);
	autoclose int back = open(".", O_PATH | O_CLOEXEC);

	if (host < 0 || back < 0 ||
	    (mkdirat(stack->dir, work, 0700) < 0 && errno != EEXIST) ||
	    fchdir(stack->dir) < 0)
		return -1;
	autofree char *options =
	    xasprintf("lowerdir=%s/proc/self/fd/%d,upperdir=%d,workdir=%s,"
		      "userxattr,index=off,volatile",
		buf_str(&stack->lower), host, stack->own, work);
	autofree char *mark = path_join(work, "work/incompat/volatile");
	autofree char *dirty = path_join(mark, "dirty");

	unlink(dirty);
	rmdir(mark);
	int result =
	    mount("overlay", at, "overlay", MS_NOSUID | MS_NODEV, options);
	if (result == 0)
		open_work_directories(work);
	return fchdir(back) < 0 ? -1 : result;
}

/* Opens the directory of a relative path, and makes what is missing of it. */
static int
make_parent(int top, const char *path)
{
	autofree char *steps = xstrdup(path);
	int dir = dir_open(top, "");

	for (char *rest = steps, *name;
	     dir >= 0 && (name = strsep(&rest, "/")) && rest != NULL;) {
		autoclose int parent = dir;

		mkdirat(parent, name, 0700);
		dir = dir_open(parent, name);
	}
	return dir;
}

/*
 * Moves in what a tool has kept under $SBX_RUN_CACHE, as name.  Its files may
 * hold their old paths, so a link to the new place is left there.
 */
static void
adopt(int layer, const char *name, const char *old, const char *place)
{
	autofree char *parent = path_parent(old);
	autoclose int from = dir_open(AT_FDCWD, parent);
	autoclose int source = from < 0 ? -1 : dir_open(from, path_name(old));
	autoclose int to = source < 0 ? -1 : make_parent(layer, name);
	const char *slash = strrchr(name, '/');

	if (to >= 0 &&
	    layer_merge(from, path_name(old), to, slash ? slash + 1 : name) ==
		0)
		(void)!symlinkat(place, from, path_name(old));
}

static void
adopt_all(const struct policy *policy, const struct layer_stack *stack,
    const char *path)
{
	const struct context *context = policy->context;

	VEC_FOREACH(set, settings_list(policy->settings, KEY_ENV_SET)) {
		const struct tool_cache *tool = tool_caches_find(set);
		struct stat st;

		/* One that lies in another goes with that. */
		if (tool == NULL || strchr(tool->moved, '/') != NULL)
			continue;
		autofree char *old = path_join(context->cache, tool->moved);
		if (lstat(old, &st) < 0 || !S_ISDIR(st.st_mode))
			continue;
		autofree char *given = tool_caches_place(context, tool);
		autofree char *place = path_resolve(given);
		if (!path_within(place, path) ||
		    !tool_caches_is_needless(
			context, policy->settings, set, &mounted))
			continue;
		autofree char *name =
		    xasprintf("%d%s", stack->own, place + strlen(path));
		/* In the layer, a copy would cover the host's settings. */
		VEC_FOREACH(copy, &paths_layout(policy->paths)->copies)
			if (path_within(copy->path, old))
				tool_caches_remove_copy(copy->path);
		adopt(stack->dir, name, old, place);
	}
}

/* The stack is made only on a file system that can hold an upper layer. */
static int
open_stack(const struct context *context, const char *path)
{
	char hex[SHA256_DIGEST_STRING_LENGTH];
	struct error ignored;

	SHA256Data((const uint8_t *)path, strlen(path), hex);
	autofree char *all = xasprintf(
	    "%s/" TOOL_CACHES_LAYERS "/%s", context->state_dir, context->key);
	autofree char *dir = xasprintf("%s/%.16s", all, hex);
	int fd = open(dir, DIRECTORY);

	if (fd >= 0 || file_make_dirs(all, 0700, &ignored) < 0 ||
	    overlay_probe(all, &ignored) < 0)
		return fd;
	mkdir(dir, 0700);
	return open(dir, DIRECTORY);
}

int
cache_layers_mount(
    const struct policy *policy, const char *path, const char *at)
{
	/* Its lock lets one run at a time choose a layer. */
	autoclose int dir = open_stack(policy->context, path);
	struct layer_stack stack = { dir, .lock = -1 };

	if (dir < 0 || flock(dir, LOCK_EX) < 0)
		return -1;
	count_layers(&stack);
	if (settle_layers(&stack) && merge_layers(&stack) == 0)
		layer_refresh(dir, path);
	layer_refresh_note_start(dir);
	int result =
	    take_layer(&stack) < 0 ? -1 : mount_stack(&stack, path, at);
	buf_free(&stack.lower);
	if (result < 0) {
		fd_close(&stack.lock);
		return -1;
	}
	VEC_PUSH(&locks, stack.lock);
	strv_add(&mounted, path);
	/* Only now is it known to work, and nothing has been looked up in it.
	 */
	adopt_all(policy, &stack, path);
	return 0;
}

bool
cache_layers_has(const char *path)
{
	return strv_has(&mounted, path);
}

void
cache_layers_list(struct buf *out)
{
	VEC_FOREACH(path, &mounted)
		buf_add(out, *path, strlen(*path) + 1);
}

void
cache_layers_release(void)
{
	VEC_FOREACH(lock, &locks)
		fd_close(lock);
}
