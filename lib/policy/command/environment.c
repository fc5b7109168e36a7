#include <ctype.h>
#include <fnmatch.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

#include "policy/command/environment.h"
#include "policy/command/tool_variables.h"
#include "settings/merge.h"
#include "settings/path_expand.h"
#include "settings/tool_caches.h"
#include "syntax/redact.h"
#include "syntax/registry_urls.h"
#include "util/compat.h"
#include "util/msg.h"
#include "util/path.h"
#include "util/text.h"

#define CACHE "SBX_RUN_CACHE"

/* Each list holds fnmatch(3) patterns that ignore case, and ends with NULL. */

/*
 * The caller's proxies cannot be reached from inside, and may hold a password.
 */
static const char *const proxies[] = { "*http_proxy", "*https_proxy",
	"all_proxy", "no_proxy", "ftp_proxy", "grpc_proxy", "rsync_proxy",
	"socks*_proxy", "npm_config_*proxy", "pip_proxy", "yarn_proxy", NULL };
static const char *const java_options[] = { "*java*_options", "java_opts",
	"maven_opts", "gradle_opts", "sbt_opts", NULL };
static const char *const java_proxies[] = { "-D*.proxy*=*", "-DsocksProxy*",
	"-Djava.net.socks.*", NULL };
/*
 * These name desktop sockets that the sandbox blocks.  Unset them, so that
 * programs run headless and do not fail to connect.
 */
static const char *const desktop[] = { "DISPLAY", "WAYLAND_DISPLAY",
	"DBUS_SESSION_BUS_ADDRESS", "XDG_RUNTIME_DIR", "GPG_AGENT_INFO", NULL };
/*
 * The first two refer to processes outside. npm reads its cache variable in
 * either case, and might prefer the caller's to the one that we set.
 */
static const char *const useless[] = { "WSL_INTEROP", "SSH_AGENT_PID",
	"npm_config_cache", NULL };
static const char *const registries[] = { "*_registry*", "*:registry",
	"*_index*", "*_find_links", "goproxy", "gosumdb", "conda_*channel*",
	"bundle_mirror__*", NULL };
static const char *const comma_lists[] = { "goproxy", "uv_find_links",
	"conda_*channels", NULL };
static const char *const temporary[] = { "TMP", "TEMP", "TEMPDIR", NULL };

static bool
is_in(const char *const *patterns, const char *name)
{
	for (; *patterns != NULL; patterns++) {
		const char *p = *patterns;

		/* Rule out most names cheaply before calling fnmatch(3). */
		if ((*p == '*' || (*p | 0x20) == (*name | 0x20)) &&
		    (*p != '*' || strchr(name, '_') != NULL) &&
		    fnmatch(p, name, FNM_CASEFOLD) == 0)
			return true;
	}
	return false;
}

/*
 * The highest source with a pattern for name under key, or -1.  A bare "*"
 * counts only if match_star is set.
 */
static int
matched_by(
    const struct settings *s, enum key key, const char *name, bool match_star)
{
	const struct entries *list = settings_list(s, key);

	for (size_t i = list->n; i-- > 0;)
		if ((match_star || strcmp(list->v[i].value, "*") != 0) &&
		    fnmatch(list->v[i].value, name, 0) == 0)
			return (int)list->v[i].origin.source;
	return -1;
}

static bool
is_kept(const struct settings *s, const char *name)
{
	return matched_by(s, KEY_ENV_KEEP, name, true) >= 0;
}

/*
 * Whether environment.unset removes name.  A bare "*" removes only inherited
 * variables, not those that we add.  Only a managed keep overrides a managed
 * unset.
 */
static bool
is_removed(const struct settings *s, const char *name, bool inherited)
{
	int unset = matched_by(s, KEY_ENV_UNSET, name, inherited);

	if (unset == SOURCE_MANAGED)
		return matched_by(s, KEY_ENV_KEEP, name, true) !=
		    SOURCE_MANAGED;
	return unset >= 0 && !is_kept(s, name);
}

/* Whether it decides what runs.  With no PATH a shell searches ".". */
static bool
steers(const char *name)
{
	return redact_matches("path home *-config-* yarn-* pip-* uv-* go[!o]* "
			      "cargo-* docker-* kubeconfig aws-profile",
		   name) &&
	    !redact_mentions_secret(name);
}

