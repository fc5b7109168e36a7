#include <sys/stat.h>

#include <fnmatch.h>
#include <inttypes.h>
#include <string.h>
#include <unistd.h>

#include "report/event_log.h"
#include "report/hints.h"
#include "report/key_advice.h"
#include "report/learn.h"
#include "report/output.h"
#include "report/report.h"
#include "report/suggest.h"
#include "syntax/request_label.h"
#include "util/msg.h"
#include "util/path.h"
#include "util/text.h"

#define MAX_LINES 20	 /* of each kind */
#define MAX_SAME_FLAG 5	 /* lines about files that one flag would allow */
#define MAX_HINT_FLAGS 6 /* after a failure */
#define FLOOD 20	 /* repeats after which the total is printed */

static const struct {
	const char *name, *verb;
} kinds[DENIAL_KINDS] = {
	[DENIAL_NETWORK] = { "network", "connect to" },
	[DENIAL_WRITE] = { "write", "write to" },
	[DENIAL_READ] = { "read", "read of" },
	[DENIAL_SOCKET] = { "socket", "connect to" },
	[DENIAL_REQUEST] = { "request", "request" },
	[DENIAL_COMMAND] = { "command", NULL },
};

#define HEX_8 "[0-9a-f][0-9a-f][0-9a-f][0-9a-f][0-9a-f][0-9a-f][0-9a-f][0-9a-f]"

/*
 * Denials never reported: programs try these paths, and work without them.
 * Each is an fnmatch(3) pattern, and covers what is below a match too.
 */
static const struct {
	enum denial kind;
	const char *pattern;
} harmless[] = {
	{ DENIAL_WRITE, "*/__pycache__" },
	/* pnpm looks for a place for its store, with a pid and a hash. */
	{ DENIAL_WRITE, "*/_tmp_[1-9]*_" HEX_8 HEX_8 HEX_8 HEX_8 },
	{ DENIAL_WRITE, "/tmp/hsperfdata_*" },
	{ DENIAL_WRITE, "/var/cache/fontconfig" },
	{ DENIAL_WRITE, "*/.cache/fontconfig" },
	{ DENIAL_WRITE, "*/go/telemetry/local/*" },
	{ DENIAL_WRITE, "*/go/telemetry/upload/*" },
	{ DENIAL_WRITE, "*/.local/state/gh/*" },
	{ DENIAL_SOCKET, "*/run/nscd/socket" },
	{ DENIAL_SOCKET, "*/run/systemd/userdb/*" },
	{ DENIAL_SOCKET, "*/run/systemd/resolve/*" },
	{ DENIAL_SOCKET, "/var/lib/sss/pipes/nss" },
};

/*
 * In a fresh home, a program first makes the parents of those paths.  It may
 * want them for something else, so these are named only after a failure.
 */
static const char *const harmless_parents[] = { "/.config", "/.config/go",
	"/go/telemetry", "/go/telemetry/local", "/go/telemetry/upload",
	"/.local/state/gh" };

struct denial_log {
	const struct policy *policy;
	const struct job *job;
	const struct denial_forward *forward; /* or NULL */
	struct output *report;
	struct learn *learn;
	struct event_log *events;
	struct tally denials[DENIAL_KINDS], connections;

	/* What has been printed on stderr. */
	struct tally subjects; /* lines for each flag or target */
	struct strv flags;     /* to suggest if the command fails */
	struct strv held;      /* lines to print if it fails */
	unsigned lines[DENIAL_KINDS];
	uint64_t refusals, repeats, unnamed;
	uint64_t beside_keys; /* refused writes, as to ~/.ssh/known_hosts */
};

struct denial_record {
	enum denial kind;
	const char *target, *grant;
	const struct verdict *verdict;
	char *flag; /* with its argument, quoted; or NULL */
};

static void
free_log(struct denial_log *log)
{
	output_free(log->report);
	learn_free(log->learn);
	event_log_free(log->events);
	for (size_t i = 0; i < DENIAL_KINDS; i++)
		tally_free(&log->denials[i]);
	tally_free(&log->connections);
	tally_free(&log->subjects);
	strv_free(&log->flags);
	strv_free(&log->held);
	free(log);
}

