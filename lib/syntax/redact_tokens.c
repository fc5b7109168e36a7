/*
 * For TOML in which any key may matter: empties each string that is assigned to
 * a key with a secret's name, drops the comments and the users and queries of
 * URLs, and keeps every other byte.
 */
#include <string.h>

#include "syntax/redact_text.h"
#include "syntax/redact_tokens.h"
#include "util/text.h"

#define VARIABLE "ABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_"
#define BARE_KEY VARIABLE "abcdefghijklmnopqrstuvwxyz-"

static const char secret_names[] =
    "*token *tokens *token-* *secret* *password* *passwd* *passphrase* *-pass "
    "*-pwd *-key *apikey *credentials *-auth *authorization *-pat *-dsn "
    "*webhook* key *:key otp";

/* A package may have a secret's name, as in exclude-newer-package.tiktoken. */
static const char harmless_values[] =
    "true false yes no on off 20[0-9][0-9]-[01][0-9]-* [0-9]*?days";

/* With these users, uv and pip ask a keyring for the password. */
static const char keyring_users[] =
    "oauth2accesstoken VssSessionToken aws --token--";

/* "cargo vendor" tells sources apart by the first three. */
static const char harmless_parameters[] =
    "rev=* branch=* tag=* mode=* sslmode=*";

/* A variable in [env] may be a table.  These keys go by the table's name. */
static const char variable_fields[] = "value force relative";

bool
redact_tokens_names_secret(const struct redaction *r, const char *key)
{
	return redact_matches(secret_names, key) &&
	    !redact_matches(r->allowed, key);
}

bool
redact_tokens_is_harmless(const char *value)
{
	return redact_matches(harmless_values, value) ||
	    redact_is_reference(value);
}

/* Takes what comes before the "@" of a URL. */
static bool
is_harmless_login(const struct redaction *r, const char *start, size_t len)
{
	autofree char *login = xstrndup(start, len);
	const char *colon = strchr(login, ':');
	const char *secret = colon != NULL ? colon + 1 : login;

	return redact_matches(keyring_users, login) ||
	    redact_is_reference(secret) ||
	    (r->conda && *secret == '$' &&
		secret[1 + strspn(secret + 1, VARIABLE)] == '\0');
}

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
 * Appends a word without the user and password of each URL in it.  The user of
 * ssh is no secret, and is needed.
 */
static void
add_without_users(
    struct redaction *r, struct buf *out, const char *key, const char *word)
{
	for (const char *mark; (mark = strstr(word, "://")) != NULL;) {
		const char *start = mark + strlen("://");
		bool ssh = mark - word >= 3 && text_starts(mark - 3, "ssh");
		const char *host = redact_skip_user(start);

		if ((ssh && start[strcspn(start, ":@")] == '@') ||
		    (host != NULL && host > start &&
			is_harmless_login(r, start, host - 1 - start)))
			host = start;
		if (host == NULL && r->lost != NULL)
			r->lost(r, key);
		buf_add(out, word, start - word);
		word = host != NULL ? host : "";
	}
	buf_adds(out, word);
}

/* Appends a URL with only the harmless parameters of its query. */
static void
add_without_query(struct buf *out, const char *url)
{
	size_t len = strcspn(url, "?");
	char separator = '?';

	buf_add(out, url, len);
	for (url += len; *url == '?' || *url == '&'; url += len) {
		len = strcspn(++url, "&#\"'");
		autofree char *parameter = xstrndup(url, len);

		if (redact_matches(harmless_parameters, parameter)) {
			buf_printf(out, "%c%s", separator, parameter);
			separator = '&';
		}
	}
	buf_adds(out, url);
}

/*
 * Appends a word that is no URL, without the login of USER:PASSWORD@HOST, which
 * is how http.proxy may be written.  A list of directories or an image's digest
 * has the same marks, as in lib:/opt/llvm@15 and rust:1@sha256:HASH.
 */
static void
add_without_login(struct buf *out, const char *word)
{
	const char *colon = strchr(word, ':'), *at = strrchr(word, '@');
	const char *user = colon;

	if (colon != NULL && at != NULL && colon < at && colon[1] != '/' &&
	    !text_starts(at, "@sha256:")) {
		while (user > word && strchr("='\"/$", user[-1]) == NULL)
			user--;
		if (user == word || strchr("='\"", user[-1]) != NULL) {
			buf_add(out, word, user - word);
			word = at + 1;
		}
	}
	buf_adds(out, word);
}

void
redact_tokens_add_word(struct redaction *r, const char *key, const char *word)
{
	autobuf struct buf url = { 0 };
	size_t before = r->copy.len;

	if (strstr(word, "://") != NULL) {
		add_without_users(r, &url, key, word);
		add_without_query(&r->copy, buf_str(&url));
	} else {
		add_without_login(&r->copy, word);
	}
	r->removed |= r->copy.len - before != strlen(word);
}

/* Takes a string with its quotes. */
static void
add_string(struct redaction *r, const char *key, const char *s)
{
	const char *breaks = *s == '"' ? REDACT_BLANKS "\"" : REDACT_BLANKS "'";

	for (size_t len; *s != '\0'; s += len) {
		len = strcspn(s, breaks);
		/* A backslash at the end may escape the quote that follows. */
		while (len > 0 && s[len - 1] == '\\')
			len--;
		autofree char *word = xstrndup(s, len);
		size_t gap = strspn(s + len, "\\");

		gap += strspn(s + len + gap, breaks);
		redact_tokens_add_word(r, key, word);
		buf_add(&r->copy, s + len, gap);
		len += gap;
	}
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
		    redact_tokens_names_secret(r, key) &&
		    !redact_tokens_is_harmless(word)) {
			buf_adds(&r->copy, "\"\"");
			r->removed = true;
		} else if (string) {
			add_string(r, key, token);
		} else if (*text != '#') {
			buf_adds(&r->copy, token);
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
