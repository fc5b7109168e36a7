#include <sys/stat.h>

#include <fcntl.h>
#include <pwd.h>
#include <string.h>
#include <unistd.h>

#include "settings/moved_caches.h"
#include "settings/path_expand.h"
#include "settings/tool_caches.h"
#include "util/dir.h"
#include "util/fd.h"
#include "util/path.h"
#include "util/text.h"

static const struct tool_cache table[] = {
	{ "npm_config_cache", "npm", ".npm", false },
	{ "PIP_CACHE_DIR", "pip", ".cache/pip", false },
	{ "UV_CACHE_DIR", "uv", ".cache/uv", false },
	{ "GOCACHE", "go-build", ".cache/go-build", false },
	{ "CCACHE_DIR", "ccache", ".cache/ccache", false },
	{ "DENO_DIR", "deno", ".cache/deno", false },
	{ "PRE_COMMIT_HOME", "pre-commit", ".cache/pre-commit", false },
	{ "npm_package_config_node_gyp_devdir", "node-gyp", ".cache/node-gyp",
	    false },
	{ "COREPACK_HOME", "corepack", ".cache/node/corepack", false },
	{ "YARN_CACHE_FOLDER", "yarn", ".cache/yarn", false },
	{ "YARN_GLOBAL_FOLDER", "yarn-global", ".yarn/berry", false },
	{ "PNPM_HOME", "pnpm", ".local/share/pnpm", false },
	{ "BUN_INSTALL_CACHE_DIR", "bun", ".bun/install/cache", false },
	{ "POETRY_CACHE_DIR", "poetry", ".cache/pypoetry", false },
	{ "PIPENV_CACHE_DIR", "pipenv", ".cache/pipenv", false },
	{ "PDM_CACHE_DIR", "pdm", ".cache/pdm", false },
	{ "VIRTUALENV_OVERRIDE_APP_DATA", "virtualenv",
	    ".local/share/virtualenv", false },
	{ "UV_TOOL_DIR", "uv-tools", ".local/share/uv/tools", false },
	{ "CARGO_HOME", "cargo", ".cargo", false },
	{ "GOPATH", "go", "go", false },
	{ "GOMODCACHE", "go/pkg/mod", "go/pkg/mod", false },
	{ "MAVEN_USER_HOME", "maven", ".m2", false },
	{ "MAVEN_OPTS", "maven/repository", ".m2/repository", true },
	{ "GRADLE_USER_HOME", "gradle", ".gradle", false },
	{ "CONDA_PKGS_DIRS", "conda", ".conda/pkgs", false },
	{ "BUNDLE_USER_CACHE", "bundle", ".bundle/cache", false },
	{ "GEM_HOME", "gem", NULL, false },
	{ "GEM_SPEC_CACHE", "gem-specs", ".local/share/gem/specs", false },
	{ "CUDA_CACHE_PATH", "cuda", ".nv/ComputeCache", false },
	{ "TRITON_CACHE_DIR", "triton", ".triton/cache", false },
};

bool
tool_caches_is_builtin(const struct entry *entry)
{
	return text_starts(entry->origin.file, "profile ");
}

const struct tool_cache *
tool_caches_named(const char *variable)
{
	for (size_t i = 0; i < NITEMS(table); i++)
		if (strcmp(table[i].variable, variable) == 0)
			return &table[i];
	return NULL;
}

const struct tool_cache *
tool_caches_find(const struct entry *set)
{
	return tool_caches_is_builtin(set) ? tool_caches_named(set->value) :
					     NULL;
}

static const char *
path_in(const char *variable)
{
	const char *value = getenv(variable);

	return value != NULL && value[0] == '/' ? value : NULL;
}

void
tool_caches_follow_all(
    const struct context *context, const char *path, struct strv *places)
{
	/* A usual place, its variable, and what is added to the value. */
	static const char *const moves[][3] = {
		{ ".cache", "XDG_CACHE_HOME", "" },
		{ ".local/share/mamba", "MAMBA_ROOT_PREFIX", "" },
		{ ".local/share", "XDG_DATA_HOME", "" },
		{ ".yarn/berry", "XDG_DATA_HOME", "/yarn/berry" },
		{ ".cargo", "CARGO_HOME", "" },
		{ ".gradle", "GRADLE_USER_HOME", "" },
		{ ".npmrc", "npm_config_userconfig", "" },
		{ ".npmrc", "NPM_CONFIG_USERCONFIG", "" },
		{ ".gitconfig", "GIT_CONFIG_GLOBAL", "" },
		{ ".config/pip/pip.conf", "PIP_CONFIG_FILE", "" },
		{ ".docker", "DOCKER_CONFIG", "" },
		{ ".config/gh", "GH_CONFIG_DIR", "" },
		{ ".config", "XDG_CONFIG_HOME", "" },
	};

	for (size_t i = 0; i < NITEMS(moves); i++) {
		const char *base = path_within(path, moves[i][0]) ?
		    path_in(moves[i][1]) :
		    NULL;

		if (base != NULL)
			strv_push(places,
			    xasprintf("%s%s%s", base, moves[i][2],
				path + strlen(moves[i][0])));
	}
	autofree char *go = path_within(path, "go") ?
	    tool_caches_chosen(context, tool_caches_named("GOPATH")) :
	    NULL;
	if (go != NULL)
		strv_push(places, xasprintf("%s%s", go, path + strlen("go")));
}

