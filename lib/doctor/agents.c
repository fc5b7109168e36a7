#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#include "agent/conversation.h"
#include "agent/setup.h"
#include "doctor/agents.h"
#include "doctor/doctor.h"
#include "util/dir.h"
#include "util/path.h"
#include "util/spawn.h"

enum {
	MAX_OUTPUT = 64 * 1024
};

static bool
is_installed(const struct agent *agent, const struct context *context)
{
	autofree char *dir = agent->directory(context);
	const char *path = getenv("PATH");
	autofree char *copy = xstrdup(path ? path : "");

	for (char *rest = copy; rest != NULL;) {
		autofree char *program =
		    path_join(strsep(&rest, ":"), agent->name);

		if (access(program, X_OK) == 0)
			return true;
	}
	return access(dir, F_OK) == 0;
}

/* Fails unless --setup would leave the agent's settings as they are. */
static int
check_settings(
    const struct agent *agent, const struct context *context, struct error *err)
{
	struct setup setup = { agent, context, .undo = false };
	autofree char *hook = agent_file(agent, context, "hook");
	int result = agent->edit(&setup, err);

	if (result == 0 && access(hook, X_OK) < 0)
		result = error_set(err,
		    "it is not set up (fix: sbx-run --setup %s)", agent->name);
	VEC_FOREACH(file, &setup.files)
		if (result == 0 && setup_changes(*file))
			result = error_set(err,
			    "its set-up is incomplete or out of date (fix: "
			    "sbx-run --setup "
			    "%s)",
			    agent->name);
	setup_free(&setup);
	return result;
}

/* Runs a line through the agent's shell, which must be unable to change it. */
static int
try_shell(const struct conversation *c, const struct context *context,
    struct error *err)
{
	autofree char *shell = agent_file(c->agent, context, "shell");
	autobuf struct buf line = { 0 }, output = { 0 };
	autostrv struct strv argv = { 0 };

	buf_adds(&line, "test -w ");
	agent_quote(&line, shell);
	buf_adds(&line, " || echo confined");

	autofree char *id = ticket_id(line.data);
	if (conversation_save(c, err) < 0 ||
	    ticket_write(c, id, &(struct ticket){ .line = line.data }, err) < 0)
		return -1;
	strv_add_all(&argv, "/usr/bin/env", "-u", "CLAUDE_PROJECT_DIR", NULL);
	if (c->agent->id_variable != NULL)
		strv_push(
		    &argv, xasprintf("%s=%s", c->agent->id_variable, c->id));
	strv_add(&argv, shell);
	if (c->agent->id_variable == NULL)
		strv_add(&argv, c->id);
	strv_add(&argv, c->agent->always_tickets ? id : line.data);
	if (spawn_read(argv.v, MAX_OUTPUT, &output) < 0 ||
	    strcmp(buf_str(&output), "confined\n") != 0)
		return error_set(err,
		    "a trial of %s failed (fix: sbx-run --setup %s)", shell,
		    c->agent->name);
	return 0;
}

static int
check_agent(
    const struct agent *agent, const struct context *context, struct error *err)
{
	__attribute__((cleanup(
	    conversation_free))) struct conversation c = { .agent = agent };
	autofree char *id = xasprintf("doctor-%d", (int)getpid());

	if (check_settings(agent, context, err) < 0 ||
	    agent->check(context, err) < 0 ||
	    conversation_load(&c, context, id, err) < 0)
		return -1;
	free(c.project);
	c.project = xstrdup(context->cwd);
	c.owner = getpid();

	int result = try_shell(&c, context, err);
	dir_remove(AT_FDCWD, c.store);
	return result;
}

void
agents_check(const struct context *context)
{
	struct error err;

	for (const struct agent *const *a = agents; *a != NULL; a++) {
		if (!is_installed(*a, context))
			continue;
		if (check_agent(*a, context, &err) < 0)
			doctor_print(HEALTH_WARN, (*a)->name,
			    "commands are not confined by sbx-run: %s",
			    err.text);
		else
			doctor_print(
			    HEALTH_OK, (*a)->name, "commands are confined");
	}
}
