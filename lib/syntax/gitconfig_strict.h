/*
 * Reads a git-config(1) file completely or not at all, for judging a change to
 * it.  gitconfig.h has the lenient reader, for finding what to protect.
 */
#pragma once

#include "util/buf.h"
#include "util/vec.h"

struct git_setting {
	char *key;   /* as git config --list prints it */
	char *value; /* without quotes and escapes; NULL if there is no "=" */
	char *raw;   /* the value as it is written, with any comment */
};

struct git_settings {
	VEC_OF(struct git_setting);
};

#define autogitsettings __attribute__((cleanup(gitconfig_strict_free)))

/*
 * Appends each setting.  Returns false for whatever git would reject, and for
 * control characters other than tabs and line ends.
 */
bool gitconfig_strict_parse(struct view text, struct git_settings *);
/* Each value of the key and a newline after it, for the caller to free. */
char *gitconfig_strict_values(const struct git_settings *, const char *key);
void gitconfig_strict_remove(struct git_settings *, size_t index);
void gitconfig_strict_free(struct git_settings *);
