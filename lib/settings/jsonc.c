#include <string.h>

#include "settings/jsonc.h"
#include "util/text.h"

struct jsonc_scanner {
	struct reader *reader;
	char *at;
	struct position position;
};

/*
 * Advances by len bytes.  If blank is set, overwrites them with spaces, so that
 * Jansson's lines and columns still match the file's.
 */
static void
advance(struct jsonc_scanner *s, size_t len, bool blank)
{
	for (; len > 0; len--, s->at++) {
		if (*s->at == '\n') {
			s->position =
			    (struct position){ s->position.line + 1, 1 };
			continue;
		}
		s->position.column += (*s->at & 0xc0) != 0x80;
		if (blank)
			*s->at = ' ';
	}
}

static int
fail(struct jsonc_scanner *s, const char *cause)
{
	s->reader->origin.line = s->position.line;
	s->reader->column = s->position.column;
	return reader_fail(s->reader, "%s", cause);
}

static size_t
string_len(const char *s)
{
	size_t len = 1;

	while (s[len] != '\0' && s[len] != '"')
		len += s[len] == '\\' && s[len + 1] != '\0' ? 2 : 1;
	return len + (s[len] == '"');
}

/* Advances to the next token, and blanks comments and no-break spaces. */
static int
skip_space(struct jsonc_scanner *s)
{
	for (;;) {
		advance(s, strspn(s->at, " \t\n"), false);
		if (text_starts(s->at, "//") || *s->at == '#') {
			advance(s, strcspn(s->at, "\n"), true);
		} else if (text_starts(s->at, "\u00a0")) {
			advance(s, 2, true);
		} else if (text_starts(s->at, "/*")) {
			const char *end = strstr(s->at + 2, "*/");

			if (end == NULL)
				return fail(s, "a comment is never closed");
			advance(s, end + 2 - s->at, true);
		} else {
			return 0;
		}
	}
}

/*
 * Blanks comments and trailing commas, and notes where each string starts.
 * Other syntax errors are left for Jansson to report.
 */
static int
scan(struct jsonc_scanner *s, struct positions *strings)
{
	char *last = NULL;
	bool comma_follows_value = false;
	int depth = 0;

	while (skip_space(s) == 0) {
		char c = *s->at;

		if (c == '\0') {
			s->reader->blank = last == NULL;
			return 0;
		}
		if (strncmp(s->at, "<<<<<<<", strlen("<<<<<<<")) == 0)
			return fail(s,
			    "a merge conflict is unresolved: edit the file "
			    "outside the sandbox");
		if ((c == '{' || c == '[') && ++depth > READER_DEPTH_MAX)
			return fail(s, "nested more than 64 levels deep");
		if (c == '}' || c == ']') {
			depth--;
			if (comma_follows_value)
				*last = ' ';
		}
		comma_follows_value =
		    c == ',' && last && !strchr("{[,:", *last);
		if (c == '"')
			VEC_PUSH(strings, s->position);
		last = s->at;
		advance(s, c == '"' ? string_len(s->at) : 1, false);
	}
	return -1;
}

json_t *
jsonc_parse(struct reader *r, char *text, struct positions *strings)
{
	struct jsonc_scanner s = { r, text, { 1, 1 } };
	json_error_t error;

	if (scan(&s, strings) < 0)
		return NULL;
	json_t *root = json_loads(r->blank ? "{}" : text,
	    JSON_REJECT_DUPLICATES | JSON_DECODE_ANY | JSON_DECODE_INT_AS_REAL,
	    &error);
	if (root != NULL)
		return root;
	s.position = (struct position){ error.line, error.column };
	autofree char *cause = xasprintf("bad JSON: %s",
	    json_error_code(&error) == json_error_null_character ?
		"a string holds \\u0000" :
		error.text);
	fail(&s, cause);
	return NULL;
}
