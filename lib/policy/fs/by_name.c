/*
 * The verdicts that the guard adds to those of the tree: on protected names at
 * any depth, on denyWrite patterns, and on what a rename or a link could bring
 * to them.
 */
#include <errno.h>
#include <limits.h>
#include <string.h>

#include "policy/fs/folding.h"
#include "policy/fs/git_names.h"
#include "policy/fs/git_nested.h"
#include "policy/fs/paths_private.h"
#include "settings/negation.h"
#include "syntax/fold.h"
#include "syntax/glob.h"
#include "util/compat.h"
#include "util/file.h"
#include "util/path.h"

static mode_t
host_type(UNUSED void *arg, const char *path)
{
	struct stat st;

	if (lstat(path, &st) == 0)
		return st.st_mode & S_IFMT;
	return errno == ENOENT || errno == ENOTDIR || errno == ELOOP ?
	    0 :
	    PATH_TYPE_UNKNOWN;
}

/* To write in a directory that is missing, a command has to make it. */
static bool
host_made(void *arg, const char *path)
{
	return host_type(arg, path) == 0;
}

static int
host_read(UNUSED void *arg, const char *path, size_t max, struct buf *out)
{
	struct error err;

	return file_read(path, max, out, &err) < 0 ? err.code : 0;
}

const struct path_facts by_name_host_facts = {
	.type = host_type, .made = host_made, .read = host_read
};

static struct precedence
precedence(const struct paths *p, const char *path)
{
	return precedence_at(&p->tree, path, p->features.rules_by_name);
}

static bool
names_apply(const struct paths *p, const struct precedence *s)
{
	return p->layout.guarded && precedence_is_guarded(s) && !s->unprotected;
}

static const struct path_node *
find_other_spelling(const struct path_node *dir, const char *rest)
{
	for (struct path_node *child = path_tree_first(dir); child != NULL;
	     child = path_tree_next(child))
		if (fold_skip(rest, child->name) != NULL)
			return folding_is_possible(dir->path) ? child : NULL;
	return NULL;
}

char *
by_name_respell(const struct paths *p, const char *path)
{
	const struct path_node *node = p->tree.root;
	bool differs = false;

	while (p->layout.guarded && *path == '/') {
		size_t len = strcspn(path + 1, "/");
		const struct path_node *next =
		    path_tree_find(node, path + 1, len);

		if (next == NULL) {
			if ((next = find_other_spelling(node, path + 1)) ==
			    NULL)
				break;
			differs = true;
		}
		node = next;
		path += 1 + len;
	}
	return differs ? xasprintf("%s%s", node->path, path) : NULL;
}

static bool
in_dependencies(const struct paths *p, const char *path, size_t top)
{
	const char *at;

	return name_rules_dependencies(&p->names, path + top, &at) != NULL;
}

/*
 * Feeds a path to a pattern, and returns whether it or an ancestor matches.
 * *left gets the states for what lies below it.  A dependency directory that
 * the pattern does not name ends the match.
 */
static bool
feed_pattern(const struct paths *p, const struct glob_rule *rule,
    const char *path, size_t top, bool fold, struct glob_states *left)
{
	size_t at = rule->base[1] != '\0' ? strlen(rule->base) : 0;
	autostates struct glob_states next = { 0 };
	struct glob_set set = { .fold_case = fold };
	bool found = false;
	char name[NAME_MAX + 1];
	const char *end;

	if (!path_within(path, rule->base))
		return false;
	const struct name_rule *tree = name_rules_dependencies(
	    &p->names, path + (at > top ? at : top), &end);
	if (tree == NULL || strstr(rule->glob, tree->name) != NULL)
		end = NULL;
	VEC_PUSH(left, glob_add(&set, rule->glob, NULL));
	for (size_t len; path[at] != '\0' && left->n > 0 && !found; at += len) {
		len = strcspn(path + ++at, "/");
		if (path + at == end)
			left->n = 0;
		strlcpy(
		    name, path + at, len < NAME_MAX ? len + 1 : sizeof(name));
		glob_feed(&set, left, name, &next);
		VEC_FOREACH(state, &next)
			found |= glob_matched(&set, *state);
		glob_feed(&set, &next, "/", left);
	}
	glob_set_free(&set);
	return found;
}

