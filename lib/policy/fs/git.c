/* Protects the files through which a repository makes git run commands. */
#include <dirent.h>
#include <pwd.h>
#include <string.h>

#include "policy/fs/git_names.h"
#include "policy/fs/git_renewal.h"
#include "policy/fs/gitdir.h"
#include "syntax/gitconfig.h"
#include "util/path.h"
#include "util/text.h"

#define MAX_STEPS 50000 /* directories, includes and hook paths in all */
#define MAX_DEPTH 64
#define MAX_GUESSED_CONFIG (1 << 20) /* a larger "config" is not git's */

static const struct rule_ref hooks = { PRIORITY_BUILTIN, NULL,
	GIT_HOOKS_REASON };
static const struct rule_ref config = { PRIORITY_BUILTIN, NULL,
	GIT_CONFIG_REASON };
static const struct rule_ref pointer = { PRIORITY_BUILTIN, NULL,
	GIT_POINTER_REASON };

struct git_scan {
	struct builder *b;
	struct strv global_hooks; /* each core.hooksPath outside a repository */
	unsigned steps, depth, readings;
};

/* One repository's configuration, or the user's, while it is being read. */
struct config_reader {
	struct git_scan *git_scan;
	unsigned id;
	struct path_node *dir; /* of the file at hand */
	struct strv hooks, trees;
};

/* A project can forge any number of repositories and includes, so count them.
 */
static bool
count_step(struct git_scan *s, const struct path_node *at)
{
	if (++s->steps > MAX_STEPS || s->depth > MAX_DEPTH)
		builder_fail(s->b,
		    "cannot tell what git will run: %s: too many repositories "
		    "or included files",
		    at->path);
	return !s->b->failed;
}

static struct path_node *
protect(struct builder *b, struct path_node *dir, const char *path,
    enum protection protection, const char *placeholder_text)
{
	struct path_node *node = denials_protect(b, dir, path,
	    protection == PROTECTION_GIT_HOOK	    ? hooks :
		protection == PROTECTION_GIT_CONFIG ? config :
						      pointer,
	    placeholder_text);

	if (node == NULL)
		return NULL;
	node->protects = protection;
	/* git renames a lock over its config, and removes whole worktrees. */
	node->unmounted = protection == PROTECTION_GIT_CONFIG ||
	    (protection == PROTECTION_GIT_POINTER &&
		node->parent != b->project);
	return node;
}

static char *
expand(const struct builder *b, const char *path)
{
	if (text_starts(path, ":(optional)"))
		path += strlen(":(optional)");
	if (path[0] != '~')
		return xstrdup(path);
	size_t len = strcspn(path, "/");
	autofree char *name = xstrndup(path + 1, len - 1);
	const struct passwd *user = *name != '\0' ? getpwnam(name) : NULL;

	return xasprintf(
	    "%s%s", user ? user->pw_dir : b->home->path, path + len);
}

static gitconfig_fn read_setting;

static void
read_config(struct config_reader *r, struct path_node *dir, const char *path)
{
	struct builder *b = r->git_scan->b;
	struct path_node *file = path_tree_resolve(b->tree, dir, path, NULL);
	autofree char *parent = path_parent(path);
	autobuf struct buf text = { 0 };
	struct path_node *outer = r->dir;

	if (file == NULL || file->reading == r->id ||
	    !count_step(r->git_scan, file))
		return;
	file->reading = r->id;
	gitdir_read(b, file, &text);
	/* An include is relative to the name of a file, not to its target. */
	r->dir = path_tree_resolve(b->tree, dir, *parent ? parent : ".", NULL);
	r->git_scan->depth++;
	if (r->dir != NULL)
		gitconfig_parse(view_of(text.data, text.len), read_setting, r);
	r->git_scan->depth--;
	r->dir = outer;
}

static void
read_setting(void *arg, const char *key, const char *value)
{
	struct config_reader *r = arg;
	struct builder *b = r->git_scan->b;

	if (*value == '\0')
		return;
	if (strcmp(key, "core.worktree") == 0) {
		strv_add(&r->trees, value);
	} else if (strcmp(key, "gpg.format") == 0) {
		b->layout->signs_with_ssh |= strcmp(value, "ssh") == 0;
	} else if (strcmp(key, "core.hookspath") == 0) {
		if (count_step(r->git_scan, r->dir))
			strv_push(&r->hooks, expand(b, value));
	} else if ((strcmp(key, "include.path") == 0 ||
		       strcmp(key, "includeif.*.path") == 0) &&
	    count_step(r->git_scan, r->dir)) {
		/* An includeIf's condition may become true later. */
		autofree char *path = expand(b, value);

		denials_protect(b, r->dir, path, config, "");
		read_config(r, r->dir, path);
	}
}

