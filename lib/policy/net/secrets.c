#include <fnmatch.h>
#include <jansson.h>

#include "policy/net/secrets.h"
#include "policy/net/stand_in.h"
#include "proto/swap.h"
#include "syntax/extract.h"
#include "util/compat.h"
#include "util/msg.h"
#include "util/text.h"

/* A shorter one would turn up by chance in what a server sends. */
#define SECRET_MIN 8
#define SECRET_MAX 8192

struct secret {
	char *value, *stand_in;
	struct request_patterns hosts;
};

struct secrets {
	const struct settings *settings;
	struct stand_in_salt salt;
	bool follow_hosts;
	VEC_OF(
	    struct secret); /* the longest first, since one may hold another */
	struct strv variables; /* NAME=VALUE, as the command is to see them */
};

const char *
secrets_fault(const char *value)
{
	if (strlen(value) < SECRET_MIN)
		return "it is shorter than 8 bytes";
	if (strlen(value) > SECRET_MAX)
		return "it is longer than 8192 bytes";
	for (; *value != '\0'; value++)
		if ((uint8_t)*value < ' ' || *value == 0x7f)
			return "it has a line break or another control byte, "
			       "which no header can carry";
	return NULL;
}

static struct secret *
find_or_insert(struct secrets *s, const char *value)
{
	size_t at = 0;

	for (; at < s->n && strlen(s->v[at].value) >= strlen(value); at++)
		if (strcmp(s->v[at].value, value) == 0)
			return &s->v[at];
	VEC_PUSH(s, (struct secret){ 0 });
	memmove(s->v + at + 1, s->v + at, (s->n - 1 - at) * sizeof(*s->v));
	s->v[at] = (struct secret){ xstrdup(value),
		.stand_in = stand_in_make(&s->salt, value) };
	return &s->v[at];
}

const char *
secrets_add(struct secrets *s, const char *value, const struct strv *hosts)
{
	struct request_pattern pattern = { 0 };
	struct error ignored;

	/* A command knows the stand-ins, so one must not win its secret a host.
	 */
	VEC_FOREACH(known, s)
		if (strcmp(known->stand_in, value) == 0)
			return known->stand_in;

	struct secret *secret = find_or_insert(s, value);
	VEC_FOREACH(host, hosts)
		if (host_pattern_parse(*host, &pattern.host, &ignored) == 0)
			VEC_PUSH(&secret->hosts, pattern);
	return secret->stand_in;
}

int
secrets_deny(const struct entry *entry, const char *cause)
{
	autofree char *where = settings_origin(&entry->origin);

	msg_notice("%s: denying %s, which cannot be masked: %s", where,
	    entry->value, cause);
	return 0;
}

/*
 * With no injectHosts, they are the allowed hosts, but not those that a project
 * adds, nor "*": either would let the command pick a server of its own.
 */
static void
list_hosts(const struct secrets *s, json_t *options, struct strv *hosts)
{
	json_t *given = json_object_get(options, "injectHosts"), *host;
	size_t i;

	json_array_foreach(given, i, host)
		strv_add(hosts, json_string_value(host));
	if (given != NULL)
		return;
	VEC_FOREACH(entry, settings_list(s->settings, KEY_ALLOWED_DOMAINS))
		if (entry->origin.source != SOURCE_PROJECT && !entry->implied &&
		    (entry->value[0] != '*' || entry->value[1] == '.'))
			strv_add(hosts, entry->value);
}

static bool
signs_for_aws(const struct entry *entry)
{
	return strcmp(entry->value, "AWS_SECRET_ACCESS_KEY") == 0 ||
	    strcmp(entry->value, "AWS_ACCESS_KEY_ID") == 0 ||
	    strcmp(entry->value, "AWS_SESSION_TOKEN") == 0 ||
	    strstr(entry->value, "/.aws/") != NULL;
}

static const char *
option(json_t *options, const char *name)
{
	return json_string_value(json_object_get(options, name));
}

