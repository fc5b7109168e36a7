/* --setup and --unsetup: make an agent run its commands through us, or stop. */
#include <stdio.h>
#include <string.h>

#include "agent/setup.h"
#include "options.h"
#include "util/msg.h"
#include "util/path.h"
#include "util/status.h"

/* Prefers a link that will outlive an upgrade, such as Homebrew's or Nix's. */
static char *
lasting_path(const char *self)
{
	static const char *const links[] = { "/opt/homebrew/bin/sbx-run",
		"/usr/local/bin/sbx-run",
		"/run/current-system/sw/bin/sbx-run" };

	for (size_t i = 0; i < NITEMS(links); i++) {
		autofree char *real = path_resolve(links[i]);

		if (strcmp(real, self) == 0)
			return xstrdup(links[i]);
	}
	return xstrdup(self);
}

/* A bad option would block every command, so find it now. */
static int
check_options(
    const struct context *context, const struct options *o, struct error *err)
{
	struct run run;

	if (o->project || o->name || o->owner || o->no_sandbox || o->review ||
	    o->discard)
		return error_set(err,
		    "--project, --name, --owner, --no-sandbox, --review and "
		    "--discard cannot be used with --setup");
	int result = run_load(&run, context, o, err);
	run_unload(&run);
	return result;
}

static int
edit(struct setup *s, const struct options *options, struct error *err)
{
	autostrv struct strv command = { 0 };
	const struct agent *agent = s->agent;

	strv_push(&command, lasting_path(s->context->self));
	options_repeat(options, s->context->cwd, &command);
	if ((!s->undo && check_options(s->context, options, err) < 0) ||
	    setup_plan(s, &command, err) < 0 ||
	    (!options->dry_run && setup_apply(s, err) < 0))
		return -1;
	bool changed = setup_print(s);
	if (!changed)
		printf("%s is %s set up; nothing was changed.\n", agent->title,
		    s->undo ? "not" : "already");
	else if (options->dry_run)
		puts("This was a dry run; nothing was changed.");
	else
		printf(
		    "From its next start, %s %s its commands in the sandbox.\n",
		    agent->title, s->undo ? "no longer runs" : "runs");
	if (s->undo && !options->dry_run && changed)
		puts(
		    "Restart any session that is open: its commands now fail.");
	if (!s->undo && !options->dry_run && agent->check(s->context, err) < 0)
		msg_warn("that will not work here: %s", err->text);
	return 0;
}

static int
run_setup(
    const struct context *context, const struct options *options, bool undo)
{
	struct setup setup = { agent_find(options->operand), context,
		.undo = undo };
	struct error err;
	int result = edit(&setup, options, &err);

	if (result < 0)
		msg_error("%s", err.text);
	setup_free(&setup);
	return result < 0 ? STATUS_ERROR : 0;
}

int
mode_setup(const struct context *context, const struct options *options)
{
	return run_setup(context, options, false);
}

int
mode_unsetup(const struct context *context, const struct options *options)
{
	return run_setup(context, options, true);
}
