/*
 * Hiding ~/.npmrc would hide ignore-scripts=true along with the token.  So the
 * files of tool_settings.h are shown as copies that hold no secret.
 */
#include <string.h>

#include "policy/fs/builder.h"
#include "policy/fs/tool_settings.h"
#include "settings/path_expand.h"
#include "settings/tool_caches.h"
#include "syntax/gitconfig.h"
#include "util/file.h"
#include "util/msg.h"
#include "util/path.h"
#include "util/text.h"

#define FILE_MAX (256 << 10)

static const struct rule_ref hidden = { PRIORITY_BUILTIN, NULL,
	"it may hold a secret, and is hidden by default" };
static const struct rule_ref shown = { PRIORITY_BUILTIN, NULL,
	"a read-only copy, with its secrets removed" };
static const struct rule_ref served = { PRIORITY_BUILTIN, NULL,
	"hidden, but most programs get a copy with its secrets removed" };

/* Whether a rule of the user's, or one of sbx-run's own, hides the file. */
static bool
must_stay_hidden(
    const struct builder *b, const struct path_node *file, const char *path)
{
	VEC_FOREACH(entry, settings_list(b->settings, KEY_DENY_READ))
		if (entry->origin.source != SOURCE_BUILTIN &&
		    path_expand_covers(entry, path))
			return true;
	for (; file != NULL; file = file->parent)
		if (file->deny_read.priority > PRIORITY_BUILTIN &&
		    !file->private_home)
			return true;
	return false;
}

static void
note_include(void *paths, const char *key, const char *value)
{
	if (strcmp(key, "include.path") == 0)
		strv_add(paths, value);
}

/* People often keep their name and e-mail in a file that git includes. */
static void
add_git_includes(const struct builder *b, const char *config, struct buf *text)
{
	autofree char *dir = path_parent(config);
	autostrv struct strv paths = { 0 };
	struct error ignored;

	gitconfig_parse(view_of(text->data, text->len), note_include, &paths);
	VEC_FOREACH(each, &paths) {
		autofree char *path = text_starts(*each, "~/") ?
		    path_join(b->home->path, *each + strlen("~/")) :
		    path_join(dir, *each);
		const struct path_node *file =
		    path_tree_resolve(b->tree, b->home, path, NULL);

		buf_addc(text, '\n');
		if (file != NULL && text->len < FILE_MAX &&
		    !must_stay_hidden(b, file, path))
			file_read(file->path, FILE_MAX, text, &ignored);
	}
}

static bool
make_copy(const struct builder *b, const struct tool_settings *tool,
    const struct path_node *file, struct redaction *r)
{
	autofree char *path = path_join(b->home->path, tool->path);
	autobuf struct buf text = { 0 };
	struct error err;

	*r = (struct redaction){ tool->syntax, tool->allowed,
		.keeps_references = !b->home->private_home };
	if (strcmp(tool->path, ".npmrc") == 0) {
		r->hook = b->options->npm_secret;
		r->arg = b->options->npm_secret_arg;
	}
	if (must_stay_hidden(b, file, path))
		return false;
	if (file_read(file->path, FILE_MAX, &text, &err) < 0) {
		msg_notice("the command does not get the settings in %s: %s",
		    path, err.text);
		r->removed = true;
		return false;
	}
	if (tool->syntax == REDACT_GITCONFIG)
		add_git_includes(b, path, &text);
	redact(r, buf_str(&text));
	return true;
}

/*
 * A file that is not hidden by default may be a link that a command has made,
 * to one that is.  Its copy would show whatever does not look like a token.
 */
static struct path_node *
find_file(struct builder *b, const struct tool_settings *tool, const char *path)
{
	struct path_node *file =
	    path_tree_resolve(b->tree, b->home, path, NULL);

	if (file == NULL || !S_ISREG(file->st.mode) || file->redacted ||
	    file->closed || builder_precedence(b, file).system)
		return NULL;
	for (const struct path_node *at = file; at != NULL; at = at->parent)
		if ((tool->flags & TOOL_OPEN) && !at->private_home &&
		    at->deny_read.priority == PRIORITY_BUILTIN)
			return NULL;
	return file;
}

/* Where the tool would find its file outside.  The caller frees it. */
static char *
place_outside(const struct builder *b, const struct tool_settings *tool)
{
	static const char *const moves[][2] = {
		{ ".npmrc", "npm_config_userconfig" },
		{ ".npmrc", "NPM_CONFIG_USERCONFIG" },
		{ ".config/pip/pip.conf", "PIP_CONFIG_FILE" },
		{ ".gitconfig", "GIT_CONFIG_GLOBAL" },
		{ ".config", "XDG_CONFIG_HOME" },
		{ ".cargo", "CARGO_HOME" },
		{ ".gradle", "GRADLE_USER_HOME" },
	};

	for (size_t i = 0; i < NITEMS(moves); i++) {
		const char *moved = getenv(moves[i][1]);

		if (moved != NULL && *moved == '/' &&
		    path_within(tool->path, moves[i][0]))
			return xasprintf(
			    "%s%s", moved, tool->path + strlen(moves[i][0]));
	}
	return path_join(b->home->path, tool->path);
}

