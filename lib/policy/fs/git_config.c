#include <string.h>
#include <strings.h>

#include "policy/fs/git_config.h"
#include "policy/fs/git_sections.h"
#include "syntax/gitconfig_strict.h"
#include "util/embedded.h"
#include "util/text.h"

#define DIGITS "0123456789"
#define ALNUM DIGITS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"
#define HOST_CHARS ALNUM "-._:@[]"
/* Before 2.40.1, git's section editor took the rest of a longer line for one.
 */
#define MAX_LINE 1000

static bool
has_word(const char *words, const char *word)
{
	size_t len = strlen(word);

	while (*(words += strspn(words, " ")) != '\0' && *words != '\n') {
		size_t n = strcspn(words, " \n");

		if (n == len && strncmp(words, word, n) == 0)
			return true;
		words += n;
	}
	return false;
}

/* The values that the list gives for a key, up to a newline, or NULL. */
static const char *
listed_values(const char *key)
{
	const char *first = strchr(key, '.'), *last = strrchr(key, '.');
	const struct embedded *list = embedded_files;

	if (first == NULL)
		return NULL;
	autofree char *row = xasprintf("\n%.*s%s%s ", (int)(first - key), key,
	    first == last ? "" : ".*", last);
	while (strcmp(list->name, "git-config.list") != 0)
		list++;
	const char *found = strstr(list->text, row);
	return found ? found + strlen(row) : NULL;
}

/* ssh may put the user and host into a shell command, or take them as options.
 */
static bool
is_plain_host(const char *host, size_t len, const char *allowed)
{
	for (size_t i = 0; i < len; i++)
		if (host[i] == '-' && (i == 0 || strchr("@[", host[i - 1])))
			return false;
	return len > 0 && strspn(host, allowed) >= len;
}

/* For NAME::, and for a scheme that it lacks, git runs git-remote-NAME. */
static bool
is_plain_url(const char *url)
{
	size_t len = strcspn(url, ":/");
	const char *rest = url + len;

	for (const char *c = url; *c != '\0'; c++)
		if ((unsigned char)*c < ' ')
			return false;
	if (*url == '\0' || *url == '-' || text_starts(rest, "::"))
		return false;
	if (*rest != ':')
		return strstr(url, "://") == NULL;
	if (!text_starts(rest, "://"))
		return is_plain_host(url, len, HOST_CHARS) && rest[1] != '-' &&
		    strchr(url, '[') == NULL && strstr(url, "://") == NULL;

	autofree char *scheme = xstrndup(url, len);
	const char *host = rest + strlen("://");
	len = strcspn(host, "/");
	if (has_word("http https", scheme))
		return is_plain_host(host, len, HOST_CHARS "%+~=");
	if (has_word("ssh git", scheme))
		return is_plain_host(host, len, HOST_CHARS) &&
		    strchr(host + len, '[') == NULL;
	return strcmp(scheme, "file") == 0 && *host == '/';
}

static bool
is_boolean(const char *value)
{
	static const char *const words[] = { "true", "false", "yes", "no", "on",
		"off", "1", "0" };

	for (size_t i = 0; i < NITEMS(words); i++)
		if (strcasecmp(value, words[i]) == 0)
			return true;
	return false;
}

static bool
is_listed(const struct git_setting *s)
{
	const char *values = listed_values(s->key), *value = s->value;

	if (!git_sections_has_plain_name(s->key))
		return false;
	if (values == NULL || value == NULL)
		return values != NULL && has_word(values, "BOOL");
	if (has_word(values, "URL") || has_word(values, "REMOTE"))
		return is_plain_url(value);
	if (has_word(values, "NUMBER"))
		return *value != '\0' && value[strspn(value, DIGITS)] == '\0';
	return has_word(values, "TEXT") ||
	    (has_word(values, "BOOL") && is_boolean(value)) ||
	    (strcmp(value, "BOOL") != 0 && has_word(values, value));
}

/*
 * Adds the lines that libgit2, JGit or an old git may read differently: long
 * ones, continued ones, and section headers with escapes.
 */
static void
add_odd_lines(struct view text, struct buf *out)
{
	while (text.len > 0) {
		const uint8_t *line = text.data;
		const uint8_t *end = memchr(line, '\n', text.len);
		size_t len = end ? (size_t)(end - line) : text.len;
		const uint8_t *bracket = memchr(line, '[', len);
		const uint8_t *equals = memchr(line, '=', len);

		view_take(&text, len + (end != NULL), NULL);
		bool header = bracket && (equals == NULL || bracket < equals);
		size_t last = len;
		while (last > 0 && line[last - 1] <= ' ')
			last--;
		if (len > MAX_LINE || (last > 0 && line[last - 1] == '\\') ||
		    (header && memchr(line, '\\', len) != NULL)) {
			buf_add(out, line, len);
			buf_addc(out, '\n');
		}
	}
}

