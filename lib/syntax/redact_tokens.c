/*
 * For TOML in which any key may matter: empties each string that is assigned to
 * a key with a secret's name, drops the comments and the users of URLs, and
 * keeps every other byte.
 */
#include <string.h>

#include "syntax/redact_text.h"
#include "util/text.h"

#define BARE_KEY \
	"ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_-"

static const char secret_names[] =
    "*token *tokens *token-* *secret* *password* *passwd* *passphrase* *-pass "
    "*-pwd *-key *apikey *credentials *-auth *authorization *-pat *-dsn "
    "*webhook*";

/* A variable in [env] may be a table.  These keys go by the table's name. */
static const char variable_fields[] = "value force relative";

/* The length of the string at s, with its quotes, which are one or three. */
static size_t
string_len(const char *s)
{
	const char quote[] = { *s, '\0' };
	size_t opening = strspn(s, quote) >= 3 ? 3 : 1;
	const char *at = s + opening;

	for (; *at != '\0'; at++) {
		size_t closing = strspn(at, quote);

		/* A long string may end in quotes of its own. */
		if (closing >= opening)
			return at - s + (opening == 1 ? 1 : closing);
		at += *s == '"' && *at == '\\' && at[1] != '\0';
	}
	return at - s;
}

/*
 * Appends a string without the user and password of each URL in it.  The user
 * of ssh is no secret, and is needed.
 */
static void
add_string(struct redaction *r, const char *key, const char *s)
{
	for (const char *mark; (mark = strstr(s, "://")) != NULL;) {
		const char *start = mark + strlen("://");
		bool ssh = mark - s >= 3 && text_starts(mark - 3, "ssh");
		size_t len = strcspn(start, REDACT_BLANKS "\"'");
		autofree char *url = xstrndup(start, len);
		const char *host = redact_skip_user(url);

		if (ssh && url[strcspn(url, ":@")] == '@')
			host = url;
		if (host == NULL && r->lost != NULL)
			r->lost(r, key);
		r->removed |= host != url;
		buf_add(&r->copy, s, start - s);
		s = start + (host != NULL ? (size_t)(host - url) : len);
	}
	buf_adds(&r->copy, s);
}

void
redact_tokens(struct redaction *r, const char *text)
{
	autofree char *key = xstrdup("");
	char before = '\0'; /* the start of the last token that is not blank */

	for (size_t len; *text != '\0'; text += len) {
		bool string = *text == '"' || *text == '\'';

		len = string	 ? string_len(text) :
		    *text == '#' ? strcspn(text, "\r\n") :
				   strspn(text, BARE_KEY);
		len += len == 0;
		autofree char *token = xstrndup(text, len);
		autofree char *word = redact_text_unquote(token);
		const char *next = text + len + strspn(text + len, " \t");

		if (string && before == '=' &&
		    redact_matches(secret_names, key)) {
			buf_adds(&r->copy, "\"\"");
			r->removed = true;
		} else if (*text != '#') {
			add_string(r, key, token);
		}
		/* A key, or a part of a dotted one or of a table's header. */
		if ((string || strchr(BARE_KEY, *text) != NULL) &&
		    (*next == '=' || *next == '.' || before == '.') &&
		    strstr(word, "://") == NULL &&
		    !redact_matches(variable_fields, word)) {
			free(key);
			key = TAKE(word);
		}
		if (*text != ' ' && *text != '\t')
			before = *text;
	}
}
