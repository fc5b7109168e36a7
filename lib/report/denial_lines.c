#include <inttypes.h>
#include <string.h>
#include <unistd.h>

#include "report/denial_lines.h"
#include "report/suggest.h"
#include "settings/merge.h"
#include "util/msg.h"
#include "util/path.h"
#include "util/text.h"

#define MAX_LINES 20	 /* of each kind */
#define MAX_SAME_FLAG 5	 /* lines about files that one flag would allow */
#define MAX_HINT_FLAGS 6 /* after a failure */
#define FLOOD 20	 /* repeats after which the total is printed */

static const char *const verbs[DENIAL_KINDS] = {
	[DENIAL_NETWORK] = "connect to",
	[DENIAL_WRITE] = "write to",
	[DENIAL_READ] = "read of",
	[DENIAL_SOCKET] = "connect to",
	[DENIAL_REQUEST] = "request",
};

void
denial_lines_free(struct denial_lines *lines)
{
	tally_free(&lines->subjects);
	strv_free(&lines->held);
	strv_free(&lines->flags);
	strv_free(&lines->profiles);
}

/* Whether a write was refused only because nothing had allowed it. */
static bool
is_plain_write(const struct denial_record *r)
{
	return r->kind == DENIAL_WRITE && r->verdict->rule == NULL &&
	    !r->verdict->sensitive;
}

/* The name of a profile that would do in place of the flag, or NULL. */
static char *
find_profile(const struct policy *policy, const struct denial_record *r)
{
	if (r->flag == NULL || r->grant == NULL)
		return NULL;
	if (r->kind == DENIAL_NETWORK)
		return suggest_profile(r->grant);
	if (!is_plain_write(r))
		return NULL;
	if (r->known->profile == NULL)
		return suggest_cache_profile(policy, r->target);
	/* The browser's profile needs a user namespace. */
	return policy->settings->features.no_namespaces ?
	    NULL :
	    xstrdup(r->known->profile);
}

static bool
is_directly_in_home(const struct policy *policy, const char *path)
{
	autofree char *parent = path_parent(path);

	return strcmp(parent, policy->context->home) == 0;
}

/* A hook manager stops at each of its hooks in turn. */
static void
offer_all_hooks(const struct denial_record *r, struct buf *line)
{
	autofree char *dir = path_parent(r->target);

	if (r->verdict->protection != PROTECTION_GIT_HOOK || r->grant == NULL ||
	    strcmp(r->grant, r->target) != 0 ||
	    strcmp(path_name(dir), "hooks") != 0)
		return;
	buf_adds(line, "; for every hook, --unprotect ");
	text_quote_visibly(line, dir);
}

static char *
format_line(const struct policy *policy, const struct denial_record *r)
{
	const struct entry *rule = r->verdict->rule;
	autofree char *profile = find_profile(policy, r);
	struct buf line = { 0 };

	buf_printf(&line, "denied %s %s: %s", verbs[r->kind], r->target,
	    r->verdict->reason ? r->verdict->reason : "not allowed");
	if (rule != NULL) {
		autofree char *source = settings_origin(&rule->origin);

		buf_printf(&line, " (rule \"%s\" from %s)", rule->text, source);
	}
	if (r->flag != NULL) {
		buf_printf(&line, " (allow: %s)", r->flag);
		if (r->kind == DENIAL_WRITE && r->grant != NULL &&
		    text_starts(r->flag, "--allow-write") &&
		    suggest_needs_creating(r->grant))
			buf_adds(&line, "; create it first");
		offer_all_hooks(r, &line);
	} else if (is_plain_write(r) && r->known->advice != NULL) {
		buf_printf(&line, " (%s)", r->known->advice);
	} else if (is_plain_write(r) &&
	    suggest_too_wide(policy->context, r->target) &&
	    suggest_needs_creating(r->target)) {
		buf_adds(&line, " (create that directory, and try again)");
	} else if (is_plain_write(r) && policy->settings->features.overrides &&
	    is_directly_in_home(policy, r->target)) {
		buf_adds(&line,
		    " (to preview changes in the home directory: --review -w "
		    "~)");
	}
	if (profile != NULL)
		buf_printf(&line, " (or: -p %s)", profile);
	return buf_take(&line);
}

