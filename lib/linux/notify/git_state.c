/*
 * git trusts the files of its own directory.  It checks out whatever path its
 * index names, rerere reads whatever MERGE_RR names, packing deletes whatever
 * tables.list names, and an unfinished rebase can list commands to run.  So
 * those that the command wrote are looked at when it ends.
 */
#include <sys/syscall.h>

#include <fcntl.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

#include "linux/notify/git_private.h"
#include "linux/notify/root_writes.h"
#include "policy/fs/git_names.h"
#include "syntax/fold.h"
#include "syntax/git_index.h"
#include "util/path.h"

#define SHARED_INDEX "sharedindex." /* the larger part of a split index */
#define TABLES "tables.list"	    /* in the directory reftable */

static const char *const names[] = { "index", "MERGE_RR", "rebase-apply",
	"rebase-merge", "sequencer", TABLES };

/* A command can move HEAD aside while it writes, so the name counts too. */
static bool
may_be_gitdir(const char *dir)
{
	return git_names_place(dir) != GIT_PLACE_OUTSIDE ||
	    git_calls_has(dir, "HEAD") || git_calls_has(dir, "commondir");
}

static bool
is_state(const char *rest)
{
	for (size_t i = 0; i < NITEMS(names); i++)
		if (fold_skip(rest, names[i]) != NULL)
			return true;
	return strncasecmp(rest, SHARED_INDEX, strlen(SHARED_INDEX)) == 0;
}

static char *
gitdir_of(const char *state)
{
	autofree char *dir = path_parent(state);

	return fold_skip(path_name(state), TABLES) ? path_parent(dir) :
						     TAKE(dir);
}

static void
note_path(const struct guard *guard, const char *path)
{
	for (const char *slash = path;
	     (slash = strchr(slash + 1, '/')) != NULL;) {
		if (!is_state(slash + 1))
			continue;
		autofree char *state = xstrndup(
		    path, (size_t)(slash + 1 - path) + strcspn(slash + 1, "/"));
		autofree char *dir = gitdir_of(state);
		if (may_be_gitdir(dir) &&
		    !paths_region(guard->policy->paths, state)->unguarded)
			git_calls_note(guard, &guard->git->state, state);
	}
}

void
git_state_note(const struct guard_call *call)
{
	if (call->op != FILE_REMOVE && !guard_only_reads(call))
		note_path(call->guard, call->name.path);
	if (call->op == FILE_LINK && call->source.exists)
		note_path(call->guard, call->source.path);
}

static bool
leaves_tree(const char *path)
{
	autofree char *framed = xasprintf("/%s/", path);

	return *path == '/' || strstr(framed, "/../") != NULL ||
	    strcasestr(framed, "/.git/") != NULL;
}

/* rerere would copy what a link leads to.  git lists only regular files. */
static bool
passes_link(const char *tree, const char *path)
{
	autofree char *at = path_join(tree, path);
	struct stat st;

	for (; strlen(at) > strlen(tree); *strrchr(at, '/') = '\0')
		if (lstat(at, &st) == 0 && S_ISLNK(st.st_mode))
			return true;
	return false;
}

/* Each record is a conflict's id, a tab, a path and a NUL. */
static bool
has_bad_conflict(const char *file, const struct buf *text)
{
	autofree char *gitdir = path_parent(file);
	autofree char *dot_git = git_calls_follow(gitdir, "gitdir", "");
	autofree char *tree = path_parent(dot_git != NULL ? dot_git : gitdir);

	for (size_t at = 0; at < text->len; at += strlen(text->data + at) + 1) {
		const char *tab = strchr(text->data + at, '\t');

		if (tab != NULL &&
		    (leaves_tree(tab + 1) || passes_link(tree, tab + 1)))
			return true;
	}
	return false;
}

/* If the other name is taken by a directory, the file has to go. */
static bool
set_aside(const struct guard *guard, const char *path)
{
	autofree char *aside = xasprintf("%s.refused", path);

	root_writes_begin(guard, path);
	bool gone =
	    syscall(SYS_renameat2, AT_FDCWD, path, AT_FDCWD, aside, 0) == 0 ||
	    unlinkat(AT_FDCWD, path, 0) == 0;
	root_writes_end(guard);
	return gone;
}

static void
report_file(const struct guard *guard, const char *path)
{
	autobuf struct buf text = { 0 };
	bool known = git_calls_read(AT_FDCWD, path, GIT_INDEX_MAX, &text) == 0;
	struct git_index index;
	bool bad = false, unmapped = false;

	if (known && fold_skip(path_name(path), "MERGE_RR") != NULL)
		bad = has_bad_conflict(path, &text);
	else if (known && fold_skip(path_name(path), TABLES) != NULL)
		bad = memchr(buf_str(&text), '/', text.len) != NULL;
	else if (known && git_index_open(&index, view_of(text.data, text.len)))
		while (!bad && git_index_next_entry(&index)) {
			bad = leaves_tree(index.path);
			unmapped |= git_index_has_other_owner(
			    &index, guard->git->uid, guard->git->gid);
		}
	else
		known = false;
	if (bad && set_aside(guard, path))
		git_calls_tell(guard, GIT_SET_ASIDE, path, NULL);
	else if (bad || !known)
		git_calls_tell(guard, GIT_UNCHECKED, path, NULL);
	else if (unmapped && !guard->bare)
		git_calls_tell(guard, GIT_OWNERS, path, NULL);
}

void
git_state_report(const struct guard *guard)
{
	struct git_calls *git = guard->git;
	autostrv struct strv noted = { 0 };
	struct stat st;

	pthread_mutex_lock(&git->mutex);
	noted = git->state;
	git->state = (struct strv){ 0 };
	pthread_mutex_unlock(&git->mutex);
	VEC_FOREACH(path, &noted) {
		autofree char *dir = gitdir_of(*path);

		if (!(git_calls_has(dir, "refs") ||
			git_calls_has(dir, "commondir")) ||
		    lstat(*path, &st) < 0)
			continue;
		if (S_ISDIR(st.st_mode))
			git_calls_tell(guard, GIT_UNFINISHED, *path, NULL);
		else
			report_file(guard, *path);
	}
}
