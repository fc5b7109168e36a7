#include <ctype.h>
#include <stdint.h>
#include <string.h>
#include <unistd.h>

#include "policy/fs/redacted_logins.h"
#include "policy/fs/references.h"
#include "syntax/redact_text.h"
#include "syntax/redact_tokens.h"
#include "syntax/registry_urls.h"
#include "util/file.h"
#include "util/path.h"
#include "util/text.h"

#define NO_HOST "withheld.invalid"
#define FILE_MAX (256 << 10)
#define REFERENCES_MAX 256 /* in one of a project's files */
#define NAME_CHARS \
	"ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_"
/* With any of these, a value could not stand in every syntax unquoted. */
#define SPECIAL " \t\r\n\"'\\#;,${}"

/* A reference to one of the caller's variables, and the search for the next. */
struct reference {
	const struct paths_options *options;
	enum redact_syntax syntax;
	const char *comment;
	const char *start, *end; /* with any default */
	const char *entry;	 /* the line, or a pair in YAML's braces */
	bool in_braces;
	char name[256];
	enum variable_fate fate;
};

static bool
is_yaml(enum redact_syntax syntax)
{
	return syntax == REDACT_YAML || syntax == REDACT_YAML_TOKENS;
}

static struct reference
search_line(
    const struct builder *b, enum redact_syntax syntax, const char *line)
{
	return (struct reference){ b->options, syntax,
		line + redact_text_span(line, is_yaml(syntax) ? "#" : "#;"),
		.end = line, .entry = line };
}

/* A default may hold another reference. */
static const char *
skip_braces(const char *at)
{
	for (int open = 0; *at != '\0'; at++)
		if ((open += (*at == '{') - (*at == '}')) == 0)
			return at + 1;
	return at;
}

static bool
next_reference(struct reference *ref)
{
	for (const char *at = ref->end; at < ref->comment; at++) {
		ref->in_braces |= is_yaml(ref->syntax) && *at == '{';
		if (ref->in_braces && (*at == '{' || *at == ','))
			ref->entry = at + 1;
		if (!text_starts(at, "${"))
			continue;
		ref->start = at++;
		size_t len = strspn(at + 1, NAME_CHARS);
		if (len >= sizeof(ref->name))
			continue;
		memcpy(ref->name, at + 1, len);
		ref->name[len] = '\0';
		const char *value = getenv(ref->name);
		if (value == NULL || (*value == '\0' && at[1 + len] == ':'))
			continue;
		ref->end = skip_braces(at);
		ref->fate =
		    ref->options->fate_of(ref->options->fate_arg, ref->name);
		return true;
	}
	return false;
}

/* The key of the reference's entry, which the caller frees, and its value. */
static char *
split_entry(const struct reference *ref, const char **value)
{
	const char *at = ref->entry + strspn(ref->entry, " \t");
	size_t len = is_yaml(ref->syntax) ?
	    redact_text_yaml_key_len(at) :
	    redact_text_span(at, ref->syntax == REDACT_WORDS ? " \t" : "=");
	autofree char *key = xstrndup(at, len);

	/* An item of a list has no key. */
	key[strcspn(key, " \t")] = '\0';
	at += len + (at[len] != '\0');
	*value = at + strspn(at, " \t\"'");
	return redact_text_unquote(key);
}

/* A login that the user has withheld is no loss, until a registry wants it. */
static bool
is_login(const char *key)
{
	return redact_matches("*token *password *-auth *authident", key);
}

static bool
names_secret(const char *variable)
{
	return redact_mentions_secret(variable) ||
	    redact_tokens_names_secret(
		&(struct redaction){ .allowed = "" }, variable);
}

static bool
may_expand(const struct reference *ref)
{
	const char *value = getenv(ref->name);
	autofree char *url = registry_urls_redact(value, " ");
	bool is_path = value[0] == '/' && value[1] != '/';

	return ref->fate == VARIABLE_UNLISTED && (url != NULL || is_path) &&
	    !redact_keeps_unlisted(ref->syntax) && !names_secret(ref->name) &&
	    strpbrk(value, SPECIAL) == NULL;
}

/* What we have misread as a key could be a part of a secret. */
static const char *
name_of_setting(const struct reference *ref, const char *key)
{
	return !ref->in_braces && *key != '\0' &&
		key[strspn(key, NAME_CHARS "@:.-")] == '\0' ?
	    key :
	    "a setting";
}

/* Appends a line.  Returns false if it cannot be kept. */
static bool
resolve_line(const struct builder *b, struct redaction *r, const char *line,
    struct buf *out)
{
	struct reference ref = search_line(b, r->syntax, line);
	const char *rest = line, *value;