/* Whether name is the same file as that of --report. */
static bool
is_report(const struct denial_log *log, const char *name)
{
	const char *report = log->job->options->report;

	if (report == NULL || name == NULL || text_starts(report, "/dev/"))
		return false;
	autofree char *a = path_join(log->policy->context->cwd, report);
	autofree char *b = path_join(log->policy->context->cwd, name);
	autofree char *real_a = path_resolve(a);
	autofree char *real_b = path_resolve(b);
	return strcmp(real_a, real_b) == 0;
}

static int
open_files(struct denial_log *log, struct error *err)
{
	const struct job *job = log->job;
	const char *report = job->options->report, *learn = job->options->learn;
	const char *events = job->options->log;

	VEC_FOREACH(file, &job->options->request.files)
		if (is_report(log, *file))
			return error_set(
			    err, "--report and --settings name the same file");
	if (is_report(log, learn))
		return error_set(
		    err, "--report and --learn name the same file");
	if (is_report(log, events))
		return error_set(err, "--report and --log name the same file");
	if (events != NULL &&
	    (log->events = event_log_open(log->policy, events, err)) == NULL)
		return error_prefix(err, "--log %s", events);
	if (learn != NULL &&
	    (log->learn = learn_new(log->policy, job, err)) == NULL)
		return -1;
	if (report != NULL &&
	    (log->report = output_open(log->policy, report, NULL, "", err)) ==
		NULL)
		return error_prefix(err, "--report %s", report);
	return 0;
}

struct denial_log *
denial_log_new(
    const struct policy *policy, const struct job *job, struct error *err)
{
	struct denial_log *log = xcalloc(1, sizeof(*log));

	log->policy = policy;
	log->job = job;
	if (open_files(log, err) == 0)
		return log;
	free_log(log);
	return NULL;
}

/* Whether the denial is a harmless one, or ignoreViolations matches it. */
static bool
is_ignored(const struct denial_log *log, enum denial kind, const char *target)
{
	for (size_t i = 0; i < NITEMS(harmless); i++)
		if (harmless[i].kind == kind &&
		    fnmatch(harmless[i].pattern, target, FNM_LEADING_DIR) == 0)
			return true;
	if (kind == DENIAL_COMMAND || log->policy->settings == NULL)
		return false;
	const struct entries *ignored =
	    settings_list(log->policy->settings, KEY_IGNORE_VIOLATIONS);
	for (size_t i = 0; i < ignored->n; i++) {
		const struct entry *entry = &ignored->v[i];

		if (strstr(target, entry->value) != NULL &&
		    (strcmp(entry->detail, "*") == 0 ||
			(log->job->line &&
			    strstr(log->job->line, entry->detail))))
			return true;
	}
	return false;
}

static bool
is_harmless_parent(enum denial kind, const char *target)
{
	for (size_t i = 0; i < NITEMS(harmless_parents); i++)
		if (kind == DENIAL_WRITE &&
		    text_ends(target, harmless_parents[i]))
			return true;
	return false;
}

/* The flag that would allow the access, with its argument, or NULL. */
static char *
format_flag(const struct denial_record *r)
{
	struct buf flag = { 0 };

	if (verdict_flag_stands_alone(r->verdict))
		return xstrdup(r->verdict->flag);
	if (r->verdict->flag == NULL || r->grant == NULL)
		return NULL;
	autofree char *argument = r->grant[0] == '/' ?
	    suggest_path_entry(r->grant) :
	    xstrdup(r->grant);
	if (argument == NULL)
		return NULL;
	buf_printf(&flag, "%s ", r->verdict->flag);
	text_quote_visibly(&flag, argument);
	return buf_take(&flag);
}

static void
fill_row(json_t *row, const struct denial_record *r)
{
	const struct entry *rule = r->verdict->rule;

	tally_set(row, "kind", kinds[r->kind].name);
	tally_set(row, "target", r->target);
	tally_add(row, "count", 1);
	tally_set(row, "reason", r->verdict->reason);
	tally_set(row, "rule", rule ? rule->text : NULL);
	autofree char *source = rule ? settings_origin(&rule->origin) : NULL;
	tally_set(row, "source", source);
	tally_set(row, "allow", r->flag);
	if (r->kind == DENIAL_REQUEST)
		request_label_export(r->target, row);
}

