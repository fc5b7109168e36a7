#include <string.h>

#include "syntax/gitconfig_strict.h"

#define BLANKS " \t"
#define LETTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"
#define NAME_CHARS LETTERS "0123456789-"
#define MAX_SECTION 4096 /* each key holds a copy */

/* Copies the text with plain line ends, and one more at its end. */
static bool
normalise(struct view text, struct buf *out)
{
	if (text.len >= 3 && memcmp(text.data, "\xef\xbb\xbf", 3) == 0)
		view_take(&text, 3, NULL);
	for (uint8_t c; view_u8(&text, &c);) {
		if (c == '\r' && text.len > 0 && text.data[0] == '\n')
			continue;
		if (c < ' ' && c != '\t' && c != '\n')
			return false;
		buf_addc(out, (char)c);
	}
	buf_adds(out, "\n\n");
	return true;
}

/* Each of these returns the position after what it read, or NULL. */

static const char *
read_name(const char *at, const char *allowed, struct buf *out)
{
	size_t len = strspn(at, allowed);

	for (size_t i = 0; i < len; i++)
		buf_addc(out,
		    at[i] >= 'A' && at[i] <= 'Z' ? (char)(at[i] | 0x20) :
						   at[i]);
	return len > 0 ? at + len : NULL;
}

static const char *
read_subsection(const char *at, struct buf *section)
{
	if (*at++ != '"')
		return NULL;
	buf_addc(section, '.');
	for (; *at != '"'; at++) {
		at += *at == '\\';
		if (*at == '\n')
			return NULL;
		buf_addc(section, *at);
	}
	return at + 1;
}

static const char *
read_section(const char *at, struct buf *section)
{
	buf_resize(section, 0);
	at = read_name(at, NAME_CHARS ".", section);
	if (at != NULL && strspn(at, BLANKS) > 0)
		at = read_subsection(at + strspn(at, BLANKS), section);
	buf_addc(section, '.');
	return at && *at == ']' && section->len <= MAX_SECTION ? at + 1 : NULL;
}

static bool
add_escape(char letter, struct buf *value)
{
	static const char letters[] = "ntb\\\"", meanings[] = "\n\t\b\\\"";
	const char *found = strchr(letters, letter);

	if (found != NULL)
		buf_addc(value, meanings[found - letters]);
	return found != NULL || letter == '\n';
}

static const char *
read_value(const char *at, struct buf *value)
{
	size_t kept = 0; /* without the blanks at the end */
	bool quoted = false;

	for (; *at != '\n' && (quoted || (*at != '#' && *at != ';')); at++) {
		if (!quoted && strchr(BLANKS, *at) != NULL) {
			if (value->len > 0)
				buf_addc(value, *at);
			continue;
		}
		if (*at == '"')
			quoted = !quoted;
		else if (*at != '\\')
			buf_addc(value, *at);
		else if (!add_escape(*++at, value))
			return NULL;
		kept = value->len;
	}
	buf_resize(value, kept);
	return quoted ? NULL : strchr(at, '\n');
}

static const char *
read_setting(const char *at, const char *section, struct git_settings *out)
{
	autobuf struct buf key = { 0 }, value = { 0 };
	struct git_setting setting = { 0 };

	if (strchr(LETTERS, *at) == NULL)
		return NULL;
	buf_adds(&key, section);
	at = read_name(at, NAME_CHARS, &key);
	const char *start = at += strspn(at, BLANKS);
	if (*at != '\n') {
		if (*at != '=' || (at = read_value(at + 1, &value)) == NULL)
			return NULL;
		setting.value = buf_take(&value);
	}
	setting.key = buf_take(&key);
	setting.raw = xstrndup(start, at - start);
	VEC_PUSH(out, setting);
	return at;
}

bool
gitconfig_strict_parse(struct view text, struct git_settings *out)
{
	autobuf struct buf clean = { 0 }, section = { 0 };
	const char *at = normalise(text, &clean) ? clean.data : NULL;

	while (at != NULL && *(at += strspn(at, BLANKS "\n")) != '\0') {
		if (*at == '#' || *at == ';')
			at = strchr(at, '\n');
		else if (*at == '[')
			at = read_section(at + 1, &section);
		else
			at = read_setting(at, buf_str(&section), out);
	}
	return at != NULL;
}

char *
gitconfig_strict_values(const struct git_settings *all, const char *key)
{
	struct buf values = { 0 };

	VEC_FOREACH(s, all)
		if (strcmp(s->key, key) == 0)
			buf_printf(&values, "%s\n", s->value ? s->value : "");
	return buf_take(&values);
}

void
gitconfig_strict_remove(struct git_settings *settings, size_t index)
{
	struct git_setting *setting = &settings->v[index];

	free(setting->key);
	free(setting->value);
	free(setting->raw);
	memmove(
	    setting, setting + 1, (--settings->n - index) * sizeof(*setting));
}

void
gitconfig_strict_free(struct git_settings *settings)
{
	while (settings->n > 0)
		gitconfig_strict_remove(settings, settings->n - 1);
	free(settings->v);
	*settings = (struct git_settings){ 0 };
}