static void
protect_config(struct config_reader *r, struct path_node *dir, const char *name)
{
	struct builder *b = r->git_scan->b;

	if (!settings_bool(b->settings, KEY_ALLOW_GIT_CONFIG))
		protect(b, dir, name, PROTECTION_GIT_CONFIG, "");
	read_config(r, dir, name);
}

/* A hook is often a link to a script in the project. */
static void
protect_hooks(struct git_scan *s, struct path_node *from, const char *path)
{
	autonodes struct path_nodes entries = { 0 };

	if (!count_step(s, from))
		return;
	struct path_node *dir =
	    protect(s->b, from, path, PROTECTION_GIT_HOOK, NULL);
	if (dir == NULL || builder_precedence(s->b, dir).unprotected)
		return;
	gitdir_require_open(s->b, denials_follow(s->b, from, path));
	gitdir_list(s->b, dir, DT_REG, &entries);
	VEC_FOREACH(entry, &entries) {
		const char *name = (*entry)->name;

		if ((*entry)->kind != KIND_LINK &&
		    ((*entry)->kind != KIND_FILE || (*entry)->st.nlink == 1))
			continue;
		gitdir_require_open(s->b, denials_follow(s->b, dir, name));
		denials_protect(s->b, dir, name, hooks, NULL);
	}
}

static void protect_tree(struct git_scan *, struct path_node *);
static bool protect_gitdir(
    struct git_scan *, struct path_node *, struct path_node *tree, bool inside);

/*
 * A submodule's name, and so its place under modules, may hold slashes.  inside
 * says that the superproject's working tree lies in the project.  Without that,
 * a submodule whose config was deleted might be in use anywhere.
 */
static void
protect_modules(struct git_scan *s, struct path_node *dir, bool inside)
{
	autonodes struct path_nodes entries = { 0 };

	gitdir_list(s->b, dir, DT_DIR, &entries);
	s->depth++;
	VEC_FOREACH(entry, &entries) {
		if (!count_step(s, *entry))
			break;
		if (!gitdir_has(s->b, *entry, "HEAD") &&
		    gitdir_entry(s->b, *entry, "config")->kind != KIND_FILE)
			protect_modules(s, *entry, inside);
		else if (protect_gitdir(s, *entry, NULL, inside) && inside)
			git_renewal_allow_gitdir(s->b, *entry);
	}
	s->depth--;
}

/* The files that each working tree has for itself in a git directory. */
static void
protect_private_part(
    struct config_reader *r, struct path_node *dir, bool inside)
{
	struct builder *b = r->git_scan->b;
	struct path_node *common =
	    protect(b, dir, "commondir", PROTECTION_GIT_POINTER, ".\n");

	/* With any commondir, git ignores core.bare and core.worktree. */
	if (common != NULL)
		common->no_placeholder = true;
	protect_config(r, dir, "config.worktree");
	protect_modules(r->git_scan, denials_follow(b, dir, "modules"), inside);
}

static void
add_tree(struct path_nodes *trees, struct path_node *tree)
{
	if (tree != NULL && (tree->kind == KIND_DIRECTORY || tree->unknown) &&
	    (trees->n == 0 || trees->v[0] != tree))
		VEC_PUSH(trees, tree);
}

static void
protect_worktrees(
    struct config_reader *r, struct path_node *gitdir, struct path_nodes *trees)
{
	struct builder *b = r->git_scan->b;
	autonodes struct path_nodes entries = { 0 };

	gitdir_list(
	    b, denials_follow(b, gitdir, "worktrees"), DT_DIR, &entries);
	VEC_FOREACH(entry, &entries) {
		autofree char *back = gitdir_read_path(b, *entry, "gitdir", "");

		if (back == NULL || !count_step(r->git_scan, *entry))
			continue;
		autofree char *path = path_parent(back);
		struct path_node *tree =
		    path_tree_resolve(b->tree, *entry, path, NULL);
		struct path_node *link =
		    protect(b, *entry, "gitdir", PROTECTION_GIT_POINTER, "");

		/* Were it deleted, later runs would not know of that tree. */
		if (link != NULL && tree != NULL &&
		    tree->kind != KIND_MISSING &&
		    (!git_renewal_is_writable(b, tree) ||
			builder_precedence(b, tree).private_home))
			link->unmounted = false;
		protect_private_part(
		    r, *entry, git_renewal_is_in_project(b, tree));
		add_tree(trees, tree);
		if (git_renewal_is_removable(b, tree))
			git_renewal_allow_gitdir(b, *entry);
	}
}

