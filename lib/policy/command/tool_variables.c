#include <string.h>

#include "policy/command/environment.h"
#include "policy/command/tool_variables.h"
#include "settings/merge.h"
#include "settings/pnpm_store.h"
#include "settings/tool_caches.h"
#include "util/buf.h"
#include "util/path.h"

/* For programs that ignore TMPDIR.  Of Java's options, a later one wins. */
static void
steer_from_tmp(const struct settings *s, const char *tmpdir, struct strv *env)
{
	const char *theirs = strv_getenv(env, "JAVA_TOOL_OPTIONS");
	autofree char *zsh = path_join(tmpdir, "zsh");
	autobuf struct buf java = { 0 }, dir = { 0 };

	/* Java has no escapes, so a quote is put in the other kind. */
	for (const char *c = tmpdir; *c != '\0'; c++)
		buf_printf(&dir, *c == '"' ? "\"'%c'\"" : "%c", *c);
	buf_printf(&java,
	    "-Djava.io.tmpdir=\"%s\" -Djdk.net.unixdomain.tmpdir=\"%s\"",
	    dir.data, dir.data);
	if (theirs != NULL)
		buf_printf(&java, " %s", theirs);
	environment_set_own(s, "JAVA_TOOL_OPTIONS", java.data, env);
	environment_set_own(s, "TMPPREFIX", zsh, env);
	environment_set_own(s, "TMUX_TMPDIR", tmpdir, env);
}

/*
 * git leaves its housekeeping to a daemon.  Killed at the end of the run, that
 * would leave a lock, and the host's git would then skip all housekeeping.
 */
static void
keep_git_attached(const struct settings *s, struct strv *env)
{
	const char *theirs = strv_getenv(env, "GIT_CONFIG_PARAMETERS");
	autofree char *all = xasprintf(
	    "'gc.autoDetach=false' 'maintenance.autoDetach=false'%s%s",
	    theirs && *theirs ? " " : "", theirs ? theirs : "");

	environment_set_own(s, "GIT_CONFIG_PARAMETERS", all, env);
}

static void
name_pnpm_store(const struct context *context, const struct settings *s,
    const struct strv *layered, struct strv *env)
{
	autofree char *store = pnpm_store_find(context);

	if (store == NULL || !tool_caches_can_write(context, s, store, layered))
		return;
	/* pnpm 11 reads only the second. */
	environment_set_own(s, "npm_config_store_dir", store, env);
	environment_set_own(s, "pnpm_config_store_dir", store, env);
}

void
tool_variables_set(const struct context *context, const struct settings *s,
    const struct strv *layered, struct strv *env)
{
	if (s->features.read_only_tmp)
		steer_from_tmp(s, context->tmpdir, env);
	keep_git_attached(s, env);
	name_pnpm_store(context, s, layered, env);
}
