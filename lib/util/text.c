#include <string.h>

#include "util/text.h"

bool
text_starts(const char *s, const char *prefix)
{
	return strncmp(s, prefix, strlen(prefix)) == 0;
}

bool
text_skip(const char **text, const char *prefix)
{
	if (!text_starts(*text, prefix))
		return false;
	*text += strlen(prefix);
	return true;
}

bool
text_ends(const char *s, const char *suffix)
{
	size_t len = strlen(s), tail = strlen(suffix);

	return len >= tail && strcmp(s + len - tail, suffix) == 0;
}

/* Decodes one UTF-8 character.  Returns its length, or 0 if it is invalid. */
static size_t
decode(const char *s, size_t len, uint32_t *point)
{
	static const uint32_t least[] = { 0, 0, 0x80, 0x800, 0x10000 };
	uint8_t lead = (uint8_t)s[0];
	size_t n = lead >= 0xf0 ? 4 : lead >= 0xe0 ? 3 : 2;

	*point = lead;
	if (lead < 0x80)
		return 1;
	if (lead < 0xc0 || lead > 0xf4 || n > len)
		return 0;
	*point = lead & (0x7fU >> n);
	for (size_t i = 1; i < n; i++) {
		if ((s[i] & 0xc0) != 0x80)
			return 0;
		*point = *point << 6 | (s[i] & 0x3f);
	}
	if (*point < least[n] || *point > 0x10ffff ||
	    (*point >= 0xd800 && *point <= 0xdfff))
		return 0;
	return n;
}

size_t
text_char_len(const char *s, size_t len)
{
	uint32_t point;

	return len == 0 ? 0 : decode(s, len, &point);
}

bool
text_is_utf8(const char *s)
{
	for (size_t left = strlen(s), n; left > 0; s += n, left -= n)
		if ((n = text_char_len(s, left)) == 0)
			return false;
	return true;
}

/* The length of the character at s if it is safe to show, or 0. */
static size_t
printable_len(const char *s, size_t len)
{
	uint32_t c;
	size_t n = decode(s, len, &c);

	if (c < 0x20 || (c >= 0x7f && c < 0xa0) ||
	    (c >= 0x2028 && c <= 0x202e) || (c >= 0x2066 && c <= 0x2069))
		return 0;
	return n;
}

void
text_escape(struct buf *out, const char *s, size_t len)
{
	for (size_t i = 0, n; i < len; i += n ? n : 1) {
		if ((n = printable_len(s + i, len - i)) > 0)
			buf_add(out, s + i, n);
		else if (s[i] == '\n')
			buf_adds(out, "\\n");
		else if (s[i] == '\t')
			buf_adds(out, "\\t");
		else
			buf_printf(out, "\\x%02x", (uint8_t)s[i]);
	}
}

static void
quote(struct buf *out, const char *s, bool visibly)
{
	static const char plain[] = "abcdefghijklmnopqrstuvwxyz"
				    "ABCDEFGHIJKLMNOPQRSTUVWXYZ"
				    "0123456789_-+./:,@%";
	size_t len = strlen(s);

	if (len > 0 && strspn(s, plain) == len) {
		buf_add(out, s, len);
		return;
	}
	buf_addc(out, '\'');
	for (size_t i = 0, n; i < len; i += n ? n : 1) {
		n = visibly ? printable_len(s + i, len - i) : 1;
		if (s[i] == '\'')
			buf_adds(out, "'\\''");
		else if (n > 0)
			buf_add(out, s + i, n);
		else
			buf_printf(out, "'$'\\x%02x''", (uint8_t)s[i]);
	}
	buf_addc(out, '\'');
}

void
text_quote(struct buf *out, const char *s)
{
	quote(out, s, false);
}

void
text_quote_visibly(struct buf *out, const char *s)
{
	quote(out, s, true);
}

char *
text_word(const char *s)
{
	struct buf word = { 0 };

	text_quote_visibly(&word, s);
	return buf_take(&word);
}

char *
text_command_line(char *const *argv)
{
	struct buf line = { 0 };

	for (size_t i = 0; argv[i] != NULL; i++) {
		if (i > 0)
			buf_addc(&line, ' ');
		text_quote(&line, argv[i]);
	}
	return buf_take(&line);
}

json_t *
text_json(const char *s)
{
	autobuf struct buf valid = { 0 };
	size_t len = strlen(s);

	for (size_t i = 0, n; i < len; i += n ? n : 1) {
		if ((n = text_char_len(s + i, len - i)) > 0)
			buf_add(&valid, s + i, n);
		else
			buf_printf(&valid, "\\x%02x", (uint8_t)s[i]);
	}
	json_t *string = json_string(buf_str(&valid));
	if (string == NULL)
		alloc_failed();
	return string;
}
