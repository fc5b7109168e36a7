#include <string.h>

#include "policy/fs/ca_copies.h"
#include "policy/fs/git_includes.h"
#include "policy/fs/redacted_copy.h"
#include "policy/fs/redacted_logins.h"
#include "policy/fs/references.h"
#include "policy/fs/token_variables.h"
#include "settings/moved_caches.h"
#include "settings/npmrc.h"
#include "settings/path_expand.h"
#include "settings/tool_caches.h"
#include "util/file.h"
#include "util/path.h"
#include "util/text.h"

#define FILE_MAX (256 << 10)

bool
redacted_copy_is_forbidden(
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

/* People often keep their name and e-mail in a file that git includes. */
static void
read_git_include(struct builder *b, const char *path, struct buf *text)
{
	const struct path_node *file =
	    path_tree_resolve(b->tree, b->home, path, NULL);
	struct error ignored;

	if (file != NULL && !redacted_copy_is_forbidden(b, file, path))
		file_read(file->path, FILE_MAX, text, &ignored);
}

/* Its prefix may be writable, and a link there could lead to any file. */
const struct path_node *
redacted_copy_find_npm_global(struct builder *b, const char *npmrc)
{
	autofree char *path = npmrc_global_file(b->context, npmrc);
	const struct path_node *file =
	    path ? grants_resolve(b, b->home, path, NULL) : NULL;

	return file != NULL && S_ISREG(file->st.mode) &&
		!redacted_copy_is_forbidden(b, file, path) ?
	    file :
	    NULL;
}

/* A private home lacks npm's global file, which may turn scripts off. */
static void
prepend_npm_global(
    struct builder *b, const struct path_node *own, struct buf *text)
{
	const struct path_node *file =
	    redacted_copy_find_npm_global(b, buf_str(text));
	struct buf all = { 0 };
	struct error ignored;

	if (file == NULL || file == own)
		return;
	file_read(file->path, FILE_MAX, &all, &ignored);
	token_variables_mask(b, file->path, file, &all);
	buf_resize(&all, npmrc_top_len(buf_str(&all)));
	buf_printf(&all, "\n%s", buf_str(text));
	buf_free(text);
	*text = all;
}

static void
tell_of_loss(const struct redaction *r, const char *name)
{
	autofree char *word = text_word(r->file);

	builder_tell_once(
	    xasprintf("the command does not get %s from %s: its value "
		      "cannot be told from a secret (allow: --allow-read %s)",
		name, r->file, word));
}

/* The rest of a file in UTF-16 would pass for having nothing to remove. */
static int
read_text(const char *path, struct buf *text, struct error *err)
{
	if (file_read(path, FILE_MAX, text, err) < 0)
		return -1;
	if (strlen(buf_str(text)) < text->len)
		return error_set(err, "it is not UTF-8 text");
	return 0;
}

/*
 * A grant on a directory above counts only if it opens what is hidden by
 * default.  A project can hide anything else, so that any grant ends a denial.
 */
bool
redacted_copy_is_waived(const struct builder *b, const struct path_node *file)
{
	struct precedence s = builder_precedence(b, file);

	return s.deny_read.priority == PRIORITY_NONE &&
	    (file->allow_read.priority || file->allow_write.priority ||
		s.opens_default);
}

/* Such a key is kept if its place has a layer, or a variable overrides it. */
static const char *
find_cache_key(const struct builder *b, const struct tool_settings *tool)
{
	if (b->home->private_home)
		return NULL;
	VEC_FOREACH(set, settings_list(b->settings, KEY_ENV_SET)) {
		const char *key = tool_caches_is_builtin(set) ?
		    moved_caches_key(b->context, set->value, tool->path) :
		    NULL;

		if (key != NULL)
			return key;
	}
	return NULL;
}

/* Fills r's copy from the text of the real file. */
static void
fill_copy(struct builder *b, const struct tool_settings *tool,
    struct redaction *r, const char *real)
{
	const char *cache = find_cache_key(b, tool);
	autofree char *allowed =
	    xasprintf("%s %s", tool->allowed, cache != NULL ? cache : "");
	autobuf struct buf text = { 0 };
	autostrv struct strv values = { 0 };

	buf_adds(&text, real);
	if (tool->flags & TOOL_REFERENCES)
		references_resolve(b, r, &text);
	r->allowed = allowed;
	r->values = &values;
	redact(r, buf_str(&text));
	r->allowed = tool->allowed;
	r->values = NULL;
	if (b->home->private_home)
		VEC_FOREACH(value, &values)
			ca_copies_add(b, *value);
}

void
redacted_copy_note_tokens(struct builder *b, const struct tool_settings *tool,
    const struct path_node *file)
{
	struct redaction r = { tool->syntax, tool->allowed,
		.hook = b->options->npm_secret,
		.arg = b->options->npm_secret_arg };
	autobuf struct buf text = { 0 };
	struct error ignored;

	if (!(tool->flags & TOOL_NPM) || r.hook == NULL ||
	    read_text(file->path, &text, &ignored) < 0)
		return;
	token_variables_mask(b, tool->path, file, &text);
	redact(&r, buf_str(&text));
	buf_free(&r.copy);
}

bool
redacted_copy_make(struct builder *b, const struct tool_settings *tool,
    const struct path_node *file, struct redaction *r)
{
	autofree char *path = path_join(b->home->path, tool->path);
	autobuf struct buf text = { 0 };
	struct error err;

	*r = (struct redaction){ tool->syntax, tool->allowed, tool->dropped,
		.keeps_references = !b->home->private_home,
		.conda = tool->flags & TOOL_CONDA, .lost = tell_of_loss,
		.file = file->path };
	if (tool->flags & TOOL_NPM) {
		r->hook = b->options->npm_secret;
		r->arg = b->options->npm_secret_arg;
	}
	/* Where a grant ends the denial, the real file would show. */
	if (builder_precedence(b, file).deny_read.priority != PRIORITY_NONE &&
	    redacted_copy_is_forbidden(b, file, path))
		return false;
	if (read_text(file->path, &text, &err) < 0) {
		builder_tell_once(
		    xasprintf("the command does not get the settings in %s: %s",
			path, err.text));
		r->removed = true;
		return false;
	}
	if (tool->syntax == REDACT_GITCONFIG) {
		autofree char *place =
		    tool_caches_follow(b->context, tool->path);

		git_includes_expand(b, place, &text, read_git_include);
	}
	if (tool->flags & TOOL_NPM)
		token_variables_mask(b, tool->path, file, &text);
	if ((tool->flags & TOOL_NPM) && b->home->private_home)
		prepend_npm_global(b, file, &text);
	fill_copy(b, tool, r, buf_str(&text));
	if (r->hook != NULL)
		redacted_logins_tell_of_variables(b, r, buf_str(&text));
	if (!redacted_copy_is_waived(b, file))
		redacted_logins_add(b, tool, r, buf_str(&text));
	/* This copy keeps all but tokens, so a link could expose any file. */
	if (redact_keeps_unlisted(tool->syntax) &&
	    grants_resolve(b, b->home, tool->path, NULL) == NULL) {
		if (r->removed ||
		    (tool->home != NULL && !b->options->features.overrides))
			builder_tell_once(xasprintf(
			    "the command may not get the settings in %s: "
			    "a command could have made a link on the way to it",
			    path));
		buf_free(&r->copy);
		return false;
	}
	return true;
}
