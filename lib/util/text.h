/* Turning untrusted bytes into text for a person, a shell or JSON. */
#pragma once

#include <jansson.h>

#include "util/buf.h"

bool text_starts(const char *s, const char *prefix);
/* Steps past the prefix, if the text starts with it. */
bool text_skip(const char **text, const char *prefix);
bool text_ends(const char *s, const char *suffix);

/* The length of the valid UTF-8 character at s, or 0. */
size_t text_char_len(const char *s, size_t len);
bool text_is_utf8(const char *s);

/*
 * Appends s with \n, \xNN and so on in place of control characters,
 * direction overrides and invalid UTF-8.
 */
void text_escape(struct buf *, const char *s, size_t len);

/* Appends s as one word that any POSIX shell reads back byte for byte. */
void text_quote(struct buf *, const char *s);
/* The same for a terminal: control bytes become $'\xNN', safe to paste. */
void text_quote_visibly(struct buf *, const char *s);
/* That word alone, for advice that the user will paste.  Caller frees. */
char *text_word(const char *s);
/* The words of a NULL-terminated array, quoted and joined.  Caller frees. */
char *text_command_line(char *const *argv);

/* A JSON string, with \xNN spelled out for each byte of invalid UTF-8. */
json_t *text_json(const char *s);