	while (next_reference(&ref)) {
		if (ref.fate == VARIABLE_KEPT)
			continue;
		autofree char *key = split_entry(&ref, &value);

		r->removed = true;
		buf_add(out, rest, (size_t)(ref.start - rest));
		rest = ref.end;
		if (is_login(key)) {
			/* It is left empty if the line has other pairs. */
			if (!ref.in_braces)
				return false;
		} else if (ref.start == value && may_expand(&ref)) {
			buf_adds(out, getenv(ref.name));
		} else {
			builder_tell_once(
			    xasprintf("the command does not get %s from %s: it "
				      "refers to %s (allow: --keep-env %s)",
				name_of_setting(&ref, key), r->file, ref.name,
				ref.name));
			return false;
		}
	}
	buf_adds(out, rest);
	return true;
}

void
references_resolve(
    const struct builder *b, struct redaction *r, struct buf *text)
{
	struct buf all = { 0 };
	size_t dropped = SIZE_MAX; /* the indentation of a YAML key that went */

	if (b->options->fate_of == NULL)
		return;
	for (const char *rest = buf_str(text); *rest != '\0';) {
		autofree char *line = redact_text_take_line(&rest, "");
		autobuf struct buf resolved = { 0 };
		size_t indent = strspn(line, " ");

		if (indent > dropped ||
		    (dropped != SIZE_MAX && strchr("#", line[indent]) != NULL))
			continue;
		dropped = SIZE_MAX;
		if (resolve_line(b, r, line, &resolved))
			buf_printf(&all, "%s\n", buf_str(&resolved));
		else if (is_yaml(r->syntax))
			dropped = indent;
	}
	buf_free(text);
	*text = all;
}

char *
references_withheld(
    const struct builder *b, enum redact_syntax syntax, const char *line)
{
	struct reference ref = search_line(b, syntax, line);

	while (b->options->fate_of != NULL && next_reference(&ref))
		if (ref.fate != VARIABLE_KEPT)
			return xstrdup(ref.name);
	return NULL;
}

/* With an empty registry, a private package would be sought in the public one.
 */
static const char *
stand_in_for(const struct reference *ref, const char *key, const char *value)
{
	const char *real = getenv(ref->name), *scheme = strstr(value, "://");

	if (!redact_matches("*registry*", key) || is_login(key))
		return "";
	if (scheme != NULL && scheme + strlen("://") == ref->start &&
	    isalnum((uint8_t)*real))
		return NO_HOST;
	return text_starts(real, "http") ? "https://" NO_HOST "/" : "";
}

static void
collect_reference(
    struct builder *b, const char *path, const struct reference *ref)
{
	const char *value;
	autofree char *key = split_entry(ref, &value);
	const char *stand_in = stand_in_for(ref, key, value);

	/* An empty PATH means the working directory. */
	if (strcmp(ref->name, "PATH") != 0 &&
	    (*stand_in != '\0' ||
		strv_getenv(&b->layout->referenced, ref->name) == NULL))
		strv_setenv(&b->layout->referenced, ref->name, stand_in);
	if (ref->fate == VARIABLE_KEPT)
		return;
	if (is_login(key))
		redacted_logins_add_variable(b, path, key, ref->name);
	else if (!names_secret(ref->name))
		builder_tell_once(xasprintf("the command does not get %s, to "
					    "which %s refers (allow: "
					    "--keep-env %s)",
		    ref->name, path, ref->name));
}

/* A link may lead to a hidden file, which must not show in any way. */
static void
collect_file(struct builder *b, const char *path, enum redact_syntax syntax)
{
	const struct path_node *file =
	    access(path, R_OK) == 0 ? builder_resolve(b, path) : NULL;
	autobuf struct buf text = { 0 };
	struct error ignored;
	int count = 0;

	if (file == NULL || file->redacted)
		return;
	struct precedence s = builder_precedence(b, file);
	if (s.system || !precedence_read(&s).allowed ||
	    file_read(file->path, FILE_MAX, &text, &ignored) < 0)
		return;
	for (const char *rest = buf_str(&text); *rest != '\0';) {
		autofree char *line = redact_text_take_line(&rest, "");
		struct reference ref = search_line(b, syntax, line);

		for (; count < REFERENCES_MAX && next_reference(&ref); count++)
			collect_reference(b, path, &ref);
	}
}

void
references_collect(struct builder *b)
{
	static const struct {
		const char *name;
		enum redact_syntax syntax;
	} files[] = { { ".npmrc", REDACT_NPMRC }, { ".yarnrc", REDACT_WORDS },
		{ ".yarnrc.yml", REDACT_YAML },
		{ "pnpm-workspace.yaml", REDACT_YAML } };

	if (b->options->fate_of == NULL)
		return;
	for (const struct path_node *dir =
		 builder_node(b, b->context->start_dir);
	     dir != NULL; dir = dir->parent)
		for (size_t i = 0; i < NITEMS(files); i++) {
			autofree char *path =
			    path_join(dir->path, files[i].name);

			collect_file(b, path, files[i].syntax);
		}
}
