#include <dirent.h>
#include <errno.h>
#include <limits.h>
#include <string.h>
#include <unistd.h>

#include "policy/fs/git_targets.h"
#include "policy/fs/paths_private.h"
#include "syntax/git_files.h"
#include "syntax/gitconfig.h"
#include "util/path.h"
#include "util/text.h"

#define MAX_FILE (4 << 20)
#define MAX_STEPS 100 /* files, hook paths and links, for one repository */

struct target_search {
	const struct paths *paths;
	const struct path_facts *facts;
	const char *tree;
	const char *dir; /* of the file at hand */
	unsigned steps;
	struct git_targets *found;
};

static bool
goes_on(struct target_search *s)
{
	s->found->unknown |= ++s->steps > MAX_STEPS;
	return !s->found->unknown;
}

static void
protect_path(
    struct target_search *s, const char *path, enum protection protection)
{
	strv_add(protection == PROTECTION_GIT_HOOK ? &s->found->hooks :
						     &s->found->includes,
	    path);
}

/* Protects each ending of the path, taken as a path in the tree. */
static void
protect_endings(struct target_search *s, const char *path,
    enum protection protection, bool only_files)
{
	for (const char *end = path; end != NULL; end = strchr(end + 1, '/')) {
		autofree char *moved = xasprintf("%s%s", s->tree, end);

		if (!only_files ||
		    !S_ISDIR(s->facts->type(s->facts->arg, moved)))
			protect_path(s, moved, protection);
	}
}

/* With each link on the way, since the command could replace one. */
static void
protect_way(
    struct target_search *s, const char *path, enum protection protection)
{
	autofree char *written = path_clean(path);
	autonodes struct path_nodes trail = { 0 };
	struct path_tree tree;

	path_tree_init(&tree, false);
	const struct path_node *end =
	    path_tree_resolve(&tree, tree.root, path, &trail);
	protect_path(s, written, protection);
	if (end != NULL)
		protect_path(s, end->path, protection);
	VEC_FOREACH(node, &trail)
		if ((*node)->kind == KIND_LINK)
			protect_path(s, (*node)->path, protection);
	path_tree_free(&tree);
}

/* The command may have moved the tree from around the path, to move it back. */
static bool
may_have_moved(const struct target_search *s, const char *written)
{
	return !path_within(written, s->tree) &&
	    strcmp(s->tree, s->paths->context->project) != 0;
}

/*
 * Protects the path that a value names, and returns it for the caller to free.
 * The guard asks no name service, so ~user is our own home or could be
 * anywhere.
 */
static char *
protect(struct target_search *s, const char *from, const char *value,
    enum protection protection)
{
	if (text_starts(value, ":(optional)"))
		value += strlen(":(optional)");

	size_t tilde = *value == '~' ? strcspn(value, "/") : 0;
	char *path = tilde > 0 ?
	    xasprintf("%s%s", s->paths->context->home, value + tilde) :
	    path_join(from, value);
	autofree char *written = path_clean(path);

	if (tilde > 1 && value[tilde] == '\0')
		return path;
	protect_way(s, path, protection);
	if (may_have_moved(s, written) &&
	    (tilde > 1 || paths_in_writable_tree(s->paths, written)))
		protect_endings(s, written, protection, false);
	return path;
}

/* The command could have taken a directory's permissions away. */
static bool
is_closed(const struct target_search *s, const char *path, int error)
{
	return error == EACCES && paths_in_writable_tree(s->paths, path) &&
	    paths_read(s->paths, path).allowed;
}

static void
protect_link(struct target_search *s, const char *link, bool is_hook)
{
	char text[PATH_MAX] = "";

	if (readlink(link, text, sizeof(text) - 1) < 0)
		return;
	autofree char *parent = path_parent(link),
		      *dir = paths_resolve(s->paths, parent);
	autofree char *joined = path_join(dir, text),
		      *written = path_clean(joined);

	protect_way(s, joined, PROTECTION_GIT_HOOK);
	if (*text == '/' && may_have_moved(s, written) &&
	    paths_in_writable_tree(s->paths, written))
		protect_endings(s, written, PROTECTION_GIT_HOOK, is_hook);
}