/* Whether the user's own rules would remove it, with no project. */
static bool
is_removed_by_user(const struct settings *s, const char *name)
{
	if (matched_by(s, KEY_ENV_UNSET, name, true) == SOURCE_MANAGED)
		return true;
	VEC_FOREACH(keep, settings_dropped(s))
		if (keep->key == KEY_ENV_KEEP &&
		    fnmatch(keep->value, name, 0) == 0)
			return false;
	VEC_FOREACH(unset, settings_list(s, KEY_ENV_UNSET))
		if (unset->origin.source != SOURCE_PROJECT &&
		    fnmatch(unset->value, name, 0) == 0)
			return true;
	return false;
}

/* As is_removed, for a command outside, which no project may steer. */
static bool
is_removed_outside(const struct settings *s, const char *name)
{
	return is_removed(s, name, true) &&
	    (!steers(name) || is_removed_by_user(s, name));
}

/* Whether it names a registry, and a built-in profile alone keeps it. */
static bool
is_profiles_registry(const struct settings *s, const char *name)
{
	if (!is_in(registries, name) || !is_kept(s, name))
		return false;
	VEC_FOREACH(keep, settings_list(s, KEY_ENV_KEEP))
		if (!tool_caches_is_builtin(keep) &&
		    fnmatch(keep->value, name, 0) == 0)
			return false;
	return matched_by(s, KEY_ENV_UNSET, name, true) >= 0;
}

/* Or NULL.  The user can remove it by name, which no other keep gives way to.
 */
static char *
registry_value(const struct settings *s, const char *name, const char *value)
{
	if (value == NULL || matched_by(s, KEY_ENV_UNSET, name, false) >= 0)
		return NULL;
	return registry_urls_redact(
	    value, is_in(comma_lists, name) ? ",|" : " \t\n");
}

enum variable_fate
environment_fate(const struct settings *s, const char *name)
{
	VEC_FOREACH(set, settings_list(s, KEY_ENV_SET))
		if (strcmp(set->value, name) == 0)
			return VARIABLE_KEPT;
	if (is_profiles_registry(s, name)) {
		autofree char *urls = registry_value(s, name, getenv(name));

		return urls != NULL ? VARIABLE_KEPT : VARIABLE_DENIED;
	}
	if (!is_removed(s, name, true))
		return VARIABLE_KEPT;
	return is_removed(s, name, false) ? VARIABLE_DENIED : VARIABLE_UNLISTED;
}

/* Whether the Unix socket at path is allowed.  NULL asks whether any is. */
static bool
is_socket_allowed(const struct settings *s, const char *path)
{
	if (settings_bool(s, KEY_ALLOW_ALL_UNIX_SOCKETS))
		return true;
	VEC_FOREACH(entry, settings_list(s, KEY_ALLOW_UNIX_SOCKETS)) {
		if (path == NULL || path_expand_covers(entry, path))
			return true;
		autofree char *wanted = path_resolve(path);
		autofree char *allowed = path_resolve(entry->value);
		if (path_within(wanted, allowed))
			return true;
	}
	return false;
}

static bool
works_inside(const struct settings *s, const char *name, const char *value)
{
	if (is_in(proxies, name))
		return false;
	if (is_kept(s, name) || strcmp(name, "npm_config_cache") == 0)
		return true;
	if (strcmp(name, "SSH_AUTH_SOCK") == 0)
		return value[0] == '/' && is_socket_allowed(s, value);
	if (is_in(desktop, name))
		return is_socket_allowed(s, NULL);
	return !is_in(useless, name);
}

static char *
without_java_proxies(const char *options)
{
	struct buf kept = { 0 };

	while (*options != '\0') {
		size_t space = strspn(options, " \t");
		size_t len = strcspn(options + space, " \t");
		autofree char *word = xstrndup(options + space, len);

		if (!is_in(java_proxies, word))
			buf_add(&kept, options, space + len);
		options += space + len;
	}
	return buf_take(&kept);
}

