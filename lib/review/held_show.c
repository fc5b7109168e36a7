#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#include "policy/fs/git_tracked.h"
#include "review/held_show.h"
#include "review/mount_point.h"
#include "review/nofollow.h"
#include "review/overlay.h"
#include "review/tree_stamp.h"
#include "syntax/git_files.h"
#include "util/dir.h"
#include "util/fd.h"
#include "util/file.h"
#include "util/msg.h"
#include "util/path.h"

#define MAX_EXCLUDE (1 << 20)

char *
held_show_place(const struct held *h, const char *tree, const char *path)
{
	return xasprintf("%s/%s%s", h->work->dir, tree,
	    path + strlen(h->policy->context->project));
}

char *
held_show_spare(struct held *h)
{
	autofree char *dir = path_join(h->work->dir, "spare");

	mkdir(dir, 0700);
	return xasprintf("%s/%u", dir, ++h->serial);
}

const char *
held_show_overlay_root(const struct held *h, const char *path)
{
	const char *root = NULL;

	if (h->view.asks)
		return h->policy->context->project;
	VEC_FOREACH(r, &paths_layout(h->policy->paths)->regions) {
		if (root != NULL && path_within(r->path, root) &&
		    r->access != ACCESS_READ)
			return NULL;
		if (root == NULL && r->access == ACCESS_READ &&
		    r->kind == KIND_DIRECTORY && !r->unmounted &&
		    path_within(r->path, h->policy->context->project) &&
		    path_within(path, r->path))
			root = r->path;
	}
	return root;
}

int
held_show_overlay(struct held *h, const char *path)
{
	const char *root = held_show_overlay_root(h, path);

	if (root == NULL)
		return -1;
	if (h->view.asks)
		return 0;
	autofree char *layer = held_show_place(h, "shown", root);
	if (h->view.show(h->view.arg, layer, root) < 0)
		return -1;
	if (!strv_has(&h->overlaid, root))
		strv_add(&h->overlaid, root);
	return 0;
}

int
held_show_clear(const char *top, const char *place) /* NOLINT */
{
	autodircache struct dir_cache cache = { 0 };
	autofree char *parent = path_parent(place);

	if (nofollow_parent(&cache, place) >= 0)
		return dir_remove(cache.fd, path_name(place));
	if ((errno != ENOENT && errno != ENOTDIR && errno != ELOOP) ||
	    path_within(top, parent) || held_show_clear(top, parent) < 0)
		return -1;
	return mkdir(parent, 0755);
}

void
held_show_prune(const struct held *h, const char *place)
{
	autofree char *at = xstrdup(place);

	for (; !path_within(h->work->dir, at); *strrchr(at, '/') = '\0') {
		autodircache struct dir_cache cache = { 0 };
		int dir = nofollow_parent(&cache, at);

		if (dir >= 0 &&
		    unlinkat(dir, path_name(at), AT_REMOVEDIR) < 0 &&
		    strcmp(at, place) == 0)
			unlinkat(dir, path_name(at), 0);
	}
}

void
held_show_whiteout(const char *place)
{
	autodircache struct dir_cache cache = { 0 };

	if (nofollow_parent(&cache, place) >= 0)
		overlay_whiteout(cache.fd, path_name(place));
}

bool
held_show_can_hide(const struct held *h, const char *path)
{
	const char *root = held_show_overlay_root(h, path);

	return root != NULL && strcmp(root, path) != 0;
}

/*
 * With no overlay, a file whose deletion is held stays in view.  git would take
 * it for untracked, and refuse to overwrite it.  So make git ignore it.
 */
static void
show_exclude(struct held *h)
{
	const char *project = h->policy->context->project;
	autofree char *real = git_tracked_exclude_file(project);
	autodircache struct dir_cache cache = { 0 };
	autobuf struct buf text = { 0 }, shown = { 0 };
	struct error ignored;

	if (!paths_read(h->policy->paths, real).allowed)
		return;
	autoclose int fd = nofollow_open(&cache, real, false);
	if (fd < 0 || fd_read_all(fd, MAX_EXCLUDE, &text) < 0)
		return;
	VEC_FOREACH(file, &h->files)
		if (file->state == HELD_DELETION && !S_ISDIR(file->before.mode))
			git_files_add_exclusion(
			    &text, file->path + strlen(project));
	if (h->exclude == NULL ||
	    file_read(h->exclude, text.len, &shown, &ignored) < 0 ||
	    strcmp(buf_str(&shown), buf_str(&text)) != 0) {
		free(h->exclude);
		h->exclude = held_show_spare(h);
		file_replace(
		    h->exclude, buf_str(&text), text.len, 0644, &ignored);
	}
	h->view.show(h->view.arg, h->exclude, real);
}

static int
show_file(struct held *h, const struct held_file *file)
{
	if (mount_point_make(file->path) < 0)
		return -1;
	return h->view.show(h->view.arg, file->source, file->path);
}

int
held_show(struct held *h, struct held_file *file)
{
	if (file->state == HELD_DELETION)
		held_show_whiteout(file->source);
	bool overlaid = held_show_overlay(h, file->path) == 0;
	if ((file->state == HELD_DELETION && !overlaid) || h->exclude != NULL)
		show_exclude(h);
	held_gone_cover(h, file);
	return overlaid || file->state != HELD_FILE ? 0 : show_file(h, file);
}

void
held_show_withdraw(struct held *h)
{
	if (h->work == NULL)
		return;
	h->view.withdraw(h->view.arg);
	dir_remove(h->work->fd, "spare");
	strv_free(&h->overlaid);
	free(TAKE(h->exclude));
	h->calls = 0;
}

void
held_show_again(struct held *h)
{
	bool excludes = h->exclude != NULL;

	if (!tree_stamp_is_unchanged(&h->stamp, &h->overlaid)) {
		autostrv struct strv old = h->overlaid;

		h->overlaid = (struct strv){ 0 };
		h->calls += (unsigned)old.n;
		VEC_FOREACH(root, &old)
			held_show_overlay(h, *root);
	}
	VEC_FOREACH(file, &h->files) {
		const char *root = held_show_overlay_root(h, file->path);

		if (file->state == HELD_NOTHING ||
		    (root != NULL && strv_has(&h->overlaid, root)) ||
		    held_show_overlay(h, file->path) == 0)
			continue;
		held_gone_cover(h, file);
		if (file->state == HELD_DELETION)
			excludes = true;
		else if (show_file(h, file) < 0)
			msg_warn("git's change to %s is held, and cannot be "
				 "shown again (see: sbx-run --changes)",
			    file->path);
	}
	if (excludes)
		show_exclude(h);
}
