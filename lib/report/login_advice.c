/*
 * A registry's 401 is inside TLS, so this can only guess.  Most users have some
 * login, and most failures have nothing to do with it, so the run must show a
 * sign of having wanted this one.
 */
#include <string.h>
#include <strings.h>

#include "policy/masked_files.h"
#include "report/login_advice.h"
#include "report/suggest.h"
#include "util/file.h"
#include "util/path.h"

#define SCRIPT_MAX (256 << 10)

/* Patterns for a tool's file, and for the programs that read it. */
static const char *const readers[][2] = {
	{ "*npm*", "npm npx pnpm yarn" },
	{ "*yarnrc*", "yarn" },
	{ "*pip*", "pip pip3* pipx" },
	{ "*conda* *mamba*", "conda *mamba" },
	{ "*pypirc", "twine" },
	{ "*poetry*", "poetry" },
	{ "*/uv/*", "uv uvx" },
	{ "*cargo*", "cargo" },
	{ "*gradle*", "gradle gradlew" },
	{ ".m2/*", "mvn mvnw" },
	{ "*bundle*", "bundle bundler" },
	{ ".docker/*", "docker" },
};

static bool
has_word(const struct strv *words, const char *patterns)
{
	VEC_FOREACH(word, words)
		if (redact_matches(patterns, path_name(*word)))
			return true;
	return false;
}

static bool
runs_reader(const struct withheld_login *login, const struct strv *words)
{
	for (size_t i = 0; i < NITEMS(readers); i++)
		if (redact_matches(readers[i][0], login->tool) &&
		    has_word(words, readers[i][1]))
			return true;
	return false;
}

/* With a NULL host, any counts that no profile knows as a public one. */
static bool
connected_to(const struct strv *targets, const char *host)
{
	VEC_FOREACH(target, targets) {
		const char *port = strrchr(*target, ':');
		autofree char *name = xstrndup(
		    *target, port ? (size_t)(port - *target) : strlen(*target));
		autofree char *profile = host ? NULL : suggest_profile(name);

		if (host == NULL ? profile == NULL :
				   strcasecmp(host, name) == 0 ||
			    strcasecmp(host, *target) == 0)
			return true;
	}
	return false;
}

/* Gradle stops at a missing property before it connects to anything. */
static bool
is_in_build_script(
    const struct policy *policy, const struct withheld_login *login)
{
	static const char *const scripts[] = { "build.gradle",
		"build.gradle.kts", "settings.gradle", "settings.gradle.kts" };
	autobuf struct buf text = { 0 };
	struct error ignored;

	if (strstr(login->tool, "gradle") == NULL)
		return false;
	for (size_t i = 0; i < NITEMS(scripts); i++) {
		autofree char *path =
		    path_join(policy->context->start_dir, scripts[i]);

		file_read(path, SCRIPT_MAX, &text, &ignored);
	}
	return strstr(buf_str(&text), login->key) != NULL;
}

const struct withheld_login *
login_advice_find(const struct policy *policy, const struct strv *words,
    const struct strv *targets)
{
	const struct withheld_login *by_host = NULL;
	bool may_log_in = connected_to(targets, NULL) ||
	    has_word(words, "publish* upload deploy push");

	/* One host may serve several tools, so the one that was run comes
	 * first. */
	VEC_FOREACH(login, &paths_layout(policy->paths)->logins) {
		bool reached =
		    login->host != NULL && connected_to(targets, login->host);

		if (reached && by_host == NULL)
			by_host = login;
		if (!runs_reader(login, words))
			continue;
		if (login->host != NULL ? reached :
					  (may_log_in && !login->plain) ||
			    is_in_build_script(policy, login))
			return login;
	}
	return by_host;
}

static bool
names_a_target(const char *path, const struct strv *targets)
{
	autobuf struct buf text = { 0 };
	struct error ignored;
	bool found = false;

	if (file_read(path, SCRIPT_MAX, &text, &ignored) < 0)
		return false;
	for (char *rest = text.data, *word;
	     !found && (word = strsep(&rest, " \t\r\n@/")) != NULL;)
		found = connected_to(targets, word);
	return found;
}

char *
login_advice_hidden_file(const struct policy *policy, const struct strv *words,
    const struct strv *targets)
{
	/* Each file, and the programs that read it unasked. */
	static const char *const files[][2] = {
		{ ".git-credentials", "git" },
		{ ".config/git/credentials", "git" },
		{ ".netrc",
		    "git go pip pip3* pipx poetry uv uvx wget -n --netrc*" },
	};

	for (size_t i = 0; i < NITEMS(files) && targets->n > 0; i++) {
		autofree char *path =
		    path_join(policy->context->home, files[i][0]);
		autofree char *real = path_resolve(path);

		if (has_word(words, files[i][1]) &&
		    !paths_read(policy->paths, real).allowed &&
		    !masked_files_has(policy, real) &&
		    names_a_target(path, targets))
			return TAKE(path);
	}
	return NULL;
}
