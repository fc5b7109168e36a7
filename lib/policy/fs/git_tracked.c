#include <errno.h>
#include <limits.h>
#include <string.h>
#include <unistd.h>

#include "policy/fs/git_tracked.h"
#include "util/file.h"
#include "util/path.h"
#include "util/text.h"

#define MAX_INDEX (64 << 20)
#define VERSION_AT 7

/* The path that a pointer file holds after prefix, or else otherwise. */
static char *
follow(const char *dir, const char *name, const char *prefix,
    const char *otherwise)
{
	autofree char *file = path_join(dir, name);
	autobuf struct buf text = { 0 };
	struct error ignored;

	if (file_read(file, PATH_MAX, &text, &ignored) < 0 || text.len == 0 ||
	    !text_starts(text.data, prefix))
		return path_join(dir, otherwise);
	text.data[strcspn(text.data, "\r\n")] = '\0';
	return path_join(dir, text.data + strlen(prefix));
}

char *
git_tracked_exclude_file(const char *tree)
{
	autofree char *own = follow(tree, ".git", "gitdir: ", ".git");
	autofree char *common = follow(own, "commondir", "", ".");
	autofree char *path = path_join(common, "info/exclude");

	return path_clean(path);
}

/* The index of the nearest repository, or NULL.  Sets name to the path in it.
 */
static char *
find_index(const char *path, const char **name)
{
	autofree char *tree = xstrdup(path);

	for (char *slash; (slash = strrchr(tree, '/')) != NULL;) {
		*slash = '\0';
		autofree char *dot_git = xasprintf("%s/.git", tree);

		if (access(dot_git, F_OK) == 0) {
			autofree char *dir = follow(
			    *tree ? tree : "/", ".git", "gitdir: ", ".git");

			*name = path + strlen(tree) + 1;
			return path_join(dir, "index");
		}
	}
	return NULL;
}

/* An entry's name comes after its length, or after that and a word of flags. */
static bool
starts_entry(const uint8_t *name, size_t len)
{
	return ((name[-2] & 0x4f) << 8 | name[-1]) == (int)len ||
	    ((name[-4] & 0x4f) << 8 | name[-3]) == (int)(0x4000 | len);
}

/* Version 4 abbreviates its paths, and "link" says that they are elsewhere. */
static enum tracking
search(const char *index, const char *name, bool whole)
{
	autobuf struct buf data = { 0 };
	size_t len = strlen(name);
	struct error err;

	if (file_read(index, MAX_INDEX, &data, &err) < 0)
		return err.code == ENOENT ? GIT_UNTRACKED : GIT_UNSURE;
	if (data.len <= VERSION_AT)
		return GIT_UNTRACKED;
	const char *at = data.data + VERSION_AT, *end = data.data + data.len;
	for (; (at = memmem(at, end - at, name, len + whole)) != NULL; at++)
		if (!whole || starts_entry((const uint8_t *)at, len))
			return GIT_TRACKED;
	return data.data[VERSION_AT] > 3 ||
		memmem(data.data, data.len, "link\0\0", 6) != NULL ?
	    GIT_UNSURE :
	    GIT_UNTRACKED;
}

bool
git_tracked_maybe(const char *path)
{
	const char *name;
	autofree char *index = find_index(path, &name);

	return index != NULL && search(index, name, false) != GIT_UNTRACKED;
}

enum tracking
git_tracked_file(const char *path)
{
	const char *name;
	autofree char *index = find_index(path, &name);

	return index != NULL ? search(index, name, true) : GIT_UNTRACKED;
}

bool
git_tracked_changes(const char *path, bool *tracked)
{
	const char *name;
	autofree char *index = find_index(path, &name);
	autofree char *lock = index ? xasprintf("%s.lock", index) : NULL;

	if (lock == NULL || access(lock, F_OK) < 0)
		return false;
	*tracked = search(lock, name, true) == GIT_TRACKED;
	return *tracked != (search(index, name, true) == GIT_TRACKED);
}
