#include <sys/file.h>

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include "policy/fs/git_tracked.h"
#include "review/change_filter.h"
#include "review/held_store.h"
#include "review/index_entries.h"
#include "review/mount_point.h"
#include "review/nofollow.h"
#include "review/overlay.h"
#include "util/fd.h"
#include "util/file.h"
#include "util/msg.h"
#include "util/path.h"

#define MAX_COMPARED (16 << 20)

void
held_store_free(struct held_files *files)
{
	VEC_FOREACH(file, files) {
		free(file->path);
		free(file->source);
	}
	free(files->v);
	*files = (struct held_files){ 0 };
}

struct held_file *
held_store_find(const struct held_files *files, const char *path)
{
	VEC_FOREACH(file, files)
		if (strcmp(file->path, path) == 0)
			return file;
	return NULL;
}

static char *
link_path(const struct context *context)
{
	return xasprintf("%s/held/%s", context->state_dir, context->key);
}

bool
held_store_exists(const struct context *context)
{
	autofree char *link = link_path(context);

	return access(link, F_OK) == 0;
}

int
held_store_lock(const struct context *context)
{
	autofree char *dir = path_join(context->state_dir, "held");
	struct error ignored;

	file_make_dirs(dir, 0700, &ignored);
	autoclose int fd = open(dir, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	while (fd >= 0 && flock(fd, LOCK_EX) < 0)
		if (errno != EINTR)
			return -1;
	return fd_take(&fd);
}

static struct changeset *
open_stored(const struct context *context)
{
	autodircache struct dir_cache cache = { 0 };
	autofree char *link = link_path(context);
	autofree char *target = nofollow_readlink(&cache, link);
	struct error ignored;

	return target ? changeset_find(context, path_name(target), &ignored) :
			NULL;
}

/* A hard link or a change of owner leaves the contents, so ctime is ignored. */
bool
held_store_is_current(const char *path, const struct file_state *was)
{
	struct file_state now = mount_point_real_state(path);

	return now.mode == was->mode && now.inode == was->inode &&
	    (S_ISDIR(now.mode) ||
		(now.size == was->size && now.mtime == was->mtime));
}

/* Whether the host has put a file or a link where a directory has to be. */
static bool
is_blocked(const struct changeset *set, const struct change *c)
{
	for (const struct change *above = set->changes.v; above < c; above++) {
		if (!path_within(c->path, above->path))
			continue;
		mode_t now = mount_point_real_state(above->path).mode;
		if (now != 0 && !S_ISDIR(now) &&
		    !held_store_is_current(above->path, &above->before))
			return true;
	}
	return false;
}

/* Where the set keeps a copy of the host's file. */
static char *
base_path(const struct changeset *set, const struct change *c)
{
	return xasprintf("%s/base%s", set->dir, c->path);
}

/*
 * A stash and its pop on the host write the old contents to a new file.  So
 * does a return to the old branch, but that also takes git's version from the
 * index.
 */
static void
follow_rewrite(const struct changeset *set, struct change *c)
{
	if (c->after.mode == 0 || held_store_is_current(c->path, &c->before))
		return;

	struct file_state now = mount_point_real_state(c->path);
	autofree char *base = base_path(set, c);
	autofree char *upper = changeset_upper_path(set, c);
	if (held_store_same(c->path, base) &&
	    index_entries_match(c->path, upper, false).same)
		c->before = now;
}

/* If the host leaves the branch that added a file, only the index shows it. */
static bool
is_overtaken(const struct changeset *set, struct change *c)
{
	follow_rewrite(set, c);
	return !held_store_is_current(c->path, &c->before) ||
	    is_blocked(set, c) ||
	    (c->before.mode == 0 && !(c->flags & CHANGE_UNTRACKED) &&
		git_tracked_file(c->path) == GIT_UNTRACKED);
}

static void
describe_ancestor(struct change *c)
{
	c->before = mount_point_real_state(c->path);
	if (S_ISDIR(c->before.mode))
		c->after = c->before;
	else if (!S_ISDIR(c->after.mode))
		c->after = (struct file_state){ .mode = S_IFDIR | 0755 };
}

void
held_store_set_tracked(
    const struct context *context, const char *path, bool tracked)
{
	autoclose int lock = held_store_lock(context);
	struct changeset *set = open_stored(context);
	struct error ignored;

	if (set != NULL && changeset_lock(set, &ignored) == 0 &&
	    changeset_load_changes(set, &ignored) == 0) {
		VEC_FOREACH(c, &set->changes)
			if (strcmp(c->path, path) == 0)
				c->flags = (c->flags & ~CHANGE_UNTRACKED) |
				    (tracked ? 0 : CHANGE_UNTRACKED);
		changeset_save(set, &ignored);
	}
	changeset_free(set);
}

/* Backwards, so that a directory comes after what is still to go in it. */
void
held_store_settle(struct changeset *set)
{
	const char *wanted = "";

	for (size_t i = set->changes.n; i-- > 0;) {
		struct change *c = &set->changes.v[i];

		if (!(c->flags & CHANGE_BY_GIT) || set->stage != STAGE_PENDING)
			continue;
		struct file_state now = mount_point_real_state(c->path);
		bool is_ancestor = S_ISDIR(c->after.mode);
		bool leads_on = path_within(wanted, c->path);

		if (!is_ancestor && !is_overtaken(set, c)) {
			wanted = c->path;
		} else if (is_ancestor &&
		    (S_ISDIR(now.mode) || (now.mode == 0 && leads_on))) {
			describe_ancestor(c);
		} else if (!is_ancestor || !leads_on) {
			c->flags |= CHANGE_OBSOLETE;
		}
		set->edited = true;
	}
	change_filter_settle(&set->changes);
}

/* Returns whether there was any. */
static bool
remove_obsolete(struct changeset *set)
{
	struct changes *all = &set->changes;
	size_t count = all->n;

	all->n = 0;
	for (struct change *c = all->v; c < all->v + count; c++) {
		if (!(c->flags & CHANGE_OBSOLETE)) {
			all->v[all->n++] = *c;
			continue;
		}
		if (!S_ISDIR(c->after.mode))
			msg_notice("no longer holding %.300s: %s",
			    changeset_short_path(set, c->path),
			    change_why_left_out(c));
		free(c->path);
	}
	change_filter_settle(all);
	return all->n < count;
}

int
held_store_drop_overtaken(
    const struct context *context, struct changeset *set, struct error *err)
{
	if (set->changes.n == 0 || !(set->changes.v[0].flags & CHANGE_BY_GIT))
		return 0;

	autoclose int lock = held_store_lock(context);
	if (changeset_lock(set, err) < 0)
		return -1;
	held_store_settle(set);
	int result = set->stage == STAGE_PENDING && remove_obsolete(set) ?
	    changeset_save(set, err) :
	    0;
	flock(set->fd, LOCK_UN);
	return result;
}

/* Nothing can lie under a file, so it also replaces what is above or below. */
static bool
is_replaced(const struct held_files *newer, const struct change *c)
{
	VEC_FOREACH(file, newer) {
		if (!file->by_this_run)
			continue;
		if (strcmp(file->path, c->path) == 0 ||
		    (file->state == HELD_FILE && c->after.mode != 0 &&
			(path_within(file->path, c->path) ||
			    path_within(c->path, file->path))))
			return true;
	}
	return false;
}

void
held_store_load(const struct context *context, struct held_files *files)
{
	struct changeset *set = open_stored(context);
	struct error err;

	if (set == NULL)
		return;
	if (changeset_load_changes(set, &err) < 0)
		msg_warn("%s", err.text);
	VEC_FOREACH(c, &set->changes)
		if (!S_ISDIR(c->after.mode) && !is_overtaken(set, c) &&
		    !is_replaced(files, c))
			VEC_PUSH(files,
			    (struct held_file){ xstrdup(c->path),
				c->after.mode ? HELD_FILE : HELD_DELETION,
				c->before, changeset_upper_path(set, c), false,
				(off_t)c->after.size, c->flags & CHANGE_EDITED,
				.warned = false });
	changeset_free(set);
}

int
held_store_copy(const char *from, const char *to)
{
	autodircache struct dir_cache source = { 0 }, target = { 0 };
	int dir = nofollow_parent(&target, to);
	struct stat st;

	if (dir < 0 || nofollow_stat(&source, from, &st) < 0)
		return -1;
	const struct timespec times[] = { st.st_atim, st.st_mtim };
	if (S_ISLNK(st.st_mode)) {
		autofree char *text = nofollow_readlink(&source, from);

		if (text == NULL || symlinkat(text, dir, path_name(to)) < 0)
			return -1;
		return utimensat(
		    dir, path_name(to), times, AT_SYMLINK_NOFOLLOW);
	}
	autoclose int in = nofollow_open(&source, from, false);
	autoclose int out = in < 0 ?
	    -1 :
	    openat(dir, path_name(to), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC,
		0600);
	if (out < 0)
		return -1;
	if (overlay_copy(in, out) == 0 && fchmod(out, st.st_mode & 0777) == 0 &&
	    futimens(out, times) == 0)
		return 0;
	unlinkat(dir, path_name(to), 0);
	return -1;
}

/* Reads a file or a symlink, after a byte for what git records of its mode. */
static bool
read_as_git_does(const char *path, struct buf *out)
{
	autodircache struct dir_cache cache = { 0 };
	autofree char *target = nofollow_readlink(&cache, path);
	autoclose int fd = nofollow_open(&cache, path, false);
	struct stat st;

	if (target != NULL) {
		buf_printf(out, "l%s", target);
		return true;
	}
	if (fd < 0 || fstat(fd, &st) < 0)
		return false;
	buf_addc(out, st.st_mode & S_IXUSR ? 'x' : '-');
	return fd_read_all(fd, MAX_COMPARED, out) == 0;
}

bool
held_store_same(const char *a, const char *b)
{
	autobuf struct buf x = { 0 }, y = { 0 };

	return read_as_git_does(a, &x) && read_as_git_does(b, &y) &&
	    x.len == y.len && memcmp(x.data, y.data, x.len) == 0;
}

/* After a checkout and its return, the held file is the real one again. */
static bool
changes_something(const struct held_file *file)
{
	if (file->state == HELD_NOTHING ||
	    !held_store_is_current(file->path, &file->before))
		return false;
	return file->state == HELD_DELETION || file->before.mode == 0 ||
	    !held_store_same(file->path, file->source);
}

static void
add_ancestors(struct changeset *set, const char *path)
{
	autofree char *dir = xstrdup(path);

	while (strcmp(dir, set->layers.v[0].lower) != 0) {
		autofree char *child = dir;
		struct change c = { .flags = CHANGE_BY_GIT };

		dir = path_parent(child);
		VEC_FOREACH(other, &set->changes)
			if (strcmp(other->path, dir) == 0)
				return;
		c.path = xstrdup(dir);
		describe_ancestor(&c);
		VEC_PUSH(&set->changes, c);
	}
}

/* Without it, any new file of the host's wins. */
static void
keep_base(const struct changeset *set, const struct change *c)
{
	autodircache struct dir_cache cache = { 0 };
	autofree char *base = base_path(set, c);

	if (c->before.size <= MAX_COMPARED &&
	    nofollow_make_parent(&cache, base, 0700) >= 0)
		held_store_copy(c->path, base);
}

/* The copy is one that the command has never had open. */
static int
add_change(
    struct changeset *set, const struct held_file *file, struct error *err)
{
	VEC_PUSH(&set->changes,
	    (struct change){ .path = xstrdup(file->path),
		.flags = CHANGE_BY_GIT | (file->edited ? CHANGE_EDITED : 0),
		.before = mount_point_real_state(file->path) });
	struct change *c = &set->changes.v[set->changes.n - 1];
	autofree char *upper = changeset_upper_path(set, c);
	autodircache struct dir_cache cache = { 0 };
	struct stat st;

	if (S_ISDIR(c->before.mode))
		c->flags |= CHANGE_CLEARED;
	else if (c->before.mode != 0 && file->state == HELD_FILE)
		keep_base(set, c);
	if (c->before.mode == 0 && git_tracked_file(c->path) != GIT_TRACKED)
		c->flags |= CHANGE_UNTRACKED;
	if (file->state == HELD_FILE) {
		if (nofollow_make_parent(&cache, upper, 0700) < 0 ||
		    held_store_copy(file->source, upper) < 0 ||
		    lstat(upper, &st) < 0)
			return error_sys(err, "cannot keep %s", file->path);
		c->after = change_file_state(&st);
	}
	return 0;
}

static int
by_path(const void *a, const void *b)
{
	return path_compare(
	    ((const struct change *)a)->path, ((const struct change *)b)->path);
}

static void
announce(const struct changeset *set)
{
	autobuf struct buf names = { 0 };
	size_t count = 0;

	VEC_FOREACH(c, &set->changes)
		if (!S_ISDIR(c->after.mode) && count++ < 3)
			buf_printf(&names, "%s%s", count > 1 ? ", " : "",
			    changeset_short_path(set, c->path));
	if (count > 3)
		buf_printf(&names, " and %zu more", count - 3);
	msg_warn("git's changes to the protected %s are held as %s (next: "
		 "sbx-run --diff, --apply or --drop)",
	    buf_str(&names), set->id);
}

static int
fill(struct changeset *set, const struct context *context,
    const struct held_files *files, struct error *err)
{
	struct timespec now;

	clock_gettime(CLOCK_REALTIME, &now);
	set->started = (uint64_t)now.tv_sec * NS_PER_SECOND + now.tv_nsec;
	set->cwd = xstrdup(context->cwd);
	set->line = xstrdup("git's changes to protected files");
	changeset_add_layer(set, context->project);
	VEC_FOREACH(file, files)
		if (changes_something(file) && add_change(set, file, err) < 0)
			return -1;
	if (set->changes.n == 0)
		return 0;
	for (size_t i = set->changes.n; i-- > 0;)
		add_ancestors(set, set->changes.v[i].path);
	qsort(set->changes.v, set->changes.n, sizeof(struct change), by_path);
	return changeset_save(set, err);
}

static int
replace_stored(const struct context *context, const struct changeset *set,
    struct error *err)
{
	struct changeset *old = open_stored(context);
	autofree char *link = link_path(context);
	autofree char *target = xasprintf("../changes/%s", set->id);
	struct error ignored;

	if (old != NULL && changeset_lock(old, &ignored) == 0)
		changeset_remove(old, &ignored);
	changeset_free(old);
	unlink(link);
	if (set->changes.n == 0)
		return 0;
	announce(set);
	if (symlink(target, link) < 0)
		return error_sys(err, "cannot create %s", link);
	return 0;
}

int
held_store_save(const struct context *context, const struct held_files *files,
    struct error *err)
{
	struct changeset *set = changeset_create(context, err);
	struct error ignored;

	if (set == NULL)
		return -1;
	int result = fill(set, context, files, err);
	bool keep = result == 0 && set->changes.n > 0;
	if (result == 0)
		result = replace_stored(context, set, err);
	if (!keep)
		changeset_remove(set, &ignored);
	changeset_free(set);
	return result;
}