static void
inherit_registry(const struct settings *s, bool inside, const char *name,
    const char *value, struct strv *env)
{
	autofree char *urls = registry_value(s, name, value);

	if (urls != NULL)
		strv_push(env, xasprintf("%s=%s", name, urls));
	else if (inside && matched_by(s, KEY_ENV_UNSET, name, false) < 0)
		msg_notice("the command does not get %s: it may hold a secret "
			   "(allow: --keep-env %s)",
		    name, name);
}

/* Copies one NAME=VALUE of the caller's into env, unless it must be dropped. */
static void
inherit(const struct context *context, const struct settings *s, bool inside,
    const char *variable, struct strv *env)
{
	const char *equals = strchr(variable, '=');

	if (equals == NULL)
		return;
	autofree char *name = xstrndup(variable, equals - variable);
	if (inside ? is_removed(s, name, true) ||
		    !works_inside(s, name, equals + 1) :
		     is_removed_outside(s, name))
		return;
	if (inside && is_in(temporary, name) && equals[1] == '/') {
		strv_push(env, xasprintf("%s=%s", name, context->tmpdir));
	} else if (inside && is_in(java_options, name)) {
		autofree char *options = without_java_proxies(equals + 1);

		strv_push(env, xasprintf("%s=%s", name, options));
	} else if (is_profiles_registry(s, name)) {
		inherit_registry(s, inside, name, equals + 1, env);
	} else {
		strv_add(env, variable);
	}
}

void
environment_set_own(const struct settings *s, const char *name,
    const char *value, struct strv *env)
{
	if (!is_removed(s, name, false))
		strv_setenv(env, name, value);
}

/* The length of the $name or ${name} that s starts with, or 0. */
static size_t
reference_len(const char *s, const char *name)
{
	size_t len = strlen(name);

	if (s[0] != '$')
		return 0;
	if (s[1] == '{')
		return !strncmp(s + 2, name, len) && s[len + 2] == '}' ?
		    len + 3 :
		    0;
	if (strncmp(s + 1, name, len) != 0)
		return 0;
	return s[len + 1] == '_' || isalnum((uint8_t)s[len + 1]) ? 0 : len + 1;
}

/* Replaces references to the cache, and to the variable's own old value. */
static char *
expand(const struct context *context, const struct entry *set,
    const struct strv *env)
{
	struct buf value = { 0 };

	for (const char *s = set->detail; *s != '\0';) {
		size_t len = reference_len(s, CACHE);

		if (len > 0) {
			buf_adds(&value, context->cache);
		} else if ((len = reference_len(s, set->value)) > 0) {
			const char *old = strv_getenv(env, set->value);

			buf_adds(&value, old ? old : "");
		} else {
			buf_add(&value, s, len = 1);
		}
		s += len;
	}
	return buf_take(&value);
}

/* Whether an environment.set entry takes effect. */
static bool
applies(const struct settings *s, const struct entry *set, bool inside,
    const struct strv *env)
{
	const char *name = set->value;

	/*
	 * Sandboxed commands write the cache, so a command outside must not be
	 * pointed at it.
	 */
	if (!inside && strstr(set->detail, CACHE) != NULL)
		return false;
	if (set->origin.source == SOURCE_BUILTIN)
		return !is_removed(s, name, false) &&
		    !(is_kept(s, name) && strv_getenv(env, name) != NULL);
	return set->origin.source == SOURCE_MANAGED ||
	    matched_by(s, KEY_ENV_UNSET, name, false) != SOURCE_MANAGED ||
	    matched_by(s, KEY_ENV_KEEP, name, true) == SOURCE_MANAGED;
}

/* Orders entries by name, and then by their position in the list. */
static int
by_name(const void *a, const void *b)
{
	const struct entry *x = *(const struct entry *const *)a;
	const struct entry *y = *(const struct entry *const *)b;
	int order = strcmp(x->value, y->value);

	return order != 0 ? order : (x > y) - (x < y);
}

/*
 * Applies the last environment.set entry for each name.  New variables join env
 * only at the end, so that searching env stays cheap.
 */