static bool
is_unprotected(const struct target_search *s, const char *path)
{
	autofree char *clean = path_clean(path);
	struct precedence at = precedence_at(&s->paths->tree, clean, false);

	return at.unprotected && at.deny_write.priority == PRIORITY_NONE;
}

/* A hook is often a link to a script in the working tree. */
static void
protect_links(struct target_search *s, const char *dir)
{
	const struct dirent *entry;

	if (is_unprotected(s, dir))
		return;
	protect_link(s, dir, false);

	DIR *stream = opendir(dir);
	s->found->unknown |= stream == NULL && is_closed(s, dir, errno);
	while (stream != NULL && (entry = readdir(stream)) != NULL) {
		if (entry->d_type != DT_LNK && entry->d_type != DT_UNKNOWN)
			continue;
		if (!goes_on(s))
			break;
		autofree char *path = path_join(dir, entry->d_name);
		protect_link(s, path, true);
	}
	if (stream != NULL)
		closedir(stream);
}

static void
protect_hooks(struct target_search *s, const char *value)
{
	if (!goes_on(s))
		return;
	autofree char *dir = protect(s, s->tree, value, PROTECTION_GIT_HOOK);
	protect_links(s, dir);
}

static bool
read_file(struct target_search *s, const char *path, struct buf *text)
{
	if (!goes_on(s))
		return false;

	int error = s->facts->read(s->facts->arg, path, MAX_FILE, text);
	s->found->unknown |= error == EFBIG || is_closed(s, path, error);
	return error == 0;
}

static gitconfig_fn read_setting;

static void
read_config(struct target_search *s, const char *dir, const char *name)
{
	autofree char *path = path_join(dir, name), *parent = path_parent(path);
	autobuf struct buf text = { 0 };
	const char *outer = s->dir;

	s->dir = parent;
	if (read_file(s, path, &text))
		gitconfig_parse(view_of(text.data, text.len), read_setting, s);
	s->dir = outer;
}

static void
read_setting(void *arg, const char *key, const char *value)
{
	struct target_search *s = arg;

	if (*value == '\0' || s->found->unknown)
		return;
	if (strcmp(key, "core.hookspath") == 0) {
		protect_hooks(s, value);
	} else if (strcmp(key, "include.path") == 0 ||
	    strcmp(key, "includeif.*.path") == 0) {
		autofree char *path =
		    protect(s, s->dir, value, PROTECTION_PROJECT);

		read_config(s, "/", path);
	}
}

/* The directory that a file such as .git names after a prefix, or NULL. */
static char *
read_pointer(struct target_search *s, const char *dir, const char *name,
    const char *prefix)
{
	autofree char *path = path_join(dir, name);
	autobuf struct buf text = { 0 };
	const char *to =
	    read_file(s, path, &text) ? git_files_pointer(&text, prefix) : NULL;

	return to != NULL ? path_join(dir, to) : NULL;
}

void
git_targets_find(const struct paths *paths, const char *tree, mode_t type,
    const struct path_facts *facts, struct git_targets *found)
{
	struct target_search s = { paths, facts, tree, .found = found };
	autofree char *named =
	    S_ISDIR(type) ? NULL : read_pointer(&s, tree, ".git", "gitdir: ");
	autofree char *gitdir =
	    named != NULL ? TAKE(named) : path_join(tree, ".git");
	autofree char *common = read_pointer(&s, gitdir, "commondir", "");
	autofree char *hooks =
	    path_join(common != NULL ? common : gitdir, "hooks");
	autofree char *config =
	    path_join(common != NULL ? common : gitdir, "config");

	protect_links(&s, hooks);
	VEC_FOREACH(name, &paths->layout.global_hooks)
		protect_hooks(&s, *name);
	found->lacks_config = facts->type(facts->arg, config) == 0;
	/* Whoever may write it can name any program anyway. */
	if (!is_unprotected(&s, config))
		read_config(&s, "/", config);
	read_config(&s, gitdir, "config.worktree");
}

void
git_targets_free(struct git_targets *targets)
{
	strv_free(&targets->hooks);
	strv_free(&targets->includes);
}
