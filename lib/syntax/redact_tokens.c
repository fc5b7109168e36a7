/*
 * For TOML in which any key may matter: empties each string that is assigned to
 * a key with a token's name, drops the comments, and keeps every other byte.
 */
#include <string.h>

#include "syntax/redact.h"
#include "util/text.h"

#define BARE_KEY \
	"ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_-"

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

static bool
names_token(const char *word, size_t len)
{
	size_t quotes = len >= 2 && strchr("\"'", *word) != NULL;
	autofree char *key = xstrndup(word + quotes, len - 2 * quotes);

	return strcmp(key, "token") == 0 || strcmp(key, "secret-key") == 0 ||
	    text_ends(key, "_TOKEN");
}

void
redact_tokens(struct redaction *r, const char *text)
{
	bool after_key = false, secret = false;

	for (size_t len; *text != '\0'; text += len) {
		bool string = *text == '"' || *text == '\'';

		len = string	 ? string_len(text) :
		    *text == '#' ? strcspn(text, "\r\n") :
				   strspn(text, BARE_KEY);
		len += len == 0;
		if (string && secret) {
			buf_adds(&r->copy, "\"\"");
			r->removed = true;
		} else if (*text != '#') {
			buf_add(&r->copy, text, len);
		}
		if (*text != ' ' && *text != '\t') {
			secret = after_key && *text == '=';
			after_key = names_token(text, len);
		}
	}
}