static void
remember_flag(struct denial_lines *lines, const struct policy *policy,
    const struct denial_record *r)
{
	if (r->flag == NULL || r->verdict->sensitive ||
	    lines->flags.n == MAX_HINT_FLAGS)
		return;
	autofree char *profile = find_profile(policy, r);
	autofree char *flag =
	    profile ? xasprintf("-p %s", profile) : xstrdup(r->flag);

	strv_add(&lines->flags, r->flag);
	if (!strv_has(&lines->profiles, flag))
		strv_add(&lines->profiles, flag);
}

/*
 * Prints a line for a new target, unless enough like it have been printed.
 * Targets that the same flag would allow count as alike: a host's lookup and
 * all its ports, or the files of one directory.
 */
static void
print_or_count(struct denial_lines *lines, const struct policy *policy,
    const struct denial_record *r)
{
	json_t *subject = lines->printed[r->kind] < MAX_LINES ?
	    tally_row(&lines->subjects, r->flag ? r->flag : r->target) :
	    NULL;
	uint64_t nth = subject ? tally_add(subject, verbs[r->kind], 1) : 0;

	if (r->kind == DENIAL_NETWORK && nth > 1) {
		lines->repeats++;
	} else if (nth == 0 || nth > MAX_SAME_FLAG) {
		lines->unnamed++;
	} else {
		autofree char *line = format_line(policy, r);

		lines->printed[r->kind]++;
		msg_notice("%s", line);
	}
	if (nth == 1)
		remember_flag(lines, policy, r);
}

static bool
waits_for_failure(const struct denial_record *r)
{
	return r->known->when == TELL_AFTER_FAILURE ||
	    r->verdict->often_harmless;
}

void
denial_lines_add(struct denial_lines *lines, const struct policy *policy,
    const struct denial_record *r)
{
	if (waits_for_failure(r) && lines->held.n < MAX_LINES) {
		strv_push(&lines->held, format_line(policy, r));
		return;
	}
	lines->refusals++;
	print_or_count(lines, policy, r);
}

void
denial_lines_count(
    struct denial_lines *lines, const struct denial_record *r, bool repeated)
{
	if (repeated && waits_for_failure(r))
		return;
	lines->refusals++;
	lines->repeats += repeated;
	lines->unnamed += !repeated;
}

static void
suggest_flags(const struct denial_lines *lines)
{
	autobuf struct buf flags = { 0 }, profiles = { 0 };

	VEC_FOREACH(flag, &lines->flags)
		buf_printf(&flags, " %s", *flag);
	VEC_FOREACH(flag, &lines->profiles)
		buf_printf(&profiles, " %s", *flag);
	if (strcmp(buf_str(&flags), buf_str(&profiles)) != 0)
		buf_printf(&flags, " (or:%s)", buf_str(&profiles));
	msg_notice("the command failed after a denial; if you trust it with "
		   "that, run it again with%s",
	    buf_str(&flags));
}

void
denial_lines_finish(const struct denial_lines *lines, const struct job *job)
{
	bool failed = job->outcome.wait_status != 0;

	if (failed)
		VEC_FOREACH(line, &lines->held)
			msg_notice("%s", *line);
	if (lines->unnamed > 0)
		msg_notice("%" PRIu64 " refusals in all, with %" PRIu64
			   " more targets than are named above",
		    lines->refusals, lines->unnamed);
	else if (lines->repeats >= FLOOD)
		msg_notice("%" PRIu64 " refusals in all", lines->refusals);
	if (failed && lines->flags.n > 0 && job->options->learn == NULL &&
	    isatty(STDERR_FILENO))
		suggest_flags(lines);
}
