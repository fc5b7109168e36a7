#include <string.h>

#include "policy/fs/git_sections.h"
#include "util/text.h"

/* git passes a remote's name as an argument, and takes it for a missing URL. */
bool
git_sections_has_plain_name(const char *key)
{
	const char *first = strchr(key, '.'), *last = strrchr(key, '.');

	return first == last ||
	    (first[1] != '-' &&
		(!text_starts(key, "remote.") || strchr(key, ':') == NULL));
}

/* Whether the key is KIND.NAME.LAST.  kind ends with its dot. */
static bool
is_of(const char *kind, const char *key)
{
	return text_starts(key, kind) && strrchr(key, '.') != strchr(key, '.');
}

/* The first key must have a dot. */
static bool
in_same_section(const char *key, const char *other)
{
	size_t len = (size_t)(strrchr(key, '.') + 1 - key);

	return strncmp(key, other, len) == 0 &&
	    strchr(other + len, '.') == NULL;
}

static bool
has_section_of(const struct git_settings *all, const char *key)
{
	VEC_FOREACH(s, all)
		if (in_same_section(key, s->key))
			return true;
	return false;
}

/* Both keys must have a dot. */
static bool
same_but_for_section(const struct git_setting *a, const struct git_setting *b)
{
	return strcmp(strrchr(a->key, '.'), strrchr(b->key, '.')) == 0 &&
	    strcmp(a->raw, b->raw) == 0;
}

/* Other tools' keys have a dash in their last part, and none of git's has. */
static bool
is_tools_branch_key(const char *key)
{
	return is_of("branch.", key) && strchr(strrchr(key, '.'), '-') != NULL;
}

/*
 * A remote that is gone runs nothing, and the user is told of its URL.  Nothing
 * would tell of a branch that lost "mergeOptions = --verify-signatures".
 */
bool
git_sections_may_remove(
    const struct git_settings *after, const struct git_setting *s)
{
	return (is_of("remote.", s->key) || is_tools_branch_key(s->key)) &&
	    !has_section_of(after, s->key);
}

/* A tool's key may follow a branch that is renamed or copied. */
bool
git_sections_may_add(
    const struct git_settings *before, const struct git_setting *s)
{
	if (!is_tools_branch_key(s->key) ||
	    !git_sections_has_plain_name(s->key) ||
	    has_section_of(before, s->key))
		return false;
	VEC_FOREACH(each, before)
		if (is_of("branch.", each->key) &&
		    same_but_for_section(each, s))
			return true;
	return false;
}

/*
 * That gives a command nothing new: it may already change any remote's URL, and
 * make any remote the default.  git rewrites only the headers, so every setting
 * keeps its place.
 */
bool
git_sections_renames_remote(
    const struct git_settings *before, const struct git_settings *after)
{
	const char *from = NULL, *to = NULL;

	if (before->n != after->n)
		return false;
	for (size_t i = 0; i < before->n; i++) {
		const struct git_setting *a = &before->v[i], *b = &after->v[i];

		if (strcmp(a->key, b->key) == 0 && strcmp(a->raw, b->raw) == 0)
			continue;
		if (from == NULL) {
			from = a->key;
			to = b->key;
		}
		if (!is_of("remote.", a->key) || !is_of("remote.", b->key) ||
		    !in_same_section(from, a->key) ||
		    !in_same_section(to, b->key) || !same_but_for_section(a, b))
			return false;
	}
	return from != NULL && git_sections_has_plain_name(to) &&
	    !has_section_of(after, from) && !has_section_of(before, to);
}
