#include <string.h>
#include <unistd.h>

#include "review/change_filter.h"
#include "review/selection.h"
#include "util/msg.h"
#include "util/path.h"
#include "util/text.h"

#define POSTPONED (CHANGE_EXCLUDED | CHANGE_NEEDS_CONSENT)

static bool
is_selected(const struct change *c, const char *path)
{
	return change_verb(c) != NULL && path_within(c->path, path);
}

/* A link stands for what it leads to, unless it has a change of its own. */
static char *
resolve(const struct changeset *set, const char *path)
{
	autofree char *clean = path_clean(path);
	autofree char *parent = path_parent(clean);
	autofree char *real = path_resolve(parent);
	autofree char *own = path_join(real, path_name(clean));

	return changes_find(&set->changes, own) ? TAKE(own) : path_resolve(own);
}

static int
by_time_and_size(const void *a, const void *b)
{
	const struct file_state *x = a, *y = b;

	if (x->mtime != y->mtime)
		return x->mtime < y->mtime ? -1 : 1;
	return (x->size > y->size) - (x->size < y->size);
}

/* The new files that are excluded. */
struct arrivals {
	VEC_OF(struct file_state);
	struct strv names;
	struct strv packed; /* directories of git's, whose files they replace */
};

static int
by_text(const void *a, const void *b)
{
	return strcmp(*(char *const *)a, *(char *const *)b);
}

static void
add_arrival(struct arrivals *all, const struct change *c)
{
	autofree char *dir = path_parent(c->path);

	if (c->before.mode == 0)
		strv_add(&all->names, path_name(c->path));
	if (strcmp(path_name(c->path), "packed-refs") == 0)
		strv_push(&all->packed, path_join(dir, "refs"));
	else if (text_ends(dir, "/objects/pack"))
		strv_push(&all->packed, path_parent(dir));
	VEC_PUSH(all, c->after);
}

/* A moved file is known by its time and size, or else by its name. */
static bool
has_moved_there(const struct arrivals *all, const struct change *c)
{
	const char *name = path_name(c->path);

	VEC_FOREACH(dir, &all->packed)
		if (path_within(c->path, *dir))
			return true;
	return c->before.size > 0 &&
	    (bsearch(&c->before, all->v, all->n, sizeof(*all->v),
		 by_time_and_size) != NULL ||
		(all->names.n > 0 &&
		    bsearch(&name, all->names.v, all->names.n, sizeof(name),
			by_text) != NULL));
}

/*
 * Applying half of a move would leave the file only among the held changes.
 * Returns how many deletions stay held for that.
 */
static size_t
keep_sources(struct changes *changes)
{
	struct arrivals all = { 0 };
	size_t found = 0;

	VEC_FOREACH(c, changes)
		if ((c->flags & CHANGE_EXCLUDED) && S_ISREG(c->after.mode) &&
		    by_time_and_size(&c->before, &c->after) != 0)
			add_arrival(&all, c);
	if (all.n == 0)
		return 0;
	qsort(all.v, all.n, sizeof(*all.v), by_time_and_size);
	strv_sort(&all.names);
	strv_sort(&all.packed);
	VEC_FOREACH(c, changes) {
		if ((c->flags & CHANGE_LEFT_OUT) || c->after.mode != 0 ||
		    !S_ISREG(c->before.mode) || !has_moved_there(&all, c))
			continue;
		c->flags |= CHANGE_EXCLUDED;
		found++;
	}
	free(all.v);
	strv_free(&all.names);
	strv_free(&all.packed);
	return found;
}

/* A file that the user has added stands for the directory that would go. */
static char *
widen_to_cleared(const struct changeset *set, char *path)
{
	autofree char *parent = path_parent(path);
	const struct change *above = changes_find(&set->changes, parent);

	if (changes_find(&set->changes, path) != NULL || above == NULL ||
	    !(above->flags & CHANGE_CLEARED) || access(path, F_OK) < 0)
		return path;
	free(path);
	return TAKE(parent);
}

int
selection_exclude(struct changeset *set, const char *path, struct error *err)
{
	autofree char *own = widen_to_cleared(set, resolve(set, path));
	bool found = false;

	VEC_FOREACH(c, &set->changes) {
		if (is_selected(c, own)) {
			c->flags |= CHANGE_EXCLUDED;
			found = set->edited = true;
		}
	}
	size_t sources = keep_sources(&set->changes);
	if (sources > 0)
		msg_notice("also leaving out %zu file%s that the command seems "
			   "to have moved to %s",
		    sources, sources == 1 ? "" : "s",
		    changeset_short_path(set, own));
	change_filter_settle(&set->changes);
	return found ? 0 : error_set(err, "no change to it is held");
}

int
selection_include(struct changeset *set, const char *path, struct error *err)
{
	autofree char *own = resolve(set, path);
	bool found = false;

	VEC_FOREACH(c, &set->changes) {
		bool leads_there = c->before.mode == 0 &&
		    S_ISDIR(c->after.mode) && path_within(own, c->path);

		if (is_selected(c, own) && !(c->flags & CHANGE_PROTECTED))
			found = set->edited = true;
		else if (!leads_there)
			continue;
		c->flags &= ~CHANGE_NEEDS_CONSENT;
		if (c->after.mode == 0 && strcmp(c->path, own) == 0)
			c->flags &= ~CHANGE_EXCLUDED;
	}
	change_filter_settle(&set->changes);
	return found ?
	    0 :
	    error_set(err, "no change to it that can be applied is held");
}

bool
selection_is_postponed(const struct change *c)
{
	return (c->flags & POSTPONED) &&
	    !(c->flags & CHANGE_LEFT_OUT & ~POSTPONED);
}

/* Makes c a directory that is listed only because a change lies below it. */
static void
make_ancestor(struct change *c)
{
	if (c->flags & CHANGE_LEFT_OUT)
		c->after = c->before;
	else
		c->before = c->after;
	c->flags &= CHANGE_BY_GIT;
}

size_t
selection_keep_postponed(struct changeset *set)
{
	struct changes *all = &set->changes;
	size_t first = all->n;

	/* Backwards, so that a directory comes after what is kept in it. */
	for (size_t i = all->n; i-- > 0;) {
		struct change c = all->v[i];

		if (selection_is_postponed(&c)) {
			c.flags &= ~CHANGE_EXCLUDED;
		} else if (first < all->n &&
		    path_within(all->v[first].path, c.path)) {
			make_ancestor(&c);
		} else {
			free(c.path);
			continue;
		}
		all->v[--first] = c;
	}
	all->n -= first;
	if (all->n > 0)
		memmove(all->v, all->v + first, all->n * sizeof(*all->v));
	change_filter_settle(all);
	return changes_count(all);
}
