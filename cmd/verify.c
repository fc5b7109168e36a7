/*
 * --verify: tries operations in a sandbox, and compares them with the policy.
 */
#include <limits.h>
#include <signal.h>
#include <stdio.h>

#include "doctor/checks.h"
#include "doctor/probe.h"
#include "modes.h"
#include "report/hints.h"
#include "util/compat.h"
#include "util/msg.h"
#include "util/status.h"
#include "util/text.h"

#define ROW "%-6s  %-7s  %-7s  %s\n"

static volatile sig_atomic_t interrupted;

static void
on_interrupt(int number)
{
	interrupted = number;
}

/* Delays a fatal signal until the fixture is removed.  A second one kills. */
static void
defer_signals(void)
{
	static const int numbers[] = { SIGHUP, SIGINT, SIGTERM };
	struct sigaction once = { .sa_handler = on_interrupt,
		.sa_flags = SA_RESETHAND | SA_RESTART };

	for (size_t i = 0; i < NITEMS(numbers); i++)
		sigaction(numbers[i], &once, NULL);
	signal(SIGPIPE, SIG_IGN);
}

static const char *
word(bool allowed)
{
	return allowed ? "allowed" : "refused";
}

/* Returns whether answer, an errno from the probe or NULL, fits the policy. */
static bool
print_row(const struct verify_check *check, const char *answer)
{
	autobuf struct buf title = { 0 };
	const char *invalid = "missing";
	int code = answer ? (int)strtonum(answer, 0, INT_MAX, &invalid) : 0;
	bool right = invalid == NULL && (code == 0) == check->allowed;

	text_escape(&title, check->title, strlen(check->title));
	if (!right && code != 0)
		buf_printf(&title, " (%s)", strerror(code));
	printf(ROW, right ? "ok" : "FAIL", word(check->allowed),
	    invalid ? "?" : word(code == 0), buf_str(&title));
	return right;
}

static int
print_table(const struct verify_checks *checks, char *answers)
{
	size_t wrong = 0;

	printf(ROW, "RESULT", "POLICY", "SEEN", "ACT");
	VEC_FOREACH(check, checks)
		wrong += !print_row(check, strsep(&answers, "\n"));
	printf("%zu passed, %zu failed\n", checks->n - wrong, wrong);
	return wrong == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}

static int
verify(const struct context *context, struct probe_run *probe,
    struct fixture *fixture, struct verify_checks *checks)
{
	struct error err;

	if (fixture_make(fixture, context, probe, &err) < 0 ||
	    probe_run_load(probe, context, &err) < 0) {
		msg_error("%s", err.text);
		return STATUS_ERROR;
	}
	checks_plan(checks, probe, fixture);
	if (probe_run_execute(probe, &fixture->servers, &err) < 0) {
		msg_error("nothing was verified: %s", err.text);
		return probe->status == STATUS_UNAVAILABLE ?
		    STATUS_UNAVAILABLE :
		    STATUS_ERROR;
	}
	int status = print_table(checks, probe->output.data);
	if (status != EXIT_SUCCESS)
		hints_say_if_closed_to_root(&probe->run.policy);
	return status;
}

int
mode_verify(const struct context *context, const struct options *options)
{
	struct verify_checks checks = { 0 };
	struct fixture fixture;
	struct probe_run probe;

	defer_signals();
	probe_run_init(&probe, options);
	int status = verify(context, &probe, &fixture, &checks);
	checks_free(&checks);
	probe_run_free(&probe);
	fixture_remove(&fixture);
	return interrupted != 0 ? -interrupted : status;
}

int
mode_probe(int argc, char **argv)
{
	if (probe_main(argc, argv) == 0)
		return EXIT_SUCCESS;
	msg_error("%s is for --verify's own use", PROBE_FLAG);
	return STATUS_ERROR;
}
