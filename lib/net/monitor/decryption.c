#include <fcntl.h>
#include <inttypes.h>
#include <string.h>

#include "net/monitor/ca_files.h"
#include "net/monitor/decryption.h"
#include "syntax/pem.h"
#include "util/dir.h"
#include "util/file.h"
#include "util/msg.h"
#include "util/path.h"

#define PEM_FILE_MAX (8 << 20)

/* Debian, Fedora, openSUSE, and then Alpine and macOS.  The first counts. */
static const char *const system_bundles[] = {
	"/etc/ssl/certs/ca-certificates.crt",
	"/etc/pki/tls/certs/ca-bundle.crt", "/etc/ssl/ca-bundle.pem",
	"/etc/ssl/cert.pem"
};

struct root_reader {
	const struct policy *policy;
	struct strv seen;
	struct buf pem;
};

char *
decryption_program(const struct context *context)
{
	autofree char *dir = path_parent(context->self);

	return path_join(dir, TLS_PROGRAM);
}

static char *
list_names(const struct policy *policy)
{
	autostrv struct strv names = { 0 };
	struct buf list = { 0 };

	requests_add_names(policy->requests, &names);
	secrets_add_names(policy->secrets, &names);
	strv_sort(&names);
	VEC_FOREACH(name, &names)
		buf_printf(&list, "%s ", *name);
	return buf_take(&list);
}

bool
decryption_wanted(const struct policy *policy)
{
	autofree char *names = list_names(policy);

	return names[0] != '\0';
}

/* A project's own denial does not make its file safe. */
static bool
may_be_the_commands(const struct paths *paths, const char *path)
{
	struct verdict v = paths_write(paths, path);

	if (v.allowed)
		return paths_in_writable_tree(paths, path) ||
		    paths_is_offered(paths, path);
	if (v.rule != NULL)
		return v.rule->origin.source == SOURCE_PROJECT &&
		    paths_is_offered(paths, path);
	return paths_is_offered(paths, path) &&
	    !paths_in_writable_tree(paths, path);
}

/* A CA that a command could have written must not vouch for a secret's host. */
static bool
add_file(struct root_reader *r, const char *path)
{
	autofree char *real = realpath(path, NULL);
	autobuf struct buf text = { 0 };
	struct error ignored;
	struct view block;

	if (real == NULL || strv_has(&r->seen, real))
		return real != NULL;
	strv_add(&r->seen, real);
	if (may_be_the_commands(r->policy->paths, real)) {
		msg_notice(
		    "not trusting the certificates in %s: a command "
		    "or a project can write there (fix: --deny-write it)",
		    path);
		return true;
	}
	if (file_read(real, PEM_FILE_MAX, &text, &ignored) < 0)
		return false;
	for (const char *rest = buf_str(&text);
	     pem_next_certificate(&rest, &block);) {
		buf_add(&r->pem, block.data, block.len);
		buf_addc(&r->pem, '\n');
	}
	return true;
}

/* The command's copy of the variable will name our bundle instead. */
static void
add_variable(struct root_reader *r, const char *name)
{
	const char *inherited = getenv(name);

	if (inherited != NULL)
		add_file(r, inherited);
	VEC_FOREACH(set, settings_list(r->policy->settings, KEY_ENV_SET))
		if (strcmp(set->value, name) == 0 &&
		    set->origin.source != SOURCE_PROJECT)
			add_file(r, set->detail);
}

static void
add_directories(struct root_reader *r, const char *list)
{
	autofree char *copy = xstrdup(list);

	for (char *rest = copy; rest != NULL;) {
		const char *dir = strsep(&rest, ":");
		autostrv struct strv names = { 0 };

		dir_list(AT_FDCWD, dir, &names);
		VEC_FOREACH(name, &names) {
			autofree char *path = path_join(dir, *name);

			add_file(r, path);
		}
	}
}

/* The user's own come first, and then the system's. */
static char *
read_roots(const struct policy *policy)
{
	struct root_reader r = { .policy = policy };
	const char *value;
	size_t i = 0;

	while (i < NITEMS(system_bundles) && !add_file(&r, system_bundles[i]))
		i++;
	autofree char *system = buf_take(&r.pem);
	VEC_FOREACH(entry, settings_list(policy->settings, KEY_TLS_EXTRA_CAS))
		add_file(&r, entry->value);
	for (i = 0; ca_files_variables[i] != NULL; i++)
		add_variable(&r, ca_files_variables[i]);
	if ((value = getenv("SSL_CERT_DIR")) != NULL)
		add_directories(&r, value);
	buf_adds(&r.pem, CA_FILES_SYSTEM_MARK);
	buf_adds(&r.pem, system);
	strv_free(&r.seen);
	return buf_take(&r.pem);
}

static int
read_own_ca(
    const struct settings *s, struct tls_setup *setup, struct error *err)
{
	const char *paths[] = {
		[TLS_CA_CERTIFICATE] =
		    settings_string(s, KEY_TLS_CA_CERTIFICATE),
		[TLS_CA_KEY] = settings_string(s, KEY_TLS_CA_KEY),
	};

	if (paths[0] == NULL && paths[1] == NULL)
		return 0;
	if (paths[0] == NULL || paths[1] == NULL)
		return error_set(
		    err, "tlsTerminate needs both caCertPath and caKeyPath");
	for (size_t i = 0; i < NITEMS(paths); i++) {
		autobuf struct buf text = { 0 };

		if (file_read(paths[i], PEM_FILE_MAX, &text, err) < 0)
			return error_prefix(err, "tlsTerminate");
		if (text.len == 0)
			return error_set(err, "%s is empty", paths[i]);
		setup->parts[i] = buf_take(&text);
	}
	return 0;
}

int
decryption_load(
    const struct policy *policy, struct tls_setup *setup, struct error *err)
{
	const struct settings *s = policy->settings;
	struct buf stripped = { 0 };

	VEC_FOREACH(entry, settings_list(s, KEY_STRIP_RESPONSE_HEADERS))
		buf_printf(&stripped, "%s ", entry->value);
	setup->parts[TLS_STRIPPED_FIELDS] = buf_take(&stripped);
	setup->parts[TLS_NAMES] = list_names(policy);
	setup->parts[TLS_ROOTS] = read_roots(policy);
	setup->parts[TLS_MAX_TUNNELS] =
	    xasprintf("%" PRId64, settings_number(s, KEY_TLS_MAX_TUNNELS));
	setup->parts[TLS_HANDSHAKE_MS] =
	    xasprintf("%" PRId64, settings_number(s, KEY_TLS_HANDSHAKE_MS));
	return read_own_ca(s, setup, err);
}
