/*
 * Codex.  The hook rewrites each line as a call of our shell, and a rule lets
 * that one program out of Codex's own sandbox.  So if Codex ever skips the
 * hook, its own sandbox still holds.
 */
#include <glob.h>
#include <sha2.h>
#include <stdio.h>
#include <string.h>

#include "agent/conversation.h"
#include "agent/setup.h"
#include "shell/shell.h"
#include "syntax/json_edit.h"
#include "util/file.h"
#include "util/path.h"
#include "util/process.h"
#include "util/spawn.h"
#include "util/text.h"

#define HOOKS "hooks.json"
#define RULES "rules/sbx-run.rules"

enum {
	DEFAULT_HOOK_TIMEOUT = 600,
	MAX_FILE = 4 * 1024 * 1024
};

static const struct agent_tool tools[] = {
	{ "Bash", TOOL_COMMAND, "command" },
	{ "view_image", TOOL_READ, "path" },
	{ "apply_patch", TOOL_PATCH, "command" },
	{ 0 },
};

static char *
directory(const struct context *context)
{
	return agent_directory(context, "CODEX_HOME", ".codex");
}

/* A JSON string is also one in TOML and in Starlark. */
static char *
quote(const char *s)
{
	json_auto_t *string = text_json(s);

	return json_dumps(string, JSON_ENCODE_ANY);
}

/* Codex runs a hook only if its settings hold this hash of it. */
static void
hash_hook(json_t *entry, const char *event, char *hex)
{
	json_t *hook = json_array_get(json_object_get(entry, "hooks"), 0);

	json_object_set_new(entry, "event_name", json_string(event));
	json_object_set_new(
	    hook, "timeout", json_integer(DEFAULT_HOOK_TIMEOUT));
	json_object_set_new(hook, "async", json_false());

	autofree char *text = json_dumps(entry, JSON_COMPACT | JSON_SORT_KEYS);
	if (text == NULL)
		alloc_failed();
	SHA256Data((const uint8_t *)text, strlen(text), hex);
}

/* Removes a TOML table.  The comments after it belong to the next. */
static bool
remove_table(struct buf *text, const char *heading)
{
	const char *start = strstr(buf_str(text), heading), *end;
	struct buf rest = { 0 };

	if (start == NULL)
		return false;
	for (end = start + strlen(heading); strchr("[#\n", *end) == NULL;
	     end += *end == '\n')
		end += strcspn(end, "\n");
	buf_add(&rest, text->data,
	    start - text->data -
		(start > text->data && start[-1] == '\n' &&
		    start - 1 > text->data && start[-2] == '\n'));
	buf_adds(&rest, end);
	buf_free(text);
	*text = rest;
	return true;
}

static int
trust_hook(struct setup *s, const char *key, const char *hex, struct error *err)
{
	struct setup_file *file = setup_open(s, "config.toml", err);
	autofree char *quoted = quote(key);
	autofree char *heading = xasprintf("[hooks.state.%s]\n", quoted);
	autofree char *table =
	    xasprintf("%strusted_hash = \"sha256:%s\"\n", heading, hex);

	if (file == NULL)
		return -1;
	const char *text = buf_str(&file->text), *found = strstr(text, table);
	if (!s->undo && found != NULL &&
	    !text_starts(found + strlen(table), "enabled = false"))
		return 0;
	if (!s->undo &&
	    (strstr(text, "hooks = {") || strstr(text, "state = {")))
		return error_set(err,
		    "%s: cannot add to an inline table of hooks", file->path);
	if (remove_table(&file->text, heading))
		buf_printf(&file->changes, "  - %s", heading);
	if (s->undo)
		return 0;
	buf_printf(&file->text, "%s%s", file->text.len > 0 ? "\n" : "", table);
	buf_printf(&file->changes, "  + %s", heading);
	return 0;
}

static int
add_hook(struct setup *s, const char *event, const char *label, bool for_tools,
    struct error *err)
{
	autofree char *dir = directory(s->context);
	char hex[SHA256_DIGEST_STRING_LENGTH];
	json_auto_t *entry = NULL;
	int index = setup_hook(s, HOOKS, event, for_tools, &entry, err);

