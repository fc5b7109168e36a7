#include <ctype.h>
#include <fnmatch.h>
#include <string.h>

#include "agent/conversation.h"
#include "agent/file_tools.h"
#include "policy/fs/path_tree.h"
#include "util/file.h"
#include "util/path.h"
#include "util/spawn.h"
#include "util/text.h"

#define USE_SHELL "use a shell command instead"

enum {
	MAX_COPY = 64 * 1024 * 1024
};

/* In UTF-8, the rest of what trim removes in JavaScript or in Rust. */
static const char *const wide_spaces[] = { "\xc2\x85", "\u00a0", "\u1680",
	"\u180e", "\u2000", "\u2001", "\u2002", "\u2003", "\u2004", "\u2005",
	"\u2006", "\u2007", "\u2008", "\u2009", "\u200a", "\u2028", "\u2029",
	"\u202f", "\u205f", "\u3000", "\ufeff" };

/* Agents trim or decode these, and would open another file than we judged. */
static bool
is_ambiguous(const char *path)
{
	size_t len = strlen(path);

	for (const char *s = path; (s = strchr(s, '%')) != NULL; s++)
		if (isxdigit((uint8_t)s[1]) && isxdigit((uint8_t)s[2]))
			return true;
	for (size_t i = 0; i < NITEMS(wide_spaces); i++)
		if (text_starts(path, wide_spaces[i]) ||
		    text_ends(path, wide_spaces[i]))
			return true;
	return len > 0 &&
	    (isspace((uint8_t)path[0]) || isspace((uint8_t)path[len - 1]) ||
		path[0] == '@' || text_starts(path, "file:") ||
		strchr(path, '\\') != NULL);
}

/*
 * Whether we find the file that the agent will.  A link in /proc leads each
 * process elsewhere, and lstat(2) cannot see a link that lies past PATH_MAX.
 */
static bool
can_follow(const char *absolute)
{
	autonodes struct path_nodes trail = { 0 };
	struct path_tree tree;

	path_tree_init(&tree, false);
	const struct path_node *node =
	    path_tree_resolve(&tree, tree.root, absolute, &trail);
	bool sure = node != NULL && !node->unknown && tree.failed == NULL;
	VEC_FOREACH(step, &trail)
		sure &= !path_within((*step)->path, "/proc");
	path_tree_free(&tree);
	return sure;
}

static char *
make_absolute(const struct hook_call *call, const char *path)
{
	if (path[0] == '~' && strchr("/", path[1]) != NULL)
		return xasprintf("%s%s", call->context->home, path + 1);
	return path_join(call->cwd, path);
}

/* Whether commands see other contents at path than the host has. */
static bool
differs_inside(const struct paths *paths, const char *path)
{
	return layout_overrides(paths_layout(paths), path) ||
	    paths_region(paths, path)->source != NULL;
}

static bool
is_scratch(const struct paths *paths, const char *path)
{
	return paths_region(paths, path)->access == ACCESS_SCRATCH;
}

static bool
matches_under(const char *dir, const char *const *globs, const char *path)
{
	for (; globs != NULL && *globs != NULL; globs++)
		if (text_starts(path, dir) &&
		    fnmatch(*globs, path + strlen(dir), 0) == 0)
			return true;
	return false;
}

/* The agent's plans and memory, which only its file tools write. */
static bool
is_note(
    const struct hook_call *call, const struct paths *paths, const char *path)
{
	const struct agent *agent = call->conversation->agent;
	const char *project = call->context->cwd;
	autofree char *named = agent->directory(call->context);
	autofree char *dir = path_resolve(named);

	if (paths_matches_deny_write(paths, path))
		return false;
	if (matches_under(dir, agent->notes, path))
		return true;
	/* A hidden directory below could hold an agent's skills. */
	return matches_under(project, agent->project_notes, path) &&
	    strstr(path + strlen(project) + 1, "/.") == NULL &&
	    paths_write(paths, project).allowed;
}

