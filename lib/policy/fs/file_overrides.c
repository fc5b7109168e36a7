/* The few files that the command sees with other contents or another owner. */
#include <glob.h>
#include <string.h>
#include <strings.h>

#include "policy/fs/gitdir.h"
#include "syntax/git_files.h"
#include "syntax/ssh_line.h"
#include "util/file.h"
#include "util/path.h"

#define MAX_SSH_CONFIG (256 << 10)
#define MAX_SSH_DEPTH 16

static bool
may_copy(const struct builder *b, const struct path_node *node)
{
	struct precedence s = builder_precedence(b, node);

	return node->kind == KIND_FILE && precedence_read(&s).allowed &&
	    (node->placeholder || S_ISREG(node->st.mode));
}

static void
add_override(struct builder *b, struct path_node *node, struct buf *text)
{
	VEC_PUSH(&b->layout->overrides,
	    (struct file_override){ xstrdup(node->path), buf_take(text) });
}

static void
add_exclusions(
    const struct builder *b, const struct checkout *in, struct buf *to)
{
	size_t skip = in->tree->parent != NULL ? strlen(in->tree->path) : 0;

	for (size_t i = 0; i < b->placeholders.n; i++) {
		const char *path = b->placeholders.v[i]->path;

		if (!path_within(path, in->tree->path) ||
		    path_within(path, in->gitdir->path))
			continue;
		git_files_add_exclusion(to, path + skip);
	}
}

/* git clean and git stash -u would try to remove placeholders, and fail. */
static void
exclude_placeholders(struct builder *b, struct path_node *gitdir)
{
	struct path_node *file =
	    path_tree_look(b->tree, path_tree_at(gitdir, "info/exclude"));
	struct rule_ref rule = { PRIORITY_BUILTIN, NULL,
		"protected: a copy that also lists sbx-run's placeholders" };
	autobuf struct buf lines = { 0 }, text = { 0 };

	if (file->overridden || file->parent->kind == KIND_LINK)
		return;
	VEC_FOREACH(checkout, &b->checkouts)
		if (checkout->gitdir == gitdir)
			add_exclusions(b, checkout, &lines);
	if (lines.len == 0 || builder_precedence(b, file).unprotected)
		return;
	bool denied = file->deny_write.priority || file->protection.priority;
	if (file->kind == KIND_MISSING ||
	    paths_marks_placeholder(file->st.mode)) {
		denials_protect(b, gitdir, "info/exclude", rule, "");
		layout_find_placeholders(b);
	}
	if (!may_copy(b, file))
		return;
	gitdir_read(b, file, &text);
	buf_resize(&text, strlen(buf_str(&text)));
	buf_printf(&text, "%s\n", lines.data);
	builder_apply(&file->protection, rule);
	file->overridden = !denied;
	add_override(b, file, &text);
}

static void copy_ssh_config(struct builder *, const char *, int depth);

static void
copy_ssh_includes(struct builder *b, const char *line, int depth)
{
	autostrv struct strv words = { 0 };

	ssh_line_split(line, &words);
	if (words.n == 0 || strcasecmp(words.v[0], "Include") != 0)
		return;
	for (size_t n = 1; n < words.n; n++) {
		autofree char *pattern = path_join("/etc/ssh", words.v[n]);
		glob_t found = { 0 };

		if (glob(pattern, GLOB_NOSORT, NULL, &found) == 0)
			for (size_t i = 0; i < found.gl_pathc; i++)
				copy_ssh_config(
				    b, found.gl_pathv[i], depth + 1);
		globfree(&found);
	}
}

/*
 * ssh refuses an included file that is neither root's nor the user's, and in
 * a user namespace root's files appear to be nobody's.  So the command gets
 * a copy that the user owns.
 */
static void
copy_ssh_config(struct builder *b, const char *path, int depth)
{
	struct path_node *file = builder_resolve(b, path);
	autobuf struct buf text = { 0 };
	struct error ignored;

	if (file == NULL || file->st.uid != 0 || file->copied ||
	    depth > MAX_SSH_DEPTH || !may_copy(b, file) ||
	    builder_precedence(b, file).grant.priority != PRIORITY_NONE ||
	    file_read(file->path, MAX_SSH_CONFIG, &text, &ignored) < 0)
		return;
	autofree char *lines = xstrdup(buf_str(&text));
	file->copied = true;
	if (depth > 0)
		add_override(b, file, &text);
	for (char *rest = lines, *line; (line = strsep(&rest, "\n")) != NULL;)
		copy_ssh_includes(b, line, depth);
}

/*
 * ssh can neither reach the socket of a master outside nor make one in ~/.ssh,
 * and it fails on the latter.  The first value of an option is the one used.
 */
static void
stop_connection_sharing(struct builder *b, const char *path)
{
	struct path_node *file =
	    path_tree_resolve(b->tree, b->home, path, NULL);
	autobuf struct buf text = { 0 };
	struct error ignored;

	if (file == NULL || !may_copy(b, file))
		return;
	struct precedence s = builder_precedence(b, file);
	buf_adds(&text, "ControlMaster no\nControlPath none\n");
	if (precedence_access(&s) != ACCESS_WRITE &&
	    file_read(file->path, MAX_SSH_CONFIG, &text, &ignored) == 0)
		add_override(b, file, &text);
}

/*
 * ssh finds its files by the user database, but those of an Include by HOME.
 * The link grants nothing: the rules for the real ~/.ssh apply.
 */
static void
link_ssh_directory(struct builder *b)
{
	const char *home =
	    context_private_home(b->context, b->options->features.second_home);

	VEC_PUSH(&b->layout->copies,
	    (struct file_copy){ path_join(home, ".ssh"),
		settings_bool(b->settings, KEY_SSH_AGENT) ?
		    path_join(b->home->path, ".ssh") :
		    NULL,
		.link = true });
}

void
file_overrides_add(struct builder *b)
{
	const struct features *features = &b->options->features;

	if ((features->overrides || features->serves_copies) &&
	    settings_bool(b->settings, KEY_SSH_AGENT)) {
		stop_connection_sharing(b, ".ssh/config");
		stop_connection_sharing(b, "/etc/ssh/ssh_config");
	}
	if (!features->overrides) {
		if (b->home->private_home)
			link_ssh_directory(b);
		return;
	}
	VEC_FOREACH(checkout, &b->checkouts)
		if (checkout == b->checkouts.v ||
		    checkout[-1].gitdir != checkout->gitdir)
			exclude_placeholders(b, checkout->gitdir);
	if (b->context->uid != 0)
		copy_ssh_config(b, "/etc/ssh/ssh_config", 0);
}
