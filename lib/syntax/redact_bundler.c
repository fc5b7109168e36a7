#include <string.h>

#include "syntax/redact.h"
#include "syntax/redact_bundler.h"
#include "util/text.h"

/* Settings that look like a host's, or whose values look like a login. */
static const char settings[] =
    "with without only user-agent *.fallback-timeout gem.test gem.mit gem.coc "
    "gem.ci gem.linter gem.rubocop gem.changelog gem.bundle gem.push-key "
    "gem.github-username";

/* A key has "___" for a hyphen and "__" for a dot.  The caller frees it. */
static char *
setting_name(const char *key)
{
	struct buf name = { 0 };

	key += text_starts(key, "BUNDLE_") ? strlen("BUNDLE_") : 0;
	for (size_t run; *key != '\0'; key += run > 1 ? run : 1) {
		run = strspn(key, "_");
		buf_addc(&name, run == 2 ? '.' : *key);
	}
	return buf_take(&name);
}

bool
redact_bundler_is_credential(const char *key, const char *value)
{
	autofree char *name = setting_name(key);
	const char *colon = value + strcspn(value, ":/= ");

	if (redact_matches(settings, name))
		return false;
	if (*colon == ':' && colon[1] != '/')
		return true;
	if (!redact_matches("build.* local.* mirror.*", name))
		return strpbrk(name, ".:") != NULL;
	/* These are for one gem or source, unless a host's name starts so. */
	return strchr(name, '.') != strrchr(name, '.') &&
	    strchr("-/~.", *value) == NULL && strstr(value, "://") == NULL;
}
