/*
 * Hiding ~/.npmrc would hide ignore-scripts=true along with the token.  So the
 * files of tool_settings.h are shown as copies that hold no secret.  This
 * finds each file, and puts its copy where the tool will look.
 */
#include <string.h>

#include "policy/fs/ca_copies.h"
#include "policy/fs/redacted_copy.h"
#include "settings/tool_caches.h"
#include "util/path.h"
#include "util/text.h"

static const struct rule_ref hidden = { PRIORITY_BUILTIN, NULL,
	"it may hold a secret, and is hidden by default" };
static const struct rule_ref shown = { PRIORITY_BUILTIN, NULL,
	"a read-only copy, with its secrets removed" };
static const struct rule_ref unwritable = { PRIORITY_BUILTIN, NULL,
	"a read-only copy (--allow-write on this file gives the real one, with "
	"its secrets)" };
static const struct rule_ref served = { PRIORITY_BUILTIN, NULL,
	"hidden, but most programs get a copy with its secrets removed" };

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

/*
 * Where no mount can put a granted file in the tool's way, a link at path
 * leads there, so that its secrets are never stored.  Returns whether it does.
 */
static bool
link_if_granted(
    struct builder *b, const struct path_node *file, const char *path)
{
	if (file == NULL || !redacted_copy_is_waived(b, file))
		return false;
	VEC_PUSH(&b->layout->copies,
	    (struct file_copy){
		xstrdup(path), xstrdup(file->path), .link = true });
	return true;
}

/* The file that the tool reads outside, where a variable may have moved it. */
static const struct path_node *
find_file_in_use(struct builder *b, const struct tool_settings *tool)
{
	autofree char *outside = tool_caches_follow(b->context, tool->path);
	autofree char *usual = path_join(b->context->home, tool->path);

	/* A variable may lead into the project, where any link is hostile. */
	if (strcmp(outside, usual) != 0 &&
	    grants_resolve(b, b->home, outside, NULL) == NULL)
		return NULL;

	const struct path_node *file = find_file(b, tool, outside);
	return file == NULL && (tool->flags & TOOL_NPM) ?
	    redacted_copy_find_npm_global(b, "") :
	    file;
}

static void
copy_to_private_home(struct builder *b, const struct tool_settings *tool)
{
	autofree char *path = path_join(
	    context_private_home(b->context, b->options->features.second_home),
	    tool->path);
	const struct path_node *file = find_file_in_use(b, tool);
	struct redaction r;

	if (!b->options->features.overrides && link_if_granted(b, file, path))
		return;
	if (file == NULL || !redacted_copy_make(b, tool, file, &r)) {
		VEC_PUSH(&b->layout->copies,
		    (struct file_copy){ .path = TAKE(path) });
		return;
	}
	/* Yarn also looks in each directory above the project. */
	struct precedence s = builder_precedence(b, file);
	if (b->options->features.serves_copies && !precedence_read(&s).allowed)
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
			TAKE(path), .content = buf_take(&r.copy) });
}

/*
 * For the hidden directories between the home and the project.  A file there
 * may have come with a clone, so it is not copied as the user's own.
 */
static void
tell_of_ancestors(const struct builder *b, const struct tool_settings *tool)
{
	struct stat st;

	for (const struct path_node *dir = b->cwd->parent; dir != NULL &&
	     dir != b->home && path_within(dir->path, b->home->path);
	     dir = dir->parent) {
		autofree char *path = path_join(dir->path, tool->path);
		const struct path_node *file =
		    path_tree_find(dir, tool->path, strlen(tool->path));
		struct precedence s = builder_precedence(b, file ? file : dir);

		if (precedence_read(&s).allowed || lstat(path, &st) < 0 ||
		    !S_ISREG(st.st_mode))
			continue;
		autofree char *word = text_word(path);
		builder_tell_once(xasprintf(
		    "the command does not get the settings in %s, which lies "
		    "above its directory (allow: --allow-read %s)",
		    path, word));
	}
}