static bool
same_odd_lines(struct view before, struct view after)
{
	autobuf struct buf a = { 0 }, b = { 0 };

	add_odd_lines(before, &a);
	add_odd_lines(after, &b);
	return strcmp(buf_str(&a), buf_str(&b)) == 0;
}

static const struct git_setting *
next_unlisted(const struct git_settings *all, size_t *at)
{
	while (*at < all->n)
		if (!is_listed(&all->v[(*at)++]))
			return &all->v[*at - 1];
	return NULL;
}

static bool
same_setting(const struct git_setting *a, const struct git_setting *b)
{
	return strcmp(a->key, b->key) == 0 && strcmp(a->raw, b->raw) == 0;
}

static bool
has_setting(const struct git_settings *all, const struct git_setting *wanted)
{
	VEC_FOREACH(s, all)
		if (same_setting(s, wanted))
			return true;
	return false;
}

/* The next unlisted setting that may not come or go with its section. */
static const struct git_setting *
next_fixed(const struct git_settings *all, size_t *at,
    const struct git_settings *other, bool added)
{
	const struct git_setting *s;

	while ((s = next_unlisted(all, at)) != NULL &&
	    (added ? git_sections_may_add(other, s) :
		     git_sections_may_remove(other, s)))
		continue;
	return s;
}

/* The last value of a key wins, so the order must stay too. */
static const char *
first_unlisted_change(
    const struct git_settings *before, const struct git_settings *after)
{
	if (git_sections_renames_remote(before, after))
		return NULL;
	for (size_t i = 0, j = 0;;) {
		const struct git_setting *a =
		    next_fixed(before, &i, after, false);
		const struct git_setting *b =
		    next_fixed(after, &j, before, true);

		if (a == NULL || b == NULL)
			return a ? a->key : b ? b->key : NULL;
		if (!same_setting(a, b))
			return has_setting(before, b) ? a->key : b->key;
	}
}

/* Adds "KEY\nVALUE" for each address. */
static void
list_addresses(const struct git_settings *all, struct strv *out)
{
	autostrv struct strv remotes = { 0 };

	VEC_FOREACH(s, all)
		if (text_starts(s->key, "remote.") && text_ends(s->key, ".url"))
			strv_add(&remotes, s->key);
	VEC_FOREACH(s, all) {
		const char *values = listed_values(s->key);
		const char *last = strrchr(s->key, '.');

		/* git takes the name of a remote with no URL for a path. */
		if (text_starts(s->key, "remote.") &&
		    last != strchr(s->key, '.')) {
			autofree char *url = xasprintf(
			    "%.*s.url\n", (int)(last - s->key), s->key);
			autofree char *key = xstrndup(url, strlen(url) - 1);

			if (!strv_has(&remotes, key) && !strv_has(out, url))
				strv_add(out, url);
		}
		if (values == NULL || s->value == NULL)
			continue;
		/* So too a name that no remote has. */
		autofree char *remote = xasprintf("remote.%s.url", s->value);
		if (has_word(values, "URL") ||
		    (has_word(values, "REMOTE") && strcmp(s->value, ".") != 0 &&
			!strv_has(&remotes, remote)))
			strv_push(out, xasprintf("%s\n%s", s->key, s->value));
	}
}

/* Joins the entries of list_addresses that have the same key as entry. */
static char *
values_of(const struct strv *addresses, const char *entry)
{
	size_t len = strcspn(entry, "\n") + 1;
	struct buf joined = { 0 };

	VEC_FOREACH(other, addresses)
		if (strncmp(*other, entry, len) == 0)
			buf_printf(&joined, "%s\n", *other + len);
	return buf_take(&joined);
}

static void
add_changed_addresses(const struct git_settings *before,
    const struct git_settings *after, struct strv *keys)
{
	autostrv struct strv old = { 0 }, new = { 0 }, all = { 0 };

	list_addresses(before, &old);
	list_addresses(after, &new);
	VEC_FOREACH(entry, &new)
		strv_add(&all, *entry);
	/* Without its URL, a remote's name leads to a path in the project. */
	VEC_FOREACH(entry, &old)
		if (text_starts(*entry, "remote."))
			strv_add(&all, *entry);
	VEC_FOREACH(entry, &all) {
		autofree char *was = values_of(&old, *entry);
		autofree char *is = values_of(&new, *entry);
		autofree char *key = xstrndup(*entry, strcspn(*entry, "\n"));

		if (strcmp(was, is) != 0 && !strv_has(keys, key))
			strv_push(keys, TAKE(key));
	}
}

/* Whether they say that the working tree is not where git would assume. */
static bool
places_worktree(const struct git_settings *all)
{
	VEC_FOREACH(s, all)
		if (has_word("core.bare core.worktree", s->key) &&
		    !is_listed(s))
			return true;
	return false;
}

