/* --changes, --diff, --apply and --drop. */
#include <stdio.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include "modes.h"
#include "review/apply.h"
#include "review/change_filter.h"
#include "review/diff.h"
#include "review/held_store.h"
#include "review/selection.h"
#include "review/shown.h"
#include "review/summary.h"
#include "util/msg.h"
#include "util/path.h"
#include "util/status.h"
#include "util/text.h"

static int
status_of(int result, const struct error *err)
{
	if (result == 0)
		return 0;
	msg_error("%s", err->text);
	return STATUS_ERROR;
}

static void
print_lines(const struct strv *lines)
{
	for (size_t i = 0; i < lines->n; i++) {
		autobuf struct buf shown = { 0 };

		text_escape(&shown, lines->v[i], strlen(lines->v[i]));
		puts(buf_str(&shown));
	}
}

/* Loads the changes that the user is to decide on. */
static int
load_to_show(
    struct changeset *set, const struct context *context, struct error *err)
{
	if (changeset_load_changes(set, err) < 0)
		return -1;
	return held_store_drop_overtaken(context, set, err);
}

/* Prints a set's heading, and its summary if it was made in this project. */
static int
print_set(
    struct changeset *set, const struct context *context, struct error *err)
{
	autostrv struct strv lines = { 0 }, warnings = { 0 };
	time_t started = (time_t)(set->started / NS_PER_SECOND);
	char when[32] = "";
	struct tm tm;

	if (localtime_r(&started, &tm) != NULL)
		strftime(when, sizeof(when), "%Y-%m-%d %H:%M", &tm);
	strv_push(&lines,
	    xasprintf(
		"%s  %s  %s  %.200s", set->id, when, set->cwd, set->line));
	if (changeset_is_here(set, context)) {
		if (load_to_show(set, context, err) < 0)
			return -1;
		if (changes_count(&set->changes) > 0)
			summary_make(set, &lines, &warnings);
	}
	print_lines(&lines);
	print_lines(&warnings);
	return 0;
}

int
mode_changes(
    const struct context *context, UNUSED const struct options *options)
{
	struct changesets list = { 0 };
	struct error err;
	int status = status_of(changeset_list(context, &list, &err), &err);

	if (status == 0 && list.n == 0)
		msg_notice("no changes are held");
	VEC_FOREACH(set, &list)
		status |= status_of(print_set(*set, context, &err), &err);
	changeset_list_free(&list);
	return status;
}

int
mode_diff(const struct context *context, const struct options *options)
{
	struct error err;
	struct changeset *set = changeset_find(context, options->operand, &err);
	bool failed = set == NULL || load_to_show(set, context, &err) < 0;

	/* Recorded first, since a pager that quits may end us. */
	if (!failed) {
		shown_record(context, set);
		failed = diff_changeset(set, STDOUT_FILENO, &err) < 0;
	}
	changeset_free(set);
	return status_of(-failed, &err);
}

/*
 * Fails if a change is to a path that the policy now protects.  A path that is
 * merely not granted passes: the run may have had its own -w flags.
 */
static int
find_protected(
    const struct changeset *set, const struct paths *paths, struct error *err)
{
	for (size_t i = 0; i < set->changes.n; i++) {
		const struct change *c = &set->changes.v[i];

		if ((c->flags & (CHANGE_LEFT_OUT | CHANGE_BY_GIT)) ||
		    !change_filter_is_protected(paths, c))
			continue;
		const struct entry *rule = paths_write(paths, c->path).rule;
		if (paths_in_writable_tree(paths, c->path) ||
		    (rule != NULL && rule->key == KEY_DENY_WRITE))
			return error_set(err,
			    "%s is protected now, so nothing was applied (if "
			    "an option of the run lifted that, give it again)",
			    changeset_short_path(set, c->path));
	}
	return 0;
}

/* Checks the set against the present policy of the run's working directory. */
static int
check_policy(const struct changeset *set, const struct options *options,
    struct error *err)
{
	struct context there = { 0 };
	struct run run = { 0 };
	int result = -1;

	if (chdir(set->cwd) < 0)
		error_sys(err, "cannot enter %s", set->cwd);
	else if (context_load(&there, err) == 0 &&
	    run_load(&run, &there, options, err) == 0)
		result = find_protected(set, run.policy.paths, err);
	run_unload(&run);
	context_free(&there);
	return result;
}

/* Calls choose for each argument of --option. */
static int
choose_paths(struct changeset *set, const struct context *context,
    const char *option, const struct strv *paths,
    int (*choose)(struct changeset *, const char *, struct error *),
    struct error *err)
{
	/* Past this stage, every file of the interrupted apply is in place. */
	if (set->stage >= STAGE_SETTING_MODES)
		return 0;
	VEC_FOREACH(given, paths) {
		autofree char *path = path_join(context->cwd, *given);

		if (choose(set, path, err) < 0)
			return error_prefix(err, "--%s %s", option, *given);
	}
	return 0;
}

static int
apply(struct changeset *set, const struct context *context,
    const struct options *options, struct error *err)
{
	/*
	 * Do not check again when resuming: the first attempt may have created
	 * a repository, whose files are protected now.
	 */
	bool failed =
	    (options->operand == NULL && shown_check(context, set, err) < 0) ||
	    changeset_load_changes(set, err) < 0 ||
	    choose_paths(set, context, "exclude", &options->exclude,
		selection_exclude, err) < 0 ||
	    (set->stage == STAGE_PENDING &&
		check_policy(set, options, err) < 0) ||
	    choose_paths(set, context, "include", &options->include,
		selection_include, err) < 0;

	return failed ? -1 : apply_changeset(set, err);
}

static int
drop(struct changeset *set, UNUSED const struct context *context,
    UNUSED const struct options *options, struct error *err)
{
	/* Needed only to remove temporary files, so ignore a failure. */
	if (set->stage == STAGE_APPLYING)
		changeset_load_changes(set, err);
	return apply_drop(set, err);
}

/* Finds and locks the set, and applies or drops it. */
static int
decide(const struct context *context, const struct options *options,
    __typeof__(apply) *act)
{
	struct error err;
	struct changeset *set = changeset_find(context, options->operand, &err);
	bool was_shown = set != NULL && shown_is_decided_by(context, set);
	bool failed = set == NULL || changeset_lock(set, &err) < 0 ||
	    act(set, context, options, &err) < 0;

	/* An apply may leave a part of the set held. */
	if (!failed && was_shown && access(set->dir, F_OK) < 0)
		shown_forget(context);
	changeset_free(set);
	return status_of(-failed, &err);
}

int
mode_apply(const struct context *context, const struct options *options)
{
	return decide(context, options, apply);
}

int
mode_drop(const struct context *context, const struct options *options)
{
	return decide(context, options, drop);
}