static void
copy_to_private_home(struct builder *b, const struct tool_settings *tool)
{
	autofree char *path = place_outside(b, tool);
	const struct path_node *file = find_file(b, tool, path);
	struct redaction r;

	if (file == NULL || !make_copy(b, tool, file, &r)) {
		VEC_PUSH(&b->layout->copies,
		    (struct file_copy){
			.path =
			    path_join(b->context->private_home, tool->path) });
		return;
	}
	/* Yarn also looks in each directory above the project. */
	if (b->options->features.serves_copies)
		VEC_PUSH(&b->layout->overrides,
		    (struct file_override){
			xstrdup(file->path), xstrdup(buf_str(&r.copy)) });
	/* What the hook puts in is good for one run, so it is not stored. */
	if (r.replaced && b->options->features.overrides)
		VEC_PUSH(&b->layout->overrides,
		    (struct file_override){
			path_join(b->home->path, tool->path),
			buf_take(&r.copy) });
	else
		VEC_PUSH(&b->layout->copies,
		    (struct file_copy){
			path_join(b->context->private_home, tool->path),
			buf_take(&r.copy), NULL });
}

static void
copy_to_tmpdir(struct builder *b, const struct tool_settings *tool,
    const struct path_node *file)
{
	struct redaction r;

	if (tool->variable != NULL && make_copy(b, tool, file, &r))
		VEC_PUSH(&b->layout->copies,
		    (struct file_copy){
			path_join(b->context->tmpdir, tool->path),
			buf_take(&r.copy), tool->variable });
}

static bool
is_moved(const struct builder *b, const struct tool_cache *home)
{
	VEC_FOREACH(set, settings_list(b->settings, KEY_ENV_SET))
		if (tool_caches_find(set) == home)
			return true;
	return false;
}

/*
 * A profile moves a tool's home where its cache can have no layer.  A copy
 * there must go once this policy would not show it, or a layer could take it
 * in.
 */
static void
copy_to_moved_home(struct builder *b, const struct tool_settings *tool,
    const struct path_node *file)
{
	const struct tool_cache *home = tool_caches_named(tool->home);
	autofree char *content = NULL;
	struct redaction r;

	if (file != NULL && !b->options->features.overrides &&
	    !b->home->private_home && make_copy(b, tool, file, &r))
		content = buf_take(&r.copy);
	if (content == NULL || is_moved(b, home))
		VEC_PUSH(&b->layout->copies,
		    (struct file_copy){ xasprintf("%s/%s/%s", b->context->cache,
					    home->moved, path_name(tool->path)),
			TAKE(content), NULL });
}

static void
override(struct builder *b, const struct tool_settings *tool,
    struct path_node *file, bool open)
{
	struct redaction r;
	bool made = make_copy(b, tool, file, &r);

	if (open && !r.removed) {
		buf_free(&r.copy);
		return;
	}
	if (file->deny_read.priority == PRIORITY_NONE)
		VEC_PUSH(&b->denied, file);
	builder_apply(&file->deny_read, hidden);
	file->sensitive = true;
	if (!made)
		return;
	file->redacted = true;
	VEC_PUSH(&b->layout->overrides,
	    (struct file_override){ xstrdup(file->path), buf_take(&r.copy) });
}

static void
add_file(struct builder *b, const struct tool_settings *tool)
{
	struct path_node *file = find_file(b, tool, tool->path);

	if (b->home->private_home && (tool->flags & TOOL_PRIVATE_HOME))
		copy_to_private_home(b, tool);
	if (tool->home != NULL)
		copy_to_moved_home(b, tool, file);
	if (file == NULL)
		return;
	struct precedence s = builder_precedence(b, file);
	bool open = s.deny_read.priority == PRIORITY_NONE;
	bool granted = file->allow_read.priority ||
	    file->allow_write.priority || s.allow_read.priority;

	if (open && granted)
		return;
	if (s.deny_read.priority > PRIORITY_BUILTIN ||
	    (tool->flags & TOOL_PRIVATE_HOME_ONLY) ||
	    (open && !(tool->flags & TOOL_OPEN)))
		return;
	if (b->options->features.overrides ||
	    b->options->features.serves_copies) {
		denials_follow(b, b->home, tool->path);
		override(b, tool, file, open);
	} else if (!open && !b->home->private_home) {
		copy_to_tmpdir(b, tool, file);
	}
}

void
redacted_files_hide(struct builder *b)
{
	for (const struct tool_settings *tool = tool_settings_table;
	     tool->path != NULL; tool++) {
		if (!(tool->flags & TOOL_PRIVATE_HOME_ONLY) ||
		    b->home->private_home)
			add_file(b, tool);
	}
}

void
redacted_files_show(struct builder *b)
{
	VEC_FOREACH(override, &b->layout->overrides) {
		struct path_node *file =
		    path_tree_at(b->tree->root, override->path);

		if (!file->redacted)
			continue;
		if (!b->options->features.overrides) {
			file->deny_read = served;
			continue;
		}
		file->allow_read = shown;
		builder_apply(&file->deny_write, shown);
		/* The copy is its only mount, so keep its parents in place. */
		file->overridden = file->parent->pinned = true;
	}
}
