/* The files in which tools keep settings beside secrets, and what is safe. */
#pragma once

#include "syntax/redact.h"

enum {
	/* The real file is shown if the copy would remove nothing. */
	TOOL_OPEN = 1 << 0,
	/* A private home gets a copy too. */
	TOOL_PRIVATE_HOME = 1 << 1,
	/* Elsewhere the file is shown as it is. */
	TOOL_PRIVATE_HOME_ONLY = 1 << 2,
	/* As conda in struct redaction. */
	TOOL_CONDA = 1 << 3,
	/* --npm-tokens masks its tokens. */
	TOOL_NPM = 1 << 4,
	/* See references.h. */
	TOOL_REFERENCES = 1 << 5,
	/* Yarn also reads it in each directory above the project. */
	TOOL_ANCESTORS = 1 << 6,
};

struct tool_settings {
	const char *path; /* under the home directory */
	enum redact_syntax syntax;
	const char *allowed; /* as in struct redaction */
	int flags;
	/* Names the copy, where a back end cannot show it at path; or NULL. */
	const char *variable;
	/* The variable with which a profile moves its directory; or NULL. */
	const char *home;
	const char *dropped; /* as in struct redaction */
};

/* Ends with a NULL path. */
extern const struct tool_settings tool_settings_table[];
/* The same, but each path is the name of a variable that holds the path. */
extern const struct tool_settings tool_settings_by_variable[];
