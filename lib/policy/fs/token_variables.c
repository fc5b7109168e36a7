#include <string.h>

#include "policy/fs/token_variables.h"
#include "policy/net/secrets.h"
#include "syntax/redact_text.h"
#include "util/text.h"

/* What the copy is to hold for an entry, or NULL if it stays as it is. */
static const char *
mask_entry(const struct builder *b, const char *key, const char *value)
{
	const struct paths_options *o = b->options;

	if (!text_starts(key, "//") || strchr(key, '$') != NULL ||
	    !redact_matches("*:-authToken *:-auth *:-password", key) ||
	    !redact_is_reference(value))
		return NULL;

	const char *start = strchr(value, '{') + 1;
	autofree char *name = xstrndup(start, strcspn(start, "}?:-"));
	const char *token = getenv(name);

	if (token == NULL || secrets_fault(token) != NULL)
		return NULL;
	/*
	 * This hides it in every variable.  For a _password the hook would not,
	 * since it takes the decoded text for the secret.
	 */
	secrets_add(o->npm_secret_arg, token, &(struct strv){ 0 });
	if (secrets_is_denied(b->settings, name))
		return NULL;
	return o->npm_secret(o->npm_secret_arg, key, token);
}

void
token_variables_mask(struct builder *b, const char *name,
    const struct path_node *file, struct buf *text)
{
	struct buf all = { 0 };

	if (b->options->npm_secret == NULL ||
	    strstr(buf_str(text), "${") == NULL ||
	    context_is_workspace(b->context, file->path) ||
	    grants_resolve(b, b->home, name, NULL) == NULL ||
	    !grants_is_untouched(b, file->path))
		return;
	for (const char *rest = buf_str(text); *rest != '\0';) {
		autofree char *line = redact_text_take_line(&rest, "");
		size_t end = redact_text_span(line, "#;");
		size_t len = redact_text_span(line, "=#;");
		autofree char *key = redact_text_trim(line, len);
		autofree char *value = len < end ?
		    redact_text_trim(line + len + 1, end - len - 1) :
		    xstrdup("");
		const char *stand_in = mask_entry(b, key, value);

		if (stand_in != NULL)
			buf_printf(&all, "%s=%s\n", key, stand_in);
		else
			buf_printf(&all, "%s\n", line);
	}
	buf_free(text);
	*text = all;
}
