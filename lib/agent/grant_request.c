#include <string.h>
#include <unistd.h>

#include "agent/grant_request.h"
#include "util/path.h"
#include "util/text.h"

#define BLANKS " \t"
#define ENDS_WORD BLANKS "\n;&|<>()"
#define EXPANDS "$`\\"

enum grant_value {
	GRANT_FLAG,
	GRANT_TEXT,
	GRANT_PATH,
};

static const struct grant_option {
	const char *name, *alias;
	enum grant_value value;
} grant_options[] = {
	{ "--allow-domain", "-d", GRANT_TEXT },
	{ "--allow-write", "-w", GRANT_PATH },
	{ "--allow-read", "--allow-read", GRANT_PATH },
	{ "--allow-socket", "--allow-socket", GRANT_PATH },
	{ "--allow-device", "--allow-device", GRANT_PATH },
	{ "--publish", "--publish", GRANT_TEXT },
	{ "--no-sandbox", "--no-sandbox", GRANT_FLAG },
};

/*
 * Takes the word at *s, without its quotes.  Gives NULL if there is none, or if
 * the shell would expand it: the user must see what is granted.
 */
static char *
take_word(const char **s)
{
	autobuf struct buf word = { 0 };
	const char *at = *s + strspn(*s, BLANKS);

	while (strchr(ENDS_WORD, *at) == NULL) {
		bool quoted = *at == '\'' || *at == '"';
		size_t len = quoted ?
		    strcspn(at + 1, *at == '"' ? "\"" EXPANDS : "'") :
		    strcspn(at, ENDS_WORD EXPANDS "'\"");

		if (quoted ? at[len + 1] != *at : len == 0)
			return NULL;
		buf_add(&word, at + quoted, len);
		at += quoted ? len + 2 : len;
	}
	*s = at + strspn(at, BLANKS);
	return word.len > 0 ? buf_take(&word) : NULL;
}

static char *
resolve(const char *path, const char *cwd, const char *home)
{
	autofree char *whole = path[0] == '~' && strchr("/", path[1]) ?
	    xasprintf("%s%s", home, path + 1) :
	    path_join(cwd, path);
	autofree char *real = path_resolve(whole);

	/* The slash asks for a missing directory to be made. */
	return text_ends(path, "/") && access(real, F_OK) < 0 ?
	    xasprintf("%s/", real) :
	    TAKE(real);
}

/* Takes one option, as "--name=value", or gives NULL and leaves *s alone. */
static char *
take_grant(const char **s, const char *cwd, const char *home)
{
	const char *at = *s;
	autofree char *word = take_word(&at);
	char *attached = word;
	const char *name = strsep(&attached, "=");

	for (size_t i = 0; name != NULL && i < NITEMS(grant_options); i++) {
		const struct grant_option *o = &grant_options[i];

		if (strcmp(name, o->name) != 0 && strcmp(name, o->alias) != 0)
			continue;
		if (o->value == GRANT_FLAG && attached == NULL) {
			*s = at;
			return xstrdup(o->name);
		}
		autofree char *value =
		    attached ? xstrdup(attached) : take_word(&at);
		if (value == NULL || *value == '\0')
			break;
		autofree char *path =
		    o->value == GRANT_PATH ? resolve(value, cwd, home) : NULL;
		*s = at;
		return xasprintf("%s=%s", o->name, path ? path : value);
	}
	return NULL;
}

/* The command that follows the grants, or NULL if another option does. */
static char *
command_at(const char *s)
{
	if (text_starts(s, "-- "))
		return xstrdup(s + 3);
	if (!text_starts(s, "-c "))
		return strchr("-", *s) != NULL ? NULL : xstrdup(s);

	const char *rest = s + 3;
	autofree char *script = take_word(&rest);
	return script != NULL && *rest == '\0' ? TAKE(script) :
						 xasprintf("bash %s", s);
}

void
grant_request_read(
    const char *line, const char *cwd, const char *home, struct ticket *ticket)
{
	const char *s = line;
	autofree char *first = take_word(&s);

	if (first != NULL && strcmp(first, "sbx-run") == 0) {
		for (char *grant; (grant = take_grant(&s, cwd, home)) != NULL;)
			strv_push(&ticket->options, grant);
		ticket->line = command_at(s);
	}
	if (ticket->line == NULL || ticket->options.n == 0) {
		free(ticket->line);
		strv_free(&ticket->options);
		ticket->line = xstrdup(line);
	}
	if (text_ends(line, GRANT_REQUEST_OUTSIDE))
		strv_add(&ticket->options, "--no-sandbox");
}
