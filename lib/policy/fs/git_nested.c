#include <limits.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>

#include "policy/fs/folding.h"
#include "policy/fs/git_names.h"
#include "policy/fs/git_nested.h"
#include "policy/fs/git_targets.h"
#include "policy/fs/paths_private.h"
#include "syntax/fold.h"
#include "util/clock.h"
#include "util/path.h"

/* For so long, a repository that the launch knew of is not read again. */
#define RECENT_MS 4

struct recent_answer {
	char *tree;
	int64_t until;
	struct git_targets targets;
};

struct git_recent {
	pthread_mutex_t lock;
	VEC_OF(struct recent_answer);
};

struct nested_search {
	const struct paths *paths;
	const struct path_facts *facts;
	const char *path;
	bool below;		 /* as git_nested_lies_below */
	struct verdict *verdict; /* has a reason once the search is over */
};

struct git_recent *
git_nested_new_recent(void)
{
	struct git_recent *recent = xcalloc(1, sizeof(*recent));

	pthread_mutex_init(&recent->lock, NULL);
	return recent;
}

void
git_nested_free_recent(struct git_recent *recent)
{
	VEC_FOREACH(answer, recent) {
		free(answer->tree);
		git_targets_free(&answer->targets);
	}
	free(recent->v);
	free(recent);
}

static bool
is_within(const char *path, const char *dir)
{
	size_t same = 0;

	if (path_within(path, dir))
		return true;
	for (size_t i = 0; path[i] != '\0' && path[i] == dir[i]; i++)
		same = path[i] == '/' ? i + 1 : same;
	if (fold_skip(path + same, dir + same) == NULL)
		return false;

	autofree char *parent = path_parent(path);
	return folding_is_possible(parent);
}

static bool
is_among(const struct nested_search *s, const struct strv *paths)
{
	VEC_FOREACH(path, paths)
		if (s->below ? is_within(*path, s->path) :
			       is_within(s->path, *path))
			return true;
	return false;
}

static void
conclude(struct nested_search *s, enum protection protection, const char *why)
{
	s->verdict->protection = protection;
	s->verdict->reason = why;
}

static void
compare(struct nested_search *s, const struct git_targets *targets)
{
	if (is_among(s, &targets->hooks))
		conclude(s, PROTECTION_GIT_HOOK, GIT_HOOKS_REASON);
	else if (is_among(s, &targets->includes))
		conclude(s, PROTECTION_PROJECT, GIT_INCLUDE_REASON);
	else if (targets->unknown)
		conclude(s, PROTECTION_GIT_POINTER,
		    "protected: its repository's configuration cannot be read");
}

/* The type of a .git that the command did not make, or 0. */
static mode_t
type_if_old(const struct nested_search *s, const char *dot_git)
{
	mode_t type = s->facts->type(s->facts->arg, dot_git);

	return type != 0 && s->facts->made(s->facts->arg, dot_git) ? 0 : type;
}

static struct recent_answer *
find_recent(struct git_recent *recent, const char *tree)
{
	VEC_FOREACH(answer, recent)
		if (strcmp(answer->tree, tree) == 0)
			return answer;
	VEC_PUSH(recent, (struct recent_answer){ .tree = xstrdup(tree) });
	return &recent->v[recent->n - 1];
}

/*
 * The rules from the launch cover this repository, so this adds only what the
 * host has changed since, and one look may serve a burst of writes.  The last
 * answer stands if the command closes or deletes the config.  Under
 * allowGitConfig it can name any program anyway, and may want to write it too.
 */
static void
search_known(struct nested_search *s, const char *tree)
{
	struct git_recent *recent = s->paths->recent;
	int64_t now = clock_ms();

	if (!path_within(s->path, tree) ||
	    settings_bool(s->paths->settings, KEY_ALLOW_GIT_CONFIG))
		return;
	pthread_mutex_lock(&recent->lock);
	struct recent_answer *answer = find_recent(recent, tree);
	if (now >= answer->until) {
		autofree char *dot_git = path_join(tree, ".git");
		mode_t type = type_if_old(s, dot_git);
		struct git_targets found = { 0 };

		if (type != 0)
			git_targets_find(
			    s->paths, tree, type, s->facts, &found);
		/* To refuse all would stop even a chmod that mends it. */
		if (found.unknown || found.lacks_config) {
			git_targets_free(&found);
		} else {
			git_targets_free(&answer->targets);
			answer->targets = found;
		}
		answer->until = clock_ms() + RECENT_MS;
	}
	compare(s, &answer->targets);
	pthread_mutex_unlock(&recent->lock);
}

static bool
search(struct nested_search *s, size_t top)
{
	const char *path = s->path, *end = path + strlen(path), *at;
	char dot_git[PATH_MAX];

	if (s->facts->read == NULL || path[top] == '\0')
		return false;
	const char *project = s->paths->context->project;
	autofree char *root = xstrndup(path, top);

	if (path_within(root, project))
		search_known(s, project);
	if (top > 1 && strcmp(root, project) != 0 && s->verdict->reason == NULL)
		search_known(s, root);
	if (name_rules_dependencies(&s->paths->names, path + top, &at) != NULL)
		end = at;
	for (const char *slash = strchr(path + top + 1, '/');
	     slash != NULL && slash < end && s->verdict->reason == NULL;
	     slash = strchr(slash + 1, '/')) {
		struct git_targets targets = { 0 };
		int len = (int)(slash - path);

		if (snprintf(dot_git, PATH_MAX, "%.*s/.git", len, path) >=
			PATH_MAX ||
		    strcmp(dot_git, path) == 0)
			break;
		mode_t type = type_if_old(s, dot_git);
		if (type == 0)
			continue;
		autofree char *tree = xstrndup(path, (size_t)len);
		git_targets_find(s->paths, tree, type, s->facts, &targets);
		compare(s, &targets);
		git_targets_free(&targets);
	}
	return s->verdict->reason != NULL;
}

bool
git_nested_refuse(const struct paths *paths, const char *path, size_t top,
    const struct path_facts *facts, struct verdict *verdict)
{
	return search(&(struct nested_search){ paths, facts, path, false,
			  .verdict = verdict },
	    top);
}

bool
git_nested_lies_below(const struct paths *paths, const char *path, size_t top,
    const struct path_facts *facts)
{
	return search(&(struct nested_search){ paths, facts, path, true,
			  .verdict = &(struct verdict){ 0 } },
	    top);
}
