/*
 * Lines, quotes and brackets, for the readers of each syntax.  The caller
 * frees each char *.
 */
#pragma once

#include "syntax/redact.h"

#define REDACT_BLANKS " \t\r\n"
#define REDACT_SECTION_MAX 512 /* bytes in a section's name */

char *redact_text_trim(const char *s, size_t len);
char *redact_text_unquote(const char *s);
/* The length of s before the first of marks that is outside quotes. */
size_t redact_text_span(const char *s, const char *marks);
/* The length of the key that starts a line, up to ": " or a final colon. */
size_t redact_text_yaml_key_len(const char *line);
/* How many more brackets a line of TOML or YAML opens than it closes. */
int redact_text_brackets(const char *line);

/* Takes the next line from *text, without its comment. */
char *redact_text_take_line(const char **text, const char *comments);
/* The next line that is neither blank nor a comment. */
const char *redact_text_next_content(const char *text, const char *comments);

/* As redact_value, but NULL for a value that may hold entries of its own. */
char *redact_text_judge(
    struct redaction *, const char *name, const char *value);
