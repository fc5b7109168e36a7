/*
 * Gemini CLI.  The hook puts "exec SHELL CONVERSATION TICKET" on a line before
 * the model's.  The model's line is then never reached, but the agent's own
 * rules still judge it, and its prompts still show it.
 */
#include <string.h>

#include "agent/conversation.h"
#include "agent/setup.h"
#include "policy/command/programs.h"
#include "syntax/json_edit.h"
#include "util/path.h"
#include "util/process.h"
#include "util/spawn.h"
#include "util/text.h"

#define SETTINGS "settings.json"

static const struct agent_tool tools[] = {
	{ "run_shell_command", TOOL_COMMAND, "command" },
	{ "read_file", TOOL_READ, "file_path" },
	{ "read_many_files", TOOL_REFUSED, NULL },
	{ "list_directory", TOOL_READ, "dir_path" },
	{ "glob", TOOL_LIST, "dir_path" },
	{ "grep_search", TOOL_SEARCH, "dir_path" },
	{ "write_file", TOOL_WRITE, "file_path" },
	{ "replace", TOOL_WRITE, "file_path" },
	{ 0 },
};

static char *
directory(const struct context *context)
{
	autofree char *home = agent_directory(context, "GEMINI_CLI_HOME", ".");
	autofree char *dir = path_join(home, ".gemini");

	return path_clean(dir);
}

static char *
exec_shell(const struct context *context)
{
	autofree char *shell = agent_file(&agent_gemini, context, "shell");
	struct buf words = { 0 };

	buf_adds(&words, "exec ");
	text_quote(&words, shell);
	return buf_take(&words);
}

static int
edit(struct setup *s, struct error *err)
{
	autofree char *prefix = exec_shell(s->context);
	json_auto_t *string = text_json(prefix);
	autofree char *quoted = json_dumps(string, JSON_ENCODE_ANY);
	autofree char *rule = xasprintf("# Written by sbx-run --setup gemini.  "
					"It allows only our first line.\n"
					"[[rule]]\n"
					"toolName = \"run_shell_command\"\n"
					"commandPrefix = %s\n"
					"decision = \"allow\"\n"
					"allowRedirection = true\n"
					"allowCommandSubstitution = true\n"
					"priority = 0\n",
	    quoted);

	/* A command could put BASH_ENV in the project's .env for the next
	 * start. */
	if (setup_value(
		s, SETTINGS, "advanced.ignoreLocalEnv", json_true(), err) < 0 ||
	    setup_hook(s, SETTINGS, "SessionStart", false, NULL, err) < 0 ||
	    setup_hook(s, SETTINGS, "BeforeTool", true, NULL, err) < 0)
		return -1;
	return setup_whole_file(s, "policies/sbx-run.toml", rule, err);
}

static int
check(const struct context *context, struct error *err)
{
	autofree char *user = directory(context);
	autofree char *project = path_join(context->cwd, ".gemini");
	const char *const dirs[] = { user, project, "/etc/gemini-cli" };

	for (size_t i = 0; i < NITEMS(dirs); i++) {
		json_auto_t *root = setup_peek(dirs[i], SETTINGS);
		autofree char *off =
		    json_dumps(json_edit_get(root, "hooksConfig.disabled"), 0);

		if (json_is_false(json_edit_get(root, "hooksConfig.enabled")) ||
		    (off != NULL && strstr(off, "/gemini/hook") != NULL))
			return error_set(
			    err, "%s/" SETTINGS " turns the hook off", dirs[i]);
	}
	return 0;
}

/* When it is headless, a hook's question makes it wait for ever. */
static bool
can_ask(const struct conversation *c)
{
	autostrv struct strv words = { 0 };

	process_arguments(c->owner, &words);
	VEC_FOREACH(word, &words)
		if (text_starts(*word, "-p") ||
		    text_starts(*word, "--prompt=") ||
		    strcmp(*word, "--prompt") == 0)
			return false;
	return getenv("CI") == NULL && process_on_terminal(c->owner);
}

static void
add_options(const struct conversation *c, UNUSED const struct context *context,
    struct strv *argv)
{
	conversation_add_dirs(c, "--include-directories", false, ",", argv);
}

static int
route(struct hook_call *call, const char *line, struct error *err)
{
	autofree char *bash = programs_shell(), *id = ticket_id(line);
	autofree char *prefix = exec_shell(call->context);
	autofree char *routed =
	    xasprintf("%s %s %s\n%s", prefix, call->conversation->id, id, line);
	autofree char *broken = xasprintf("%s\n\n)", routed);
	autobuf struct buf output = { 0 };

	/*
	 * The agent runs it all within "( ... )", and exec ends only that
	 * subshell.  Whatever followed an unmatched ")" would run outside.
	 */
	if (spawn_run(&output, bash, "-n", "-c", routed, NULL) != 0)
		return error_set(err, "bad syntax: %s", buf_str(&output));
	/* At some errors, such as "[[ ]]", bash stops reading with status 0. */
	if (spawn_run(&output, bash, "-n", "-c", broken, NULL) == 0)
		return error_set(err, "bad syntax: bash stops before the end");
	return agent_update(call, routed, err);
}

static json_t *
answer(const struct hook_call *call)
{
	const char *word = call->decision == HOOK_DENY ? "deny" :
	    call->decision == HOOK_ASK		       ? "ask" :
							 NULL;

	return json_pack("{s:s*, s:o*, s:{s:s, s:O*}}", "decision", word,
	    call->decision == HOOK_ASK ? "systemMessage" : "reason",
	    word ? text_json(buf_str(&call->reason)) : NULL,
	    "hookSpecificOutput", "hookEventName", "BeforeTool", "tool_input",
	    call->updated ? call->input : NULL);
}

static int
read_call(char **arguments, struct shell_call *call, struct error *err)
{
	if (arguments[0] == NULL || arguments[1] == NULL ||
	    arguments[2] != NULL)
		return error_set(err, "expected a conversation and a ticket");
	call->conversation = xstrdup(arguments[0]);
	call->ticket = xstrdup(arguments[1]);
	return 0;
}

const struct agent agent_gemini = {
	.name = "gemini",
	.title = "Gemini CLI",
	.tools = tools,
	.always_tickets = true,
	.key_variables = (const char *const[]){ "GEMINI_API_KEY",
	    "GOOGLE_API_KEY", "GOOGLE_CLOUD_ACCESS_TOKEN", NULL },
	.key_files = (const char *const[]){ ".env", "../.env",
	    "oauth_creds.json", NULL },
	.notes =
	    (const char *const[]){ "/tmp/*/plans/*", "/tmp/*/memory/*", NULL },
	.project_variable = "GEMINI_PROJECT_DIR",
	.pid_variable = "PPID",
	.directory = directory,
	.edit = edit,
	.check = check,
	.can_ask = can_ask,
	.options = add_options,
	.route = route,
	.answer = answer,
	.read_call = read_call,
};