/* Fills found, or says in err why the entry cannot be masked. */
static int
find_values(const struct entry *entry, json_t *options, const char *text,
    struct strv *found, struct error *err)
{
	const char *pattern = option(options, "extract");
	size_t len = strlen(text);

	if (signs_for_aws(entry))
		return error_set(err, "AWS signing is not supported");
	if (option(options, "decode") != NULL)
		return error_set(err, "decode is not supported");
	while (len > 0 && strchr("\r\n", text[len - 1]) != NULL)
		len--;
	if (pattern == NULL)
		strv_push(found, xstrndup(text, len));
	else if (extract_all(pattern, text, found, err) < 0)
		return -1;
	if (found->n == 0)
		return error_set(err, "its extract pattern matches nothing");
	VEC_FOREACH(value, found)
		if (secrets_fault(*value) != NULL)
			return error_set(err, "%s", secrets_fault(*value));
	return 0;
}

int
secrets_mask(
    struct secrets *s, const struct entry *entry, char *text, struct error *err)
{
	json_auto_t *options = json_loads(entry->detail, 0, NULL);
	const char *on_miss = option(options, "onExtractNoMatch");
	autostrv struct strv found = { 0 }, hosts = { 0 };
	bool usable = find_values(entry, options, text, &found, err) == 0;

	list_hosts(s, options, &hosts);
	VEC_FOREACH(value, &found) {
		if (usable)
			secrets_add(s, *value, &hosts);
		explicit_bzero(*value, strlen(*value));
	}
	if (!usable && on_miss != NULL && strcmp(on_miss, "error") == 0)
		return error_prefix(err, "cannot mask %s", entry->value);
	if (!usable)
		return secrets_deny(entry, err->text);
	s->follow_hosts |= json_object_get(options, "injectHosts") == NULL;
	if (hosts.n == 0)
		msg_notice("%s is masked, but goes to no host (fix: name them "
			   "in injectHosts)",
		    entry->value);
	secrets_hide(s, text);
	return 1;
}

void
secrets_withhold(struct secrets *s, const struct entry *entry, const char *text)
{
	json_auto_t *options = json_loads(entry->detail, 0, NULL);
	autostrv struct strv found = { 0 };
	struct error ignored;
	bool usable = find_values(entry, options, text, &found, &ignored) == 0;

	VEC_FOREACH(value, &found) {
		if (usable)
			secrets_add(s, *value, &(struct strv){ 0 });
		explicit_bzero(*value, strlen(*value));
	}
}

bool
secrets_is_denied(const struct settings *settings, const char *name)
{
	VEC_FOREACH(entry, settings_list(settings, KEY_ENV_UNSET))
		if (!entry->implied && fnmatch(entry->value, name, 0) == 0 &&
		    (entry->credential || strcmp(entry->value, name) == 0 ||
			entry->origin.source == SOURCE_MANAGED))
			return true;
	return false;
}

static int
mask_variable(struct secrets *s, const struct entry *entry, struct error *err)
{
	const char *name = entry->value, *value = getenv(name);

	if (strpbrk(name, "*?[") != NULL)
		return secrets_deny(entry, "it is a pattern, and not one name");
	if (value == NULL || *value == '\0') {
		(entry->origin.line == 0 ? msg_notice : msg_verbose)(
		    "%s: %s is not set", entry->origin.file, name);
		return 0;
	}
	if (secrets_is_denied(s->settings, name)) {
		secrets_withhold(s, entry, value);
		return secrets_deny(entry, "another rule removes it");
	}

	autofree char *text = xstrdup(value);
	int masked = secrets_mask(s, entry, text, err);
	if (masked > 0)
		strv_setenv(&s->variables, name, text);
	explicit_bzero(text, strlen(text));
	return masked;
}

struct secrets *
secrets_build(const struct context *context, const struct settings *settings,
    struct error *err)
{
	struct secrets *s = xcalloc(1, sizeof(*s));