char *
tool_caches_follow(const struct context *context, const char *path)
{
	autostrv struct strv places = { 0 };

	tool_caches_follow_all(context, path, &places);
	return places.n > 0 ? xstrdup(places.v[0]) :
			      path_join(context->home, path);
}

char *
tool_caches_chosen(const struct context *context, const struct tool_cache *tool)
{
	const char *set = tool->options ? NULL : path_in(tool->variable);

	return set != NULL ? xstrndup(set, strcspn(set, ":")) :
			     moved_caches_main(context, tool->variable);
}

char *
tool_caches_place(const struct context *context, const struct tool_cache *tool)
{
	char *chosen = tool_caches_chosen(context, tool);

	if (chosen != NULL)
		return chosen;
	return tool->usual ? tool_caches_follow(context, tool->usual) :
			     xstrdup("/");
}

char *
tool_caches_directory(const struct context *context, const struct entry *entry)
{
	if (tool_caches_is_builtin(entry) && text_starts(entry->text, "~/"))
		return tool_caches_follow(context, entry->text + strlen("~/"));
	return xstrdup(entry->value);
}

/* Java takes the home directory from the user database, and ignores HOME. */
static bool
has_another_home(const struct context *context, const struct tool_cache *tool)
{
	if (!text_starts(tool->variable, "MAVEN_") &&
	    !text_starts(tool->variable, "GRADLE_"))
		return false;

	const struct passwd *user = getpwuid(context->uid);
	autofree char *home = user ? realpath(user->pw_dir, NULL) : NULL;
	return home == NULL || strcmp(home, context->home) != 0;
}

bool
tool_caches_can_write(const struct context *context, const struct settings *s,
    const char *place, const struct strv *layered)
{
	autofree char *resolved = layered->n ? path_resolve(place) : NULL;

	if (path_expand_covers_narrowly(
		s, KEY_ALLOW_WRITE, place, context->home))
		return true;
	VEC_FOREACH(dir, layered)
		if (path_within(resolved, *dir))
			return true;
	return false;
}

bool
tool_caches_is_needless(const struct context *context, const struct settings *s,
    const struct entry *set, const struct strv *layered)
{
	const struct tool_cache *tool = tool_caches_find(set);

	if (tool == NULL || has_another_home(context, tool))
		return false;
	/* What an earlier run has left in the other place stays in use. */
	if (settings_bool(s, KEY_PRIVATE_HOME)) {
		autofree char *moved = path_join(context->cache, tool->moved);
		autofree char *real = path_resolve(moved);

		return (strcmp(real, moved) != 0 || access(moved, F_OK) < 0) &&
		    path_in(tool->variable) == NULL && tool->usual != NULL;
	}
	autofree char *place = tool_caches_place(context, tool);
	return tool_caches_can_write(context, s, place, layered);
}

void
tool_caches_unlink(const struct context *context, const struct settings *s,
    const struct strv *layered)
{
	VEC_FOREACH(set, settings_list(s, KEY_ENV_SET)) {
		const struct tool_cache *tool = tool_caches_find(set);
		struct stat st;

		if (tool == NULL || strchr(tool->moved, '/') != NULL)
			continue;
		autofree char *moved = path_join(context->cache, tool->moved);
		if (lstat(moved, &st) == 0 && S_ISLNK(st.st_mode) &&
		    !tool_caches_is_needless(context, s, set, layered))
			unlink(moved);
	}
}

void
tool_caches_remove_copy(const char *path)
{
	autofree char *parent = path_parent(path);
	struct stat st;

	if (lstat(path, &st) < 0 || st.st_mtime != TOOL_CACHES_COPY_TIME)
		return;
	autoclose int dir = dir_open(AT_FDCWD, parent);
	if (dir >= 0)
		unlinkat(dir, path_name(path), 0);
}
