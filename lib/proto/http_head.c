#include <ctype.h>
#include <string.h>
#include <strings.h>

#include "proto/http_head.h"

struct field {
	struct view line, name, value;
};

static bool
same(struct view a, struct view b)
{
	return a.len == b.len &&
	    strncasecmp((const char *)a.data, (const char *)b.data, a.len) == 0;
}

bool
http_is(struct view text, const char *word)
{
	return same(text, view_of(word, strlen(word)));
}

static int
fold(uint8_t c)
{
	return c == '_' || c == '.' ? '-' : tolower(c);
}

bool
http_is_alike(struct view text, const char *name, size_t len)
{
	for (size_t i = 0; text.len == len && i < len; i++)
		if (fold(text.data[i]) != fold(name[i]))
			return false;
	return text.len == len;
}

struct view
http_cut(struct view *rest, char separator)
{
	const uint8_t *at = memchr(rest->data, separator, rest->len);
	struct view part =
	    view_of(rest->data, at ? (size_t)(at - rest->data) : rest->len);

	view_take(rest, part.len + (at != NULL), NULL);
	return part;
}

static struct view
cut_line(struct view *rest)
{
	struct view line = http_cut(rest, '\n');

	if (line.len > 0 && line.data[line.len - 1] == '\r')
		line.len--;
	return line;
}

static struct view
trim(struct view v)
{
	while (v.len > 0 && (v.data[0] == ' ' || v.data[0] == '\t'))
		view_take(&v, 1, NULL);
	while (v.len > 0 &&
	    (v.data[v.len - 1] == ' ' || v.data[v.len - 1] == '\t'))
		v.len--;
	return v;
}

static bool
next_field(struct view *rest, struct field *field)
{
	field->value = field->line = cut_line(rest);
	field->name = http_cut(&field->value, ':');
	field->value = trim(field->value);
	return field->line.len > 0;
}

static bool
well_formed(const struct field *field)
{
	for (size_t i = 0; i < field->line.len; i++)
		if (!(i < field->name.len ?
			    http_is_token_byte :
			    http_is_text_byte)(field->line.data[i]))
			return false;
	return field->name.len > 0 && field->name.len < field->line.len;
}

static struct http_body
counted_body(struct view digits)
{
	struct http_body body = { HTTP_BODY_COUNTED, 0 };

	if (digits.len == 0 || digits.len > 18)
		return (struct http_body){ HTTP_BODY_INVALID, 0 };
	for (size_t i = 0; i < digits.len; i++) {
		if (digits.data[i] < '0' || digits.data[i] > '9')
			return (struct http_body){ HTTP_BODY_INVALID, 0 };
		body.left = body.left * 10 + (digits.data[i] - '0');
	}
	return body.left > 0 ? body : (struct http_body){ 0 };
}

static bool
is_framing(struct view name)
{
	return http_is(name, "Content-Length") ||
	    http_is(name, "Transfer-Encoding");
}

static void
note_framing(struct http_head *head, const struct field *field)
{
	if (head->framed)
		head->body.state = HTTP_BODY_INVALID;
	else if (http_is(field->name, "Content-Length"))
		head->body = counted_body(field->value);
	else
		head->body.state = http_is(field->value, "chunked") ?
		    HTTP_BODY_CHUNKED :
		    HTTP_BODY_INVALID;
	head->framed = true;
}

static void
note_options(struct http_head *head, struct view list)
{
	while (list.len > 0 && head->option_count < HTTP_OPTIONS_MAX)
		head->options[head->option_count++] =
		    trim(http_cut(&list, ','));
	head->malformed |= list.len > 0;
}

static void
note_field(struct http_head *head, const struct field *field)
{
	head->malformed |= !well_formed(field);
	if (is_framing(field->name))
		note_framing(head, field);
	else if (http_is(field->name, "Connection") ||
	    http_is(field->name, "Proxy-Connection"))
		note_options(head, field->value);
	else if (http_is(field->name, "Host"))
		head->host = field->value;
	else if (http_is(field->name, "Proxy-Authorization"))
		head->credentials = field->value;
	else if (http_is(field->name, "Upgrade"))
		head->upgrade = field->value;
	else if (http_is(field->name, "X-Squid-Error"))
		head->squid_error = true;
}

static bool
ends_head(const uint8_t *data, size_t at)
{
	return data[at] == '\n' && at >= 2 &&
	    (data[at - 1] == '\n' ||
		(data[at - 1] == '\r' && data[at - 2] == '\n'));
}

enum parsed
http_head_parse(struct view in, size_t *scanned, struct http_head *head)
{
	struct view none = view_of(NULL, 0);
	struct field field;

	for (;; ++*scanned) {
		if (*scanned >= HTTP_HEAD_MAX)
			return PARSED_INVALID;
		if (*scanned >= in.len)
			return PARSED_PART;
		if (ends_head(in.data, *scanned))
			break;
	}
	in.len = *scanned + 1;
	*head = (struct http_head){ .len = in.len,
		.host = none,
		.credentials = none,
		.upgrade = none };
	head->line = cut_line(&in);
	head->fields = in;
	while (next_field(&in, &field))
		note_field(head, &field);
	return PARSED_WHOLE;
}

static bool
has_option(const struct http_head *head, struct view option)
{
	for (size_t i = 0; i < head->option_count; i++)
		if (same(head->options[i], option))
			return true;
	return false;
}

bool
http_head_has(const struct http_head *head, const char *option)
{
	return has_option(head, view_of(option, strlen(option)));
}

bool
http_head_keeps_alive(const struct http_head *head, int minor_version)
{
	return !http_head_has(head, "close") &&
	    (minor_version > 0 || http_head_has(head, "keep-alive"));
}

static bool
passes(const struct http_head *head, struct view name, bool upgrade)
{
	static const char *const ours[] = { "Connection", "Host", "Keep-Alive",
		"Proxy-Authenticate", "Proxy-Authorization",
		"Proxy-Connection" };

	/* Without its length, a body would be read as the next request. */
	if (is_framing(name))
		return true;
	if (http_is(name, "Upgrade"))
		return upgrade;
	for (size_t i = 0; i < NITEMS(ours); i++)
		if (http_is(name, ours[i]))
			return false;
	return !has_option(head, name);
}

void
http_head_write_fields(
    struct buf *out, const struct http_head *head, bool upgrade)
{
	struct view rest = head->fields;
	struct field field;

	while (next_field(&rest, &field)) {
		if (!passes(head, field.name, upgrade))
			continue;
		buf_add(out, field.line.data, field.line.len);
		buf_adds(out, "\r\n");
	}
}