static void
deny(
    struct hook_call *call, const char *act, const char *path, struct verdict v)
{
	autofree char *origin =
	    v.rule ? settings_origin(&v.rule->origin) : xstrdup("built in");

	agent_decide(call, HOOK_DENY, "denied %s %s: %s (%s)", act, path,
	    v.reason, origin);
}

static void
judge_write(struct hook_call *call, const struct paths *paths, const char *path)
{
	struct verdict v = paths_write(paths, path);

	if (v.allowed && differs_inside(paths, path))
		agent_decide(call, HOOK_DENY,
		    "commands have their own %s; " USE_SHELL, path);
	else if (is_scratch(paths, path) && !is_note(call, paths, path))
		agent_decide(call, HOOK_DENY,
		    "only commands can write %s; put the file in %s, which is "
		    "their $TMPDIR, or use a shell command",
		    path, call->context->tmpdir);
	else if (!v.allowed && (v.rule != NULL || !is_note(call, paths, path)))
		deny(call, "write to", path, v);
}

/* The tool would go through hidden files, and we cannot filter its output. */
static void
judge_tree(struct hook_call *call, const struct paths *paths, const char *dir)
{
	const struct layout *layout = paths_layout(paths);
	bool contents = call->tool->kind == TOOL_SEARCH;
	const char *found = NULL;

	VEC_FOREACH(r, &layout->regions)
		if ((r->access == ACCESS_NONE || r->source != NULL) &&
		    path_within(r->path, dir) &&
		    (r->kind == KIND_DIRECTORY ||
			(contents && r->kind == KIND_FILE)))
			found = r->path;
	VEC_FOREACH(o, &layout->overrides)
		if (contents && path_within(o->path, dir))
			found = o->path;
	if (found != NULL)
		agent_decide(call, HOOK_DENY,
		    "this would look into %s, which is hidden; " USE_SHELL,
		    found);
	else if (is_scratch(paths, dir) || differs_inside(paths, dir))
		agent_decide(call, HOOK_DENY,
		    "commands have their own %s; " USE_SHELL, dir);
}

static void
judge_one(
    struct hook_call *call, const struct paths *paths, const char *absolute)
{
	autofree char *path = paths_resolve(paths, absolute);
	struct verdict v = paths_read(paths, path);
	enum tool_kind kind = call->tool->kind;

	/* The agent's own environment, with its key, is there. */
	if (path_within(path, "/proc") || path_within(absolute, "/proc") ||
	    path_within(absolute, "/dev"))
		agent_decide(call, HOOK_DENY,
		    "commands have their own %s; " USE_SHELL, absolute);
	else if (!v.allowed)
		deny(call, "access to", path, v);
	else if (!can_follow(absolute))
		agent_decide(call, HOOK_DENY,
		    "cannot tell where %s leads; " USE_SHELL, absolute);
	else if (kind == TOOL_WRITE || kind == TOOL_PATCH)
		judge_write(call, paths, path);
	else if (kind != TOOL_READ)
		judge_tree(call, paths, path);
}

/* An agent may remove ".." before it follows links, or after. */
static void
judge_path(struct hook_call *call, const struct paths *paths, const char *path)
{
	autofree char *absolute = make_absolute(call, path);
	autofree char *clean = path_clean(absolute);

	judge_one(call, paths, absolute);
	judge_one(call, paths, clean);
	if (is_ambiguous(path))
		agent_decide(call, HOOK_DENY,
		    "\"%s\" could name two files; " USE_SHELL, path);
}

static void
judge_patch(
    struct hook_call *call, const struct paths *paths, const char *patch)
{
	static const char *const headings[] = { "*** Add File:",
		"*** Update File:", "*** Delete File:", "*** Move to:" };
	autofree char *copy = xstrdup(patch);

