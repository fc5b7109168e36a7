/*
 * A git directory is one named .git, or one that holds HEAD and either objects
 * and refs or a commondir.  A command can delete HEAD and then write the hooks,
 * but it cannot make the directory a repository again: the name that would
 * complete the set is refused.
 */
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>

#include "policy/fs/git_names.h"
#include "syntax/fold.h"
#include "util/path.h"

#define MIGRATION \
	"ref_migration." /* starts the name of a temporary directory */

enum {
	HEAD = 1 << 0,
	OBJECTS = 1 << 1,
	REFS = 1 << 2,
	COMMONDIR = 1 << 3,
};

static const struct git_name {
	const char *name;
	enum protection protection;
	const char *reason;
	unsigned part; /* of the set that makes a git directory */
	bool lock;
} names[] = {
	{ "hooks", PROTECTION_GIT_HOOK, GIT_HOOKS_REASON, 0, false },
	{ "config", PROTECTION_GIT_CONFIG, GIT_CONFIG_REASON, 0, false },
	{ "config.worktree", PROTECTION_GIT_CONFIG, GIT_CONFIG_REASON, 0,
	    false },
	/* The host's git is about to rename its own lock to config. */
	{ "config.lock", PROTECTION_GIT_CONFIG, GIT_CONFIG_REASON, 0, true },
	{ "config.worktree.lock", PROTECTION_GIT_CONFIG, GIT_CONFIG_REASON, 0,
	    true },
	{ "commondir", PROTECTION_GIT_POINTER, GIT_POINTER_REASON, COMMONDIR,
	    false },
	{ "HEAD", PROTECTION_NONE, NULL, HEAD, false },
	{ "objects", PROTECTION_NONE, NULL, OBJECTS, false },
	{ "refs", PROTECTION_NONE, NULL, REFS, false },
};

static const struct git_name *
find_name(const char *rest)
{
	for (size_t i = 0; i < NITEMS(names); i++)
		if (fold_skip(rest, names[i].name) != NULL)
			return &names[i];
	return NULL;
}

static bool
is_dot_git(const char *path)
{
	return fold_skip(path_name(path), ".git") != NULL;
}

static mode_t
type_in(const char *dir, const char *name, const struct path_facts *facts)
{
	char path[PATH_MAX];

	if (snprintf(path, sizeof(path), "%s/%s", dir, name) >= PATH_MAX)
		return PATH_TYPE_UNKNOWN;
	return facts->type(facts->arg, path);
}

static bool
is_complete(const char *dir, unsigned parts, const struct path_facts *facts)
{
	for (size_t i = 0; i < NITEMS(names); i++)
		if (names[i].part != 0 &&
		    type_in(dir, names[i].name, facts) != 0)
			parts |= names[i].part;
	return (parts & HEAD) &&
	    ((parts & COMMONDIR) || ((parts & OBJECTS) && (parts & REFS)));
}

static bool
is_old(const char *path, const struct path_facts *facts)
{
	return facts->type(facts->arg, path) != 0 &&
	    !facts->made(facts->arg, path);
}

static bool
refuse(struct verdict *v, enum protection protection, const char *reason)
{
	v->protection = protection;
	v->reason = reason;
	return true;
}

static bool
is_old_git_dir(const char *dir, const struct path_facts *facts)
{
	return (is_dot_git(dir) || is_complete(dir, 0, facts)) &&
	    !facts->made(facts->arg, dir);
}

/*
 * A symbolic ref can make the host's git write an object's name to commondir.
 * That must not be the name of a directory beside it.
 */
static bool
is_object_name(const char *rest)
{
	size_t len = strspn(rest, "0123456789abcdefABCDEF");

	return (len == 40 || len == 64) &&
	    (rest[len] == '/' || rest[len] == '\0');
}

bool
git_names_holds_remotes(const char *path, const struct path_facts *facts)
{
	if (fold_skip(path_name(path), "remotes") == NULL &&
	    fold_skip(path_name(path), "branches") == NULL)
		return false;

	autofree char *dir = path_parent(path);
	return is_old_git_dir(dir, facts);
}

