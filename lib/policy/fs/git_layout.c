#include <string.h>

#include "policy/fs/git_config.h"
#include "policy/fs/git_layout.h"
#include "syntax/gitconfig_strict.h"

#define EXTENSION "extensions.worktreeconfig"
#define VERSION_KEY "core.repositoryformatversion"

static char *
values_in(struct view text, const char *key)
{
	autogitsettings struct git_settings all = { 0 };

	return gitconfig_strict_parse(text, &all) ?
	    gitconfig_strict_values(&all, key) :
	    NULL;
}

static bool
has_values(struct view text, const char *key, const char *wanted)
{
	autofree char *values = values_in(text, key);

	return values != NULL && wanted != NULL && strcmp(values, wanted) == 0;
}

/* Divides text into the line that gives key its only value, and the rest. */
static bool
take_line(struct view text, const char *key, struct buf *rest, struct buf *own)
{
	autofree char *values = values_in(text, key);

	for (size_t at = 0, len; values && *values && at < text.len;
	     at += len) {
		const uint8_t *line = text.data + at;
		const uint8_t *end = memchr(line, '\n', text.len - at);

		len = end ? (size_t)(end + 1 - line) : text.len - at;
		buf_resize(own, 0);
		buf_adds(own, "[core]\n");
		buf_add(own, line, len);
		if (memchr(line, '[', len) != NULL ||
		    !has_values(view_of(own->data, own->len), key, values))
			continue;
		buf_add(rest, text.data, at);
		buf_add(rest, line + len, text.len - at - len);
		return has_values(view_of(rest->data, rest->len), key, "");
	}
	return false;
}

bool
git_layout_split(const char *gitdir, struct view before, struct view after,
    struct view twin, struct buf *shared, struct buf *own, struct strv *urls)
{
	bool bare = has_values(after, "core.bare", "true\n");
	const char *key = bare ? "core.bare" : "core.worktree";
	autofree char *values = values_in(after, key);
	autofree char *version = values_in(before, VERSION_KEY);
	autobuf struct buf old_shared = { 0 }, old_own = { 0 };

	/* Without a version, git ignores the extension. */
	if (!has_values(after, EXTENSION, "true\n") ||
	    !has_values(after, VERSION_KEY, version) || *version == '\0' ||
	    !take_line(after, key, shared, own))
		return false;
	if (has_values(before, EXTENSION, "true\n") &&
	    has_values(twin, key, values)) {
		/* git writes it to config again as it updates a submodule. */
		buf_resize(own, 0);
	} else if (twin.len == 0 && has_values(before, EXTENSION, "") &&
	    take_line(before, key, &old_shared, &old_own) &&
	    strcmp(buf_str(own), buf_str(&old_own)) == 0 &&
	    (!bare || has_values(before, "core.worktree", "")) &&
	    (bare || has_values(before, "core.bare", "false\n"))) {
		before = view_of(old_shared.data, old_shared.len);
	} else {
		return false;
	}

	autofree char *refused = git_config_judge(
	    gitdir, before, view_of(shared->data, shared->len), twin, urls);
	return refused == NULL;
}

bool
git_layout_moves_worktree(struct view before, struct view after)
{
	autofree char *values = values_in(before, "core.worktree");

	return !has_values(after, "core.worktree", values);
}
