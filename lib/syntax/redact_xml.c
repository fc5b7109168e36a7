/* Redacts XML whose values are the text of its innermost elements. */
#include <string.h>

#include "syntax/redact_text.h"
#include "util/text.h"

#define DEPTH_MAX 32
#define TAG_LEN_MAX 256

struct xml_reader {
	struct redaction *redaction;
	char *tags[DEPTH_MAX];
	size_t depth;
	size_t written; /* how many of the open tags are in the copy */
	struct buf text;
};

static void
write_open_tags(struct xml_reader *x)
{
	for (; x->written < x->depth; x->written++)
		buf_printf(&x->redaction->copy, "<%s>", x->tags[x->written]);
}

/* An entry's name leaves out the root element, which is always kept. */
static void
close_element(struct xml_reader *x)
{
	struct redaction *r = x->redaction;
	const char *text = buf_str(&x->text);
	autobuf struct buf name = { 0 };

	if (x->depth == 0)
		return;
	for (size_t i = 1; i < x->depth; i++)
		buf_printf(&name, "%s%s", i > 1 ? "." : "", x->tags[i]);
	autofree char *kept = text[strspn(text, REDACT_BLANKS)] == '\0' ?
	    NULL :
	    redact_value(r, buf_str(&name), text);
	if (kept != NULL || x->depth == 1) {
		write_open_tags(x);
		buf_adds(&r->copy, kept ? kept : "");
	}
	if (x->written == x->depth--)
		buf_printf(&r->copy, "</%s>\n", x->tags[--x->written]);
	free(x->tags[x->depth]);
	buf_free(&x->text);
}

/* Where the text continues after the next mark, or its end. */
static const char *
after(const char *text, const char *mark)
{
	const char *found = strstr(text, mark);

	return found ? found + strlen(mark) : text + strlen(text);
}

static const char *
read_cdata(struct xml_reader *x, const char *text)
{
	for (; *text != '\0' && !text_starts(text, "]]>"); text++) {
		if (*text == '&' || *text == '<')
			buf_adds(&x->text, *text == '&' ? "&amp;" : "&lt;");
		else
			buf_addc(&x->text, *text);
	}
	return after(text, "]]>");
}

/* Reads the markup at the start of text.  NULL if it cannot be followed. */
static const char *
read_markup(struct xml_reader *x, const char *text)
{
	if (text_starts(text, "<!--"))
		return after(text, "-->");
	if (text_starts(text, "<![CDATA["))
		return read_cdata(x, text + strlen("<![CDATA["));

	const char *end = after(text, ">");
	size_t len = strcspn(text + 1, REDACT_BLANKS "/>");

	if (text[1] == '/') {
		close_element(x);
	} else if (strchr("?!", text[1]) == NULL) {
		if (x->depth == DEPTH_MAX || len > TAG_LEN_MAX)
			return NULL;
		buf_free(&x->text);
		x->tags[x->depth++] = xstrndup(text + 1, len);
		if (end[-2] == '/')
			close_element(x);
	}
	return end;
}

void
redact_xml(struct redaction *r, const char *text)
{
	struct xml_reader x = { .redaction = r };

	while (text != NULL && *text != '\0') {
		size_t len = strcspn(text, "<");

		buf_add(&x.text, text, len);
		text = len > 0 ? text + len : read_markup(&x, text);
	}
	r->removed |= text == NULL || x.depth > 0;
	buf_free(&x.text);
	while (x.depth > 0)
		close_element(&x);
}
