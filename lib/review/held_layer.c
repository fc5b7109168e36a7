/*
 * Where nothing can be mounted, works out for one path what an overlay of the
 * held files on the whole project would show.
 */
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#include "review/held_rules.h"
#include "review/held_show.h"
#include "review/nofollow.h"
#include "util/dir.h"
#include "util/fd.h"
#include "util/path.h"

enum layer_entry {
	LAYER_REAL, /* the real path shows through, if there is one */
	LAYER_MISSING,
	LAYER_FILE,
	LAYER_DIRECTORY, /* where the real path is none */
};

static mode_t
type_of(const char *path)
{
	autodircache struct dir_cache cache = { 0 };
	struct stat st;

	nofollow_stat(&cache, path, &st);
	return st.st_mode & S_IFMT;
}

static enum layer_entry
look_up(const struct held *h, const char *path) /* NOLINT */
{
	if (!held_rules_accept(h->policy, path))
		return LAYER_REAL;

	autofree char *parent = path_parent(path);
	autofree char *shown = held_show_place(h, "shown", path);
	const struct held_file *file = held_store_find(&h->files, path);
	enum layer_entry above = look_up(h, parent);

	if (above == LAYER_MISSING || above == LAYER_FILE)
		return LAYER_MISSING;
	if (file != NULL && file->state != HELD_NOTHING)
		return file->state == HELD_FILE ? LAYER_FILE : LAYER_MISSING;
	if (S_ISDIR(type_of(shown)) && !S_ISDIR(type_of(path)))
		return LAYER_DIRECTORY;
	return above == LAYER_DIRECTORY ? LAYER_MISSING : LAYER_REAL;
}

static bool
has_layer(const struct held *h)
{
	return h->view.asks && h->work != NULL;
}

int
held_layer_find(struct held *h, const char *path, char **place)
{
	enum layer_entry entry = has_layer(h) ? look_up(h, path) : LAYER_REAL;
	const struct held_file *file = held_store_find(&h->files, path);

	if (h->view.asks_of_deletions && held_stays_in_view(h, file) &&
	    !S_ISDIR(file->before.mode))
		entry = LAYER_MISSING;
	*place = entry == LAYER_FILE || entry == LAYER_DIRECTORY ?
	    held_show_place(h, "shown", path) :
	    NULL;
	errno = ENOENT;
	return entry == LAYER_MISSING ? -1 : 0;
}

/* S_IFDIR, 0, or S_IFREG for both kinds of file that git tracks. */
static mode_t
listed_type(const struct held *h, const char *dir, const char *name)
{
	autofree char *path = path_join(dir, name);
	enum layer_entry entry = look_up(h, path);
	mode_t real = entry == LAYER_REAL ? type_of(path) : 0;

	if (entry == LAYER_DIRECTORY || S_ISDIR(real))
		return S_IFDIR;
	return entry == LAYER_FILE || S_ISREG(real) || S_ISLNK(real) ? S_IFREG :
								       0;
}

/* Another git may be reading the listing, so what is right stays in place. */
static int
update_entry(int listing, const char *name, mode_t type)
{
	struct stat st;

	if (fstatat(listing, name, &st, AT_SYMLINK_NOFOLLOW) == 0 &&
	    (st.st_mode & S_IFMT) == type)
		return 0;
	if (dir_remove(listing, name) < 0)
		return -1;
	if (type == S_IFDIR)
		return mkdirat(listing, name, 0700);
	autoclose int fd = type == 0 ?
	    -1 :
	    openat(listing, name, O_WRONLY | O_CREAT | O_CLOEXEC, 0600);
	return type != 0 && fd < 0 ? -1 : 0;
}

static int
update_listing(const struct held *h, const char *path, const char *place)
{
	autofree char *shown = held_show_place(h, "shown", path);
	const char *sources[] = { path, shown, place };
	autoclose int listing = dir_open(AT_FDCWD, place);
	autostrv struct strv names = { 0 };

	for (size_t i = 0; i < NITEMS(sources); i++) {
		autoclose int dir = dir_open(AT_FDCWD, sources[i]);

		if (dir >= 0)
			dir_list(dir, ".", &names);
	}
	VEC_FOREACH(name, &names)
		if (update_entry(listing, *name, listed_type(h, path, *name)) <
		    0)
			return -1;
	return 0;
}

int
held_layer_list(struct held *h, const char *path, char **place)
{
	*place = NULL;
	if (!has_layer(h) || !path_within(path, h->policy->context->project) ||
	    !paths_read(h->policy->paths, path).allowed)
		return 0;

	autofree char *shown = held_show_place(h, "shown", path);
	enum layer_entry entry = look_up(h, path);
	errno = entry == LAYER_FILE ? ENOTDIR : ENOENT;
	if (entry == LAYER_FILE || entry == LAYER_MISSING)
		return -1;
	if (!S_ISDIR(type_of(shown)) ||
	    (entry == LAYER_REAL && !S_ISDIR(type_of(path))))
		return 0;
	*place = held_show_place(h, "listed", path);
	if (!S_ISDIR(type_of(*place)) &&
	    (held_show_clear(h->work->dir, *place) < 0 ||
		mkdir(*place, 0700) < 0))
		return -1;
	return update_listing(h, path, *place);
}
