/* The calling user, the project, and sbx-run's directories for that project. */
#pragma once

#include <sys/types.h>

#include "util/error.h"

/* Paths are absolute and resolved.  Loading creates nothing. */
struct context {
	uid_t uid;
	char *self;	 /* this program */
	char *cwd;	 /* the policy's working directory, and our own */
	char *start_dir; /* the command's: cwd, except after context_enter */
	char *home;	 /* may not exist */
	char *repo; /* nearest directory at or above cwd with .git, or NULL */
	char *project; /* repo, or cwd */
	char *key;     /* names the project in our directories */

	char *config_dir; /* $XDG_CONFIG_HOME/sbx-run */
	char *state_dir;  /* $XDG_STATE_HOME/sbx-run; not for the sandbox */
	char *cache_base; /* $XDG_CACHE_HOME/sbx-run, for all projects */
	char *temp_base;  /* /var/tmp/sbx-run-UID, for all projects */

	/* The sandboxed command writes here.  They are kept from run to run. */
	char *tmpdir;	    /* temp_base/KEY */
	char *cache;	    /* cache_base/KEY/cache */
	char *private_home; /* cache_base/KEY/home */
	/*
	 * Landlock's private home.  Bubblewrap shows the first at the real
	 * home's path, so it holds mount points, and paths that work only
	 * there.
	 */
	char *second_home;
	/* The same on macOS, for programs that ask confstr(3).  Or NULL. */
	char *user_temp, *user_cache;
};

int context_load(struct context *, struct error *);
/*
 * For --project: changes to dir and loads the context again, as if we had been
 * started there.  Only start_dir stays.
 */
int context_enter(struct context *, const char *dir, struct error *);
/* What key would be for that project.  The caller frees it. */
char *context_key(const char *project);
void context_free(struct context *);
/* Whether home is a directory, other than "/". */
bool context_has_home(const struct context *);
/*
 * Whether we are root, and can write a project that another user owns.  Not if
 * it holds that user's home, where no rule knows what to hide and protect.
 */
bool context_is_anothers_checkout(const struct context *);
const char *context_private_home(const struct context *, bool second);

/*
 * Creates the command's directories, but the homes only if home is true.
 * Fails if one is a symlink or belongs to another user.
 */
int context_make_dirs(const struct context *, bool home, struct error *);

/* The resolved path of this program, or NULL.  In each platform's self.c. */
char *context_self(void);
/* Sets user_temp and user_cache.  In each platform's user_dirs.c. */
void context_find_user_dirs(struct context *);

/*
 * Whether a resolved path is where commands write by default: in the project,
 * unless that holds the home directory, or in any project's cache or $TMPDIR.
 */
bool context_is_workspace(const struct context *, const char *path);
/*
 * A path from a tool's settings, which may start with a word for the home
 * directory.  NULL if it is NULL or relative.  The caller frees it.
 */
char *context_expand_home(const struct context *, const char *value);
