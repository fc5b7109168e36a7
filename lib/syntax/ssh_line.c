#include <string.h>

#include "syntax/ssh_line.h"
#include "util/buf.h"

#define BLANKS " \t\r"

static const char *
add_word(const char *at, const char *ends, struct strv *words)
{
	autobuf struct buf word = { 0 };
	char quote = '\0';

	for (; *at != '\0' && (quote || strchr(ends, *at) == NULL); at++) {
		if (*at == '\\' && at[1] != '\0' && strchr("\\\"' ", at[1]))
			buf_addc(&word, *++at);
		else if (quote ? *at == quote : *at == '"' || *at == '\'')
			quote = (char)(quote ? '\0' : *at);
		else
			buf_addc(&word, *at);
	}
	strv_add(words, buf_str(&word));
	return at + strspn(at, ends);
}

void
ssh_line_split(const char *line, struct strv *words)
{
	const char *at = line + strspn(line, BLANKS);

	/* An equals sign may follow the keyword. */
	for (const char *ends = BLANKS "="; *at != '\0' && *at != '#';
	     ends = BLANKS)
		at = add_word(at, ends, words);
}
