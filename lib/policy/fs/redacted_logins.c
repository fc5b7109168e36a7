#include <ctype.h>
#include <string.h>

#include "policy/fs/redacted_logins.h"
#include "policy/fs/references.h"
#include "policy/net/secrets.h"
#include "settings/merge.h"
#include "syntax/redact_text.h"
#include "util/text.h"

#define LOGINS_MAX 256

/* npm's //HOST/:_auth has a colon, which elsewhere may end a key. */
static char *
key_of(const char *line)
{
	return xstrndup(line, strcspn(line, *line == '/' ? "= \t" : "= \t:>"));
}

/* "HOST" or "HOST:PORT", from npm's //HOST/:_auth or a URL's login; or NULL. */
static char *
host_of(const char *line)
{
	const char *host = line + (*line == '"');

	if (text_skip(&host, "//"))
		return xstrndup(host, strcspn(host, "/"));
	while ((line = strstr(line, "://")) != NULL) {
		line += strlen("://");
		autofree char *url = xstrndup(line, strcspn(line, " \t\"',"));

		if ((host = redact_skip_user(url)) != NULL && host != url)
			return xstrndup(host, strcspn(host, "/"));
	}
	return NULL;
}

static bool
is_secret(enum redact_syntax syntax, const char *line)
{
	autofree char *key = key_of(line);

	return redact_mentions_secret(line) ||
	    redact_matches(syntax == REDACT_BUNDLER ?
		    "*--*" :
		    "*authident* *auths* *key *secret",
		key);
}

/* A Gradle build can ask for any property, so there each one counts. */
static void
list_secret_lines(enum redact_syntax syntax, const char *text, struct strv *to)
{
	while (*text != '\0' && to->n < LOGINS_MAX) {
		autofree char *whole = redact_text_take_line(&text, "#;");
		autofree char *line = redact_text_trim(whole, strlen(whole));
		bool property = syntax == REDACT_PROPERTIES &&
		    isalpha((uint8_t)*line) && strchr(line, '=') != NULL;

		if (!text_ends(line, "\"\"") &&
		    (property || is_secret(syntax, line)))
			strv_push(to, TAKE(line));
	}
}

/* Takes flags. */
static void
add_login(struct builder *b, const char *tool, const char *file,
    const char *line, char *flags, bool plain)
{
	VEC_PUSH(&b->layout->logins,
	    (struct withheld_login){ xstrdup(tool), xstrdup(file), key_of(line),
		host_of(line), flags, plain });
}

/* The proxy puts no token into plain HTTP. */
static bool
can_be_masked(const struct builder *b, const struct tool_settings *tool,
    const char *line, const char *text)
{
	autofree char *host = host_of(line);
	autofree char *plain = xasprintf("http://%s", host ? host : "");

	return (tool->flags & TOOL_NPM) && text_starts(line, "//") &&
	    !settings_bool(b->settings, KEY_NPM_TOKENS) &&
	    strstr(text, plain) == NULL;
}

static char *
narrowest_flags(const struct builder *b, const struct tool_settings *tool,
    const struct redaction *r, const char *line, const char *text)
{
	autofree char *name = tool->flags & TOOL_REFERENCES ?
	    references_withheld(b, r->syntax, line) :
	    NULL;
	struct buf flags = { 0 };

	if (can_be_masked(b, tool, line, text) &&
	    (strstr(line, "${") == NULL ||
		(name != NULL && !secrets_is_denied(b->settings, name))))
		return xstrdup("--npm-tokens");
	if (name != NULL)
		buf_printf(&flags, "--keep-env %s", name);
	if (name == NULL || !r->keeps_references) {
		buf_printf(&flags, "%s--allow-read ", name != NULL ? " " : "");
		text_quote_visibly(&flags, r->file);
	}
	return buf_take(&flags);
}

void
redacted_logins_add(struct builder *b, const struct tool_settings *tool,
    const struct redaction *r, const char *text)
{
	autostrv struct strv real = { 0 }, copied = { 0 };

	if (!r->removed)
		return;
	list_secret_lines(r->syntax, text, &real);
	list_secret_lines(r->syntax, buf_str(&r->copy), &copied);
	VEC_FOREACH(line, &real) {
		autofree char *key = key_of(*line);
		bool kept = false;

		VEC_FOREACH(each, &copied)
			kept |= strstr(*each, key) != NULL;
		if (!kept)
			add_login(b, tool->path, r->file, *line,
			    narrowest_flags(b, tool, r, *line, text),
			    !is_secret(r->syntax, *line));
	}
}

void
redacted_logins_add_variable(
    struct builder *b, const char *file, const char *key, const char *name)
{
	add_login(b, strrchr(file, '/'), file, key,
	    xasprintf("--keep-env %s", name), false);
}

static bool
is_given_plainly(const struct builder *b, const char *name)
{
	const struct paths_options *o = b->options;

	VEC_FOREACH(mask, settings_list(b->settings, KEY_MASKED_VARIABLES))
		if (strcmp(mask->value, name) == 0)
			return false;
	return getenv(name) != NULL && o->fate_of != NULL &&
	    o->fate_of(o->fate_arg, name) == VARIABLE_KEPT;
}

/* A reference that is still there is one that token_variables_mask has left. */
void
redacted_logins_tell_of_variables(
    const struct builder *b, const struct redaction *r, const char *text)
{
	autostrv struct strv lines = { 0 };

	list_secret_lines(r->syntax, text, &lines);
	VEC_FOREACH(line, &lines) {
		const char *start = strstr(*line, "${");
		autofree char *host = host_of(*line);

		if (start == NULL || host == NULL)
			continue;
		autofree char *name =
		    xstrndup(start + 2, strcspn(start + 2, "}:?-"));
		if (is_given_plainly(b, name))
			builder_tell_once(
			    xasprintf("--npm-tokens does not hide %s, to which "
				      "%s refers (fix: --secret %s@%s)",
				name, r->file, name, host));
	}
}
