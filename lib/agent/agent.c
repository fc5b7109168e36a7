#include <errno.h>
#include <string.h>
#include <unistd.h>

#include "agent/agent.h"
#include "agent/conversation.h"
#include "policy/command/environment.h"
#include "util/file.h"
#include "util/path.h"
#include "util/text.h"

enum {
	MAX_KEY_FILE = 4 * 1024 * 1024
};

const struct agent *const agents[] = { &agent_claude, &agent_codex,
	&agent_gemini, &agent_opencode, NULL };

/*
 * The flags of every command.  The hook has already put any question to the
 * user, and one on a terminal would go to the model, which may own it.
 */
static const char *const flags[] = { "--fail-if-unavailable", "--yes",
	"--no-ask" };

const struct agent *
agent_find(const char *name)
{
	for (const struct agent *const *a = agents; *a != NULL; a++)
		if (strcmp((*a)->name, name) == 0)
			return *a;
	abort();
}

char *
agent_file(
    const struct agent *agent, const struct context *context, const char *name)
{
	return xasprintf(
	    "%s/agents/%s/%s", context->config_dir, agent->name, name);
}

char *
agent_directory(
    const struct context *context, const char *variable, const char *usual)
{
	const char *set = getenv(variable), *home = getenv("HOME");

	if (set != NULL && set[0] == '/')
		return path_resolve(set);
	return path_join(
	    home != NULL && home[0] == '/' ? home : context->home, usual);
}

/* The variable alone is not enough, since a project's settings can set it. */
bool
agent_is_inside(const struct agent *agent, const struct context *context)
{
	autofree char *shell = agent_file(agent, context, "shell");

	return getenv(ENVIRONMENT_MARK) != NULL && access(shell, W_OK) < 0 &&
	    (errno == EROFS || errno == EPERM);
}

static bool
holds_key(const char *path)
{
	static const char *const signs[] = { "API_KEY\"",
		"API_KEY=", "_TOKEN\"", "_TOKEN=", "\"apiKey\"", "ApiKey\"",
		"Token\"", "_token\"", "bearer_token" };
	autobuf struct buf text = { 0 };
	struct error ignored;

	file_read(path, MAX_KEY_FILE, &text, &ignored);
	for (size_t i = 0; i < NITEMS(signs); i++)
		if (strstr(buf_str(&text), signs[i]) != NULL)
			return true;
	return false;
}

static void
keep_key_out(
    const struct agent *agent, const struct context *context, struct strv *argv)
{
	autofree char *dir = agent->directory(context);

	for (const char *const *name = agent->key_variables; *name; name++)
		strv_push(argv, xasprintf("--unset-env=%s", *name));
	for (const char *const *name = agent->key_files; *name; name++) {
		autofree char *path = path_join(dir, *name);

		if (text_ends(*name, "/") || holds_key(path))
			strv_push(argv, xasprintf("--deny-read=%s", path));
	}
}

void
agent_options(const struct conversation *c, const struct context *context,
    bool named, struct strv *argv)
{
	for (size_t i = 0; i < NITEMS(flags); i++)
		strv_add(argv, flags[i]);
	if (named) {
		strv_push(argv,
		    c->agent->shares_sandbox ?
			xasprintf(
			    "--name=%s-%d", c->agent->name, (int)c->owner) :
			xasprintf("--name=%s-%s", c->agent->name, c->id));
		strv_push(argv, xasprintf("--owner=%d", (int)c->owner));
	}
	if (c->read_only)
		strv_add(argv, "--profile=readonly");
	keep_key_out(c->agent, context, argv);
	autostrv struct strv shared = { 0 };
	if (c->agent->shares_sandbox)
		conversation_list_shared(c, NULL, &shared);
	const struct strv *dirs =
	    c->agent->shares_sandbox ? &shared : &c->directories;
	VEC_FOREACH(dir, dirs)
		strv_push(argv, xasprintf("--add-dir=%s", *dir));
	if (c->agent->options != NULL)
		c->agent->options(c, context, argv);
}

json_t *
agent_answer(const struct hook_call *call)
{
	static const char *const words[] = {
		[HOOK_ALLOW] = "allow", [HOOK_ASK] = "ask", [HOOK_DENY] = "deny"
	};
	const char *word = words[call->decision];

	return json_pack("{s:{s:s, s:s*, s:o*, s:O*}}", "hookSpecificOutput",
	    "hookEventName", "PreToolUse", "permissionDecision", word,
	    "permissionDecisionReason",
	    word ? text_json(buf_str(&call->reason)) : NULL, "updatedInput",
	    call->updated && call->decision != HOOK_DENY ? call->input : NULL);
}

int
agent_decide(struct hook_call *call, enum hook_decision decision,
    const char *format, ...)
{
	va_list ap;

	va_start(ap, format);
	autofree char *reason = xvasprintf(format, ap);
	va_end(ap);
	call->decision = decision;
	buf_free(&call->reason);
	buf_adds(&call->reason, "sbx-run: ");
	text_escape(&call->reason, reason, strlen(reason));
	return 0;
}

int
agent_update(struct hook_call *call, const char *value, struct error *err)
{
	call->updated = true;
	if (json_object_set_new(
		call->input, call->tool->field, json_string(value)) < 0)
		return error_set(err, "a path is not UTF-8");
	return 0;
}

void
agent_quote(struct buf *out, const char *s)
{
	buf_addc(out, '\'');
	for (; *s != '\0'; s++)
		if (*s == '\'')
			buf_adds(out, "'\"'\"'");
		else
			buf_addc(out, *s);
	buf_addc(out, '\'');
}

void
agent_free_call(struct shell_call *call)
{
	free(call->conversation);
	free(call->line);
	free(call->ticket);
	free(call->before);
	free(call->after);
	free(call->cwd_file);
}