static void
apply_sets(const struct context *context, const struct settings *s, bool inside,
    const struct strv *layered, struct strv *env)
{
	const struct entries *list = settings_list(s, KEY_ENV_SET);
	autofree const struct entry **sets =
	    xcalloc(list->n + 1, sizeof(void *));
	autostrv struct strv added = { 0 };

	for (size_t i = 0; i < list->n; i++)
		sets[i] = &list->v[i];
	qsort(sets, list->n, sizeof(void *), by_name);
	for (size_t i = 0; i < list->n; i++) {
		const char *name = sets[i]->value;

		if ((i + 1 < list->n &&
			strcmp(name, sets[i + 1]->value) == 0) ||
		    !applies(s, sets[i], inside, env) ||
		    tool_caches_is_needless(context, s, sets[i], layered))
			continue;
		autofree char *value = expand(context, sets[i], env);
		strv_unsetenv(env, name);
		strv_push(&added, xasprintf("%s=%s", name, value));
	}
	for (size_t i = 0; i < added.n; i++)
		strv_push(env, TAKE(added.v[i]));
}

/* gem puts a gem's programs beside it, once a profile has moved GEM_HOME. */
static void
add_gems_to_path(const struct context *context, struct strv *env)
{
	const char *gems = strv_getenv(env, "GEM_HOME");
	const char *old = strv_getenv(env, "PATH");

	if (gems == NULL || old == NULL || !path_within(gems, context->cache))
		return;
	autofree char *path = xasprintf("%s:%s/bin", old, gems);
	strv_setenv(env, "PATH", path);
}

/* Version managers look under HOME for what they have installed. */
static void
move_home(
    const struct context *context, const struct settings *s, struct strv *env)
{
	static const char *const managers[][2] = { { "ASDF_DATA_DIR", ".asdf" },
		{ "MISE_DATA_DIR", ".local/share/mise" },
		{ "NODENV_ROOT", ".nodenv" }, { "NVM_DIR", ".nvm" },
		{ "PYENV_ROOT", ".pyenv" }, { "RBENV_ROOT", ".rbenv" },
		{ "RUSTUP_HOME", ".rustup" }, { "VOLTA_HOME", ".volta" } };

	strv_setenv(env, "HOME",
	    context_private_home(context, s->features.second_home));
	for (size_t i = 0; i < NITEMS(managers); i++) {
		autofree char *dir = path_join(context->home, managers[i][1]);

		if (strv_getenv(env, managers[i][0]) != NULL ||
		    access(dir, F_OK) < 0)
			continue;
		VEC_FOREACH(grant, settings_list(s, KEY_ALLOW_READ))
			if (path_expand_covers(grant, dir))
				environment_set_own(
				    s, managers[i][0], dir, env);
	}
}

void
environment_build_layered(const struct context *context,
    const struct settings *s, const struct strv *ours,
    const struct strv *layered, struct strv *env)
{
	const char *home = getenv("HOME");

	for (char **variable = environ; *variable != NULL; variable++)
		inherit(context, s, ours != NULL, *variable, env);
	if (ours != NULL) {
		for (size_t i = 0; i < ours->n; i++) {
			size_t len = strcspn(ours->v[i], "=");
			autofree char *name = xstrndup(ours->v[i], len);

			environment_set_own(s, name, ours->v[i] + len + 1, env);
		}
		environment_set_own(s, "TMPDIR", context->tmpdir, env);
		tool_variables_set(context, s, layered, env);
		environment_set_own(s, ENVIRONMENT_MARK, "1", env);
		/* Only a mount can show one directory in place of another. */
		if (settings_bool(s, KEY_PRIVATE_HOME) &&
		    (!s->features.overrides || !context_has_home(context)))
			move_home(context, s, env);
		else if (settings_bool(s, KEY_PRIVATE_HOME) &&
		    (home == NULL || *home == '\0'))
			strv_setenv(env, "HOME", context->home);
	}
	apply_sets(context, s, ours != NULL, layered, env);
	if (ours != NULL)
		add_gems_to_path(context, env);
}

void
environment_build(const struct context *context, const struct settings *s,
    const struct strv *ours, struct strv *env)
{
	environment_build_layered(context, s, ours, &(struct strv){ 0 }, env);
}

void
environment_add_missing(const struct strv *pairs, struct strv *env)
{
	VEC_FOREACH(pair, pairs) {
		autofree char *name = xstrndup(*pair, strcspn(*pair, "="));

		if (strv_getenv(env, name) == NULL)
			strv_add(env, *pair);
	}
}
