#include <stdint.h>
#include <string.h>

#include "policy/fs/references.h"
#include "syntax/redact_text.h"
#include "syntax/redact_tokens.h"
#include "syntax/registry_urls.h"

/* With any of these, a value could not stand in every syntax unquoted. */
#define SPECIAL " \t\r\n\"'\\#;${}"

static bool
is_yaml(const struct redaction *r)
{
	return r->syntax == REDACT_YAML || r->syntax == REDACT_YAML_TOKENS;
}

static const char *
find_value(const struct redaction *r, const char *line)
{
	const char *at = line + strspn(line, " \t");

	at += is_yaml(r) ?
	    redact_text_yaml_key_len(at) :
	    redact_text_span(at, r->syntax == REDACT_WORDS ? " \t" : "=");
	at += *at != '\0';
	return at + strspn(at, " \t\"'");
}

static bool
may_expand(const struct redaction *r, const char *line, const char *at,
    const char *name)
{
	const char *value = getenv(name);
	autofree char *url = registry_urls_redact(value, " ");
	bool is_path = value[0] == '/' && value[1] != '/';

	return (url != NULL || is_path) && !redact_keeps_unlisted(r->syntax) &&
	    at == find_value(r, line) && !redact_mentions_secret(name) &&
	    !redact_tokens_names_secret(
		&(struct redaction){ .allowed = "" }, name) &&
	    strpbrk(value, SPECIAL) == NULL;
}

/* Appends a line.  Returns false if it cannot be kept. */
static bool
resolve_line(const struct paths_options *options, struct redaction *r,
    const char *line, struct buf *out)
{
	const char *rest = line, *at, *end;
	const char *comment =
	    line + redact_text_span(line, is_yaml(r) ? "#" : "#;");

	for (; (at = strstr(rest, "${")) && at < comment &&
	     (end = strchr(at, '}'));
	     rest = end + 1) {
		autofree char *name = xstrndup(at + 2, (size_t)(end - at - 2));
		enum variable_fate fate = getenv(name) != NULL ?
		    options->fate_of(options->fate_arg, name) :
		    VARIABLE_KEPT;

		if (fate == VARIABLE_KEPT) {
			buf_add(out, rest, (size_t)(end + 1 - rest));
			continue;
		}
		r->removed = true;
		if (fate == VARIABLE_DENIED || !may_expand(r, line, at, name))
			return false;
		buf_printf(out, "%.*s%s", (int)(at - rest), rest, getenv(name));
	}
	buf_adds(out, rest);
	return true;
}

/* A token that the user has withheld is no loss to speak of. */
static void
tell(const struct redaction *r, const char *line)
{
	const char *start = line + strspn(line, REDACT_BLANKS);
	autofree char *key = xstrndup(start, strcspn(start, "= \t"));

	if (!redact_mentions_secret(key))
		r->lost(r, key);
}

void
references_resolve(
    const struct paths_options *options, struct redaction *r, struct buf *text)
{
	struct buf all = { 0 };
	size_t dropped = SIZE_MAX; /* the indentation of a YAML key that went */

	if (options->fate_of == NULL)
		return;
	for (const char *rest = buf_str(text); *rest != '\0';) {
		autofree char *line = redact_text_take_line(&rest, "");
		autobuf struct buf resolved = { 0 };
		size_t indent = strspn(line, " ");

		if (indent > dropped ||
		    (dropped != SIZE_MAX && strchr("#", line[indent]) != NULL))
			continue;
		dropped = SIZE_MAX;
		if (resolve_line(options, r, line, &resolved)) {
			buf_printf(&all, "%s\n", buf_str(&resolved));
			continue;
		}
		tell(r, line);
		if (is_yaml(r))
			dropped = indent;
	}
	buf_free(text);
	*text = all;
}
