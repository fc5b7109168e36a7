/*
 * git stops at a tracked file that it cannot read.  So it is given a copy of
 * the index in which each hidden file is marked skip-worktree, and the marks
 * are taken out of the index that it writes.  A sparse checkout clears that
 * mark from any file that exists, so each is marked assume-unchanged too.
 */
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#include "linux/notify/copy_view.h"
#include "linux/notify/git_private.h"
#include "syntax/git_index_skip.h"
#include "util/fd.h"
#include "util/path.h"
#include "util/text.h"

struct index_walk {
	const struct guard *guard;
	const struct paths *paths;
	struct strv held;    /* see git_stat.c */
	char tree[PATH_MAX]; /* git works from the top of its working tree */
	size_t changed;
	/* Hidden, and marked in the real index. */
	struct strv users_skipped, users_assumed;
	bool marks;	/* false if git is to see the entries as they are */
	char *example;	/* the first hidden file */
	time_t written; /* the real index's mtime */
};

static bool
hides_anything(const struct index_walk *w)
{
	VEC_FOREACH(region, &paths_layout(w->paths)->regions)
		if (region->access == ACCESS_NONE &&
		    path_within(region->path, w->tree))
			return true;
	VEC_FOREACH(copy, &paths_layout(w->paths)->overrides)
		if (path_within(copy->path, w->tree))
			return true;
	return false;
}

static bool
start_walk(struct index_walk *w, const struct guard_call *call)
{
	w->guard = call->guard;
	w->paths = call->guard->policy->paths;
	w->written = call->name.exists ? call->name.st.st_mtime : 0;
	if (!file_name_read_callers(&call->target, AT_FDCWD, w->tree) ||
	    (w->guard->bare && !hides_anything(w) && !w->guard->git->holds) ||
	    !target_runs(&call->target, "git"))
		return false;
	/* Such a command would trip over our marks, or lose its own. */
	w->marks = !git_command_edits_marks(&call->target);
	return true;
}

static char *
path_of(const struct index_walk *w, const struct index_entry *entry)
{
	autofree char *joined = xasprintf("%s/%s", w->tree, entry->path);

	return path_clean(joined);
}

static bool
is_hidden(const struct index_walk *w, const struct index_entry *entry)
{
	autofree char *path = path_of(w, entry);

	/* In a repository of dot files, git would commit a redacted copy. */
	return paths_region(w->paths, path)->access == ACCESS_NONE ||
	    layout_overrides(paths_layout(w->paths), path);
}

static void
refresh(struct index_walk *w, struct index_entry *entry)
{
	size_t len = strlen(w->tree);

	VEC_FOREACH(path, &w->held)
		if (strcmp(*path + len + 1, entry->path) == 0)
			w->changed += git_stat_refresh(w->guard, *path, entry);
}

/* In the user namespace, any other owner or group reads as "nobody". */
static void
map_owner(struct index_walk *w, struct index_entry *entry)
{
	const struct git_calls *git = w->guard->git;
	struct stat st;

	if (w->guard->bare ||
	    (entry->uid == git->uid && entry->gid == git->gid))
		return;

	autofree char *path = path_of(w, entry);
	if (lstat(path, &st) == 0)
		w->changed += git_index_skip_set_owner(entry, &st);
}

static void
mark(void *arg, struct index_entry *entry)
{
	struct index_walk *w = arg;

	refresh(w, entry);
	map_owner(w, entry);
	if (!w->marks || !is_hidden(w, entry))
		return;
	if (w->example == NULL)
		w->example = path_of(w, entry);
	if (entry->skipped)
		strv_add(&w->users_skipped, entry->path);
	if (entry->assumed)
		strv_add(&w->users_assumed, entry->path);
	w->changed += !entry->skipped || !entry->assumed;
	entry->skipped = entry->assumed = true;
}

/*
 * git doubts a file that is as new as the index, and checks it before it writes
 * a newer one.  It could not check this file, so the doubt must be recorded,
 * which git does with a size of 0.
 */
static void
unmark(void *arg, struct index_entry *entry)
{
	struct index_walk *w = arg;

	if (!w->marks || !is_hidden(w, entry))
		return;

	bool skipped = strv_has(&w->users_skipped, entry->path);
	bool assumed = strv_has(&w->users_assumed, entry->path);
	if (entry->skipped <= skipped && entry->assumed <= assumed)
		return;
	entry->skipped &= skipped;
	entry->assumed &= assumed;
	if (!entry->skipped && entry->mtime >= w->written)
		entry->size = 0;
	w->changed++;
}

/* Returns whether the function changed an entry. */
static bool
edit(struct index_walk *w, int dir, const char *name, git_index_skip_fn *fn,
    struct buf *out)
{
	autobuf struct buf index = { 0 };

	w->changed = 0;
	return git_calls_read(dir, name, GIT_INDEX_MAX, &index) == 0 &&
	    git_index_skip_edit(view_of(index.data, index.len), fn, w, out) &&
	    w->changed > 0;
}

/* The rename itself is left to the guard. */
static int
clean_lock(struct index_walk *w, const struct guard_call *call)
{
	const struct file_name *lock = &call->source;
	autobuf struct buf unused = { 0 }, clean = { 0 };

	edit(w, call->name.dir, call->name.leaf, mark, &unused);
	if (guard_judge(call).error != 0 ||
	    !edit(w, lock->dir, lock->leaf, unmark, &clean))
		return GIT_PASS;
	autoclose int fd = git_calls_rewrite(lock, &clean);
	return fd < 0 ? errno : GIT_PASS;
}

/*
 * git gives up a checkout that would change a hidden file, with no call for us
 * to refuse.  It only drops its lock, and blames "local changes".
 */
static void
tell_of_checkout(struct index_walk *w, const struct guard_call *call, bool done)
{
	autobuf struct buf unused = { 0 };

	if (!git_command_checks_out(&call->target))
		return;
	if (w->example == NULL)
		edit(w, call->name.dir, "index", mark, &unused);
	if (w->example != NULL)
		git_calls_tell(w->guard, done ? GIT_CHECKED_OUT : GIT_GAVE_UP,
		    w->example, NULL);
}

/* "git stash --patch" compares the working tree with an index of its own. */
bool
git_hidden_is_index(const char *name)
{
	return strcmp(name, "index") == 0 || text_starts(name, "index.stash.");
}

int
git_hidden_decide(struct guard_call *call)
{
	bool reads = guard_only_reads(call) && call->name.exists;
	bool commits = call->op == FILE_RENAME && call->source.exists &&
	    call->guard->git->index_edited;
	bool drops = call->op == FILE_REMOVE &&
	    call->guard->git->index_edited &&
	    strcmp(call->name.leaf, "index.lock") == 0;

	if (!drops &&
	    (!(reads || commits) || !git_hidden_is_index(call->name.leaf)))
		return GIT_PASS;

	struct index_walk w = { 0 };
	autobuf struct buf copy = { 0 };
	int result = GIT_PASS;
	if (!start_walk(&w, call))
		return GIT_PASS;
	if (reads)
		git_stat_list_held(call->guard, w.tree, &w.held);
	if (commits)
		result = clean_lock(&w, call);
	else if (reads &&
	    edit(&w, call->name.dir, call->name.leaf, mark, &copy))
		result = copy_view_give(call, view_of(copy.data, copy.len));
	if (!reads)
		tell_of_checkout(&w, call, commits);
	if (result == 0 && hides_anything(&w))
		call->guard->git->index_edited = true;
	strv_free(&w.users_skipped);
	strv_free(&w.users_assumed);
	strv_free(&w.held);
	free(w.example);
	return result;
}