	for (char *rest = copy; rest != NULL;) {
		const char *line = strsep(&rest, "\n");

		for (size_t i = 0; i < NITEMS(headings); i++) {
			const char *path = strstr(line, headings[i]);

			if (path == NULL || line[0] == '+' || line[0] == '-')
				continue;
			path += strlen(headings[i]);
			judge_path(call, paths, path + (*path == ' '));
		}
	}
}

/* A pattern such as "../x/a*" leads out of the directory that the call names.
 */
static void
judge_pattern(
    struct hook_call *call, const struct paths *paths, const char *dir)
{
	const char *pattern =
	    json_string_value(json_object_get(call->input, "pattern"));

	if (pattern == NULL)
		return;
	autofree char *literal = xstrndup(pattern, strcspn(pattern, "*?[{"));
	char *slash = strrchr(literal, '/');
	if (slash == NULL)
		return;
	slash[1] = '\0';
	autofree char *base = path_join(dir, literal);
	judge_path(call, paths, base);
}

/* Reads a regular file with a command, so that links are followed inside. */
static bool
read_inside(const struct strv *command, const char *path, struct buf *bytes)
{
	autostrv struct strv argv = { 0 };

	VEC_FOREACH(word, command)
		strv_add(&argv, *word);
	strv_add_all(&argv, "--", "/bin/sh", "-c",
	    "test -f \"$0\" && exec cat \"$0\"", path, NULL);
	return spawn_read(argv.v, MAX_COPY, bytes) == 0;
}

static int
redirect_read(struct hook_call *call, const struct paths *paths,
    const struct strv *command, const char *absolute, struct error *err)
{
	autofree char *path = paths_resolve(paths, absolute);
	autobuf struct buf inside = { 0 }, host = { 0 };

	if (!is_scratch(paths, path) && !differs_inside(paths, path))
		return 0;
	if (!read_inside(command, path, &inside))
		return is_scratch(paths, path) ?
		    0 :
		    agent_decide(call, HOOK_DENY,
			"commands have their own %s; " USE_SHELL, path);
	if (file_read(path, MAX_COPY, &host, err) == 0 &&
	    host.len == inside.len &&
	    memcmp(buf_str(&host), buf_str(&inside), host.len) == 0)
		return 0;

	/* The name's suffix tells the agent that it is an image or a PDF. */
	autofree char *id = ticket_id(path);
	autofree char *copy = xasprintf(
	    "%s/%s/%s", call->conversation->store, id, path_name(path));
	if (file_replace(copy, buf_str(&inside), inside.len, 0600, err) < 0)
		return -1;
	agent_decide(call, HOOK_ALLOW, "%s, as commands see it", path);
	return agent_update(call, copy, err);
}

int
file_tools_judge(struct hook_call *call, const struct policy *policy,
    const struct strv *command, struct error *err)
{
	const json_t *field = json_object_get(call->input, call->tool->field);
	const char *value = json_string_value(field);
	enum tool_kind kind = call->tool->kind;

	if ((field == NULL || json_is_null(field)) &&
	    (kind == TOOL_LIST || kind == TOOL_SEARCH))
		value = ".";
	else if (value == NULL || strlen(value) != json_string_length(field))
		return error_set(
		    err, "bad input: %s is not text", call->tool->field);
	if (kind == TOOL_PATCH) {
		judge_patch(call, policy->paths, value);
		return 0;
	}

	autofree char *absolute = make_absolute(call, value);
	judge_path(call, policy->paths, value);
	if (kind == TOOL_LIST)
		judge_pattern(call, policy->paths, absolute);
	if (call->decision == HOOK_DENY)
		return 0;
	/* Gemini CLI searches the project for a relative name that is missing.
	 */
	if (kind == TOOL_WRITE && value[0] != '/')
		return agent_update(call, absolute, err);
	return kind == TOOL_READ ?
	    redirect_read(call, policy->paths, command, absolute, err) :
	    0;
}
