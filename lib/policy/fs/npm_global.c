#include <string.h>

#include "policy/fs/npm_global.h"
#include "syntax/redact_text.h"
#include "util/path.h"
#include "util/text.h"

/* The last value counts. */
static char *
find_prefix(const char *text)
{
	char *prefix = NULL;

	while (*text != '\0') {
		autofree char *line = redact_text_take_line(&text, "#;");
		size_t len = strcspn(line, "=");
		autofree char *key = redact_text_trim(line, len);

		if (line[len] == '\0' || strcmp(key, "prefix") != 0)
			continue;
		autofree char *value =
		    redact_text_trim(line + len + 1, strlen(line + len + 1));
		free(prefix);
		prefix = redact_text_unquote(value);
	}
	return prefix;
}

char *
npm_global_file(const struct context *context, const char *npmrc)
{
	static const char *const homes[] = { "~/", "${HOME}/" };
	const char *set = getenv("npm_config_prefix") ?
	    getenv("npm_config_prefix") :
	    getenv("NPM_CONFIG_PREFIX");
	autofree char *prefix = set && *set ? xstrdup(set) : find_prefix(npmrc);

	if (prefix == NULL)
		return NULL;
	for (size_t i = 0; i < NITEMS(homes); i++)
		if (text_starts(prefix, homes[i]))
			return xasprintf("%s/%s/etc/npmrc", context->home,
			    prefix + strlen(homes[i]));
	return *prefix == '/' ? path_join(prefix, "etc/npmrc") : NULL;
}

size_t
npm_global_top_len(const char *text)
{
	const char *at = text;

	while (*(at += strspn(at, REDACT_BLANKS)) != '\0' && *at != '[')
		at += strcspn(at, "\r\n");
	return (size_t)(at - text);
}
