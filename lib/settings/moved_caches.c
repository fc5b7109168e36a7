#include <limits.h>
#include <string.h>
#include <unistd.h>

#include "settings/moved_caches.h"
#include "settings/tool_caches.h"
#include "settings/tool_values.h"
#include "syntax/redact_text.h"
#include "util/path.h"
#include "util/text.h"

#define LINKS_MAX 40

static const struct setting {
	const char *variable;
	const char *file; /* under the home directory */
	const char *key;  /* as allowed in struct redaction */
	enum redact_syntax syntax;
	bool main; /* the variable overrides it */
} table[] = {
	{ "npm_config_cache", ".npmrc", "cache", REDACT_NPMRC, true },
	{ "YARN_CACHE_FOLDER", ".yarnrc", "cache-folder", REDACT_WORDS, true },
	{ "PNPM_HOME", ".npmrc", "store-dir", REDACT_NPMRC, false },
	{ "PNPM_HOME", ".config/pnpm/rc", "store-dir", REDACT_NPMRC, false },
	{ "PNPM_HOME", ".config/pnpm/config.yaml", "storeDir", REDACT_YAML,
	    false },
	{ "PIP_CACHE_DIR", ".config/pip/pip.conf", "global.cache-dir",
	    REDACT_INI, true },
	{ "PIP_CACHE_DIR", ".pip/pip.conf", "global.cache-dir", REDACT_INI,
	    true },
	{ "UV_CACHE_DIR", ".config/uv/uv.toml", "cache-dir", REDACT_TOML,
	    true },
	{ "POETRY_CACHE_DIR", ".config/pypoetry/config.toml", "cache-dir",
	    REDACT_TOML, true },
	{ "POETRY_CACHE_DIR", ".config/pypoetry/config.toml",
	    "virtualenvs.path", REDACT_TOML, false },
	{ "CCACHE_DIR", ".ccache/ccache.conf", "cache-dir", REDACT_NPMRC,
	    true },
	{ "CCACHE_DIR", ".config/ccache/ccache.conf", "cache-dir", REDACT_NPMRC,
	    true },
	{ "GOCACHE", ".config/go/env", "GOCACHE", REDACT_NPMRC, true },
	{ "GOPATH", ".config/go/env", "GOPATH", REDACT_NPMRC, true },
	{ "GOMODCACHE", ".config/go/env", "GOMODCACHE", REDACT_NPMRC, true },
	{ "MAVEN_OPTS", ".m2/settings.xml", "localRepository", REDACT_XML,
	    true },
	{ "CONDA_PKGS_DIRS", ".condarc", "pkgs-dirs pkgs-dirs.*", REDACT_YAML,
	    true },
	{ "CONDA_PKGS_DIRS", ".condarc", "envs-dirs envs-dirs.*", REDACT_YAML,
	    false },
};

static const char *const pnpm_variables[] = { "npm_config_store_dir",
	"NPM_CONFIG_STORE_DIR", "pnpm_config_store_dir" };

/* Of a list, conda writes to the first.  Otherwise the last value counts. */
static char *
choose_value(const struct setting *setting, const struct strv *values)
{
	if (!text_ends(setting->key, "*"))
		return xstrdup(values->v[values->n - 1]);

	const char *first = values->v[0] + strspn(values->v[0], "[ ");
	return redact_text_trim(first, redact_text_span(first, ",]"));
}

/* Then a command could have written the file, or a link on the way to it. */
static bool
leads_through_workspace(
    const struct context *context, const char *path, int *links)
{
	autofree char *parent = path_parent(path), *dir = path_resolve(parent);
	autofree char *name = path_join(dir, path_name(path));
	char text[PATH_MAX] = "";

	if (strcmp(parent, path) == 0)
		return false;
	if (context_is_workspace(context, name) ||
	    leads_through_workspace(context, parent, links))
		return true;
	if (readlink(name, text, sizeof(text) - 1) < 0)
		return false;

	autofree char *next = path_join(dir, text);
	return ++*links > LINKS_MAX ||
	    leads_through_workspace(context, next, links);
}

/* The value in the user's file, or NULL. */
static char *
read_value(const struct context *context, const struct setting *setting)
{
	autofree char *path = tool_caches_follow(context, setting->file);
	autostrv struct strv values = { 0 };

	tool_values_read(path, setting->syntax, setting->key, &values);
	if (values.n == 0 ||
	    leads_through_workspace(context, path, &(int){ 0 }))
		return NULL;
	autofree char *quoted = choose_value(setting, &values);
	return redact_text_unquote(quoted);
}

/* That value, if it is an absolute path. */
static char *
read_path(const struct context *context, const struct setting *setting)
{
	autofree char *value = read_value(context, setting);

	/* The first of its entries holds the cache. */
	if (value != NULL && strcmp(setting->key, "GOPATH") == 0)
		value[strcspn(value, ":")] = '\0';
	autofree char *dir = context_expand_home(context, value);
	return dir != NULL && strchr(dir, '$') == NULL ? TAKE(dir) : NULL;
}

char *
moved_caches_main(const struct context *context, const char *variable)
{
	char *dir = NULL;

	for (size_t i = 0; i < NITEMS(table) && dir == NULL; i++)
		if (table[i].main && strcmp(table[i].variable, variable) == 0)
			dir = read_path(context, &table[i]);
	return dir;
}

void
moved_caches_others(const struct context *context, const char *variable,
    struct moved_caches *found)
{
	for (size_t i = 0; i < NITEMS(table); i++) {
		char *dir =
		    !table[i].main && strcmp(table[i].variable, variable) == 0 ?
		    read_path(context, &table[i]) :
		    NULL;

		if (dir != NULL)
			VEC_PUSH(
			    found, (struct moved_cache){ dir, table[i].file });
	}
	if (strcmp(variable, "PNPM_HOME") != 0)
		return;
	for (size_t i = 0; i < NITEMS(pnpm_variables); i++) {
		char *dir =
		    context_expand_home(context, getenv(pnpm_variables[i]));

		if (dir != NULL)
			VEC_PUSH(found, (struct moved_cache){ dir, NULL });
	}
}

bool
moved_caches_has_pnpm_store(const struct context *context)
{
	for (size_t i = 0; i < NITEMS(table); i++) {
		autofree char *value =
		    strcmp(table[i].variable, "PNPM_HOME") == 0 ?
		    read_value(context, &table[i]) :
		    NULL;

		if (value != NULL)
			return true;
	}
	for (size_t i = 0; i < NITEMS(pnpm_variables); i++)
		if (getenv(pnpm_variables[i]) != NULL)
			return true;
	return false;
}

const char *
moved_caches_key(
    const struct context *context, const char *variable, const char *file)
{
	for (size_t i = 0; i < NITEMS(table); i++) {
		if (!table[i].main || strcmp(table[i].variable, variable) != 0)
			continue;
		autofree char *used =
		    tool_caches_follow(context, table[i].file);
		autofree char *dir = strcmp(file, table[i].file) == 0 ||
			strcmp(file, used) == 0 ?
		    read_path(context, &table[i]) :
		    NULL;

		if (dir != NULL)
			return table[i].key;
	}
	return NULL;
}
