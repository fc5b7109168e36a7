/*
 * OpenCode.  A plugin makes our shell the agent's, whatever a project's
 * opencode.json says, and calls the hook as Claude Code would.
 */
#include <sys/stat.h>

#include <string.h>

#include "agent/setup.h"
#include "util/path.h"
#include "util/text.h"

#define CONVERSATION "SBX_RUN_CONVERSATION"

static const struct agent_tool tools[] = {
	{ "bash", TOOL_COMMAND, "command" },
	{ "read", TOOL_READ, "filePath" },
	{ "lsp", TOOL_READ, "filePath" },
	{ "list", TOOL_LIST, "path" },
	{ "glob", TOOL_LIST, "path" },
	{ "grep", TOOL_SEARCH, "path" },
	{ "write", TOOL_WRITE, "filePath" },
	{ "edit", TOOL_WRITE, "filePath" },
	{ "multiedit", TOOL_WRITE, "filePath" },
	{ "apply_patch", TOOL_PATCH, "patchText" },
	{ 0 },
};

/* clang-format off */
static const char plugin[] =
"// Written by sbx-run --setup opencode.\n"
"import { spawnSync } from 'node:child_process'\n"
"import { resolve } from 'node:path'\n"
"const scripts = %s\n"
"export const SbxRun = async ({ directory }) => {\n"
"  const hook = (session_id, hook_event_name, more) => {\n"
"    const run = spawnSync(scripts + 'hook', [String(process.pid)], {\n"
"      cwd: directory, encoding: 'utf8', maxBuffer: 1 << 28,\n"
"      input: JSON.stringify({ session_id, hook_event_name, ...more }) })\n"
"    if (run.status !== 0) throw new Error(run.stderr || `sbx-run: ${run.error}`)\n"
"    return JSON.parse(run.stdout || '{}').hookSpecificOutput ?? {}\n"
"  }\n"
"  const started = {}\n"
"  const start = (id) => started[id] ||= hook(id, 'SessionStart')\n"
"  return {\n"
"    config: async (config) => { config.shell = scripts + 'shell' },\n"
"    'shell.env': async (call, { env }) => {\n"
"      start(env." CONVERSATION " = call.sessionID ?? `${process.pid}`)\n"
"    },\n"
"    'experimental.chat.system.transform': async (call, { system }) => {\n"
"      const text = call.sessionID && start(call.sessionID).additionalContext\n"
"      if (text) system.push(text)\n"
"    },\n"
"    'tool.execute.before': async (call, { args }) => {\n"
"      const cwd = resolve(directory, call.tool === 'bash' && args.workdir || '.')\n"
"      const answer = hook(call.sessionID, 'PreToolUse',\n"
"        { tool_name: call.tool, tool_input: args, cwd })\n"
"      if (answer.permissionDecision === 'deny')\n"
"        throw new Error(answer.permissionDecisionReason)\n"
"      Object.assign(args, answer.updatedInput)\n"
"    },\n"
"  }\n"
"}\n";
/* clang-format on */

static char *
directory(const struct context *context)
{
	autofree char *config =
	    agent_directory(context, "XDG_CONFIG_HOME", ".config");

	return path_join(config, "opencode");
}

static int
edit(struct setup *s, struct error *err)
{
	autofree char *scripts = agent_file(s->agent, s->context, "");
	json_auto_t *string = text_json(scripts);
	autofree char *quoted = json_dumps(string, JSON_ENCODE_ANY);
	autofree char *text = xasprintf(plugin, quoted);

	return setup_whole_file(s, "plugins/sbx-run.js", text, err);
}

static int
check(UNUSED const struct context *context, struct error *err)
{
	if (getenv("OPENCODE_PURE") != NULL)
		return error_set(err, "OPENCODE_PURE turns plugins off");
	return 0;
}

/* It tells the model to keep temporary files there. */
static void
add_options(UNUSED const struct conversation *c, const struct context *context,
    struct strv *argv)
{
	autofree char *dir =
	    path_join(getenv("TMPDIR") ? getenv("TMPDIR") : "/tmp", "opencode");
	struct stat st;

	if (lstat(dir, &st) == 0 && S_ISDIR(st.st_mode) &&
	    st.st_uid == context->uid)
		strv_push(argv, xasprintf("--allow-write=%s", dir));
}

/* The arguments are "-c LINE", or only options for the user's own terminal. */
static int
read_call(char **arguments, struct shell_call *call, UNUSED struct error *err)
{
	const char *id = getenv(CONVERSATION);

	while (arguments[0] != NULL && arguments[0][0] == '-')
		if (strcmp(*arguments++, "-c") == 0)
			break;
	call->conversation = xstrdup(id ? id : "");
	call->line =
	    xstrdup(arguments[0] ? arguments[0] : "exec \"${SHELL:-sh}\"");
	return 0;
}

const struct agent agent_opencode = {
	.name = "opencode",
	.title = "OpenCode",
	.tools = tools,
	.shares_sandbox = true,
	/* It takes the key of any of some hundred providers. */
	.key_variables =
	    (const char *const[]){ "*_API_KEY", "AWS_BEARER_TOKEN_BEDROCK",
		"OPENCODE_*_CONTENT", "OPENCODE_SERVER_PASSWORD", NULL },
	.key_files =
	    (const char *const[]){ "opencode.json", "opencode.jsonc", NULL },
	.notes = (const char *const[]){ NULL },
	.project_notes = (const char *const[]){ "/.opencode/plans/*.md", NULL },
	.id_variable = CONVERSATION,
	.directory = directory,
	.edit = edit,
	.check = check,
	.options = add_options,
	.answer = agent_answer,
	.read_call = read_call,
};
