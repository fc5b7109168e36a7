/* Redacts the syntaxes that have an entry on each line, and YAML. */
#include <string.h>

#include "syntax/redact.h"
#include "util/text.h"
#include "util/vec.h"

#define BLANKS " \t\r\n"
#define SECTION_LEN_MAX 512
#define DEPTH_MAX 16

static char *
trimmed(const char *s, size_t len)
{
	for (; len > 0 && strchr(BLANKS, *s) != NULL; len--)
		s++;
	while (len > 0 && strchr(BLANKS, s[len - 1]) != NULL)
		len--;
	return xstrndup(s, len);
}

static char *
unquoted(const char *s)
{
	size_t len = strlen(s);

	if (len >= 2 && strchr("\"'", *s) != NULL && s[len - 1] == *s)
		return xstrndup(s + 1, len - 2);
	return xstrdup(s);
}

/* The length of s before the first of marks that is outside quotes. */
static size_t
span_unquoted(const char *s, const char *marks)
{
	const char *at = s;

	for (char quote = '\0'; *at != '\0'; at++) {
		if (quote == '"' && *at == '\\' && at[1] != '\0')
			at++;
		else if (*at == quote)
			quote = '\0';
		else if (quote == '\0' && strchr(marks, *at) != NULL)
			break;
		else if (quote == '\0' && strchr("\"'", *at) != NULL &&
		    (at == s || strchr(" \t=[{,.:", at[-1]) != NULL))
			quote = *at;
	}
	return at - s;
}

/* Takes the next line from *text, without its comment. */
static char *
take_line(const char **text, const char *comments)
{
	size_t len = strcspn(*text, "\r\n");
	char *line = xstrndup(*text, len);

	*text += len + text_starts(*text + len, "\r\n");
	*text += **text != '\0';
	line[span_unquoted(line, comments)] = '\0';
	return line;
}

/* How many more brackets a line of TOML or YAML opens than it closes. */
static int
brackets(const char *line)
{
	int open = 0;

	for (; *(line += span_unquoted(line, "[]{}")) != '\0'; line++)
		open += strchr("[{", *line) != NULL ? 1 : -1;
	return open;
}

/* The next line that is neither blank nor a comment. */
static const char *
next_content(const char *text, const char *comments)
{
	for (;;) {
		const char *start = text + strspn(text, " \t");

		if (*start == '\0' ||
		    (strchr(comments, *start) == NULL &&
			strchr("\r\n", *start) == NULL))
			return text;
		text = start + strcspn(start, "\r\n");
		text += strspn(text, "\r\n");
	}
}

/* Takes a line and the lines that continue it. */
static char *
take_entry(enum redact_syntax syntax, const char **text)
{
	const char *comments =
	    syntax == REDACT_NPMRC || syntax == REDACT_INI ? "#;" : "#";
	size_t indent = strspn(*text, " \t");
	struct buf entry = { 0 };
	bool has_value = false;

	for (int open = 0;;) {
		autofree char *line = take_line(text, comments);

		buf_adds(&entry, line);
		open += brackets(line);
		has_value |= strpbrk(line, "=:") != NULL;
		if (syntax == REDACT_INI)
			*text = next_content(*text, comments);
		if (**text == '\0')
			break;
		if (syntax == REDACT_PROPERTIES && text_ends(line, "\\"))
			buf_resize(&entry, entry.len - 1);
		else if ((syntax == REDACT_TOML && open > 0) ||
		    (syntax == REDACT_INI && has_value &&
			strspn(*text, " \t") > indent))
			buf_addc(&entry, '\n');
		else
			break;
	}
	return buf_take(&entry);
}

/* An inline table or a long string may hold entries that have no line. */
static bool
is_compound(const char *value)
{
	const char *brace = value + span_unquoted(value, "{");

	return (*brace != '\0' && (brace == value || brace[-1] != '$')) ||
	    text_starts(value, "\"\"\"") || text_starts(value, "'''");
}

static char *
judge(struct redaction *r, const char *name, const char *value)
{
	/* After a bracket that is never closed, the value is the rest of the
	 * file. */
	if (!is_compound(value) &&
	    (brackets(value) == 0 ||
		(r->syntax != REDACT_YAML && r->syntax != REDACT_TOML)))
		return redact_value(r, name, value);
	r->removed = true;
	return NULL;
}