/* path lies at or under this name in dir. */
static bool
refuse_in(const char *dir, const struct git_name *name, const char *path,
    const struct path_facts *facts, struct verdict *v)
{
	if (facts->made(facts->arg, dir))
		return false;
	if (name->reason != NULL && (!name->lock || is_old(path, facts)) &&
	    (is_dot_git(dir) || is_complete(dir, 0, facts)))
		return refuse(v, name->protection, name->reason);
	if (name->part == 0 || is_dot_git(dir))
		return false;

	/* bind(2) is not judged, so a socket may be the command's. */
	mode_t type = type_in(dir, name->name, facts);
	return (type == 0 || type == PATH_TYPE_UNKNOWN || S_ISSOCK(type)) &&
	    is_complete(dir, name->part, facts) &&
	    refuse(v, PROTECTION_GIT_POINTER, GIT_BARE_REASON);
}

bool
git_names_refuse(const char *path, size_t top, bool allow_config,
    const struct path_facts *facts, struct verdict *v)
{
	char dir[PATH_MAX];

	for (const char *slash = strchr(path + top, '/');
	     slash != NULL && slash - path < PATH_MAX;
	     slash = strchr(slash + 1, '/')) {
		const struct git_name *name = find_name(slash + 1);
		bool is_last = strchr(slash + 1, '/') == NULL;

		memcpy(dir, path, slash - path);
		dir[slash - path] = '\0';
		if (is_object_name(slash + 1) && is_old_git_dir(dir, facts))
			return refuse(
			    v, PROTECTION_GIT_POINTER, GIT_POINTER_REASON);
		if (is_last && !allow_config && !facts->directory &&
		    git_names_holds_remotes(dir, facts))
			return refuse(
			    v, PROTECTION_GIT_CONFIG, GIT_CONFIG_REASON);
		/* git would move the references, and then be refused its key.
		 */
		if (!allow_config &&
		    strncasecmp(slash + 1, MIGRATION, strlen(MIGRATION)) == 0 &&
		    is_old_git_dir(dir, facts))
			return refuse(
			    v, PROTECTION_GIT_CONFIG, GIT_CONFIG_REASON);
		/* What lies under objects and refs completes nothing. */
		if (name == NULL || (name->part != 0 && !is_last) ||
		    (allow_config && name->protection == PROTECTION_GIT_CONFIG))
			continue;
		if (refuse_in(dir, name, path, facts, v))
			return true;
	}
	return git_names_is_old_dot_git(path, facts) &&
	    !S_ISDIR(facts->type(facts->arg, path)) &&
	    refuse(v, PROTECTION_GIT_POINTER, GIT_POINTER_REASON);
}

bool
git_names_is_old_dot_git(const char *path, const struct path_facts *facts)
{
	return is_dot_git(path) && is_old(path, facts);
}

/*
 * A bare repository may hold worktrees too, so only these are git's there,
 * unless it lies in a .git or has a name such as .bare.
 */
static bool
is_gits_entry(const char *dir, const char *rest)
{
	static const char *const own[] = { "info", "lfs", "logs", "lost-found",
		"modules", "NOTES_MERGE_WORKTREE", "objects", "rebase-apply",
		"rebase-merge", "refs", "reftable", "rr-cache", "sequencer",
		"svn", "worktrees" };

	for (size_t i = 0; i < NITEMS(own); i++)
		if (fold_skip(rest, own[i]) != NULL)
			return true;
	return strchr(rest, '/') == NULL || *path_name(dir) == '.' ||
	    git_names_place(dir) != GIT_PLACE_OUTSIDE;
}

bool
git_names_is_inside(
    const char *path, size_t top, const struct path_facts *facts)
{
	for (const char *slash = strchr(path + top, '/'); slash != NULL;
	     slash = strchr(slash + 1, '/')) {
		autofree char *dir = xstrndup(path, slash - path);

		if (is_gits_entry(dir, slash + 1) && is_old_git_dir(dir, facts))
			return true;
	}
	return false;
}

static const char *
after_component(const char *path, const char *name)
{
	for (const char *slash = strchr(path, '/'); slash != NULL;
	     slash = strchr(slash + 1, '/'))
		if (path_within(slash + 1, name))
			return slash + 1 + strlen(name);
	return NULL;
}

enum git_place
git_names_place(const char *path)
{
	const char *rest = after_component(path, ".git");

	if (rest == NULL)
		return GIT_PLACE_OUTSIDE;
	return after_component(rest, "refs") ? GIT_PLACE_REFS :
					       GIT_PLACE_DOT_GIT;
}

bool
git_names_asks_maker(const char *name)
{
	const struct git_name *found = find_name(name);

	return found != NULL ? found->lock : fold_skip(name, ".git") != NULL;
}

bool
git_names_asks_siblings(const char *name)
{
	const struct git_name *found = find_name(name);

	return found != NULL && found->part != 0;
}
