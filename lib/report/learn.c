#include <errno.h>
#include <string.h>
#include <unistd.h>

#include "report/learn.h"
#include "report/output.h"
#include "report/settings_edit.h"
#include "report/suggest.h"
#include "settings/merge.h"
#include "settings/parse.h"
#include "util/msg.h"
#include "util/path.h"
#include "util/text.h"

#define FOLD_AT 12	/* this many paths in a tree become the tree */
#define MAX_GRANTS 1000 /* of each kind, after folding */
#define MAX_WARNINGS 20
#define CACHES (DENIAL_SOCKET + 1) /* a list that no kind of denial has */

static const struct {
	const char *section, *key;
} lists[] = {
	[DENIAL_NETWORK] = { "network", "allowedDomains" },
	[DENIAL_WRITE] = { "filesystem", "allowWrite" },
	[DENIAL_READ] = { "filesystem", "allowRead" },
	[DENIAL_SOCKET] = { "network", "allowUnixSockets" },
	[CACHES] = { "filesystem", "caches" },
};

struct learn {
	const struct policy *policy;
	const struct job *job;
	struct output *output;
	struct buf text;
	bool ini;
	bool had_content; /* an earlier command may have written the file */
	struct strv grants[NITEMS(lists)];
	struct strv warnings;
	bool incomplete, more_warnings;
};

/* Fails now, before the command runs, if the file could not be added to. */
static int
check_text(struct learn *learn, struct error *err)
{
	autobuf struct buf copy = { 0 };

	if (strlen(buf_str(&learn->text)) != learn->text.len)
		return error_set(err, "can add only to a UTF-8 file");
	buf_adds(&copy, buf_str(&learn->text));
	for (size_t i = 0; i < NITEMS(lists) && !learn->ini; i++)
		if (settings_edit_json(
			&copy, lists[i].section, lists[i].key, NULL, err) < 0)
			return -1;
	return 0;
}

struct learn *
learn_new(const struct policy *policy, const struct job *job, struct error *err)
{
	struct learn *learn = xcalloc(1, sizeof(*learn));
	const char *file = job->options->learn;
	bool ini = text_ends(file, ".ini");
	/* --settings refuses a file that has no key. */
	const char *blank = ini ? "[network]\nallowedDomains =\n" : "{}\n";

	learn->policy = policy;
	learn->job = job;
	learn->output = output_open(policy, file, &learn->text, blank, err);
	learn->had_content = learn->text.len > 0;
	if (!learn->had_content)
		buf_adds(&learn->text, blank);
	learn->ini = !parse_is_json(file, learn->text.data);
	if (learn->output != NULL && check_text(learn, err) == 0)
		return learn;
	error_prefix(err, "--learn %s", file);
	learn_free(learn);
	return NULL;
}

void
learn_free(struct learn *learn)
{
	if (learn == NULL)
		return;
	output_free(learn->output);
	buf_free(&learn->text);
	for (size_t i = 0; i < NITEMS(lists); i++)
		strv_free(&learn->grants[i]);
	strv_free(&learn->warnings);
	free(learn);
}

/* Whether path is denied, yet safe to suggest as a grant. */
static bool
may_propose(const struct learn *learn, enum denial kind, const char *path)
{
	const struct policy *policy = learn->policy;
	struct verdict verdict = kind == DENIAL_WRITE ?
	    paths_write(policy->paths, path) :
	    paths_read(policy->paths, path);

	return !verdict.allowed && !verdict.sensitive && verdict.flag != NULL &&
	    !suggest_too_wide(policy->context, path);
}

static int
by_path(const void *a, const void *b)
{
	return path_compare(*(char *const *)a, *(char *const *)b);
}

/*
 * Replaces the last FOLD_AT or more paths of kept with a directory that
 * contains them all.  A directory that also contains next, the path to come,
 * waits.
 */
static void
fold_tail(const struct learn *learn, enum denial kind, struct strv *kept,
    const char *next)
{
	if (kept->n < FOLD_AT)
		return;

	autofree char *dir = path_clean(kept->v[kept->n - 1]);
	char *slash;

	while (kept->n >= FOLD_AT && (slash = strrchr(dir, '/')) != dir) {
		*slash = '\0';
		if (next != NULL && path_within(next, dir))
			return;
		if (!path_within(kept->v[kept->n - FOLD_AT], dir) ||
		    !may_propose(learn, kind, dir))
			continue;
		while (kept->n > 0 && path_within(kept->v[kept->n - 1], dir))
			free(kept->v[--kept->n]);
		strv_add(kept, dir);
	}
}

/*
 * Sorts the grants, drops those that another covers, and folds crowded trees.
 */
static void
minimise(struct learn *learn, enum denial kind)
{
	struct strv *grants = &learn->grants[kind], kept = { 0 };
	autofree char *cover = NULL;

	strv_sort(grants);
	if (grants->n == 0 || (kind != DENIAL_WRITE && kind != DENIAL_READ))
		return;
	qsort(grants->v, grants->n, sizeof(char *), by_path);
	VEC_FOREACH(grant, grants) {
		if (cover != NULL && path_within(*grant, cover))
			continue;
		fold_tail(learn, kind, &kept, *grant);
		strv_add(&kept, *grant);
		free(cover);
		cover = path_clean(*grant);
	}
	fold_tail(learn, kind, &kept, NULL);
	strv_free(grants);
	*grants = kept;
}

