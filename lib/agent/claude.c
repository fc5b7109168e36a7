/*
 * Claude Code.  CLAUDE_CODE_SHELL_PREFIX sends each command to our shell after
 * the agent's own rules have judged it, so the hook rewrites nothing.
 */
#include <glob.h>
#include <string.h>
#include <unistd.h>

#include "agent/conversation.h"
#include "agent/setup.h"
#include "settings/sources.h"
#include "syntax/json_edit.h"
#include "util/text.h"

#define PREFIX "CLAUDE_CODE_SHELL_PREFIX"
#define SETTINGS "settings.json"
#define EVAL " && eval "
#define PLAIN                                                               \
	"abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_./" \
	":=@+,%-"
#define NO_INPUT " < /dev/null"
#define SAVE_CWD " && pwd -P >| "

static const struct agent_tool tools[] = {
	{ "Bash", TOOL_COMMAND, "command" },
	{ "Monitor", TOOL_COMMAND, "command" },
	{ "PowerShell", TOOL_REFUSED, NULL },
	{ "Read", TOOL_READ, "file_path" },
	{ "LSP", TOOL_READ, "filePath" },
	{ "Glob", TOOL_LIST, "path" },
	{ "Grep", TOOL_SEARCH, "path" },
	{ "Write", TOOL_WRITE, "file_path" },
	{ "Edit", TOOL_WRITE, "file_path" },
	{ "MultiEdit", TOOL_WRITE, "file_path" },
	{ "NotebookEdit", TOOL_WRITE, "notebook_path" },
	{ 0 },
};

/* Fails if the user's settings hold something that ours would break. */
static int
check_conflicts(const json_t *root, const char *dir, struct error *err)
{
	const char *prefix =
	    json_string_value(json_edit_get(root, "env." PREFIX));
	autofree char *hooks =
	    json_dumps(json_edit_get(root, "hooks.PreToolUse"), 0);

	if (prefix != NULL && *prefix != '\0' &&
	    !text_ends(prefix, "/claude/shell"))
		return error_set(err,
		    "%s/" SETTINGS " already sets " PREFIX
		    ", and there can be only one",
		    dir);
	if (hooks != NULL && strstr(hooks, "sbx-run") &&
	    strstr(hooks, " --hook"))
		return error_set(err,
		    "%s/" SETTINGS
		    " runs sbx-run --hook, which misses some commands; remove "
		    "that hook, and give its options to --setup",
		    dir);
	return 0;
}

static int
edit(struct setup *s, struct error *err)
{
	autofree char *shell = agent_file(s->agent, s->context, "shell");
	autofree char *dir = sources_claude_dir(s->context);
	json_auto_t *root = setup_peek(dir, SETTINGS);

	/* Claude Code takes what follows " -" in the prefix for options. */
	if (strstr(shell, " -") != NULL)
		return error_set(err, "Claude Code cannot run %s", shell);
	if (!s->undo && check_conflicts(root, dir, err) < 0)
		return -1;
	/* One sandbox cannot start inside the other. */
	if ((s->undo || json_is_true(json_edit_get(root, "sandbox.enabled"))) &&
	    setup_value(s, SETTINGS, "sandbox.enabled", json_false(), err) < 0)
		return -1;
	if (setup_value(s, SETTINGS, "env." PREFIX, json_string(shell), err) <
		0 ||
	    setup_hook(s, SETTINGS, "SessionStart", false, NULL, err) < 0 ||
	    setup_hook(s, SETTINGS, "DirectoryAdded", false, NULL, err) < 0 ||
	    setup_hook(s, SETTINGS, "PreToolUse", true, NULL, err) < 0)
		return -1;
	return 0;
}

static int
check(const struct context *context, struct error *err)
{
	autofree char *user = sources_claude_dir(context);
	const char *const files[][2] = { { user, SETTINGS },
		{ context->cwd, ".claude/" SETTINGS },
		{ context->cwd, ".claude/settings.local.json" },
		{ SOURCES_CLAUDE_MANAGED, "managed-settings.json" } };
	static const char *const switches[] = { "disableAllHooks",
		"allowManagedHooksOnly", "sandbox.enabled" };

	for (size_t i = 0; i < NITEMS(files); i++) {
		json_auto_t *root = setup_peek(files[i][0], files[i][1]);

		for (size_t j = 0; j < NITEMS(switches); j++)
			if (json_is_true(json_edit_get(root, switches[j])))
				return error_set(err, "%s/%s sets %s",
				    files[i][0], files[i][1], switches[j]);
		if (i > 0 && json_edit_get(root, "env." PREFIX) != NULL)
			return error_set(err, "%s/%s sets " PREFIX, files[i][0],
			    files[i][1]);
	}
	return 0;
}

/* With no user, it answers no by itself. */
static bool
can_ask(UNUSED const struct conversation *c)
{
	return true;
}

/* The scratchpad is where the model is told to keep temporary files. */
static void
grant_scratchpad(const char *id, struct strv *argv)
{
	const char *base = getenv("CLAUDE_CODE_TMPDIR");
	autofree char *pattern = xasprintf(
	    "%s/claude-%u/*/%s", base ? base : "/tmp", (unsigned)geteuid(), id);
	glob_t found = { 0 };

	if (glob(pattern, 0, NULL, &found) == 0)
		strv_push(argv,
		    xasprintf(
			"--allow-write=%s/scratchpad/", found.gl_pathv[0]));
	globfree(&found);
}

