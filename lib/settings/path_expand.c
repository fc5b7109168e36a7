#include <sys/param.h>
#include <sys/stat.h>

#include <ctype.h>
#include <fnmatch.h>
#include <string.h>

#include "settings/path_expand.h"
#include "syntax/glob.h"
#include "util/path.h"
#include "util/text.h"

static bool
is_windows(const char *path)
{
	if (isalpha((uint8_t)path[0]) && path[1] == ':')
		return path[2] == '\\' || path[2] == '/' || path[2] == '\0';
	return text_starts(path, "\\\\") ||
	    (path[0] == '%' && isalpha((uint8_t)path[1]) &&
		(strstr(path, "%\\") || strstr(path, "%/") ||
		    text_ends(path, "%")));
}

/* What follows a leading ~ or $HOME in path, or NULL if it has neither. */
static const char *
after_home(const char *path)
{
	static const char *const names[] = { "~", "$HOME", "${HOME}" };

	for (size_t i = 0; i < NITEMS(names); i++)
		if (path_within(path, names[i]))
			return path + strlen(names[i]);
	return NULL;
}

/* Whether path is a single name, which a deny rule matches at any depth. */
static bool
is_bare_name(const char *path)
{
	size_t len = strcspn(path, "/");
	const char *rest = path + len + strspn(path + len, "/");

	if (path_within(path, ".") || path_within(path, ".."))
		return false;
	return *rest == '\0' || strcmp(rest, "**") == 0;
}

static char *
make_absolute(const struct reader *r, const char *path, enum path_syntax syntax)
{
	const struct context *context = r->loader->context;
	const char *rest = after_home(path);

	if (rest != NULL)
		return path_join(context->home, rest + strspn(rest, "/"));
	if (syntax < PATH_SYNTAX_RULE || text_starts(path, "//"))
		return path_join(r->base_dir, path);
	if (path[0] == '/')
		return xasprintf("%s%s", r->base_dir, path);
	if (syntax == PATH_SYNTAX_DENY_RULE && is_bare_name(path))
		return xasprintf("%s/**/%s", context->cwd, path);
	return path_join(context->cwd, path);
}

/* The length of the leading components that two clean paths share. */
static size_t
shared_len(const char *a, const char *b)
{
	size_t len = 0;

	while (a[len] == b[len] && a[len] != '\0')
		len++;
	if (strchr("/", a[len]) != NULL && strchr("/", b[len]) != NULL)
		return len;
	while (len > 0 && a[--len] != '/')
		continue;
	return len;
}

/*
 * How much of path is the working, home or base directory, in which wildcards
 * are literal.  It is found from the expanded path, so that "$PWD/x" from a
 * shell and the output of --print-policy mean the same as "./x".
 */
static size_t
find_literal_len(const struct reader *r, const char *path)
{
	const struct context *context = r->loader->context;
	size_t cwd = shared_len(path, context->cwd);
	size_t home = shared_len(path, context->home);
	size_t base_dir =
	    r->base_dir == context->cwd ? 0 : shared_len(path, r->base_dir);

	return MAX(base_dir, MAX(cwd, home));
}

/*
 * False for a Windows path, which is skipped.  Also warns of a variable or a
 * ~user that will not be expanded.
 */
static bool
is_usable(struct reader *r, const char *path)
{
	if (path[0] == '/' || text_starts(path, "~/"))
		return true;
	if (is_windows(path)) {
		reader_note(r, "skipping %s: it is a Windows path", path);
		return false;
	}
	if (!r->flag &&
	    (text_starts(path, "~\\") || text_starts(path, ".\\") ||
		text_starts(path, "..\\") || text_ends(path, "\\"))) {
		reader_notice(
		    r, "skipping %s: write it with / and not \\", path);
		return false;
	}
	if ((path[0] == '$' || (path[0] == '~' && isalpha((uint8_t)path[1]))) &&
	    after_home(path) == NULL)
		reader_notice(r,
		    "taking %s as a relative path: only ~ and $HOME are "
		    "expanded",
		    path);
	return true;
}

static struct entry
make_entry(struct reader *r, struct entry entry, const char *path,
    enum path_syntax syntax)
{
	autofree char *absolute = make_absolute(r, path, syntax);
	char *value = path_clean(absolute);
	size_t len = strlen(value);

	entry.value = loader_own(r->loader, value);
	entry.literal = syntax == PATH_SYNTAX_LITERAL;
	entry.literal_len = entry.literal ? len : find_literal_len(r, value);
	entry.directory = text_ends(path, "/");
	if (syntax == PATH_SYNTAX_DENY_RULE && path[0] != '/' &&
	    after_home(path) == NULL)
		entry.except = "";
	while (
	    len >= entry.literal_len + 3 && !strcmp(value + len - 3, "/**")) {
		len -= 3;
		value[MAX(len, 1)] = '\0';
		entry.directory = true;
	}
	if (keys_table[entry.key].type == TYPE_PROGRAM)
		entry.literal_len = len;
	return entry;
}

/*
 * A bad pattern is a plain name if it exists.  In Claude Code's files it is no
 * error: a denial guards that exact path, and a grant gives nothing.
 */
static int
add_bad_pattern(struct reader *r, struct entry entry, const char *path,
    enum path_syntax syntax)
{
	bool lenient = r->claude || (r->foreign && r->rule);
	struct stat st;

	if (lenient && syntax == PATH_SYNTAX_DENY_RULE)
		entry = make_entry(r, entry, path, PATH_SYNTAX_RULE);
	if (lstat(entry.value, &st) == 0 ||
	    (lenient && !keys_is_grant(&entry))) {
		entry.literal_len = strlen(entry.value);
		entry.literal = !keys_is_grant(&entry);
		reader_add(r, entry);
	} else if (lenient) {
		reader_notice(
		    r, "skipping %s: it is a bad pattern", entry.text);
	} else {
		error_prefix(r->loader->err, "bad pattern \"%s\"", entry.text);
		return reader_locate_error(r);
	}
	return 0;
}

int
path_expand_add(struct reader *r, enum key key, const char *text,
    const char *path, enum path_syntax syntax)
{
	if (!is_usable(r, path))
		return 0;

	struct entry entry =
	    make_entry(r, (struct entry){ key, .text = text }, path, syntax);
	const char *glob = entry.value + entry.literal_len;

	if (strpbrk(glob, "[\\") != NULL &&
	    glob_check(glob, r->loader->err) < 0)
		return add_bad_pattern(r, entry, path, syntax);
	reader_add(r, entry);
	return 0;
}

bool
path_expand_covers(const struct entry *entry, const char *path)
{
	size_t len = entry->literal_len;
	const char *glob = entry->value + len;
	int flags = FNM_LEADING_DIR;

	if (path_within(path, entry->value))
		return true;
	if (strncmp(path, entry->value, len) != 0 || !strpbrk(glob, "*?["))
		return false;
	return fnmatch(glob, path + len,
		   strstr(glob, "**") ? flags : flags | FNM_PATHNAME) == 0;
}

bool
path_expand_covers_narrowly(
    const struct settings *s, enum key key, const char *path, const char *wider)
{
	VEC_FOREACH(entry, settings_list(s, key))
		if (path_expand_covers(entry, path) &&
		    !path_expand_covers(entry, wider))
			return true;
	return false;
}