static bool
matches(const struct paths *p, const struct glob_rule *rule, const char *path,
    size_t top)
{
	autostates struct glob_states folded = { 0 }, exact = { 0 };

	if (!feed_pattern(p, rule, path, top, true, &folded))
		return false;
	autofree char *dir = path_parent(path);
	return feed_pattern(p, rule, path, top, false, &exact) ||
	    folding_is_possible(dir);
}

static const struct entry *
find_pattern(const struct paths *p, const char *path, size_t top)
{
	VEC_FOREACH(rule, &p->layout.glob_rules)
		if (rule->rule->key == KEY_DENY_WRITE &&
		    matches(p, rule, path, top) &&
		    !negation_spares(rule->rule, p->context->cwd, path))
			return rule->rule;
	return NULL;
}

bool
paths_matches_deny_write(const struct paths *p, const char *path)
{
	return find_pattern(
		   p, path, precedence_at(&p->tree, path, false).top) != NULL;
}

/* A submodule's git directory is named after its path, such as .claude. */
static bool
only_names_submodule(const struct paths *p, const char *path, size_t top,
    const struct path_facts *facts)
{
	const char *modules = strstr(path + top, "/.git/modules/");
	autofree char *above = modules ?
	    xstrndup(path, (size_t)(modules - path) + strlen("/.git")) :
	    NULL;

	return above != NULL &&
	    name_rules_find(&p->names, above, top, facts) == NULL;
}

/*
 * The guard's exceptions to a protected name: a branch or a tag, whose name
 * never starts with a dot, a submodule, and a temporary file.
 */
static bool
is_excepted(const struct paths *p, const struct name_rule *rule,
    const char *path, size_t top, const struct path_facts *facts)
{
	return p->layout.guarded &&
	    ((rule->name[0] != '.' &&
		 git_names_place(path) == GIT_PLACE_REFS) ||
		only_names_submodule(p, path, top, facts) ||
		name_rules_is_temporary(&p->names, path, top, facts));
}

static struct verdict
judge_names(const struct paths *p, const char *path, size_t top, bool git,
    const struct path_facts *facts, struct verdict allowed)
{
	struct verdict v = { .flag = "--unprotect", .sensitive = true };
	const struct name_rule *rule =
	    name_rules_find(&p->names, path, top, facts);

	if (rule != NULL && !is_excepted(p, rule, path, top, facts)) {
		v.reason = rule->reason;
		v.protection = PROTECTION_PROJECT;
		return v;
	}
	if (!git ||
	    !(git_names_refuse(path, top,
		  settings_bool(p->settings, KEY_ALLOW_GIT_CONFIG), facts,
		  &v) ||
		git_nested_refuse(p, path, top, facts, &v)))
		return allowed;
	if (v.protection == PROTECTION_GIT_CONFIG)
		v.flag = VERDICT_ALLOW_GIT_CONFIG;
	return v;
}

static mode_t
nothing_exists(UNUSED void *arg, UNUSED const char *path)
{
	return 0;
}

static bool
is_new_in_region(void *arg, const char *path)
{
	const struct region *region = arg;

	VEC_FOREACH(dir, &region->subdirectories)
		if (path_within(path, *dir))
			return false;
	return strcmp(path, region->path) != 0;
}

/* What the patterns of seatbelt/names.c come to, which know only the path. */
static struct verdict
judge_as_patterns(
    const struct paths *p, const char *path, struct verdict allowed)
{
	const struct region *region = paths_region(p, path);
	size_t top = region->path[1] != '\0' ? strlen(region->path) : 0;
	struct path_facts facts = { .type = nothing_exists,
		.made = is_new_in_region,
		.arg = (void *)region };

	if (!region->has_names)
		return allowed;
	return judge_names(p, path, top,
	    !in_dependencies(p, path, top) &&
		strstr(path + top, "/.git/") != NULL,
	    &facts, allowed);
}

struct verdict
by_name_judge(const struct paths *p, const struct precedence *s,
    const char *path, const struct path_facts *facts, struct verdict allowed)
{
	const struct entry *entry;

	if (p->features.rules_by_name)
		return judge_as_patterns(p, path, allowed);
	if (!p->layout.guarded || !precedence_is_guarded(s))
		return allowed;
	if ((entry = find_pattern(p, path, s->top)) != NULL)
		return (struct verdict){ .reason = "closed by denyWrite",
			.rule = entry };
	return s->unprotected ?
	    allowed :
	    judge_names(p, path, s->top, !s->unborn_git, facts, allowed);
}