	if (index < 0)
		return -1;
	autofree char *key =
	    xasprintf("%s/" HOOKS ":%s:%d:0", dir, label, index);
	hash_hook(entry, label, hex);
	return trust_hook(s, key, hex, err);
}

static int
edit(struct setup *s, struct error *err)
{
	autofree char *shell = agent_file(s->agent, s->context, "shell");
	autofree char *quoted = quote(shell);
	autofree char *rule =
	    xasprintf("# Written by sbx-run --setup codex.  This program has "
		      "its own sandbox.\n"
		      "prefix_rule(pattern = [%s], decision = \"allow\")\n",
		quoted);

	if (add_hook(s, "SessionStart", "session_start", false, err) < 0 ||
	    add_hook(s, "PreToolUse", "pre_tool_use", true, err) < 0)
		return -1;
	return setup_whole_file(s, RULES, rule, err);
}

static bool
file_has(const char *path, const char *word)
{
	autobuf struct buf text = { 0 };
	struct error ignored;

	file_read(path, MAX_FILE, &text, &ignored);
	return strstr(buf_str(&text), word) != NULL;
}

static int
check(const struct context *context, struct error *err)
{
	autofree char *dir = directory(context);
	autofree char *user = path_join(dir, "config.toml");
	autofree char *project =
	    path_join(context->project, ".codex/config.toml");
	const char *const files[] = { user, project };

	for (size_t i = 0; i < NITEMS(files); i++)
		if (file_has(files[i], "hooks = false") ||
		    file_has(files[i], "hooks=false"))
			return error_set(err, "%s turns hooks off", files[i]);
	return 0;
}

/* The last turn_context record of a transcript, or NULL. */
static json_t *
read_last_turn(const char *path)
{
	FILE *file = path ? fopen(path, "re") : NULL;
	autofree char *line = NULL, *last = NULL;
	size_t size = 0;

	if (file == NULL)
		return NULL;
	while (getline(&line, &size, file) > 0) {
		const char *type = strstr(line, "\"type\":");

		if (type != NULL &&
		    text_starts(type, "\"type\":\"turn_context\"")) {
			free(last);
			last = xstrdup(line);
		}
	}
	fclose(file);
	return last ? json_loads(last, 0, NULL) : NULL;
}

/*
 * Its arguments do not tell: the mode can change, and a shared background
 * server may be what calls the hook.
 */
static bool
is_read_only(const json_t *call)
{
	json_auto_t *turn = read_last_turn(
	    json_string_value(json_object_get(call, "transcript_path")));
	const json_t *entries = json_edit_get(
	    turn, "payload.permission_profile.file_system.entries");
	json_auto_t *write = json_string("write");

	for (size_t i = 0; i < json_array_size(entries); i++)
		if (json_equal(
			json_object_get(json_array_get(entries, i), "access"),
			write))
			return false;
	return json_array_size(entries) > 0;
}

/* A provider in the settings names its key's variable: env_key = "NAME". */
static void
unset_provider_keys(const struct context *context, struct strv *argv)
{
	autofree char *dir = directory(context);
	autofree char *path = path_join(dir, "config.toml");
	autobuf struct buf text = { 0 };
	struct error ignored;
	char name[128];

	file_read(path, MAX_FILE, &text, &ignored);
	for (const char *s = buf_str(&text); (s = strstr(s, "env_key")); s++)
		if (sscanf(s, "env_key = %*[\"']%127[A-Za-z0-9_]", name) == 1)
			strv_push(argv, xasprintf("--unset-env=%s", name));
}

static void
add_options(const struct conversation *c, const struct context *context,
    struct strv *argv)
{
	autostrv struct strv words = { 0 };

	unset_provider_keys(context, argv);
	conversation_add_dirs(c, "--add-dir", false, "", argv);
	/* With --ephemeral, there is no transcript. */
	process_arguments(c->owner, &words);
	if (strv_has(&words, "read-only") ||
	    strv_has(&words, "--sandbox=read-only"))
		strv_add(argv, "--profile=readonly");
}

/* Appends "--rules=FILE" for each file under dir that restricts a command. */
static void
find_rules(const char *dir, const char *under, struct strv *argv)
{
	autofree char *pattern = xasprintf("%s/%s/*.rules", dir, under);
	glob_t found = { 0 };

	glob(pattern, 0, NULL, &found);
	for (size_t i = 0; i < found.gl_pathc; i++)
		if (file_has(found.gl_pathv[i], "forbidden") ||
		    file_has(found.gl_pathv[i], "prompt"))
			strv_push(
			    argv, xasprintf("--rules=%s", found.gl_pathv[i]));
	globfree(&found);
}