/* Makes a copy at name in $TMPDIR, and has the tool's variable lead there. */
static void
copy_to_tmpdir(struct builder *b, const struct tool_settings *tool,
    const struct path_node *file, const char *name)
{
	struct redaction r;

	if (redacted_copy_make(b, tool, file, &r))
		VEC_PUSH(&b->layout->copies,
		    (struct file_copy){ path_join(b->context->tmpdir, name),
			buf_take(&r.copy), .variable = tool->variable });
}

/* The entry of a profile that may move a tool's home, or NULL. */
static const struct entry *
find_move(const struct builder *b, const struct tool_cache *home)
{
	VEC_FOREACH(set, settings_list(b->settings, KEY_ENV_SET))
		if (tool_caches_find(set) == home)
			return set;
	return NULL;
}

/*
 * A profile moves a tool's home where its cache can have no layer, which is
 * known only once the mounts are made.  A copy there must go once this policy
 * would not show it.
 */
static void
copy_to_moved_home(struct builder *b, const struct tool_settings *tool)
{
	const struct tool_cache *home = tool_caches_named(tool->home);
	const struct entry *move = find_move(b, home);
	struct file_copies *copies = &b->layout->copies;
	autofree char *path = xasprintf(
	    "%s/%s/%s", b->context->cache, home->moved, path_name(tool->path));
	bool wanted = move != NULL &&
	    (!b->home->private_home || (tool->flags & TOOL_PRIVATE_HOME));
	const struct path_node *file =
	    wanted ? find_file_in_use(b, tool) : NULL;
	struct redaction r;

	/* Under a private home, an earlier row may be for the same file. */
	VEC_FOREACH(copy, copies)
		if (strcmp(copy->path, path) == 0)
			return;
	if (!link_if_granted(b, file, path)) {
		bool made =
		    file != NULL && redacted_copy_make(b, tool, file, &r);

		VEC_PUSH(copies,
		    (struct file_copy){ TAKE(path),
			.content = made ? buf_take(&r.copy) : NULL });
	}
	copies->v[copies->n - 1].move = move;
}

static bool
can_override(const struct builder *b)
{
	return b->options->features.overrides ||
	    b->options->features.serves_copies;
}

static void
override(struct builder *b, const struct tool_settings *tool,
    struct path_node *file, bool open)
{
	struct redaction r;
	bool made = redacted_copy_make(b, tool, file, &r);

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
	if (b->home->private_home && (tool->flags & TOOL_ANCESTORS))
		tell_of_ancestors(b, tool);
	if (tool->home != NULL)
		copy_to_moved_home(b, tool);
	if (file == NULL || redacted_copy_is_waived(b, file))
		return;
	struct precedence s = builder_precedence(b, file);
	bool open = s.deny_read.priority == PRIORITY_NONE;

	/* A grant would show its secrets, so --learn proposes none. */
	if (s.deny_read.priority > PRIORITY_BUILTIN) {
		file->sensitive |= !(tool->flags & TOOL_PRIVATE_HOME_ONLY);
		redacted_copy_note_tokens(b, tool, file);
	}
	if (s.deny_read.priority > PRIORITY_BUILTIN ||
	    (tool->flags & TOOL_PRIVATE_HOME_ONLY) ||
	    (open && !(tool->flags & TOOL_OPEN)))
		return;
	if (can_override(b)) {
		denials_follow(b, b->home, tool->path);
		override(b, tool, file, open);
	} else if (!open && !b->home->private_home && tool->variable != NULL &&
	    getenv(tool->variable) == NULL) {
		copy_to_tmpdir(b, tool, file, tool->path);
	}
}

/* Redacts the file at path, where a variable has put it. */
static void
add_file_at(
    struct builder *b, const struct tool_settings *tool, const char *path)
{
	struct path_node *file =
	    can_override(b) ? find_file(b, tool, path) : NULL;
	struct tool_settings moved = *tool;

