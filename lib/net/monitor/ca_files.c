#include <sys/stat.h>

#include <fcntl.h>
#include <sha2.h>

#include "net/monitor/ca_files.h"
#include "settings/tool_values.h"
#include "syntax/pem.h"
#include "util/compat.h"
#include "util/dir.h"
#include "util/fd.h"
#include "util/file.h"
#include "util/path.h"

#define BUNDLE "bundle.pem"
#define EXTRA "extra.pem" /* for clients that add to their own list */
#define JAVA_STORE "cacerts.jks"
#define BUNDLE_MAX (32 << 20)

#define JKS_MAGIC 0xfeedfeed
#define JKS_VERSION 2
#define JKS_CERTIFICATE 2
#define JKS_DIGEST_SIZE 20

const char *const ca_files_variables[] = { "SSL_CERT_FILE", "CURL_CA_BUNDLE",
	"GIT_SSL_CAINFO", "REQUESTS_CA_BUNDLE", "PIP_CERT", "AWS_CA_BUNDLE",
	"CARGO_HTTP_CAINFO", "DENO_CERT", "NIX_SSL_CERT_FILE",
	"NODE_EXTRA_CA_CERTS", "npm_config_cafile", NULL };

static void
put_number(struct buf *out, uint64_t value, int size)
{
	while (size-- > 0)
		buf_addc(out, (char)(value >> 8 * size));
}

static void
put_name(struct buf *out, const char *name)
{
	put_number(out, strlen(name), 2);
	buf_adds(out, name);
}

/* A JVM reads no PEM.  Given no password, it does not check the digest. */
static void
format_java_store(struct buf *out, const char *pem)
{
	autobuf struct buf entries = { 0 };
	struct view block;
	unsigned count = 0;

	while (pem_next_certificate(&pem, &block)) {
		autobuf struct buf der = { 0 };

		if (!pem_decode(&der, block))
			continue;
		autofree char *alias = xasprintf("%u", count++);
		put_number(&entries, JKS_CERTIFICATE, 4);
		put_name(&entries, alias);
		put_number(&entries, 0, 8); /* when it was added */
		put_name(&entries, "X.509");
		put_number(&entries, der.len, 4);
		buf_add(&entries, der.data, der.len);
	}
	put_number(out, JKS_MAGIC, 4);
	put_number(out, JKS_VERSION, 4);
	put_number(out, count, 4);
	buf_add(out, entries.data, entries.len);
	buf_add(out, (char[JKS_DIGEST_SIZE]){ 0 }, JKS_DIGEST_SIZE);
}

static int
write_new(int dir, const char *name, const char *bytes, size_t len)
{
	autoclose int fd =
	    openat(dir, name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0400);

	return fd < 0 ? -1 : fd_write_all(fd, bytes, len);
}

/* The user's file may hold a key as well. */
static void
add_certificates(struct buf *pem, const char *text)
{
	struct view block;

	while (pem_next_certificate(&text, &block))
		buf_printf(pem, "%.*s\n", (int)block.len, block.data);
}

static int
write_all(int dir, const struct tls_setup *setup)
{
	autobuf struct buf pem = { 0 }, store = { 0 };

	add_certificates(&pem, setup->parts[TLS_CA_CERTIFICATE]);
	buf_adds(&pem, setup->parts[TLS_ROOTS]);
	format_java_store(&store, pem.data);

	const char *system = strstr(pem.data, CA_FILES_SYSTEM_MARK);
	if (write_new(dir, BUNDLE, pem.data, pem.len) < 0 ||
	    write_new(dir, EXTRA, pem.data, system - pem.data) < 0)
		return -1;
	return write_new(dir, JAVA_STORE, store.data, store.len);
}

/* Another run's command can write in $TMPDIR, so no link there is followed. */
char *
ca_files_write(const struct context *context, const struct tls_setup *setup,
    struct error *err)
{
	autofree char *path =
	    xasprintf("%s/sbx-run-ca.XXXXXX", context->tmpdir);

	if (mkdtemp(path) == NULL) {
		error_sys(
		    err, "cannot make a directory in %s", context->tmpdir);
		return NULL;
	}
	autoclose int dir = dir_open(AT_FDCWD, path);
	if (dir >= 0 && write_all(dir, setup) == 0)
		return TAKE(path);
	error_sys(err, "cannot write certificates in %s", path);
	ca_files_remove(path);
	return NULL;
}

/* Each command of a named sandbox comes here, so a file is named by its hash.
 */
char *
ca_files_extend(const char *path, const char *more, bool for_java)
{
	autoclose int dir = dir_open(AT_FDCWD, path);
	autofree char *bundle = path_join(path, BUNDLE);
	autobuf struct buf pem = { 0 }, store = { 0 };
	const struct buf *out = for_java ? &store : &pem;
	char hex[SHA256_DIGEST_STRING_LENGTH];
	struct error ignored;

	if (!tool_values_exact(bundle, BUNDLE_MAX, &pem))
		return NULL;
	add_certificates(&pem, more);
	if (for_java)
		format_java_store(&store, buf_str(&pem));
	SHA256Data((const uint8_t *)more, strlen(more), hex);

	autofree char *name =
	    xasprintf("%.16s.%s", hex, for_java ? "jks" : "pem");
	if (file_replace_at(dir, name, out->data, out->len, 0400, &ignored) < 0)
		return NULL;
	return path_join(path, name);
}

void
ca_files_remove(const char *dir)
{
	dir_remove(AT_FDCWD, dir);
}

/* A later option wins.  tool_cas.c deals with the user's own trust store. */
static void
point_java(const char *dir, struct strv *env)
{
	const char *theirs = strv_getenv(env, "JAVA_TOOL_OPTIONS");
	autofree char *options =
	    xasprintf("-Djavax.net.ssl.trustStore=%s/" JAVA_STORE "%s%s", dir,
		theirs ? " " : "", theirs ? theirs : "");

	strv_setenv(env, "JAVA_TOOL_OPTIONS", options);
}

void
ca_files_environment(const struct strv *ours, struct strv *env)
{
	const char *dir = strv_getenv(ours, CA_FILES_VARIABLE);

	if (dir == NULL)
		return;

	autofree char *bundle = path_join(dir, BUNDLE);
	autofree char *extra = path_join(dir, EXTRA);

	for (size_t i = 0; ca_files_variables[i] != NULL; i++)
		strv_setenv(env, ca_files_variables[i], bundle);
	strv_setenv(env, "NODE_EXTRA_CA_CERTS", extra);
	point_java(dir, env);
}