/*
 * These listed keys decide whether git heeds core.bare and core.worktree.  A
 * change could lay the host's working tree over the hooks.  Other worktrees may
 * depend on the first two, so once those are set, they stay.
 */
static const char *
first_layout_change(const struct git_settings *before,
    const struct git_settings *after, bool placed)
{
	static const char *const keys[] = { "core.bare",
		"extensions.worktreeconfig", "core.repositoryformatversion" };

	for (size_t i = 0; i < NITEMS(keys); i++) {
		autofree char *old = gitconfig_strict_values(before, keys[i]);
		autofree char *new = gitconfig_strict_values(after, keys[i]);

		/* git raises the version before it adds an extension. */
		if (i == 2 && strcmp(old, "0\n") == 0 &&
		    strcmp(new, "1\n") == 0)
			continue;
		if (strcmp(old, new) != 0 &&
		    (placed || (i < 2 && *old != '\0')))
			return keys[i];
	}
	return NULL;
}

/*
 * Whether it is the core.worktree that git gives the submodule in gitdir, if
 * that is named after its path: "../../../a/b" for .git/modules/a/b or, where
 * submodules nest, for .git/modules/a/modules/b.
 */
static bool
is_usual_worktree(const char *gitdir, const char *value)
{
	const char *at = strstr(gitdir, "/.git/modules/");

	if (at == NULL || value == NULL)
		return false;
	for (const char *slash = at; slash != NULL;
	     slash = strchr(slash + 1, '/'))
		if (!text_skip(&value, "../"))
			return false;
	for (at += strlen("/.git/modules/"); *at != '\0'; at++, value++) {
		if (text_starts(at, "/modules/") &&
		    !text_starts(value, "/modules/"))
			at += strlen("/modules");
		if (*at != *value)
			return false;
	}
	return *value == '\0';
}

/*
 * With this key, linked worktrees heed the shared core.worktree too, and each
 * takes it from its own git directory.
 */
static bool
shares_worktree(const struct git_settings *all)
{
	VEC_FOREACH(s, all)
		if (strcmp(s->key, "extensions.worktreeconfig") == 0)
			return true;
	return false;
}

/* Whether git would find the same working tree without any core.worktree. */
static bool
has_usual_layout(const char *gitdir, const struct git_settings *all)
{
	VEC_FOREACH(s, all)
		if (strcmp(s->key, "core.worktree") == 0 &&
		    !is_usual_worktree(gitdir, s->value))
			return false;
	return !shares_worktree(all);
}

static void
forget_worktree(struct git_settings *all)
{
	for (size_t i = all->n; i-- > 0;)
		if (strcmp(all->v[i].key, "core.worktree") == 0)
			gitconfig_strict_remove(all, i);
}

char *
git_config_judge(const char *gitdir, struct view before, struct view after,
    struct view twin, struct strv *urls)
{
	autogitsettings struct git_settings old = { 0 }, new = { 0 },
					    other = { 0 };

	if (!gitconfig_strict_parse(before, &old) ||
	    !gitconfig_strict_parse(after, &new))
		return xstrdup("");
	bool placed = places_worktree(&old) ||
	    !gitconfig_strict_parse(twin, &other) || places_worktree(&other);

	/* git sets and unsets it as a submodule comes and goes. */
	if (twin.len == 0 && has_usual_layout(gitdir, &old) &&
	    has_usual_layout(gitdir, &new)) {
		forget_worktree(&old);
		forget_worktree(&new);
	}
	const char *layout = first_layout_change(&old, &new, placed);
	const char *key = first_unlisted_change(&old, &new);
	if (key == NULL)
		key = layout;
	if (key != NULL || !same_odd_lines(before, after))
		return xstrdup(key ? key : "");
	add_changed_addresses(&old, &new, urls);
	return NULL;
}

/* git sets these when it makes a repository.  They may not change later. */
static bool
describes_layout(const char *key)
{
	return has_word("core.bare core.worktree extensions.objectformat "
			"extensions.refstorage extensions.partialclone",
		   key) ||
	    (text_starts(key, "remote.") &&
		(text_ends(key, ".mirror") ||
		    text_ends(key, ".partialclonefilter")));
}

char *
git_config_first_risk(struct view text)
{
	autogitsettings struct git_settings all = { 0 };
	const struct git_setting *s;

	if (!gitconfig_strict_parse(text, &all))
		return xstrdup("");
	for (size_t i = 0; (s = next_unlisted(&all, &i)) != NULL;)
		if (!describes_layout(s->key) ||
		    (strcmp(s->key, "core.worktree") == 0 &&
			shares_worktree(&all)))
			return xstrdup(s->key);
	return NULL;
}
