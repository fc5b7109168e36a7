#include <sys/xattr.h>

#include <errno.h>
#include <linux/limits.h>
#include <string.h>

#include "review/attributes.h"
#include "util/text.h"
#include "util/vec.h"

static void
add_names(int fd, struct strv *names)
{
	if (flistxattr(fd, NULL, 0) <= 0)
		return;

	autofree char *list = xmalloc(XATTR_LIST_MAX);
	ssize_t len = flistxattr(fd, list, XATTR_LIST_MAX);

	for (char *name = list; name - list < len; name += strlen(name) + 1)
		if (text_starts(name, "user.") &&
		    !text_starts(name, "user.overlay."))
			strv_add(names, name);
}

bool
attributes_differ(int a, int b)
{
	autostrv struct strv names = { 0 };

	add_names(a, &names);
	add_names(b, &names);
	VEC_FOREACH(name, &names) {
		autofree char *x = xmalloc(XATTR_SIZE_MAX);
		autofree char *y = xmalloc(XATTR_SIZE_MAX);
		ssize_t size = fgetxattr(a, *name, x, XATTR_SIZE_MAX);

		if (fgetxattr(b, *name, y, XATTR_SIZE_MAX) != size ||
		    (size > 0 && memcmp(x, y, size) != 0))
			return true;
	}
	return false;
}

int
attributes_replace(int from, int to)
{
	autostrv struct strv old = { 0 }, new = { 0 };
	autofree char *value = xmalloc(XATTR_SIZE_MAX);

	add_names(to, &old);
	add_names(from, &new);
	VEC_FOREACH(name, &old)
		if (!strv_has(&new, *name) && fremovexattr(to, *name) < 0)
			return -1;
	VEC_FOREACH(name, &new) {
		ssize_t size = fgetxattr(from, *name, value, XATTR_SIZE_MAX);

		if (size < 0 ||
		    (fsetxattr(to, *name, value, size, 0) < 0 &&
			errno != ENOTSUP))
			return -1;
	}
	return 0;
}