	if (file == NULL || context_is_workspace(b->context, file->path))
		return;
	moved.path = path;
	/* A project can hide the file, which must not unmask its variables. */
	if (builder_precedence(b, file).deny_read.priority != PRIORITY_NONE) {
		if (grants_resolve(b, b->home, path, NULL) != NULL)
			redacted_copy_note_tokens(b, &moved, file);
		return;
	}
	/* In its usual place, a hidden file yields only to a grant of its own.
	 */
	if (tool->flags & TOOL_OPEN ?
		redacted_copy_is_waived(b, file) :
		file->allow_read.priority || file->allow_write.priority)
		return;
	denials_follow(b, b->home, path);
	override(b, &moved, file, tool->flags & TOOL_OPEN);
}

/* For a file whose directory a variable such as CARGO_HOME has moved. */
static void
add_moved_file(struct builder *b, const struct tool_settings *tool)
{
	autofree char *usual =
	    xstrndup(tool->path, path_name(tool->path) - tool->path);
	autofree char *unmoved = path_join(b->context->home, tool->path);
	autostrv struct strv dirs = { 0 };

	/* A place that the tool does not use today may still hold a token. */
	tool_caches_follow_all(b->context, usual, &dirs);
	VEC_FOREACH(dir, &dirs) {
		autofree char *path = path_join(*dir, path_name(tool->path));

		if (strcmp(path, unmoved) != 0)
			add_file_at(b, tool, path);
	}
}

/* For a variable that "*" unsets: it names a copy of its file instead. */
static void
copy_named_file(
    struct builder *b, const struct tool_settings *tool, const char *path)
{
	const struct paths_options *o = b->options;
	struct tool_settings named = *tool;
	struct stat st;

	if (!b->home->private_home || o->fate_of == NULL ||
	    o->fate_of(o->fate_arg, tool->path) != VARIABLE_UNLISTED)
		return;

	const struct path_node *file =
	    grants_resolve(b, b->home, path, NULL) != NULL ?
	    find_file(b, tool, path) :
	    NULL;
	/* conda goes by the file's name. */
	autofree char *name = path_join(tool->path, path_name(path));

	named.path = path;
	named.variable = tool->path;
	if (file != NULL)
		copy_to_tmpdir(b, &named, file, name);
	else if (stat(path, &st) == 0 && S_ISREG(st.st_mode))
		builder_tell_once(xasprintf("the command does not get %s: %s "
					    "cannot be copied safely",
		    tool->path, path));
}

/* npm and conda expand a "~" that the shell has left. */
static void
add_named_file(struct builder *b, const struct tool_settings *tool)
{
	const char *value = getenv(tool->path);

	if (value == NULL)
		return;
	autofree char *path =
	    path_join_tilde(b->context->home, b->context->start_dir, value);
	if (tool->flags & TOOL_PRIVATE_HOME_ONLY)
		copy_named_file(b, tool, path);
	else
		add_file_at(b, tool, path);
}

void
redacted_files_hide(struct builder *b)
{
	const struct tool_settings *tool;

	for (tool = tool_settings_table; tool->path != NULL; tool++) {
		if (!(tool->flags & TOOL_PRIVATE_HOME_ONLY) ||
		    b->home->private_home)
			add_file(b, tool);
		if (!(tool->flags & TOOL_PRIVATE_HOME_ONLY))
			add_moved_file(b, tool);
	}
	/* Last, so that a usual file keeps its allow list if one names it. */
	for (tool = tool_settings_by_variable; tool->path != NULL; tool++)
		add_named_file(b, tool);
	if (b->home->private_home)
		ca_copies_add_for_variables(b);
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
		builder_apply(&file->deny_write, unwritable);
		/* The copy is its only mount, so keep its parents in place. */
		file->overridden = file->parent->pinned = true;
	}
}