static char *
ask_hook(struct redaction *r, const char *key, const char *value)
{
	autofree char *secret = unquoted(value);
	const char *instead = r->hook ? r->hook(r->arg, key, secret) : NULL;

	r->replaced |= instead != NULL;
	return instead ? xstrdup(instead) : NULL;
}

/* Appends an entry, if it may be kept, after any header that is pending. */
static void
add_entry(struct redaction *r, const char *section, struct buf *header,
    const char *entry)
{
	static const char *const separators[] = { [REDACT_NPMRC] = "=",
		[REDACT_WORDS] = " \t",
		[REDACT_PROPERTIES] = "=: \t",
		[REDACT_INI] = "=:",
		[REDACT_TOML] = "=" };
	const char *marks = separators[r->syntax];
	size_t len = span_unquoted(entry, marks);
	const char *rest = entry + len + strspn(entry + len, " \t");

	rest += *rest != '\0' && strchr(marks, *rest) != NULL;
	autofree char *written = trimmed(entry, len);
	autofree char *key = unquoted(written);
	autofree char *value = trimmed(rest, strlen(rest));
	autofree char *name = xasprintf("%s%s", section, key);
	autofree char *kept = judge(r, name, value);

	if (kept == NULL && (kept = ask_hook(r, key, value)) == NULL)
		return;
	buf_printf(&r->copy, "%s%s", buf_str(header), written);
	if (entry[len] != '\0')
		buf_printf(&r->copy, "%c%s", *marks, kept);
	buf_addc(&r->copy, '\n');
	buf_free(header);
}

void
redact_lines(struct redaction *r, const char *text)
{
	autofree char *section = xstrdup("");
	autobuf struct buf header = { 0 };

	while (*text != '\0') {
		autofree char *lines = take_entry(r->syntax, &text);
		autofree char *entry = trimmed(lines, strlen(lines));

		if (*entry == '[' && text_ends(entry, "]") &&
		    strlen(entry) < SECTION_LEN_MAX) {
			free(section);
			section = xasprintf(
			    "%.*s.", (int)strlen(entry) - 2, entry + 1);
			buf_free(&header);
			buf_printf(&header, "%s\n", entry);
		} else if (*entry != '\0') {
			add_entry(r, section, &header, entry);
		}
	}
}

/* A key of YAML whose value is on the lines below it. */
struct yaml_parent {
	size_t indent;
	size_t name_len; /* of the name before this key was added */
	char *line;	 /* NULL once it is in the copy */
};

struct yaml_reader {
	struct redaction *redaction;
	struct yaml_parent parents[DEPTH_MAX];
	size_t depth;
	size_t
	    continued_from; /* the least indent that continues a value, or 0 */
	struct buf name;
};

static void
leave_parents(struct yaml_reader *y, size_t indent)
{
	for (; y->depth > 0 && y->parents[y->depth - 1].indent >= indent;
	     y->depth--) {
		buf_resize(&y->name, y->parents[y->depth - 1].name_len);
		free(y->parents[y->depth - 1].line);
	}
}

/* Appends the first len bytes of a line, and what may be kept of the rest. */
static void
add_scalar(struct yaml_reader *y, const char *line, size_t len, const char *key)
{
	struct redaction *r = y->redaction;
	autofree char *name = xasprintf("%s%s", buf_str(&y->name), key);
	autofree char *value = trimmed(line + len, strlen(line + len));
	autofree char *kept = judge(r, name, value);

	y->continued_from = strspn(line, " ") + 1;
	if (kept == NULL)
		return;
	for (size_t i = 0; i < y->depth; i++) {
		autofree char *parent = TAKE(y->parents[i].line);

		if (parent != NULL)
			buf_printf(&r->copy, "%s\n", parent);
	}
	buf_printf(&r->copy, "%.*s %s\n", (int)len, line, kept);
}

/* The length of the key that starts a line, up to ": " or a final colon. */
static size_t
yaml_key_len(const char *s)
{
	size_t len = span_unquoted(s, ":");

	while (s[len] != '\0' && strchr(" \t", s[len + 1]) == NULL)
		len += 1 + span_unquoted(s + len + 1, ":");
	return len;
}

