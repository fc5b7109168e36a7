/*
 * git trusts the files of its own directory.  It checks out whatever path its
 * index names, rerere reads whatever MERGE_RR names, and an unfinished rebase
 * can list commands to run.  So those that the command wrote are looked at when
 * it ends.
 */
#include <sys/syscall.h>

#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#include "linux/notify/git_private.h"
#include "syntax/fold.h"
#include "util/path.h"

#define MAX_NOTED 4096

static const char *const names[] = { "index", "MERGE_RR", "rebase-apply",
	"rebase-merge", "sequencer" };

static void
note(const struct guard *guard, const char *dir, const char *name)
{
	struct git_calls *git = guard->git;
	autofree char *head = path_join(dir, "HEAD");
	autofree char *path = path_join(dir, name);
	struct stat st;

	if (lstat(head, &st) < 0 ||
	    paths_region(guard->policy->paths, path)->unguarded)
		return;
	git_calls_await_end(guard);
	pthread_mutex_lock(&git->mutex);
	if (git->state.n < MAX_NOTED && !strv_has(&git->state, path))
		strv_add(&git->state, path);
	pthread_mutex_unlock(&git->mutex);
}

static void
note_path(const struct guard *guard, const char *path)
{
	for (const char *slash = path;
	     (slash = strchr(slash + 1, '/')) != NULL;)
		for (size_t i = 0; i < NITEMS(names); i++) {
			if (fold_skip(slash + 1, names[i]) == NULL)
				continue;
			autofree char *dir = xstrndup(path, slash - path);
			note(guard, dir, names[i]);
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

static void
check_entry(void *bad, struct index_entry *entry)
{
	*(bool *)bad |= leaves_tree(entry->path);
}

/* Each record is a conflict's id, a tab, a path and a NUL. */
static bool
has_bad_conflict(const struct buf *text)
{
	for (size_t at = 0; at < text->len; at += strlen(text->data + at) + 1) {
		const char *tab = strchr(text->data + at, '\t');

		if (tab != NULL && leaves_tree(tab + 1))
			return true;
	}
	return false;
}

static void
report_file(const struct guard *guard, const char *path)
{
	autofree char *aside = xasprintf("%s.refused", path);
	autobuf struct buf text = { 0 }, copy = { 0 };
	bool bad = false;
	bool known = git_calls_read(AT_FDCWD, path, GIT_INDEX_MAX, &text) == 0;

	if (known && strcmp(path_name(path), "index") == 0)
		known = git_index_skip_edit(
		    view_of(text.data, text.len), check_entry, &bad, &copy);
	else if (known)
		bad = has_bad_conflict(&text);
	if (bad &&
	    syscall(SYS_renameat2, AT_FDCWD, path, AT_FDCWD, aside, 0) == 0)
		git_calls_tell(guard, GIT_SET_ASIDE, path, NULL);
	else if (bad || !known)
		git_calls_tell(guard, GIT_UNCHECKED, path, NULL);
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
		autofree char *dir = path_parent(*path);
		autofree char *refs = path_join(dir, "refs");
		autofree char *common = path_join(dir, "commondir");

		if ((lstat(refs, &st) < 0 && lstat(common, &st) < 0) ||
		    lstat(*path, &st) < 0)
			continue;
		if (S_ISDIR(st.st_mode))
			git_calls_tell(guard, GIT_UNFINISHED, *path, NULL);
		else
			report_file(guard, *path);
	}
}
