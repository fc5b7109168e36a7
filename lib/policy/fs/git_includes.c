#include <string.h>

#include "policy/fs/git_includes.h"
#include "policy/fs/gitdir.h"
#include "syntax/gitconfig_strict.h"
#include "syntax/glob.h"
#include "util/path.h"
#include "util/text.h"

#define FILES_MAX 32

struct include_reader {
	struct builder *b;
	git_includes_reader *read;
	struct buf out;
	int files;
};

static const char *
after(const char *s, const char *prefix)
{
	return text_starts(s, prefix) ? s + strlen(prefix) : NULL;
}

/* To git, a pattern that ends with a slash matches all that is below. */
static bool
matches(const char *start, const char *pattern, const char *text, bool fold)
{
	autofree char *glob = xasprintf(
	    "%s%s%s", start, pattern, text_ends(pattern, "/") ? "**" : "");
	struct error ignored;

	return glob_check(glob, &ignored) == 0 &&
	    glob_matches(glob, text, fold);
}

/* Where the file name in dir points, or fallback if there is no such file. */
static struct path_node *
follow(struct builder *b, struct path_node *dir, const char *name,
    const char *prefix, const char *fallback)
{
	autofree char *path = gitdir_read_path(b, dir, name, prefix);

	return path_tree_resolve(b->tree, dir, path ? path : fallback, NULL);
}

static bool
has_remote(struct builder *b, struct path_node *gitdir, const char *pattern)
{
	struct path_node *common = follow(b, gitdir, "commondir", "", ".");
	autostrv struct strv urls = { 0 };

	if (common != NULL)
		gitdir_read_values(b, common, "config", "remote.*.url", &urls);
	VEC_FOREACH(url, &urls)
		if (matches("", pattern, *url, false))
			return true;
	return false;
}

/* At the top of a working tree, git also tries $PWD/.git.  Otherwise NULL. */
static char *
path_through_links(struct builder *b, const struct path_node *gitdir)
{
	const char *pwd = getenv("PWD");

	if (pwd == NULL || pwd[0] != '/' || gitdir->parent != b->project)
		return NULL;
	autofree char *real = path_resolve(pwd);
	return strcmp(real, b->project->path) == 0 ? path_join(pwd, ".git") :
						     NULL;
}

/* Whether the condition of an includeIf, in a file in dir, is true. */
static bool
holds(struct builder *b, const char *dir, const char *condition)
{
	struct path_node *gitdir =
	    follow(b, b->project, ".git", "gitdir: ", ".git");
	bool fold = text_starts(condition, "gitdir/i:");
	const char *pattern;

	if (gitdir == NULL)
		return false;
	if ((pattern = after(condition, "hasconfig:remote.*.url:")) != NULL)
		return has_remote(b, gitdir, pattern);
	if ((pattern = after(condition, "onbranch:")) != NULL) {
		autofree char *branch =
		    gitdir_read_path(b, gitdir, "HEAD", "ref: refs/heads/");

		return branch != NULL && matches("", pattern, branch, false);
	}
	if ((pattern = after(condition, fold ? "gitdir/i:" : "gitdir:")) ==
	    NULL)
		return false;
	const char *start = *pattern == '/' ? "" : "/**/";
	if (text_starts(pattern, "~/") || text_starts(pattern, "./"))
		start = *pattern++ == '~' ? b->home->path : dir;
	autofree char *linked = path_through_links(b, gitdir);
	return matches(start, pattern, gitdir->path, fold) ||
	    (linked != NULL && matches(start, pattern, linked, fold));
}

static bool
is_include(struct builder *b, const char *dir, const char *key)
{
	const char *rest = after(key, "includeif.");

	if (rest == NULL || !text_ends(rest, ".path"))
		return strcmp(key, "include.path") == 0;
	autofree char *condition =
	    xstrndup(rest, strlen(rest) - strlen(".path"));
	return holds(b, dir, condition);
}

static void
add_settings(struct include_reader *r, const char *path, const struct buf *text)
{
	autogitsettings struct git_settings settings = { 0 };
	autofree char *dir = path_parent(path);

	gitconfig_strict_parse(view_of(text->data, text->len), &settings);
	VEC_FOREACH(s, &settings) {
		const char *dot = strchr(s->key, '.');

		if (s->value == NULL || dot == NULL)
			continue;
		if (is_include(r->b, dir, s->key) && r->files++ < FILES_MAX) {
			autofree char *name =
			    path_join_tilde(r->b->home->path, dir, s->value);
			autobuf struct buf included = { 0 };

			r->read(r->b, name, &included);
			add_settings(r, name, &included);
		} else if (strchr(dot + 1, '.') == NULL) {
			buf_printf(&r->out, "[%.*s]\n%s %s\n",
			    (int)(dot - s->key), s->key, dot + 1, s->raw);
		}
	}
}

void
git_includes_expand(struct builder *b, const char *path, struct buf *text,
    git_includes_reader *read)
{
	struct include_reader r = { b, .read = read };

	add_settings(&r, path, text);
	buf_free(text);
	*text = r.out;
}
