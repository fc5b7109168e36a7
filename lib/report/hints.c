#include <sys/stat.h>
#include <sys/wait.h>

#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <limits.h>
#include <string.h>
#include <unistd.h>

#include "report/hints.h"
#include "report/key_advice.h"
#include "report/login_advice.h"
#include "report/suggest.h"
#include "settings/merge.h"
#include "settings/path_expand.h"
#include "util/dir.h"
#include "util/msg.h"
#include "util/path.h"
#include "util/socket_file.h"
#include "util/text.h"

#define WORD_BREAKS " \t\n'\"<>|&;()=,"
#define MAX_WORDS 64
#define GIT_FATAL 128

/* Names of programs, as patterns for fnmatch(3). */
static const char *const ssh_clients[] = { "scp", "sftp", "ssh-add", NULL };
static const char *const browsers[] = { "chromium", "chromium-browser",
	"chrome", "google-chrome*", NULL };
/* The commands of git that may sign. */
static const char *const signers[] = { "commit", "tag", "merge", "pull",
	"cherry-pick", "revert", "am", NULL };

/* A command that was stopped is unlikely to have lacked a file. */
static bool
exited_with_failure(const struct job *job)
{
	int status = job->outcome.wait_status;

	return job->outcome.started && job->unsandboxed == NULL &&
	    !job->outcome.timed_out && status != -1 && WIFEXITED(status) &&
	    WEXITSTATUS(status) != 0;
}

/* For "sbx-run 'npm test'" and "sbx-run CI=1 npm test". */
static void
suggest_shell(const struct job *job)
{
	const char *first = job->argv.v[0];
	autofree char *word = text_word(first);

	if (job->argv.n == 1 && strpbrk(first, " \t\n|&;<>") != NULL)
		msg_notice(
		    "to run a line of shell, use -c: sbx-run -c %s", word);
	else if (first[strcspn(first, "=/")] == '=')
		msg_notice("to set a variable, put it before sbx-run");
}

/* Whether a setting hides something that the user does have. */
static bool
hides_something(const struct region *region)
{
	return region->access == ACCESS_NONE && region->kind != KIND_MISSING &&
	    region->why.rule != NULL;
}

/* Whether the user has this path, and the command finds nothing there. */
static bool
is_hidden(const struct policy *policy, const char *path)
{
	const struct region *region = paths_region(policy->paths, path);

	if (access(path, F_OK) < 0)
		return false;
	if (region->source == NULL)
		return hides_something(region);
	autofree char *own =
	    xasprintf("%s%s", region->source, path + strlen(region->path));
	return access(own, F_OK) < 0;
}

/* The first words of the command line.  The caller frees them. */
static struct strv
split_line(const struct job *job, const char *breaks)
{
	autofree char *line = xstrdup(job->line);
	struct strv words = { 0 };

	for (char *rest = line, *word;
	     words.n < MAX_WORDS && (word = strsep(&rest, breaks)) != NULL;)
		if (*word != '\0')
			strv_add(&words, word);
	return words;
}

/* Where a word of the command line would lead, as a path. */
static char *
resolve_word(const struct policy *policy, const char *word)
{
	const struct context *context = policy->context;
	autofree char *joined = text_starts(word, "~/") ?
	    path_join(context->home, word + 2) :
	    text_starts(word, "$HOME/") ? path_join(context->home, word + 6) :
					  path_join(context->start_dir, word);

	return paths_resolve(policy->paths, joined);
}

/* Whether dir holds private keys, and no flag is left that would help. */
static bool
is_beyond_advice(const struct policy *policy, const char *dir)
{
	const char *agent;

	return key_advice_for(policy, dir, &agent) && agent == NULL;
}

/* Whether it is hidden only as a second mount of what its rule names. */
static bool
is_alias(const struct region *region)
{
	autofree char *named = path_resolve(region->why.rule->value);

	return strcmp(named, region->path) != 0 &&
	    !path_expand_covers(region->why.rule, region->path);
}

/* The hidden directory of a program, such as ~/.aws for aws, or NULL. */
static char *
hidden_namesake(const struct policy *policy, const char *program)
{
	VEC_FOREACH(region, &paths_layout(policy->paths)->regions) {
		const char *name = path_name(region->path);

		if (hides_something(region) && region->kind == KIND_DIRECTORY &&
		    strcmp(name + (name[0] == '.'), path_name(program)) == 0 &&
		    !is_alias(region) &&
		    !is_beyond_advice(policy, region->path))
			return xstrdup(region->path);
	}
	return NULL;
}

