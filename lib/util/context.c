#include <sys/stat.h>

#include <errno.h>
#include <pwd.h>
#include <sha2.h>
#include <string.h>
#include <unistd.h>

#include "util/context.h"
#include "util/file.h"
#include "util/path.h"
#include "util/text.h"

static char *
find_home(uid_t uid)
{
	const char *home = getenv("HOME");

	if (home == NULL || home[0] != '/') {
		const struct passwd *user = getpwuid(uid);

		home = user && user->pw_dir[0] == '/' ? user->pw_dir :
							"/nonexistent";
	}
	return path_resolve(home);
}

/* The nearest directory at or above cwd that holds a .git, or NULL. */
static char *
find_repo(const char *cwd)
{
	autofree char *dir = xstrdup(cwd);
	struct stat st;

	for (;;) {
		autofree char *git = path_join(dir, ".git");

		if (lstat(git, &st) == 0)
			return TAKE(dir);
		if (strcmp(dir, "/") == 0)
			return NULL;
		autofree char *child = dir;
		dir = path_parent(child);
	}
}

/*
 * Names a project's directories by a hash of its path, so that no choice of
 * path makes two projects share them.
 */
char *
context_key(const char *project)
{
	char hex[SHA256_DIGEST_STRING_LENGTH];

	SHA256Data((const uint8_t *)project, strlen(project), hex);
	return xstrndup(hex, 20);
}

static char *
xdg_dir(const char *variable, const char *home, const char *usual)
{
	const char *set = getenv(variable);
	autofree char *base = path_join(home, set && *set == '/' ? set : usual);
	autofree char *dir = path_join(base, "sbx-run");

	return path_resolve(dir);
}

/* Whether uid owns and can write dir, or its nearest existing ancestor. */
static bool
can_own(const char *dir, uid_t uid)
{
	autofree char *at = xstrdup(dir);
	struct stat st;

	while (stat(at, &st) < 0) {
		if (errno != ENOENT)
			return false;
		autofree char *child = at;
		at = path_parent(child);
	}
	return st.st_uid == uid && strcmp(at, "/") != 0 &&
	    access(at, W_OK) == 0;
}

int
context_load(struct context *c, struct error *err)
{
	*c = (struct context){ .uid = geteuid() };
	if ((c->cwd = getcwd(NULL, 0)) == NULL || c->cwd[0] != '/')
		return error_sys(err, "cannot find the working directory");
	if ((c->self = context_self()) == NULL)
		return error_sys(err, "cannot find this program's own file");
	c->start_dir = xstrdup(c->cwd);
	c->home = find_home(c->uid);
	c->repo = find_repo(c->cwd);
	c->project = xstrdup(c->repo ? c->repo : c->cwd);
	c->key = context_key(c->project);

	c->config_dir = xdg_dir("XDG_CONFIG_HOME", c->home, ".config");
	c->state_dir = xdg_dir("XDG_STATE_HOME", c->home, ".local/state");
	c->cache_base = xdg_dir("XDG_CACHE_HOME", c->home, ".cache");

	autofree char *shared = path_resolve(
	    access("/var/tmp", W_OK | X_OK) == 0 ? "/var/tmp" : "/tmp");
	c->temp_base = xasprintf("%s/sbx-run-%u", shared, (unsigned)c->uid);
	if (!can_own(c->cache_base, c->uid)) {
		free(c->cache_base);
		c->cache_base = path_join(c->temp_base, "caches");
	}
	c->tmpdir = path_join(c->temp_base, c->key);
	c->cache = xasprintf("%s/%s/cache", c->cache_base, c->key);
	c->private_home = xasprintf("%s/%s/home", c->cache_base, c->key);
	c->second_home = xasprintf("%s-landlock", c->private_home);
	context_find_user_dirs(c);
	return 0;
}

int
context_enter(struct context *c, const char *dir, struct error *err)
{
	if (chdir(dir) < 0)
		return error_sys(err, "cannot enter the project %s", dir);
	autofree char *start_dir = TAKE(c->start_dir);
	context_free(c);
	if (context_load(c, err) < 0)
		return -1;
	free(c->start_dir);
	c->start_dir = TAKE(start_dir);
	return 0;
}

void
context_free(struct context *c)
{
	char *owned[] = { c->self, c->cwd, c->start_dir, c->home, c->repo,
		c->project, c->key, c->config_dir, c->state_dir, c->cache_base,
		c->temp_base, c->tmpdir, c->cache, c->user_temp, c->user_cache,
		c->private_home, c->second_home };

	for (size_t i = 0; i < NITEMS(owned); i++)
		free(owned[i]);
	*c = (struct context){ 0 };
}

bool
context_has_home(const struct context *c)
{
	struct stat st;

	return c->home[1] != '\0' && stat(c->home, &st) == 0 &&
	    S_ISDIR(st.st_mode);
}

bool
context_is_anothers_checkout(const struct context *c)
{
	struct stat st;

	if (c->uid != 0 || stat(c->project, &st) < 0 || st.st_uid == 0 ||
	    access(c->project, W_OK) < 0)
		return false;

	const struct passwd *user = getpwuid(st.st_uid);
	autofree char *home = user ? path_resolve(user->pw_dir) : NULL;
	return home == NULL || !path_within(home, c->project);
}

const char *
context_private_home(const struct context *c, bool second)
{
	return second ? c->second_home : c->private_home;
}

/* Makes sure that dir is a real directory, owned by uid, with mode 0700. */
static int
make_private(const char *dir, uid_t uid, struct error *err)
{
	struct stat st;

	if (lstat(dir, &st) < 0) {
		if (file_make_dirs(dir, 0700, err) < 0)
			return -1;
		if (lstat(dir, &st) < 0)
			return error_sys(err, "cannot use %s", dir);
	}
	if (!S_ISDIR(st.st_mode))
		return error_set(
		    err, "refusing to use %s: it is a link or a file", dir);
	if (st.st_uid != uid)
		return error_set(err,
		    "refusing to use %s: it belongs to user %u", dir,
		    (unsigned)st.st_uid);
	/*
	 * An earlier sandboxed command may have changed the directory's mode.
	 */
	if ((st.st_mode & 0777) != 0700 && chmod(dir, 0700) < 0)
		return error_sys(err, "cannot make %s private", dir);
	return 0;
}

int
context_make_dirs(const struct context *c, bool home, struct error *err)
{
	autofree char *caches = path_parent(c->cache);
	const char *dirs[] = { c->temp_base, c->tmpdir, caches, c->cache,
		c->user_temp, c->user_cache, home ? c->private_home : NULL,
		home ? c->second_home : NULL };

	for (size_t i = 0; i < NITEMS(dirs); i++)
		if (dirs[i] != NULL && make_private(dirs[i], c->uid, err) < 0)
			return -1;
	return 0;
}

char *
context_expand_home(const struct context *context, const char *value)
{
	/* The last two are Maven's. */
	static const char *const homes[] = { "~/", "$HOME/", "${HOME}/",
		"${user.home}/", "${env.HOME}/" };

	if (value == NULL)
		return NULL;
	for (size_t i = 0; i < NITEMS(homes); i++)
		if (text_skip(&value, homes[i]))
			return xasprintf("%s/%s", context->home, value);
	return *value == '/' ? xstrdup(value) : NULL;
}

bool
context_is_workspace(const struct context *context, const char *path)
{
	return path_within(path, context->temp_base) ||
	    path_within(path, context->cache_base) ||
	    (path_within(path, context->project) &&
		!path_within(context->home, context->project));
}