static int
check_command(struct hook_call *call, const struct strv *checker,
    const struct simple_command *command, struct error *err)
{
	autostrv struct strv argv = { 0 };
	autobuf struct buf output = { 0 };

	if (command->words.n <= command->assignments)
		return 0;
	VEC_FOREACH(word, checker)
		strv_add(&argv, *word);
	for (size_t i = command->assignments; i < command->words.n; i++)
		strv_add(&argv, command->words.v[i].text);
	if (spawn_read(argv.v, MAX_FILE, &output) < 0)
		return error_set(err, "\"codex execpolicy check\" failed");

	json_auto_t *root = json_loads(buf_str(&output), 0, NULL);
	const char *decision =
	    json_string_value(json_object_get(root, "decision"));
	if (decision != NULL && strcmp(decision, "allow") != 0)
		agent_decide(call, HOOK_DENY,
		    "denied: Codex's rules say \"%s\" of %s", decision,
		    command->words.v[command->assignments].text);
	return 0;
}

/* Codex applies its rules to the rewritten line, so ask it about the original.
 */
static int
check_rules(struct hook_call *call, const char *line, struct error *err)
{
	autofree char *dir = directory(call->context);
	autofree char *codex = process_program(call->conversation->owner);
	autostrv struct strv checker = { 0 };
	struct script script = { 0 };
	int result = 0;

	strv_add_all(&checker, codex ? codex : "", "execpolicy", "check", NULL);
	size_t fixed = checker.n;
	find_rules(dir, "rules", &checker);
	find_rules(call->conversation->project, ".codex/rules", &checker);
	find_rules("/etc/codex", "rules", &checker);
	if (checker.n == fixed)
		return 0;
	strv_add(&checker, "--");
	shell_read(&script, line);
	for (size_t i = 0; i < script.commands.n && result == 0; i++)
		result =
		    check_command(call, &checker, &script.commands.v[i], err);
	shell_free(&script);
	return result;
}

static int
route(struct hook_call *call, const char *line, struct error *err)
{
	autofree char *shell = agent_file(&agent_codex, call->context, "shell");
	autobuf struct buf routed = { 0 };

	/* There is no such program: Codex itself would have read the line. */
	if (memmem(line, strcspn(line, "\n"), "apply_patch",
		strlen("apply_patch")) &&
	    strstr(line, "*** Begin Patch"))
		return agent_decide(call, HOOK_DENY,
		    "give this patch to the apply_patch tool, and not to the "
		    "shell");
	text_quote(&routed, shell);
	buf_printf(&routed, " %s ", call->conversation->id);
	agent_quote(&routed, line);
	/* Codex takes updatedInput only with "allow". */
	agent_decide(call, HOOK_ALLOW, "runs through sbx-run");
	if (check_rules(call, line, err) < 0)
		return -1;
	return agent_update(call, buf_str(&routed), err);
}

static int
read_call(char **arguments, struct shell_call *call, struct error *err)
{
	if (arguments[0] == NULL || arguments[1] == NULL ||
	    arguments[2] != NULL)
		return error_set(err, "expected a conversation and a line");
	call->conversation = xstrdup(arguments[0]);
	call->line = xstrdup(arguments[1]);
	return 0;
}

const struct agent agent_codex = {
	.name = "codex",
	.title = "Codex",
	.tools = tools,
	.key_variables = (const char *const[]){ "*OPENAI_API_KEY",
	    "CODEX_API_KEY", "CODEX_ACCESS_TOKEN", NULL },
	/* A snapshot of the shell holds its whole environment. */
	.key_files = (const char *const[]){ "config.toml", "auth.json", ".env",
	    "shell_snapshots/", NULL },
	.notes = (const char *const[]){ "/memories/*", NULL },
	.pid_variable = "PPID",
	.directory = directory,
	.edit = edit,
	.check = check,
	.is_read_only = is_read_only,
	.options = add_options,
	.route = route,
	.answer = agent_answer,
	.read_call = read_call,
};
