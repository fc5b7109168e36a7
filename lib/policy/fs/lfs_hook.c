#include <string.h>

#include "policy/fs/lfs_hook.h"
#include "util/text.h"

#define INERT                                                             \
	"0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ " \
	"'(),-./;"

bool
lfs_hook_has_name(const char *hook)
{
	static const char *const names[] = { "pre-push", "post-checkout",
		"post-commit", "post-merge" };

	for (size_t i = 0; i < NITEMS(names); i++)
		if (strcmp(hook, names[i]) == 0)
			return true;
	return false;
}

/*
 * The hook complains if git-lfs is missing, and then runs it.  The complaint
 * differs between versions, so any words will do that the shell leaves alone.
 */
bool
lfs_hook_is_standard(const char *name, struct view text)
{
	if (!lfs_hook_has_name(name) || text.len == 0 ||
	    memchr(text.data, '\0', text.len) != NULL)
		return false;

	autofree char *copy = xstrndup((const char *)text.data, text.len);
	autofree char *end =
	    xasprintf("\"; exit 2; }\ngit lfs %s \"$@\"\n", name);
	const char *at = copy;
	if (!text_skip(
		&at, "#!/bin/sh\ncommand -v git-lfs >/dev/null 2>&1 || { ") ||
	    !(text_skip(&at, "echo >&2 \"") ||
		text_skip(&at, "printf >&2 \"\\n%s\\n\\n\" \"")))
		return false;
	do
		at += strspn(at, INERT);
	while (text_skip(&at, "\\n"));
	return strcmp(at, end) == 0;
}