	s->settings = settings;
	s->salt.context = context;
	VEC_FOREACH(entry, settings_list(settings, KEY_MASKED_VARIABLES)) {
		if (mask_variable(s, entry, err) < 0) {
			secrets_free(s);
			return NULL;
		}
	}
	return s;
}

void
secrets_forget(const struct secrets *s)
{
	for (char **variable = environ; *variable != NULL; variable++)
		secrets_hide(s, *variable);
	VEC_FOREACH(secret, s)
		explicit_bzero(secret->value, strlen(secret->value));
}

void
secrets_free(struct secrets *s)
{
	if (s == NULL)
		return;
	VEC_FOREACH(secret, s) {
		explicit_bzero(secret->value, strlen(secret->value));
		free(secret->value);
		free(secret->stand_in);
		request_pattern_free(&secret->hosts);
	}
	strv_free(&s->variables);
	free(s->v);
	free(s);
}

void
secrets_hide(const struct secrets *s, char *text)
{
	VEC_FOREACH(secret, s) {
		size_t len = strlen(secret->value);

		for (char *at = text; len && (at = strstr(at, secret->value));
		     at += len)
			memcpy(at, secret->stand_in, len);
	}
}

/* This overrides environment.keep, which would let the real value in. */
void
secrets_mask_environment(const struct secrets *s, struct strv *env)
{
	VEC_FOREACH(entry, settings_list(s->settings, KEY_MASKED_VARIABLES))
		strv_unsetenv(env, entry->value);
	VEC_FOREACH(variable, &s->variables)
		strv_add(env, *variable);
	VEC_FOREACH(variable, env)
		secrets_hide(s, *variable + strcspn(*variable, "="));
}

void
secrets_describe(const struct secrets *s, char prefix, struct strv *lines)
{
	VEC_FOREACH(secret, s) {
		VEC_FOREACH(p, &secret->hosts) {
			char address[ADDRESS_TEXT_MAX];

			address_format(&p->host.range.base, address);
			strv_push(lines,
			    xasprintf("%csecrets %s %d %s %s/%d %u", prefix,
				secret->stand_in, p->host.kind, p->host.name,
				address, p->host.range.bits, p->host.port));
		}
	}
}

static bool
is_for(const struct secret *secret, const char *host, uint16_t port)
{
	VEC_FOREACH(pattern, &secret->hosts)
		if (request_pattern_has_host(pattern, host, port, false))
			return true;
	return false;
}

bool
secrets_follow_hosts(const struct secrets *s)
{
	return s->follow_hosts;
}

bool
secrets_cover(const struct secrets *s, const char *host, uint16_t port)
{
	VEC_FOREACH(secret, s)
		if (is_for(secret, host, port))
			return true;
	return false;
}

/* A proxy reads plain requests, so one that a project chose must not get them.
 */
static bool
allows_plain_text(const struct settings *settings)
{
	static const enum key proxies[] = { KEY_PARENT_PROXY_HTTP,
		KEY_PARENT_PROXY_HTTPS, KEY_HTTP_PROXY_PORT,
		KEY_SOCKS_PROXY_PORT };

	for (size_t i = 0; i < NITEMS(proxies); i++) {
		const struct entry *by = settings_scalar(settings, proxies[i]);

		if (by != NULL && by->origin.source == SOURCE_PROJECT)
			return false;
	}
	return settings_bool(settings, KEY_ALLOW_PLAINTEXT_INJECT);
}

void
secrets_for(const struct secrets *s, const char *host, uint16_t port,
    bool secure, struct buf *table)
{
	if (!secure && !allows_plain_text(s->settings))
		return;
	VEC_FOREACH(secret, s)
		if (is_for(secret, host, port))
			swap_add(table, secret->stand_in, secret->value);
}

void
secrets_add_names(const struct secrets *s, struct strv *names)
{
	VEC_FOREACH(secret, s)
		VEC_FOREACH(pattern, &secret->hosts)
			requests_add_name(pattern, names);
}