/* A relative core.hooksPath starts where the hooks are run. */
static void
protect_hook_paths(struct config_reader *r, struct path_node *from)
{
	VEC_FOREACH(path, &r->git_scan->global_hooks)
		protect_hooks(r->git_scan, from, *path);
	VEC_FOREACH(path, &r->hooks)
		protect_hooks(r->git_scan, from, *path);
}

static void
protect_whole(struct builder *b, struct path_node *gitdir)
{
	if (settings_bool(b->settings, KEY_READ_ONLY_GIT))
		denials_deny_write(b, gitdir,
		    builder_rule_of(
			settings_scalar(b->settings, KEY_READ_ONLY_GIT),
			"the git directory is read-only (readOnlyGit)"));
}

/*
 * A directory with a config and hooks.  tree is one that uses it, or NULL.
 * inside is for protect_modules.  Returns whether git may remove all of its
 * working trees.
 */
static bool
protect_gitdir(struct git_scan *s, struct path_node *gitdir,
    struct path_node *tree, bool inside)
{
	struct config_reader r = { .git_scan = s, .id = ++s->readings };
	autonodes struct path_nodes trees = { 0 };
	struct builder *b = s->b;
	bool removable = b->layout->guarded;

	if (gitdir->scanned_gitdir || !count_step(s, gitdir))
		return false;
	gitdir->scanned_gitdir = true;
	s->depth++;
	protect_whole(b, gitdir);
	protect_config(&r, gitdir, "config");
	protect_hooks(s, gitdir, "hooks");
	protect_private_part(&r, gitdir, inside);

	add_tree(&trees, tree);
	if (strcmp(gitdir->name, ".git") == 0)
		add_tree(&trees, gitdir->parent);
	VEC_FOREACH(path, &r.trees) {
		struct path_node *named = denials_follow(b, gitdir, *path);

		/* The host's checkout would follow a link in its place. */
		if (named != NULL)
			named->pinned = true;
		add_tree(&trees, named);
	}
	if (trees.n == 0)
		protect_hook_paths(&r, gitdir);
	protect_worktrees(&r, gitdir, &trees);
	VEC_FOREACH(each, &trees) {
		VEC_PUSH(&b->checkouts, (struct checkout){ *each, gitdir });
		protect_hook_paths(&r, *each);
		protect_tree(s, *each);
		removable &= git_renewal_is_removable(b, *each);
	}
	s->depth--;
	strv_free(&r.hooks);
	strv_free(&r.trees);
	return removable;
}

/* The directory that .git leads to.  Links and files on the way are protected.
 */
static struct path_node *
find_git_directory(struct builder *b, struct path_node *tree)
{
	struct path_node *dir = denials_follow(b, tree, ".git");
	autofree char *path = NULL;

	if (dir != NULL && dir->kind == KIND_FILE) {
		protect(b, tree, ".git", PROTECTION_GIT_POINTER, NULL);
		if (git_renewal_is_removable(b, tree))
			git_renewal_allow(b, tree, ".git");
		path = gitdir_read_path(b, tree, ".git", "gitdir: ");
		dir = path != NULL ? denials_follow(b, tree, path) : NULL;
	}
	if (dir == NULL || dir->kind == KIND_DIRECTORY)
		return dir;
	denials_protect(b, tree, dir->path, pointer, NULL);
	return NULL;
}

static void
protect_git_directory(
    struct git_scan *s, struct path_node *dir, struct path_node *tree)
{
	struct builder *b = s->b;
	autofree char *common = gitdir_read_path(b, dir, "commondir", "");
	struct path_node *gitdir =
	    common ? denials_follow(b, dir, common) : dir;

	if (gitdir != dir) {
		struct config_reader r = { .git_scan = s, .id = ++s->readings };

		protect_whole(b, dir);
		protect_private_part(
		    &r, dir, git_renewal_is_in_project(b, tree));
		protect_hook_paths(&r, tree);
		strv_free(&r.hooks);
		strv_free(&r.trees);
	}
	/*
	 * An empty .git is no repository yet, and git init may fill it.  An
	 * earlier command can have deleted all but the hooks, which had a
	 * mount.
	 */
	if (gitdir != NULL && gitdir->kind == KIND_MISSING)
		denials_protect(b, dir, common, pointer, NULL);
	else if (gitdir != NULL &&
	    (gitdir_has(b, gitdir, "config") || gitdir_has(b, gitdir, "HEAD") ||
		gitdir_has(b, gitdir, "hooks")))
		protect_gitdir(s, gitdir, tree,
		    git_renewal_is_in_project(
			b, gitdir == dir ? tree : gitdir));
	else if (gitdir != NULL && gitdir == dir &&
	    !gitdir_has(b, dir, "objects"))
		gitdir->unborn_git = true;
}

