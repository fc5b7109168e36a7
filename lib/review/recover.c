#include <fcntl.h>

#include "review/change_filter.h"
#include "review/index_merge.h"
#include "review/nofollow.h"
#include "review/recover.h"
#include "review/scan.h"
#include "util/msg.h"
#include "util/path.h"

/* The scan opened up closed directories, and the next must see their modes. */
static void
restore_modes(const struct changeset *set)
{
	autodircache struct dir_cache cache = { 0 };

	for (size_t i = set->changes.n; i-- > 0;) {
		const struct change *c = &set->changes.v[i];
		autofree char *upper = changeset_upper_path(set, c);

		if (S_ISDIR(c->after.mode) &&
		    (c->after.mode & S_IRWXU) != S_IRWXU &&
		    nofollow_parent(&cache, upper) >= 0 &&
		    fchmodat(cache.fd, path_name(upper), c->after.mode & 07777,
			0) < 0)
			msg_warn("%s will be recovered with mode 700", c->path);
	}
}

int
recover_save(struct changeset *set, struct error *err)
{
	if (changeset_save(set, err) == 0)
		return 0;
	restore_modes(set);
	autofree char *cause = xstrdup(err->text);
	return error_set(err,
	    "%s; the changes are still held in %s, where you may delete a "
	    "large file (once that is fixed: sbx-run --apply %s)",
	    cause, set->dir, set->id);
}

int
recover_changeset(struct changeset *set, struct error *err)
{
	if (changeset_lock(set, err) < 0 || changeset_load_run(set, err) < 0)
		return -1;
	for (size_t i = 0; i < set->layers.n; i++)
		if (scan_layer(set, i, err) < 0)
			return -1;
	change_filter_mark(&set->changes, &set->run.layout, NULL);
	index_merge_save_bases(set, -1, NULL);
	if (recover_save(set, err) < 0)
		return -1;
	msg_warn(
	    "recovered %s from a run that did not finish: its files may be "
	    "incomplete, and one that you deleted meanwhile may not count "
	    "as a conflict",
	    set->id);
	return 0;
}