const struct name_rules *
paths_names(const struct paths *p)
{
	return &p->names;
}

bool
paths_is_unprotected(const struct paths *p, const char *path)
{
	return precedence(p, path).unprotected;
}

bool
paths_holds_unprotected(const struct paths *p, const char *path)
{
	return precedence(p, path).holds_unprotected;
}

static int
compare_pin(const void *path, const void *pin)
{
	return path_compare(path, *(char *const *)pin);
}

/* Held writes need no pins, as the review leaves such a change out. */
static bool
is_pinned(const struct paths *p, const char *path)
{
	const struct strv *pins = &p->layout.pins;
	autofree char *other = by_name_respell(p, path);

	return !p->holds_writes && pins->n > 0 &&
	    bsearch(other != NULL ? other : path, pins->v, pins->n,
		sizeof(char *), compare_pin) != NULL;
}

static const struct verdict holds_protected = {
	.reason = "it holds a protected or hidden path", .sensitive = true
};

struct verdict
paths_remove_as(
    const struct paths *p, const char *path, const struct path_facts *facts)
{
	struct verdict v = paths_write_as(p, path, facts);
	struct precedence s = precedence(p, path);

	if (v.allowed &&
	    (is_pinned(p, path) ||
		(names_apply(p, &s) && git_names_is_old_dot_git(path, facts))))
		return holds_protected;
	return v;
}

struct verdict
paths_remove(const struct paths *p, const char *path)
{
	return paths_remove_as(p, path, &by_name_host_facts);
}

static bool
leads_to_protected(const struct paths *p, const struct precedence *s,
    const char *path, const struct path_facts *facts)
{
	return is_pinned(p, path) ||
	    (names_apply(p, s) &&
		(name_rules_continue(&p->names, path, s->top, facts) ||
		    git_names_holds_remotes(path, facts) ||
		    git_nested_lies_below(p, path, s->top, facts)));
}

struct verdict
paths_redirect_as(
    const struct paths *p, const char *path, const struct path_facts *facts)
{
	struct verdict v = paths_write_as(p, path, facts);
	struct precedence s = precedence(p, path);

	if (v.allowed && leads_to_protected(p, &s, path, facts))
		return (struct verdict){
			.reason =
			    "a link there would redirect a protected path",
			.sensitive = true
		};
	return v;
}

bool
paths_in_git_directory(
    const struct paths *p, const char *path, const struct path_facts *facts)
{
	struct precedence s = precedence(p, path);

	return names_apply(p, &s) && !s.unborn_git &&
	    git_names_is_inside(path, s.top, facts);
}

/* A link at logs/HEAD would have the host's next commit append to any file. */
struct verdict
paths_symlink_as(
    const struct paths *p, const char *path, const struct path_facts *facts)
{
	struct verdict v = paths_redirect_as(p, path, facts);

	if (v.allowed && paths_in_git_directory(p, path, facts))
		return (struct verdict){
			.reason =
			    "your own git would write through a link there",
			.flag = "--unprotect",
			.sensitive = true
		};
	return v;
}

struct verdict
paths_symlink(const struct paths *p, const char *path)
{
	return paths_symlink_as(p, path, &by_name_host_facts);
}

static bool
same_states(const struct glob_states *a, const struct glob_states *b)
{
	return a->n == b->n &&
	    (a->n == 0 || memcmp(a->v, b->v, a->n * sizeof(*a->v)) == 0);
}

bool
paths_move_is_plain(const struct paths *p, const char *from, const char *to,
    const struct path_facts *facts)
{
	struct precedence a = precedence(p, from), b = precedence(p, to);

	if (leads_to_protected(p, &a, from, facts) ||
	    leads_to_protected(p, &b, to, facts) ||
	    names_apply(p, &a) != names_apply(p, &b) || a.holds_unprotected ||
	    b.holds_unprotected ||
	    git_names_place(from) != git_names_place(to) ||
	    paths_in_git_directory(p, to, facts) ||
	    in_dependencies(p, from, a.top) != in_dependencies(p, to, b.top))
		return false;
	VEC_FOREACH(rule, &p->layout.glob_rules) {
		autostates struct glob_states here = { 0 }, there = { 0 };

		feed_pattern(p, rule, from, a.top, true, &here);
		feed_pattern(p, rule, to, b.top, true, &there);
		if (!same_states(&here, &there))
			return false;
	}
	return true;
}