static char *
likely_hidden_file(const struct policy *policy, const struct job *job)
{
	autostrv struct strv words = split_line(job, WORD_BREAKS);

	VEC_FOREACH(word, &words) {
		autofree char *path = resolve_word(policy, *word);

		if (is_hidden(policy, path))
			return TAKE(path);
	}
	return words.n > 0 ? hidden_namesake(policy, words.v[0]) : NULL;
}

/* next is how to learn more, or NULL if --explain has told all that it can. */
static void
name_hidden_file(
    const struct policy *policy, const char *path, const char *next)
{
	autobuf struct buf advice = { 0 };
	const char *agent;
	bool is_key = key_advice_for(policy, path, &agent);

	if (agent != NULL) {
		buf_printf(&advice, " (to use its keys: %s)", agent);
	} else if (next != NULL) {
		buf_printf(&advice, "; to find out, %s", next);
	} else if (!is_key) {
		buf_adds(&advice, " (allow: --allow-read ");
		text_quote_visibly(&advice, path);
		buf_addc(&advice, ')');
	}
	msg_notice("the command may have needed %s, which is hidden%s", path,
	    buf_str(&advice));
}

/*
 * This can only guess.  Only --explain and the options that imply it trap
 * reads, and even they miss a program that gives up after stat(2).  Where there
 * is no likely file, a script's output is left alone and only a person is told.
 */
static void
suggest_hidden_file(
    const struct policy *policy, const struct job *job, struct clues clues)
{
	const struct options *options = job->options;
	bool explained = settings_bool(policy->settings, KEY_EXPLAIN);
	bool any = false;

	if (!explained && (options->report != NULL || options->learn != NULL))
		return;
	const char *how = options->request.features.explains && !explained ?
	    "run it again with --explain" :
	    "ask --why read:PATH";
	autofree char *path = likely_hidden_file(policy, job);
	VEC_FOREACH(region, &paths_layout(policy->paths)->regions)
		any |= hides_something(region) || region->source != NULL;
	if (path != NULL)
		name_hidden_file(policy, path, explained ? NULL : how);
	else if (any && !clues.told_denial && isatty(STDERR_FILENO))
		msg_notice(
		    "to find out whether the command %s a hidden file, %s",
		    explained ? "only looked for" : "needed", how);
}

static bool
is_among(const char *word, const char *const *patterns)
{
	for (; *patterns != NULL; patterns++)
		if (fnmatch(*patterns, word, 0) == 0)
			return true;
	return false;
}

/* Whether the command line starts with one of the programs. */
static bool
starts_with(const struct job *job, const char *const *programs)
{
	const char *line = job->line + strspn(job->line, WORD_BREAKS);
	autofree char *first = xstrndup(line, strcspn(line, WORD_BREAKS));

	return is_among(path_name(first), programs);
}

/* git has another status for nothing to commit, a conflict or a hook's veto. */
static bool
may_have_signed(const struct policy *policy, const struct job *job)
{
	autofree char *line = xstrdup(job->line);
	bool git = false;

	if (WEXITSTATUS(job->outcome.wait_status) != GIT_FATAL ||
	    (!paths_layout(policy->paths)->signs_with_ssh &&
		strstr(line, "gpg.format=ssh") == NULL))
		return false;
	for (char *rest = line, *word;
	     (word = strsep(&rest, WORD_BREAKS)) != NULL;) {
		if (git && is_among(word, signers))
			return true;
		git |= strcmp(path_name(word), "git") == 0;
	}
	return false;
}

/* Whether the user has keys for ssh, and the command had no way to use them. */
static bool
lacks_ssh_keys(const struct policy *policy)
{
	autofree char *joined = path_join(policy->context->home, ".ssh");
	autofree char *dir = path_resolve(joined);

	return !settings_bool(policy->settings, KEY_SSH_AGENT) &&
	    (getenv("SSH_AUTH_SOCK") != NULL ||
		(access(dir, F_OK) == 0 &&
		    !paths_read(policy->paths, dir).allowed));
}

static bool
suggest_login(
    const struct policy *policy, const struct job *job, struct clues clues)
{
	autostrv struct strv words = split_line(job, WORD_BREAKS);
	const struct withheld_login *login =
	    login_advice_find(policy, &words, clues.targets);
	if (login != NULL)
		msg_notice("the command may have needed a login from %s, which "
			   "is withheld (allow: %s)",
		    login->file, login->flags);
	return login != NULL;
}

