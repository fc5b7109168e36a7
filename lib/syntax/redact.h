/*
 * Copies a tool's settings file without its secrets.  An entry is kept only if
 * its name is on an allow list, or its value is a boolean.  Comments go, and
 * so do the password and the query of each URL.  No I/O.
 */
#pragma once

#include "util/buf.h"

enum redact_syntax {
	REDACT_NPMRC,	   /* key=value, each on one line */
	REDACT_WORDS,	   /* key value */
	REDACT_PROPERTIES, /* Java's, where a backslash continues a line */
	REDACT_INI,	   /* Python's, where indentation continues a line */
	REDACT_TOML,
	REDACT_TOML_TOKENS, /* uses no allow list: see redact_tokens.c */
	REDACT_YAML,
	REDACT_XML,
	REDACT_JSON,
	REDACT_GITCONFIG,
};

/* Sees an entry that is removed.  Returns a value to write instead, or NULL. */
typedef const char *redact_hook(void *arg, const char *key, const char *value);

struct redaction {
	enum redact_syntax syntax;
	/*
	 * fnmatch(3) patterns, separated by spaces.  An entry's name has its
	 * sections before it, joined by dots.  Case is ignored, and "_" in a
	 * name counts as "-".
	 */
	const char *allowed;
	const char *dropped;   /* the same, for entries never kept; or NULL */
	bool keeps_references; /* to a variable: a value that is only ${NAME} */
	redact_hook *hook;     /* or NULL; only for the first five syntaxes */
	void *arg;
	/* Told of a listed entry that does not keep its meaning; or NULL. */
	void (*lost)(const struct redaction *, const char *name);
	const char *file; /* for lost to name */

	struct buf copy; /* the result, which the caller frees */
	bool removed;	 /* an entry, or a part of a value */
	bool replaced;	 /* by the hook */
};

void redact(struct redaction *, const char *text);

/* For the readers of each syntax. */

/* Whether name matches one of patterns, which are written as in allowed. */
bool redact_matches(const char *patterns, const char *name);
/*
 * Given what follows a URL's "://", returns what follows its user and password,
 * or NULL if that cannot be told.
 */
const char *redact_skip_user(const char *host);
/* Records that an entry was emptied, cut short or dropped for its form. */
void redact_note_loss(struct redaction *, const char *name);
/* What the copy may hold of an entry's value, or NULL.  The caller frees it. */
char *redact_value(struct redaction *, const char *name, const char *value);
void redact_lines(struct redaction *, const char *text);
void redact_tokens(struct redaction *, const char *text);
void redact_yaml(struct redaction *, const char *text);
void redact_xml(struct redaction *, const char *text);
