/* Takes up the stored files as a run begins, and stores them as it ends. */
#include <sys/file.h>

#include "review/held_removed.h"
#include "review/held_rules.h"
#include "review/held_show.h"
#include "review/mount_point.h"
#include "util/fd.h"
#include "util/msg.h"
#include "util/path.h"

/* Whether the state of a directory above says all there is to show. */
static bool
is_covered(const struct held *h, const char *path)
{
	VEC_FOREACH(file, &h->files)
		if (file->state != HELD_NOTHING &&
		    path_within(path, file->path) &&
		    held_show_can_hide(h, file->path))
			return true;
	return false;
}

/* Works on a copy, since the user may drop the stored file during the run. */
static int
adopt(struct held *h, const struct held_file *stored)
{
	const char *path = stored->path;

	if (held_start_work(h) < 0)
		return -1;
	bool shows = !is_covered(h, path) &&
	    (!S_ISDIR(stored->before.mode) || held_show_can_hide(h, path));
	struct held_file *file =
	    shows ? held_reset(h, path) : held_find_or_add(h, path);

	if (file == NULL ||
	    (shows && stored->state == HELD_FILE &&
		held_store_copy(stored->source, file->source) < 0))
		return -1;
	file->state = stored->state;
	file->before = stored->before;
	file->by_this_run = false;
	file->stored_size = stored->stored_size;
	file->edited = stored->edited;
	return shows ? held_show(h, file) : 0;
}

static void
adopt_or_warn(struct held *h, const struct held_file *stored)
{
	if (!held_rules_accept(h->policy, stored->path) || adopt(h, stored) < 0)
		msg_warn("git's change to %s is held, and this run sees the "
			 "old file (see: sbx-run --changes)",
		    stored->path);
}

struct held *
held_begin(const struct policy *policy, struct held_view view)
{
	struct held *h = xmalloc(sizeof(*h));

	*h = (struct held){ policy, view, .in_use = -1 };
	held_removed_prune(policy->context);
	held_refresh(h, true);
	return h;
}

/* A file that is put back equals git's version, so nothing is left to hold. */
static void
restore_removed(struct held *h)
{
	VEC_FOREACH(file, &h->files)
		if (file->by_this_run && file->state == HELD_FILE &&
		    file->before.mode == 0 &&
		    paths_write(h->policy->paths, file->path).rule == NULL &&
		    held_removed_restore(
			h->policy->context, file->path, file->source))
			file->before = mount_point_real_state(file->path);
}

/* What other runs stored meanwhile stays, unless this one changed it too. */
static void
store(struct held *h, struct held_files *all)
{
	struct error err;

	restore_removed(h);
	VEC_FOREACH(file, &h->files)
		if (file->by_this_run)
			VEC_PUSH(all,
			    (struct held_file){ xstrdup(file->path),
				file->state, file->before,
				xstrdup(file->source), .by_this_run = true,
				.edited = file->edited });
	bool changed = all->n > 0;
	held_store_load(h->policy->context, all);
	if (changed && held_store_save(h->policy->context, all, &err) < 0)
		msg_error("cannot hold git's changes: %s", err.text);
}

/* Another command may have been writing a file when it was last stored. */
static bool
find_unstored(struct held *h)
{
	bool any = false;
	struct stat st;

	VEC_FOREACH(file, &h->files) {
		if (file->state == HELD_FILE && lstat(file->source, &st) == 0 &&
		    st.st_size != file->stored_size) {
			file->stored_size = st.st_size;
			file->by_this_run = true;
		}
		any |= file->by_this_run;
	}
	return any;
}

void
held_checkpoint(struct held *h)
{
	struct held_files all = { 0 };

	if (!find_unstored(h))
		return;
	autoclose int lock = held_store_lock(h->policy->context);
	store(h, &all);
	held_store_free(&all);
	VEC_FOREACH(file, &h->files)
		file->by_this_run = false;
}

/* Ours keeps its inode if it is still right, since git's index has that. */
static bool
is_as_stored(const struct held_file *own, const struct held_files *all)
{
	const struct held_file *stored = held_store_find(all, own->path);

	return stored != NULL && stored->state == own->state &&
	    (own->state != HELD_FILE ||
		held_store_same(own->source, stored->source));
}

/* Forgets what is no longer held, or is held otherwise, and leaves the rest. */
static bool
forget_stale(struct held *h, const struct held_files *stored)
{
	bool any = false;

	VEC_FOREACH(file, &h->files) {
		if (is_as_stored(file, stored)) {
			file->before =
			    held_store_find(stored, file->path)->before;
		} else if (file->state != HELD_NOTHING) {
			file->state = HELD_NOTHING;
			held_show_clear(h->work->dir, file->source);
			any = true;
		}
	}
	return any;
}

static void
drop_forgotten(struct held *h, const struct held_files *stored)
{
	size_t kept = 0;

	VEC_FOREACH(file, &h->files) {
		if (file->state != HELD_NOTHING) {
			h->files.v[kept++] = *file;
			continue;
		}
		if (held_store_find(stored, file->path) == NULL)
			mount_point_remove(file->path);
		free(file->path);
		free(file->source);
	}
	h->files.n = kept;
}

void
held_refresh(struct held *h, bool alone)
{
	struct held_files stored = { 0 };

	/* An unstored change is that of a command which is still running. */
	if ((h->files.n == 0 && !held_store_exists(h->policy->context)) ||
	    find_unstored(h))
		return;
	autoclose int lock = held_store_lock(h->policy->context);
	held_store_load(h->policy->context, &stored);

	bool anew = forget_stale(h, &stored) || alone;
	if (anew) {
		held_show_withdraw(h);
		drop_forgotten(h, &stored);
	}
	held_show_again(h, anew);
	VEC_FOREACH(file, &stored) {
		const struct held_file *own =
		    held_store_find(&h->files, file->path);

		if (own == NULL || own->state == HELD_NOTHING)
			adopt_or_warn(h, file);
	}
	VEC_FOREACH(file, &h->files)
		file->by_this_run = false;
	held_store_free(&stored);
}

static void
end_work(struct held *h)
{
	autoclose int lock = held_store_lock(h->policy->context);
	struct held_files all = { 0 };
	struct error ignored;

	find_unstored(h);
	store(h, &all);
	if (flock(h->in_use, LOCK_EX | LOCK_NB) == 0) {
		VEC_FOREACH(file, &all)
			mount_point_remove(file->path);
		VEC_FOREACH(file, &h->files)
			mount_point_remove(file->path);
	}
	flock(h->in_use, LOCK_UN);
	held_store_free(&all);
	changeset_remove(h->work, &ignored);
}

void
held_end(struct held *h)
{
	if (h == NULL)
		return;
	if (h->work != NULL)
		end_work(h);
	changeset_free(h->work);
	fd_close(&h->in_use);
	held_store_free(&h->files);
	free(h);
}