static void
log_refusal(struct denial_log *log, const struct denial_record *r)
{
	json_auto_t *row = json_object();

	fill_row(row, r);
	json_object_del(row, "count");
	event_log_write(log->events, "refusal", row);
}

static char *
format_line(const struct denial_log *log, const struct denial_record *r)
{
	const struct entry *rule = r->verdict->rule;
	struct buf line = { 0 };

	buf_printf(&line, "denied %s %s: %s", kinds[r->kind].verb, r->target,
	    r->verdict->reason ? r->verdict->reason : "not allowed");
	if (rule != NULL) {
		autofree char *source = settings_origin(&rule->origin);

		buf_printf(&line, " (rule \"%s\" from %s)", rule->text, source);
	}
	if (r->flag != NULL) {
		buf_printf(&line, " (allow: %s)", r->flag);
		if (r->kind == DENIAL_WRITE && r->grant != NULL &&
		    !r->verdict->sensitive && suggest_needs_creating(r->grant))
			buf_adds(&line, "; create it first");
		autofree char *profile = r->kind == DENIAL_NETWORK ?
		    suggest_profile(r->grant) :
		    r->kind == DENIAL_WRITE && rule == NULL &&
			!r->verdict->sensitive ?
		    suggest_cache_profile(log->policy, r->target) :
		    NULL;
		if (profile != NULL)
			buf_printf(&line, " (or: -p %s)", profile);
	} else if (r->kind == DENIAL_WRITE && rule == NULL &&
	    !r->verdict->sensitive &&
	    fnmatch("*/.local/bin", r->target, FNM_LEADING_DIR) == 0) {
		buf_adds(&line,
		    " (to install a program, allow the installer's directory "
		    "too, as in: -w ~/.local/bin/ -w ~/.local/share/uv/)");
	}
	return buf_take(&line);
}

/*
 * Prints a line for a new target, unless enough like it have been printed.
 * Targets that the same flag would allow count as alike: a host's lookup and
 * all its ports, or the files of one directory.
 */
static void
print_or_count(struct denial_log *log, const struct denial_record *r)
{
	json_t *subject = log->lines[r->kind] < MAX_LINES ?
	    tally_row(&log->subjects, r->flag ? r->flag : r->target) :
	    NULL;
	uint64_t nth = subject ? tally_add(subject, kinds[r->kind].name, 1) : 0;

	if (r->kind == DENIAL_NETWORK && nth > 1) {
		log->repeats++;
	} else if (nth == 0 || nth > MAX_SAME_FLAG) {
		log->unnamed++;
	} else {
		autofree char *line = format_line(log, r);

		log->lines[r->kind]++;
		msg_notice("%s", line);
	}
	if (nth == 1 && r->flag != NULL && !r->verdict->sensitive &&
	    log->flags.n < MAX_HINT_FLAGS)
		strv_add(&log->flags, r->flag);
}

void
denial_log_deny_as(struct denial_log *log, enum denial kind, const char *target,
    const struct verdict *verdict, const char *grant)
{
	struct denial_record record = { kind, target, grant, verdict, NULL };

	if (log->forward != NULL) {
		log->forward->deny(
		    kind, target, verdict, grant, log->forward->arg);
		return;
	}
	if (is_ignored(log, kind, target))
		return;
	bool held = is_harmless_parent(kind, target);
	log->refusals += kind != DENIAL_COMMAND && !held;

	json_t *row = tally_row(&log->denials[kind], target);
	const char *agent = NULL;
	if (target[0] == '/' && kind != DENIAL_COMMAND &&
	    key_advice_for(log->policy, target, &agent)) {
		record.grant = grant = NULL;
		log->beside_keys += kind == DENIAL_WRITE && agent == NULL;
	}
	autofree char *flag = record.flag =
	    agent ? xstrdup(agent) : format_flag(&record);
	if (log->events != NULL)
		log_refusal(log, &record);
	if (log->learn != NULL)
		learn_add(
		    log->learn, kind, target, verdict, flag ? grant : NULL);
	if (json_object_size(row) > 0) {
		tally_add(row, "count", 1);
		log->repeats += !held;
		return;
	}
	if (row != NULL)
		fill_row(row, &record);
	if (row == NULL)
		log->unnamed++;
	else if (held && log->held.n < MAX_LINES)
		strv_push(&log->held, format_line(log, &record));
	else if (kind != DENIAL_COMMAND)
		print_or_count(log, &record);
}

