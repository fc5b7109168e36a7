#include <string.h>

#include "util/buf.h"
#include "util/path.h"
#include "util/text.h"

char *
path_join(const char *dir, const char *name)
{
	struct buf path = { 0 };

	if (name[0] != '/') {
		buf_adds(&path, dir);
		if (name[0] != '\0' && !text_ends(dir, "/"))
			buf_addc(&path, '/');
	}
	buf_adds(&path, name);
	return buf_take(&path);
}

char *
path_join_tilde(const char *home, const char *dir, const char *name)
{
	if (text_skip(&name, "~/"))
		dir = home;
	return path_join(dir, name);
}

char *
path_clean(const char *path)
{
	char *out = xmalloc(strlen(path) + 2);
	size_t end = 0;

	for (size_t len; *(path += strspn(path, "/")) != '\0'; path += len) {
		len = strcspn(path, "/");
		if (len == 2 && text_starts(path, "..")) {
			while (end > 0 && out[--end] != '/')
				continue;
		} else if (len != 1 || path[0] != '.') {
			out[end++] = '/';
			memcpy(out + end, path, len);
			end += len;
		}
	}
	if (end == 0)
		out[end++] = '/';
	out[end] = '\0';
	return out;
}

char *
path_parent(const char *path)
{
	const char *slash = strrchr(path, '/');

	if (slash == NULL)
		return xstrdup(".");
	return xstrndup(path, slash == path ? 1 : slash - path);
}

const char *
path_name(const char *path)
{
	const char *slash = strrchr(path, '/');

	return slash ? slash + 1 : path;
}

bool
path_within(const char *path, const char *dir)
{
	size_t len = strcmp(dir, "/") == 0 ? 0 : strlen(dir);

	return strncmp(path, dir, len) == 0 &&
	    (path[len] == '\0' || path[len] == '/');
}

/* Sorts the end of a string first, then "/", then every other byte. */
static int
rank(char c)
{
	if (c == '/')
		return 1;
	return c == '\0' ? 0 : (unsigned char)c + 1;
}

int
path_compare(const char *a, const char *b)
{
	for (; *a != '\0' && *a == *b; a++)
		b++;
	return rank(*a) - rank(*b);
}

char *
path_resolve(const char *path)
{
	autofree char *head = xstrdup(path);
	char *slash;

	for (;;) {
		autofree char *real = realpath(head, NULL);

		if (real != NULL) {
			autofree char *whole =
			    xasprintf("%s/%s", real, path + strlen(head));
			return path_clean(whole);
		}
		if ((slash = strrchr(head, '/')) == NULL || slash == head)
			return path_clean(path);
		*slash = '\0';
	}
}