/* Taking an earlier scratchpad away would end the servers that have it. */
static void
add_options(const struct conversation *c, UNUSED const struct context *context,
    struct strv *argv)
{
	autostrv struct strv ids = { 0 };

	conversation_add_dirs(c, "--add-dir", true, "", argv);
	conversation_list_shared(c, &ids, NULL);
	VEC_FOREACH(id, &ids)
		grant_scratchpad(*id, argv);
}

static int
route(struct hook_call *call, UNUSED const char *line, struct error *err)
{
	autofree char *shell =
	    agent_file(&agent_claude, call->context, "shell");
	const char *prefix = getenv(PREFIX);

	if (prefix == NULL || strcmp(prefix, shell) != 0)
		return error_set(err,
		    "the command would not be sandboxed: " PREFIX
		    " is not %s (see sbx-run --doctor)",
		    shell);
	return 0;
}

/* Reads the word that agent_quote would write.  Returns its end, or NULL. */
static const char *
unquote(const char *s, struct buf *word)
{
	while (*s == '\'') {
		size_t len = strcspn(s + 1, "'");

		if (s[len + 1] == '\0')
			return NULL;
		buf_add(word, s + 1, len);
		s += len + 2;
		for (; text_starts(s, "\"'\""); s += 3)
			buf_addc(word, '\'');
	}
	return s;
}

/* A line of one plain word has no quotes. */
static const char *
take_line(const char *s, struct buf *line)
{
	size_t len = strspn(s, PLAIN);

	if (*s == '\'')
		return unquote(s, line);
	buf_add(line, s, len);
	return len > 0 ? s + len : NULL;
}

/* A tool's text is "SET-UP && eval 'LINE' < /dev/null && pwd -P >| FILE". */
static bool
split(const char *text, struct shell_call *call)
{
	const char *eval = strstr(text, EVAL "'") ? strstr(text, EVAL "'") :
						    strstr(text, EVAL);
	autobuf struct buf line = { 0 }, file = { 0 };
	const char *after = eval ? take_line(eval + strlen(EVAL), &line) : NULL;

	if (after == NULL)
		return false;
	const char *save =
	    after + (text_starts(after, NO_INPUT) ? strlen(NO_INPUT) : 0);
	if (!text_starts(save, SAVE_CWD))
		return false;
	const char *name = save + strlen(SAVE_CWD),
		   *rest = unquote(name, &file);
	buf_adds(&file, rest ? rest : " ");
	if (rest == NULL || strchr(rest, ' ') != NULL ||
	    !text_ends(file.data, "-cwd"))
		return false;
	call->before = xstrndup(text, eval + strlen(EVAL) - text);
	call->line = buf_take(&line);
	call->after = xstrndup(after, name - after);
	call->cwd_file = buf_take(&file);
	return true;
}

/*
 * The prefix also gets the user's hooks and MCP servers.  They are exempt only
 * if all three signs agree, so a change in any one confines them too.
 */
static bool
is_exempt(const char *text)
{
	const char *starter = getenv("AI_AGENT");

	return getenv("CLAUDE_PROJECT_DIR") != NULL &&
	    (starter == NULL || !text_ends(starter, "_agent")) &&
	    strstr(text, SAVE_CWD) == NULL;
}

static int
read_call(char **arguments, struct shell_call *call, struct error *err)
{
	const char *id = getenv(agent_claude.id_variable);

	if (arguments[0] == NULL || arguments[1] != NULL)
		return error_set(err, "expected one argument");
	call->conversation = xstrdup(id ? id : "");
	call->exempt = is_exempt(arguments[0]);
	if (call->exempt || !split(arguments[0], call))
		call->line = xstrdup(arguments[0]);
	return 0;
}

const struct agent agent_claude = {
	.name = "claude",
	.title = "Claude Code",
	.tools = tools,
	.auto_allows = true,
	.shares_sandbox = true,
	.key_variables = (const char *const[]){ "ANTHROPIC_*API_KEY",
	    "ANTHROPIC_*AUTH_TOKEN", "ANTHROPIC_CUSTOM_HEADERS",
	    "CLAUDE_CODE_*_TOKEN", "AWS_BEARER_TOKEN_BEDROCK", NULL },
	.key_files = (const char *const[]){ SETTINGS, ".credentials.json",
	    ".claude.json", "backups/", NULL },
	.notes = (const char *const[]){ "/plans/*", "/projects/*/memory/*",
	    "/agent-memory/*", NULL },
	.project_notes = (const char *const[]){ "/.claude/plans/*.md",
	    "/.claude/agent-memory*/*.md", NULL },
	.project_variable = "CLAUDE_PROJECT_DIR",
	.id_variable = "CLAUDE_CODE_SESSION_ID",
	.pid_variable = "CLAUDE_PID",
	.directory = sources_claude_dir,
	.edit = edit,
	.check = check,
	.can_ask = can_ask,
	.options = add_options,
	.route = route,
	.answer = agent_answer,
	.read_call = read_call,
};