void
denial_log_deny(struct denial_log *log, enum denial kind, const char *target,
    const struct verdict *verdict)
{
	const struct policy *policy = log->policy;
	autofree char *grant = NULL;
	struct stat st;

	if (kind == DENIAL_NETWORK)
		grant = suggest_host(policy, target);
	else if (kind == DENIAL_WRITE)
		grant = suggest_write(policy, target,
		    lstat(target, &st) < 0 ? INTENT_CREATE : INTENT_MODIFY);
	else if (kind != DENIAL_COMMAND &&
	    !suggest_too_wide(policy->context, target))
		grant = xstrdup(target);
	denial_log_deny_as(log, kind, target, verdict, grant);
}

void
denial_log_forward(struct denial_log *log, const struct denial_forward *forward)
{
	log->forward = forward;
}

bool
denial_log_counts_bytes(const struct denial_log *log)
{
	return log->forward != NULL || log->report != NULL;
}

bool
denial_log_command_failed(const struct denial_log *log)
{
	const struct job *job = log->job;

	return job->outcome.started && job->unsandboxed == NULL &&
	    (job->outcome.timed_out || job->outcome.wait_status != 0);
}

void
denial_log_connected(struct denial_log *log, const char *target)
{
	if (log->forward != NULL)
		log->forward->connected(target, log->forward->arg);
	if (log->events == NULL)
		return;
	json_auto_t *row = json_object();
	tally_set(row, "target", target);
	event_log_write(log->events, "connection", row);
}

void
denial_log_connection(
    struct denial_log *log, const char *target, uint64_t in, uint64_t out)
{
	json_t *row = log->report ? tally_row(&log->connections, target) : NULL;

	if (log->forward != NULL)
		log->forward->connection(target, in, out, log->forward->arg);
	if (row == NULL)
		return;
	tally_set(row, "target", target);
	tally_add(row, "count", 1);
	tally_add(row, "bytesIn", in);
	tally_add(row, "bytesOut", out);
}

static void
summarise(struct denial_log *log)
{
	autobuf struct buf flags = { 0 };

	if (log->job->outcome.wait_status != 0)
		VEC_FOREACH(line, &log->held)
			msg_notice("%s", *line);
	if (log->unnamed > 0)
		msg_notice("%" PRIu64 " refusals in all, with %" PRIu64
			   " more targets than are named above",
		    log->refusals, log->unnamed);
	else if (log->repeats >= FLOOD)
		msg_notice("%" PRIu64 " refusals in all", log->refusals);

	if (log->flags.n == 0 || log->job->outcome.wait_status == 0 ||
	    log->learn != NULL || !isatty(STDERR_FILENO))
		return;
	VEC_FOREACH(flag, &log->flags)
		buf_printf(&flags, " %s", *flag);
	msg_notice("the command failed after a denial; if you trust it with "
		   "that, run it again with%s",
	    flags.data);
}

static int
write_report(struct denial_log *log, struct error *err)
{
	const struct job *job = log->job;
	autobuf struct buf text = { 0 };

	report_format(job, log->denials, &log->connections, &text);
	if (output_write(log->report, &text, err) < 0)
		return error_prefix(err, "--report %s", job->options->report);
	return 0;
}

int
denial_log_finish(struct denial_log *log, struct error *err)
{
	const struct job *job = log->job;
	int result = 0;

	summarise(log);
	if (log->refusals == log->beside_keys && log->held.n == 0)
		hints_print(log->policy, job);
	if (job->outcome.started && job->unsandboxed == NULL)
		hints_check_links(log->policy);
	if (log->learn != NULL && job->outcome.started) {
		if (job->unsandboxed != NULL || job->nested)
			msg_warn("nothing is learned from a run with no "
				 "sandbox of its own");
		result = learn_write(log->learn, err);
	}
	if (log->report != NULL && write_report(log, err) < 0)
		result = -1;
	free_log(log);
	return result;
}
