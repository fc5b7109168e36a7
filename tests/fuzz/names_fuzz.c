/* The protected names, on any path of a tree where everything is the host's. */
#include <assert.h>
#include <ctype.h>
#include <stdint.h>
#include <string.h>

#include "policy/fs/git_names.h"
#include "policy/fs/name_rules.h"
#include "util/path.h"

static mode_t
is_directory(UNUSED void *arg, UNUSED const char *path)
{
	return S_IFDIR;
}

static bool
is_made(void *made, UNUSED const char *path)
{
	return *(bool *)made;
}

static bool
refused(const char *path, bool made)
{
	static struct name_rules rules;
	struct path_facts facts = { is_directory, is_made, &made, false, NULL };
	struct verdict v;

	if (rules.n == 0)
		name_rules_load(&rules);
	name_rules_continue(&rules, path, 0, &facts);
	return name_rules_find(&rules, path, 0, &facts) != NULL ||
	    git_names_refuse(path, 0, false, &facts, &v);
}

int
LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	autofree char *text = xasprintf("/%.*s", size < 2000 ? (int)size : 2000,
	    size > 0 ? (const char *)data : "");
	autofree char *path = path_clean(text);
	autofree char *hook = path_join(path, ".git/hooks/x");
	autofree char *deeper = xasprintf("/any%s", path);
	bool before = refused(path, false);

	assert(refused(hook, false));
	assert(!refused(path, true));
	assert(!before || refused(deeper, false));
	for (char *c = path; *c != '\0'; c++)
		*c = (char)toupper((unsigned char)*c);
	assert(!before || refused(path, false));
	return 0;
}
