/* conda takes a token from the path of a URL: https://HOST/t/TOKEN/CHANNEL. */
#include <string.h>

#include "syntax/redact_text.h"
#include "util/text.h"

#define URL_END REDACT_BLANKS "\"',]"

char *
redact_conda(struct redaction *r, const char *text)
{
	struct buf out = { 0 };
	bool in_url = false;

	while (*text != '\0') {
		in_url = text_starts(text, "http://") ||
		    text_starts(text, "https://") ||
		    (in_url && strchr(REDACT_BLANKS, *text) == NULL);
		if (in_url && text_starts(text, "/t/") &&
		    !text_starts(text - 1, "//") && text[3] != '$') {
			text += 3 + strcspn(text + 3, URL_END "/}");
			r->removed = true;
		} else {
			buf_addc(&out, *text++);
		}
	}
	return buf_take(&out);
}
