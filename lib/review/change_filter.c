#include "review/change_filter.h"
#include "util/path.h"

/* Whether any region below dir is not writable.  The regions are sorted. */
static bool
contains_protected(const struct regions *regions, const char *dir)
{
	size_t low = 0, high = regions->n;

	while (low < high) {
		size_t middle = low + (high - low) / 2;

		if (path_compare(regions->v[middle].path, dir) <= 0)
			low = middle + 1;
		else
			high = middle;
	}
	for (; low < regions->n && path_within(regions->v[low].path, dir);
	     low++)
		if (regions->v[low].access != ACCESS_WRITE)
			return true;
	return false;
}

static bool
in_writable_region(const struct regions *regions, const char *path)
{
	for (size_t i = regions->n; i-- > 0;)
		if (path_within(path, regions->v[i].path))
			return regions->v[i].access == ACCESS_WRITE;
	return false;
}

/* Whether c changes what every path below it leads to. */
static bool
redirects(const struct change *c)
{
	return S_ISLNK(c->after.mode) || change_removes(c);
}

/* As in a plain run, a nested clone can be removed with its hooks and config.
 */
static bool
may_change(const struct paths *paths, const struct change *c)
{
	struct verdict v = paths_write(paths, c->path);

	return v.allowed ||
	    (c->after.mode == 0 && v.rule == NULL &&
		v.protection != PROTECTION_PROJECT &&
		in_writable_region(&paths_layout(paths)->regions, c->path));
}

static bool
is_protected(const struct layout *layout, const struct paths *paths,
    const struct change *c)
{
	if (change_verb(c) == NULL)
		return false;
	if (paths != NULL && S_ISLNK(c->after.mode) &&
	    !paths_symlink(paths, c->path).allowed)
		return true;
	if (paths != NULL ? !may_change(paths, c) :
			    !in_writable_region(&layout->regions, c->path))
		return true;
	return redirects(c) && contains_protected(&layout->regions, c->path);
}

bool
change_filter_is_protected(const struct paths *paths, const struct change *c)
{
	return is_protected(paths_layout(paths), paths, c);
}

static bool
needs_consent(const struct layout *layout, const struct change *c)
{
	VEC_FOREACH(path, &layout->start_up)
		if (path_within(c->path, *path) ||
		    (redirects(c) && path_within(*path, c->path)))
			return change_verb(c) != NULL;
	return false;
}

/*
 * Leaves out what depends on a change that is left out: the removal of a
 * directory around a file that stays, and the contents of a directory that is
 * not created.
 */
static void
propagate_left_out(struct changes *all)
{
	size_t next_kept = all->n;

	for (size_t i = all->n; i-- > 0;) {
		struct change *c = &all->v[i];

		if (next_kept < all->n && change_removes(c) &&
		    path_within(all->v[next_kept].path, c->path))
			c->flags |= all->v[next_kept].flags & CHANGE_LEFT_OUT;
		if ((c->flags & CHANGE_LEFT_OUT) && c->before.mode != 0)
			next_kept = i;
	}
	for (size_t i = 0; i < all->n;) {
		const struct change *c = &all->v[i];
		unsigned why = c->flags & CHANGE_LEFT_OUT;
		size_t end = why && !S_ISDIR(c->before.mode) ?
		    changes_subtree_end(all, i) :
		    i + 1;

		while (++i < end)
			all->v[i].flags |= why;
	}
}

struct inode_ref {
	uint64_t inode;
	size_t index;
};

static int
by_inode(const void *a, const void *b)
{
	const struct inode_ref *x = a, *y = b;

	if (x->inode != y->inode)
		return x->inode < y->inode ? -1 : 1;
	return (x->index > y->index) - (x->index < y->index);
}

/* Sets link in each change that shares its inode with an earlier one. */
static void
find_hard_links(struct changes *all)
{
	autofree struct inode_ref *names = xcalloc(all->n, sizeof(*names));
	size_t n = 0;

	for (size_t i = 0; i < all->n; i++) {
		struct change *c = &all->v[i];

		c->link = 0;
		if (c->after.mode != 0 && !S_ISDIR(c->after.mode) &&
		    !(c->flags & CHANGE_LEFT_OUT))
			names[n++] = (struct inode_ref){ c->after.inode, i };
	}
	qsort(names, n, sizeof(*names), by_inode);
	for (size_t i = 1; i < n; i++)
		if (names[i].inode == names[i - 1].inode)
			all->v[names[i].index].link = names[i - 1].index + 1;
}

void
change_filter_settle(struct changes *all)
{
	propagate_left_out(all);
	find_hard_links(all);
}

void
change_filter_mark(
    struct changes *all, const struct layout *layout, const struct paths *paths)
{
	VEC_FOREACH(c, all) {
		if (c->flags & CHANGE_UNSUPPORTED)
			continue;
		if (is_protected(layout, paths, c))
			c->flags |= CHANGE_PROTECTED;
		else if (needs_consent(layout, c))
			c->flags |= CHANGE_NEEDS_CONSENT;
	}
	change_filter_settle(all);
}
