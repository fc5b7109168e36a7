/*
 * A permitted change must hold no dangerous key for the lenient reader either,
 * which stands in for other programs that read git's configuration.
 */
#include <string.h>

#include "policy/fs/git_config.h"
#include "policy/fs/git_layout.h"
#include "policy/fs/lfs_hook.h"
#include "syntax/gitconfig.h"

#define BARE "[core]\nbare = true\nrepositoryformatversion = 0\n"

static void
check(UNUSED void *arg, const char *key, const char *value)
{
	if (strcmp(key, "core.pager") == 0 ||
	    strcmp(key, "include.path") == 0 ||
	    (strcmp(key, "remote.*.url") == 0 &&
		strncmp(value, "ext::", 5) == 0))
		abort();
}

/* The text follows the setting that makes a bare repository's key move. */
static void
check_split(struct view text)
{
	autobuf struct buf after = { 0 }, shared = { 0 }, own = { 0 };
	autostrv struct strv urls = { 0 };

	buf_adds(&after, BARE "[extensions]\nworktreeConfig = true\n");
	buf_add(&after, text.data, text.len);
	if (!git_layout_split("/p/.bare", view_of(BARE, strlen(BARE)),
		view_of(after.data, after.len), view_of("", 0), &shared, &own,
		&urls))
		return;
	gitconfig_parse(view_of(shared.data, shared.len), check, NULL);
	if (strcmp(buf_str(&own), "[core]\nbare = true\n") != 0)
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
	check_split(text);
	free(git_config_first_risk(text));
	lfs_hook_is_standard("pre-push", text);
	return 0;
}
