#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>

#include "policy/fs/folding.h"
#include "policy/fs/git_names.h"
#include "policy/fs/git_nested.h"
#include "policy/fs/paths_private.h"
#include "syntax/fold.h"
#include "syntax/git_files.h"
#include "syntax/gitconfig.h"
#include "util/path.h"
#include "util/text.h"

#define MAX_FILE (1 << 20)
#define MAX_STEPS 100 /* files and hook paths, for one verdict */

struct nested_search {
	const struct paths *paths;
	const struct path_facts *facts;
	const char *path;
	bool below;	  /* as git_nested_lies_below */
	const char *tree; /* of the repository at hand */
	const char *dir;  /* of the file at hand */
	unsigned steps;
	struct verdict *verdict; /* has a reason once the search is over */
};

static void
conclude(struct nested_search *s, enum protection protection, const char *why)
{
	s->verdict->protection = protection;
	s->verdict->reason = why;
}

static void
give_up(struct nested_search *s)
{
	conclude(s, PROTECTION_GIT_POINTER,
	    "protected: its repository's configuration cannot be read");
}

static bool
goes_on(struct nested_search *s)
{
	if (++s->steps > MAX_STEPS && s->verdict->reason == NULL)
		give_up(s);
	return s->verdict->reason == NULL;
}

static bool
is_within(const char *path, const char *dir)
{
	size_t same = 0;

	if (path_within(path, dir))
		return true;
	for (size_t i = 0; path[i] != '\0' && path[i] == dir[i]; i++)
		same = path[i] == '/' ? i + 1 : same;
	if (fold_skip(path + same, dir + same) == NULL)
		return false;

	autofree char *parent = path_parent(path);
	return folding_is_possible(parent);
}

static void
protect_path(
    struct nested_search *s, const char *path, enum protection protection)
{
	if (s->below ? is_within(path, s->path) : is_within(s->path, path))
		conclude(s, protection,
		    protection == PROTECTION_GIT_HOOK ? GIT_HOOKS_REASON :
							GIT_INCLUDE_REASON);
}

/* Protects each ending of the path, taken as a path in the tree. */
static void
protect_endings(
    struct nested_search *s, const char *path, enum protection protection)
{
	for (const char *end = path; end != NULL; end = strchr(end + 1, '/')) {
		autofree char *moved = xasprintf("%s%s", s->tree, end);

		protect_path(s, moved, protection);
	}
}

/*
 * Protects the path that a value names, and returns it for the caller to free.
 * As written too, since the command could replace a link on the way.  And it
 * may have moved the tree from where the path would lie in it, to move it back.
 * The guard asks no name service, so ~user is our own home or could be
 * anywhere.
 */
static char *
protect(struct nested_search *s, const char *from, const char *value,
    enum protection protection)
{
	if (text_starts(value, ":(optional)"))
		value += strlen(":(optional)");

	size_t tilde = *value == '~' ? strcspn(value, "/") : 0;
	char *path = tilde > 0 ?
	    xasprintf("%s%s", s->paths->context->home, value + tilde) :
	    path_join(from, value);
	autofree char *written = path_clean(path);
	autofree char *resolved = paths_resolve(s->paths, path);

	if (tilde > 1 && value[tilde] == '\0')
		return path;
	protect_path(s, written, protection);
	protect_path(s, resolved, protection);
	if (!path_within(written, s->tree) &&
	    (tilde > 1 || paths_in_writable_tree(s->paths, written)))
		protect_endings(s, written, protection);
	return path;
}

static void
protect_hooks(struct nested_search *s, const char *value)
{
	if (goes_on(s))
		free(protect(s, s->tree, value, PROTECTION_GIT_HOOK));
}

static bool
read_file(struct nested_search *s, const char *path, struct buf *text)
{
	if (!goes_on(s))
		return false;

	int error = s->facts->read(s->facts->arg, path, MAX_FILE, text);
	/* The command could have taken a directory's permissions away. */
	if (error == EFBIG ||
	    (error == EACCES && paths_in_writable_tree(s->paths, path) &&
		paths_read(s->paths, path).allowed))
		give_up(s);
	return error == 0;
}

static gitconfig_fn read_setting;

static void
read_config(struct nested_search *s, const char *dir, const char *name)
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
	struct nested_search *s = arg;

	if (*value == '\0' || s->verdict->reason != NULL)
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
read_pointer(struct nested_search *s, const char *dir, const char *name,
    const char *prefix)
{
	autofree char *path = path_join(dir, name);
	autobuf struct buf text = { 0 };
	const char *to =
	    read_file(s, path, &text) ? git_files_pointer(&text, prefix) : NULL;

	return to != NULL ? path_join(dir, to) : NULL;
}

static void
search_repository(struct nested_search *s, const char *dot_git, mode_t type)
{
	autofree char *named =
	    S_ISDIR(type) ? NULL : read_pointer(s, s->tree, ".git", "gitdir: ");
	const char *gitdir = named != NULL ? named : dot_git;
	autofree char *common = read_pointer(s, gitdir, "commondir", "");

	VEC_FOREACH(name, &s->paths->layout.global_hooks)
		protect_hooks(s, *name);
	read_config(s, common != NULL ? common : gitdir, "config");
	read_config(s, gitdir, "config.worktree");
}

static bool
search(struct nested_search *s, size_t top)
{
	const struct path_facts *facts = s->facts;
	const char *path = s->path, *end = path + strlen(path), *at;
	char dot_git[PATH_MAX];

	if (facts->read == NULL || path[top] == '\0')
		return false;
	if (name_rules_dependencies(&s->paths->names, path + top, &at) != NULL)
		end = at;
	for (const char *slash = strchr(path + top + 1, '/');
	     slash != NULL && slash < end && s->verdict->reason == NULL;
	     slash = strchr(slash + 1, '/')) {
		int len = (int)(slash - path);

		if (snprintf(dot_git, PATH_MAX, "%.*s/.git", len, path) >=
			PATH_MAX ||
		    strcmp(dot_git, path) == 0)
			break;
		mode_t type = facts->type(facts->arg, dot_git);
		if (type == 0 || facts->made(facts->arg, dot_git))
			continue;
		autofree char *tree = xstrndup(path, (size_t)len);
		s->tree = tree;
		search_repository(s, dot_git, type);
		s->tree = NULL;
	}
	return s->verdict->reason != NULL;
}

bool
git_nested_refuse(const struct paths *paths, const char *path, size_t top,
    const struct path_facts *facts, struct verdict *verdict)
{
	return search(&(struct nested_search){ paths, facts, path, false,
			  .verdict = verdict },
	    top);
}

bool
git_nested_lies_below(const struct paths *paths, const char *path, size_t top,
    const struct path_facts *facts)
{
	return search(&(struct nested_search){ paths, facts, path, true,
			  .verdict = &(struct verdict){ 0 } },
	    top);
}