static void
protect_tree(struct git_scan *s, struct path_node *tree)
{
	autostrv struct strv modules = { 0 };
	struct builder *b = s->b;

	if (tree == NULL || tree->scanned_worktree ||
	    !gitdir_has(b, tree, ".git") || !count_step(s, tree))
		return;
	tree->scanned_worktree = true;
	s->depth++;
	struct path_node *dir = find_git_directory(b, tree);
	if (dir != NULL)
		protect_git_directory(s, dir, tree);
	/* A submodule that was added from a clone has .git in its own tree. */
	gitdir_read_values(
	    b, tree, ".gitmodules", "submodule.*.path", &modules);
	VEC_FOREACH(path, &modules)
		if (count_step(s, tree))
			protect_tree(
			    s, path_tree_resolve(b->tree, tree, *path, NULL));
	s->depth--;
}

static void
read_global_config(struct git_scan *s)
{
	static const char *const variables[] = { "GIT_CONFIG_SYSTEM",
		"GIT_CONFIG_GLOBAL" };
	struct config_reader r = { .git_scan = s, .id = ++s->readings };
	struct builder *b = s->b;
	const char *base = getenv("XDG_CONFIG_HOME");
	autofree char *xdg =
	    path_join(base && *base == '/' ? base : ".config", "git/config");

	read_config(&r, b->home, "/etc/gitconfig");
	read_config(&r, b->home, xdg);
	read_config(&r, b->home, ".gitconfig");
	for (size_t i = 0; i < NITEMS(variables); i++) {
		const char *path = getenv(variables[i]);

		if (path != NULL && *path != '\0') {
			denials_protect(b, b->cwd, path, config, "");
			read_config(&r, b->cwd, path);
		}
	}
	s->global_hooks = r.hooks;
	strv_free(&r.trees);
}

/* A command could rename HEAD to disguise a git directory, so config counts. */
static bool
is_gitdir(struct builder *b, struct path_node *dir)
{
	const struct path_node *file = gitdir_entry(b, dir, "config");
	autostrv struct strv versions = { 0 };

	if (gitdir_is_complete(b, dir))
		return true;
	if (file->kind == KIND_FILE && file->st.size <= MAX_GUESSED_CONFIG &&
	    (file->st.mode & S_IRUSR))
		gitdir_read_values(b, dir, "config",
		    "core.repositoryformatversion", &versions);
	return versions.n > 0;
}

/* The repositories that a writable directory is the top of, or part of. */
static void
protect_around(struct git_scan *s, struct path_node *dir)
{
	struct builder *b = s->b;

	if (dir->kind != KIND_DIRECTORY)
		return;
	if (is_gitdir(b, dir))
		protect_gitdir(s, dir, NULL, false);
	for (; dir != NULL; dir = dir->parent) {
		/* git itself refuses a repository of someone else's. */
		uid_t owner = gitdir_entry(b, dir, ".git")->st.uid;

		if (owner == b->context->uid || owner == b->cwd->st.uid ||
		    b->context->uid == 0 ||
		    builder_precedence(b, dir).grant.priority != PRIORITY_NONE)
			protect_tree(s, dir);
	}
}

/* The repository in $GIT_DIR, such as one of dot files, which has no .git. */
static void
protect_named(struct git_scan *s)
{
	const char *path = getenv("GIT_DIR");
	struct path_node *dir = path != NULL && *path != '\0' ?
	    denials_follow(s->b, s->b->cwd, path) :
	    NULL;

	if (dir != NULL && dir->kind == KIND_DIRECTORY)
		protect_git_directory(s, dir, s->b->project);
}

void
git_protect(struct builder *b)
{
	struct git_scan s = { .b = b };

	read_global_config(&s);
	VEC_FOREACH(path, &s.global_hooks)
		if (**path == '/')
			protect_hooks(&s, b->cwd, *path);
	protect_around(&s, b->cwd);
	VEC_FOREACH(root, &b->roots)
		protect_around(&s, *root);
	protect_named(&s);
	b->layout->global_hooks = s.global_hooks;
}
