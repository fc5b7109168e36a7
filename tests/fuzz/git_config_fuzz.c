/*
 * A permitted change must hold no dangerous key for the lenient reader either,
 * which stands in for other programs that read git's configuration.
 */
#include <string.h>

#include "policy/fs/git_config.h"
#include "syntax/gitconfig.h"

static void
check(UNUSED void *arg, const char *key, const char *value)
{
	if (strcmp(key, "core.pager") == 0 ||
	    strcmp(key, "include.path") == 0 ||
	    (strcmp(key, "remote.*.url") == 0 &&
		strncmp(value, "ext::", 5) == 0))
		abort();
}

int
LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	autostrv struct strv urls = { 0 };
	struct view text = view_of(data, size);
	autofree char *added = git_config_judge("/p/.git/modules/a/modules/b",
	    view_of("", 0), text, view_of("", 0), &urls);
	autofree char *same = git_config_judge(
	    "/p/.git/modules/a/modules/b", text, text, view_of("", 0), &urls);

	if (added == NULL)
		gitconfig_parse(text, check, NULL);
	if (same != NULL && *same != '\0')
		abort();
	free(git_config_first_risk(text));
	git_config_is_lfs_hook("pre-push", text);
	return 0;
}