static void
add_warning(struct learn *learn, const char *target, const char *why)
{
	autofree char *line = xasprintf("%s: %s", target, why);

	if (strv_has(&learn->warnings, line))
		return;
	if (learn->warnings.n < MAX_WARNINGS)
		strv_push(&learn->warnings, TAKE(line));
	else
		learn->more_warnings = true;
}

/* Such a grant would gain nothing, and a missing one would stop each start. */
static bool
is_closed_anyway(const char *grant)
{
	autofree char *at = path_clean(grant);

	while (access(at, W_OK) < 0) {
		if (errno != ENOENT)
			return errno == EACCES;
		autofree char *child = at;
		at = path_parent(child);
	}
	return false;
}

/* A tool's home that holds its settings or programs can still have a layer. */
static bool
add_cache(struct learn *learn, enum denial kind, const char *path)
{
	const struct policy *policy = learn->policy;
	autofree char *dir =
	    kind == DENIAL_WRITE && policy->settings->features.overrides ?
	    suggest_cache_dir(policy, path) :
	    NULL;
	autofree char *whole =
	    dir != NULL ? suggest_tool_dir(policy, path) : NULL;

	if (dir == NULL || access(dir, F_OK) < 0 ||
	    (whole != NULL && path_within(dir, whole)))
		return false;
	/* If that has been tried, it can have none. */
	VEC_FOREACH(tried, settings_list(policy->settings, KEY_CACHES))
		if (strcmp(tried->value, dir) == 0)
			return false;
	if (!strv_has(&learn->grants[CACHES], dir))
		strv_add(&learn->grants[CACHES], dir);
	return true;
}

void
learn_add(struct learn *learn, enum denial kind, const char *target,
    const struct verdict *verdict, const char *grant)
{
	if (kind >= CACHES || verdict->often_harmless)
		return;
	struct strv *grants = &learn->grants[kind];

	if (verdict->sensitive) {
		add_warning(learn, target, "a credential or a protected path");
	} else if (verdict->flag == NULL) {
		add_warning(learn, target,
		    verdict->reason ? verdict->reason : "denied");
	} else if (grant == NULL) {
		add_warning(learn, target, "no narrow rule would allow it");
	} else if (kind == DENIAL_WRITE && is_closed_anyway(grant)) {
		add_warning(
		    learn, target, "you cannot write there outside either");
	} else if (!add_cache(learn, kind, target)) {
		char *whole = kind == DENIAL_WRITE ?
		    suggest_tool_dir(learn->policy, grant) :
		    NULL;

		strv_push(grants, whole ? whole : xstrdup(grant));
	}
	if (grants->n < 2 * MAX_GRANTS)
		return;
	minimise(learn, kind);
	for (; grants->n > MAX_GRANTS; learn->incomplete = true)
		free(grants->v[--grants->n]);
	grants->v[grants->n] = NULL;
}

static int
add_grant(
    struct learn *learn, enum denial kind, const char *grant, struct error *err)
{
	const char *section = lists[kind].section, *key = lists[kind].key;
	autofree char *entry =
	    kind == DENIAL_NETWORK ? xstrdup(grant) : suggest_path_entry(grant);

	if (entry == NULL)
		return 0;
	msg_notice("learned %s: %s%s", key, entry,
	    kind == DENIAL_WRITE && suggest_needs_creating(grant) ?
		" (create it first)" :
		"");
	if (!learn->ini)
		return settings_edit_json(
		    &learn->text, section, key, entry, err);
	settings_edit_ini(&learn->text, section, key, entry);
	return 0;
}

static int
add_grants(struct learn *learn, struct error *err)
{
	for (enum denial kind = 0; kind < NITEMS(lists); kind++) {
		const struct strv *grants = &learn->grants[kind];

		minimise(learn, kind);
		/* settings_edit_json prepends, so add to JSON in reverse. */
		for (size_t i = 0; i < grants->n; i++)
			if (add_grant(learn, kind,
				grants->v[learn->ini ? i : grants->n - 1 - i],
				err) < 0)
				return -1;
	}
	return 0;
}

int
learn_write(struct learn *learn, struct error *err)
{
	learn->had_content |= output_catch_up(learn->output, &learn->text);
	if (add_grants(learn, err) < 0 ||
	    output_write(learn->output, &learn->text, err) < 0)
		return error_prefix(
		    err, "--learn %s", learn->job->options->learn);
	if (learn->had_content)
		msg_notice("%s also keeps all that it held before: read it "
			   "before you use it",
		    learn->job->options->learn);
	VEC_FOREACH(warning, &learn->warnings)
		msg_warn("warning: not proposing %s", *warning);
	if (learn->more_warnings)
		msg_warn("warning: more was refused and is not proposed");
	if (learn->incomplete)
		msg_warn("warning: too much was refused to learn in one run");
	return 0;
}