static void add_yaml_line(struct yaml_reader *, const char *line);

/* Reads "key: { a: 1, b: 2 }" as if each pair had a line of its own. */
static void
add_flow_mapping(struct yaml_reader *y, const char *line, const char *brace)
{
	autofree char *parent = xstrndup(line, brace - line);
	int indent = (int)strspn(line, " ") + 2, open = 0;
	const char *pair = brace + 1;

	add_yaml_line(y, parent);
	for (const char *at = pair;
	     open >= 0 && *(at += span_unquoted(at, "[]{},")) != '\0'; at++) {
		open +=
		    (strchr("[{", *at) != NULL) - (strchr("]}", *at) != NULL);
		if (open > 0 || (open == 0 && *at != ','))
			continue;
		autofree char *text = trimmed(pair, at - pair);
		autofree char *own = xasprintf("%*s%s", indent, "", text);
		if (*text != '\0')
			add_yaml_line(y, own);
		pair = at + 1;
	}
}

/* An item of a list is named "-", below the list's key. */
static void
add_yaml_line(struct yaml_reader *y, const char *line)
{
	size_t indent = strspn(line, " "), len = yaml_key_len(line + indent);
	const char *colon = line + indent + len;
	autofree char *written = xstrndup(line + indent, len);
	autofree char *key = unquoted(written);
	bool item = text_starts(line + indent, "- ");

	/* A line of a long string may look like an entry. */
	if (y->continued_from > 0 && indent >= y->continued_from) {
		y->redaction->removed = true;
		return;
	}
	y->continued_from = 0;
	leave_parents(y, indent + item);
	const char *value =
	    *colon ? colon + 1 + strspn(colon + 1, " \t") : colon;
	if (item)
		add_scalar(y, line, indent + 1, "-");
	else if (*value == '{' && y->depth < DEPTH_MAX &&
	    len <= SECTION_LEN_MAX)
		add_flow_mapping(y, line, value);
	else if (*value != '\0')
		add_scalar(y, line, indent + len + 1, key);
	else if (*colon == '\0' || y->depth == DEPTH_MAX ||
	    len > SECTION_LEN_MAX)
		y->redaction->removed = true;
	else {
		y->parents[y->depth++] =
		    (struct yaml_parent){ indent, y->name.len, xstrdup(line) };
		buf_printf(&y->name, "%s.", key);
	}
}

/* Whether a key's value stands alone on the next line, or brackets are open. */
static bool
yaml_continues(const char *line, int open, const char *next)
{
	size_t indent = strspn(next, " ");
	autofree char *own = trimmed(line, strlen(line));
	autofree char *after = take_line(&next, "#");
	const char *word = after + indent;

	return open > 0 ||
	    (text_ends(own, ":") && indent > strspn(line, " ") &&
		!text_starts(word, "- ") &&
		(strchr("[{", *word) != NULL ||
		    word[yaml_key_len(word)] == '\0'));
}

/* Elsewhere, as in a password, a bracket is just a character. */
static bool
starts_flow(const char *line)
{
	const char *word = line + strspn(line, " -");
	const char *value = word + yaml_key_len(word);

	value += strspn(value, ": \t");
	return *word == '[' || *word == '{' || *value == '[' || *value == '{';
}

static char *
take_yaml_entry(const char **text)
{
	struct buf entry = { 0 };
	int open = 0;

	for (bool more = true; more;) {
		autofree char *line = take_line(text, "#");

		buf_printf(&entry, "%s%s", entry.len > 0 ? " " : "", line);
		if (open > 0 || starts_flow(line))
			open += brackets(line);
		*text = next_content(*text, "#");
		more = **text != '\0' && yaml_continues(line, open, *text);
	}
	return buf_take(&entry);
}

void
redact_yaml(struct redaction *r, const char *text)
{
	struct yaml_reader y = { .redaction = r };

	while (*text != '\0') {
		autofree char *line = take_yaml_entry(&text);

		if (line[strspn(line, BLANKS)] != '\0' &&
		    strcmp(line, "---") != 0)
			add_yaml_line(&y, line);
	}
	leave_parents(&y, 0);
	buf_free(&y.name);
}
