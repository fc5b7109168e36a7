#include <string.h>

#include "settings/npmrc.h"
#include "syntax/redact_text.h"
#include "util/path.h"

/* The last value counts. */
static char *
find_value(const char *text, const char *name)
{
	char *found = NULL;

	while (*text != '\0') {
		autofree char *line = redact_text_take_line(&text, "#;");
		size_t len = strcspn(line, "=");
		autofree char *key = redact_text_trim(line, len);

		if (line[len] == '\0' || strcmp(key, name) != 0)
			continue;
		autofree char *value =
		    redact_text_trim(line + len + 1, strlen(line + len + 1));
		free(found);
		found = redact_text_unquote(value);
	}
	return found;
}

char *
npmrc_global_file(const struct context *context, const char *text)
{
	const char *set = getenv("npm_config_prefix") ?
	    getenv("npm_config_prefix") :
	    getenv("NPM_CONFIG_PREFIX");
	autofree char *value =
	    set && *set ? xstrdup(set) : find_value(text, "prefix");
	autofree char *prefix = context_expand_home(context, value);

	return prefix != NULL ? path_join(prefix, "etc/npmrc") : NULL;
}

size_t
npmrc_top_len(const char *text)
{
	const char *at = text;

	while (*(at += strspn(at, REDACT_BLANKS)) != '\0' && *at != '[')
		at += strcspn(at, "\r\n");
	return (size_t)(at - text);
}
