#include <string.h>

#include "settings/npmrc.h"
#include "syntax/redact_text.h"
#include "util/file.h"
#include "util/path.h"
#include "util/text.h"

#define FILE_MAX (256 << 10)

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

static char *
expand(const struct context *context, const char *value)
{
	static const char *const homes[] = { "~/", "${HOME}/" };

	if (value == NULL)
		return NULL;
	for (size_t i = 0; i < NITEMS(homes); i++)
		if (text_starts(value, homes[i]))
			return xasprintf(
			    "%s/%s", context->home, value + strlen(homes[i]));
	return *value == '/' ? xstrdup(value) : NULL;
}

char *
npmrc_global_file(const struct context *context, const char *text)
{
	const char *set = getenv("npm_config_prefix") ?
	    getenv("npm_config_prefix") :
	    getenv("NPM_CONFIG_PREFIX");
	autofree char *value =
	    set && *set ? xstrdup(set) : find_value(text, "prefix");
	autofree char *prefix = expand(context, value);

	return prefix != NULL ? path_join(prefix, "etc/npmrc") : NULL;
}

char *
npmrc_cache(const struct context *context, const char *path)
{
	autobuf struct buf text = { 0 };
	struct error ignored;

	if (file_read(path, FILE_MAX, &text, &ignored) < 0)
		return NULL;
	autofree char *value = find_value(buf_str(&text), "cache");
	autofree char *cache = expand(context, value);
	return cache != NULL && strchr(cache, '$') == NULL ? TAKE(cache) : NULL;
}

size_t
npmrc_top_len(const char *text)
{
	const char *at = text;

	while (*(at += strspn(at, REDACT_BLANKS)) != '\0' && *at != '[')
		at += strcspn(at, "\r\n");
	return (size_t)(at - text);
}
