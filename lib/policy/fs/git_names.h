/*
 * The names through which any repository makes git run commands, judged where
 * they are used.  git.c protects more, in the repositories known at launch.
 */
#pragma once

#include "policy/fs/paths.h"

#define GIT_HOOKS_REASON "protected: git runs these hooks"
#define GIT_CONFIG_REASON \
	"protected: git's configuration can name commands to run"
#define GIT_INCLUDE_REASON "protected: git's configuration includes it"
#define GIT_POINTER_REASON \
	"protected: it tells git where to find hooks and configuration"
#define GIT_BARE_REASON \
	"protected: it would make its directory a bare repository"

/*
 * Judges the components of a resolved path after its first top bytes.  If one
 * is protected, fills in the verdict's reason and protection.
 */
bool git_names_refuse(const char *path, size_t top, bool allow_config,
    const struct path_facts *, struct verdict *);

/* Whether path lies in a git directory that the command did not make. */
bool git_names_is_inside(
    const char *path, size_t top, const struct path_facts *);
/* Whether each file in path defines a remote, in one of git's old ways. */
bool git_names_holds_remotes(const char *path, const struct path_facts *);

enum git_place {
	GIT_PLACE_OUTSIDE,
	GIT_PLACE_DOT_GIT, /* at or under a .git */
	GIT_PLACE_REFS,	   /* and there at or under a refs */
};

enum git_place git_names_place(const char *path);

/* Whether the last component is .git, and the command did not make it. */
bool git_names_is_old_dot_git(const char *path, const struct path_facts *);
/* Whether the verdict on a file of this name asks who made the file. */
bool git_names_asks_maker(const char *name);
/* Whether the verdict on this name depends on the others in its directory. */
bool git_names_asks_siblings(const char *name);
