#include <string.h>

#include "linux/notify/git_command.h"

#define SHA1_DIGITS 40

bool
git_command_is(
    const struct target *target, const char *first, const char *second)
{
	autostrv struct strv words = { 0 };
	size_t i = 1;

	if (target_runs(target, "git"))
		target_arguments(target, &words);
	for (; i < words.n && words.v[i][0] == '-'; i++)
		i += strcmp(words.v[i], "-C") == 0 ||
		    strcmp(words.v[i], "-c") == 0 ||
		    strcmp(words.v[i], "--git-dir") == 0 ||
		    strcmp(words.v[i], "--work-tree") == 0;
	return i < words.n && strcmp(words.v[i], first) == 0 &&
	    (second == NULL ||
		(i + 1 < words.n && strcmp(words.v[i + 1], second) == 0));
}

static struct target
parent_of(const struct target *target)
{
	struct target parent = *target;

	parent.thread = target_parent(target);
	return parent;
}

/* An alias too makes git the parent, but git names the stash by its object. */
bool
git_command_restores_edits(const struct target *target)
{
	autostrv struct strv words = { 0 };

	if (!git_command_is(target, "stash", "apply") ||
	    target_arguments(target, &words) < 0 || words.n == 0 ||
	    strspn(words.v[words.n - 1], "0123456789abcdef") < SHA1_DIGITS)
		return false;

	struct target parent = parent_of(target);
	return target_runs(&parent, "git");
}

bool
git_command_follows_cleaning(const struct target *target)
{
	struct target parent = parent_of(target);
	autostrv struct strv words = { 0 };

	if (git_command_is(&parent, "stash", NULL))
		target_arguments(&parent, &words);
	VEC_FOREACH(word, &words)
		if ((*word)[0] == '-' && (*word)[1] != '-' &&
		    strpbrk(*word, "ua") != NULL)
			return true;
	return strv_has(&words, "--all") ||
	    strv_has(&words, "--include-untracked");
}

bool
git_command_ends_stashing(const struct target *target)
{
	struct target parent = parent_of(target);

	return (git_command_is(target, "reset", "--hard") ||
		   git_command_is(target, "apply", "--index")) &&
	    git_command_is(&parent, "stash", NULL);
}

bool
git_command_checks_out(const struct target *target)
{
	static const char *const checkouts[] = { "checkout", "switch", "merge",
		"rebase", "cherry-pick", "revert", "reset" };
	struct target parent = parent_of(target);

	for (size_t i = 0; i < NITEMS(checkouts); i++)
		if (git_command_is(target, checkouts[i], NULL))
			return !git_command_is(&parent, "merge", NULL) &&
			    !git_command_is(&parent, "stash", NULL);
	return false;
}

bool
git_command_edits_marks(const struct target *target)
{
	static const char *const options[] = { "--skip-worktree",
		"--no-skip-worktree", "--assume-unchanged",
		"--no-assume-unchanged" };
	autostrv struct strv words = { 0 };

	target_arguments(target, &words);
	for (size_t i = 0; i < NITEMS(options); i++)
		if (strv_has(&words, options[i]))
			return git_command_is(target, "update-index", NULL);
	return strv_has(&words, "--cached") &&
	    git_command_is(target, "rm", NULL);
}
