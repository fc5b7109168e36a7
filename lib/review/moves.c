#include <string.h>

#include "review/change_filter.h"
#include "review/moves.h"
#include "util/msg.h"
#include "util/path.h"
#include "util/text.h"

#define MAX_CHAIN 16 /* of files that each took the last one's place */

/* The new contents that are excluded. */
struct arrivals {
	VEC_OF(struct file_state);
	struct strv names;
	struct strv packed; /* directories of git's, whose files they replace */
};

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

/*
 * Whether the user has excluded its backup, such as a.bak, and so has asked for
 * the edit alone.  The changes are sorted, so that comes soon after.
 */
static bool
has_excluded_backup(const struct changes *changes, const struct change *c)
{
	for (const struct change *next = c + 1;
	     next < changes->v + changes->n && text_starts(next->path, c->path);
	     next++)
		if ((next->flags & CHANGE_EXCLUDED) && next->before.mode == 0 &&
		    strchr(next->path + strlen(c->path), '/') == NULL &&
		    change_by_time_and_size(&c->before, &next->after) == 0)
			return true;
	return false;
}

/* A moved file is known by its time and size, or else by its name. */
static bool
has_moved(const struct changes *changes, const struct arrivals *all,
    const struct change *c)
{
	const char *name = path_name(c->path);
	bool same = c->before.size > 0 &&
	    bsearch(&c->before, all->v, all->n, sizeof(*all->v),
		change_by_time_and_size) != NULL;

	if (S_ISREG(c->after.mode))
		return same &&
		    change_by_time_and_size(&c->before, &c->after) != 0 &&
		    !has_excluded_backup(changes, c);
	VEC_FOREACH(dir, &all->packed)
		if (path_within(c->path, *dir))
			return true;
	return same ||
	    (c->before.size > 0 && strv_sorted_has(&all->names, name));
}

static size_t
keep_direct_sources(struct changes *changes)
{
	struct arrivals all = { 0 };
	size_t found = 0;

	VEC_FOREACH(c, changes)
		if ((c->flags & CHANGE_EXCLUDED) && S_ISREG(c->after.mode) &&
		    change_by_time_and_size(&c->before, &c->after) != 0)
			add_arrival(&all, c);
	if (all.n == 0)
		return 0;
	qsort(all.v, all.n, sizeof(*all.v), change_by_time_and_size);
	strv_sort(&all.names);
	strv_sort(&all.packed);
	VEC_FOREACH(c, changes) {
		if ((c->flags & CHANGE_LEFT_OUT) || !S_ISREG(c->before.mode) ||
		    !has_moved(changes, &all, c))
			continue;
		c->flags |= CHANGE_EXCLUDED;
		found++;
	}
	free(all.v);
	strv_free(&all.names);
	strv_free(&all.packed);
	return found;
}

void
moves_keep_sources(struct changes *changes)
{
	size_t found = 0, more = 1;

	for (int i = 0; i < MAX_CHAIN && more > 0; i++)
		found += more = keep_direct_sources(changes);
	if (found == 0)
		return;
	msg_notice("also leaving out %zu file%s that the command seems to have "
		   "moved to an excluded path",
	    found, found == 1 ? "" : "s");
	change_filter_settle(changes);
}