/*
 * A connect(2) is not watched if its address is as long as an IP address.  Such
 * a path makes it so, with or without its NUL.
 */
static bool
may_pass_unwatched(const char *word)
{
	size_t len = strlen(text_starts(word, "///") ? word + 2 : word);

	return len == 13 || len == 14 || len == 25 || len == 26;
}

static bool
suggest_socket(const struct policy *policy, const struct job *job)
{
	/* The colon is for unix:PATH and unix://PATH. */
	autostrv struct strv words = split_line(job, WORD_BREAKS ":");
	struct stat st;

	VEC_FOREACH(word, &words) {
		autofree char *path = resolve_word(policy, *word);
		struct verdict verdict = paths_socket(policy->paths, path);

		if (!may_pass_unwatched(*word) || verdict.allowed ||
		    verdict.sensitive || stat(path, &st) < 0 ||
		    !S_ISSOCK(st.st_mode) || socket_file_is_stale(path))
			continue;
		autofree char *quoted = text_word(path);
		msg_notice("the command may have needed the socket %s (allow: "
			   "--allow-socket %s)",
		    path, quoted);
		return true;
	}
	return false;
}

bool
hints_say_if_closed_to_root(const struct policy *policy)
{
	const struct context *context = policy->context;
	struct stat st;

	if (context->uid != 0 || stat(context->cwd, &st) < 0 ||
	    st.st_uid == 0 ||
	    (st.st_mode & (st.st_gid == getegid() ? S_IWGRP : S_IWOTH)) ||
	    !paths_in_writable_tree(policy->paths, context->cwd))
		return false;
	/* Without namespaces the guard writes for root, but does not read. */
	if (policy->settings->features.no_namespaces &&
	    context_is_anothers_checkout(context) && (st.st_mode & S_IXOTH))
		return false;
	msg_notice("root has no privilege inside, and another user owns the "
		   "working directory (fix: run as that user, or chown it)");
	return true;
}

void
hints_print(
    const struct policy *policy, const struct job *job, struct clues clues)
{
	if (job->outcome.exec_errno == ENOENT) {
		suggest_shell(job);
		return;
	}
	if (!exited_with_failure(job) || hints_say_if_closed_to_root(policy))
		return;
	if ((clues.used_ssh || starts_with(job, ssh_clients) ||
		may_have_signed(policy, job)) &&
	    lacks_ssh_keys(policy))
		msg_notice(
		    "the command may have needed ~/.ssh, which is hidden "
		    "(to use its keys: --ssh-agent)");
	else if (clues.used_ssh &&
	    settings_bool(policy->settings, KEY_SSH_AGENT) &&
	    key_advice_agent_is_empty())
		msg_notice("the ssh-agent holds no key, and those on disk are "
			   "hidden (fix: ssh-add)");
	else if (starts_with(job, browsers) &&
	    !suggest_uses_profile(policy, "browser"))
		msg_notice("Chromium needs a directory and a user namespace of "
			   "its own (allow: -p browser%s)",
		    policy->settings->features.no_namespaces ?
			" --set sandbox.allowNestedUserNamespaces=false, and "
			"give Chromium --no-sandbox" :
			"");
	else if (!suggest_socket(policy, job) &&
	    !suggest_login(policy, job, clues))
		suggest_hidden_file(policy, job, clues);
}

static void
check_link(const struct policy *policy, const char *dir, const char *name)
{
	autofree char *link = path_join(dir, name);
	char text[PATH_MAX] = "";

	if (readlink(link, text, sizeof(text) - 1) < 0 ||
	    access(link, F_OK) == 0)
		return;
	autofree char *joined = path_join(dir, text);
	autofree char *target = paths_resolve(policy->paths, joined);
	const struct region *region = paths_region(policy->paths, target);
	autofree char *word = text_word(region->path);

	if (region->cache)
		msg_warn("%s does not work outside: it leads into %s, where "
			 "the command's writes are private (to install it for "
			 "real, add: --allow-write %s)",
		    link, region->path, word);
}

void
hints_check_links(const struct policy *policy)
{
	VEC_FOREACH(region, &paths_layout(policy->paths)->regions) {
		autostrv struct strv names = { 0 };

		if (region->access == ACCESS_WRITE &&
		    strcmp(path_name(region->path), "bin") == 0)
			dir_list(AT_FDCWD, region->path, &names);
		VEC_FOREACH(name, &names)
			check_link(policy, region->path, *name);
	}
}
