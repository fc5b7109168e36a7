#include <string.h>

#include "settings/named_proxies.h"
#include "settings/tool_values.h"
#include "syntax/address.h"
#include "syntax/gitconfig_strict.h"
#include "util/path.h"

#define PROXIES_MAX 64
#define GIT_FILES_MAX 32

#define NPM "npm_config_proxy npm_config_https_proxy"
#define YARN "YARN_HTTP_PROXY YARN_HTTPS_PROXY"
#define CARGO "CARGO_HTTP_PROXY"

static const struct proxy_setting {
	const char *file;
	enum redact_syntax syntax;
	const char *keys;
	const char *variables;
	const char *port_keys; /* if keys give only the host */
} table[] = {
	{ ".npmrc", REDACT_NPMRC, "proxy https-proxy", .variables = NPM },
	{ "~/.config/pnpm/rc", REDACT_NPMRC, "proxy https-proxy",
	    .variables = NPM },
	{ ".yarnrc", REDACT_WORDS, "proxy https-proxy", .variables = YARN },
	{ ".yarnrc.yml", REDACT_YAML, "httpProxy httpsProxy",
	    .variables = YARN },
	{ "~/.config/pip/pip.conf", REDACT_INI, "*.proxy",
	    .variables = "PIP_PROXY" },
	{ "~/.pip/pip.conf", REDACT_INI, "*.proxy", .variables = "PIP_PROXY" },
	{ "/etc/pip.conf", REDACT_INI, "*.proxy", .variables = "PIP_PROXY" },
	{ ".cargo/config.toml", REDACT_TOML, "http.proxy", .variables = CARGO },
	{ ".cargo/config", REDACT_TOML, "http.proxy", .variables = CARGO },
	{ "gradle.properties", REDACT_PROPERTIES, "systemProp.*.proxyHost",
	    .port_keys = "systemProp.*.proxyPort" },
	{ "~/.gradle/gradle.properties", REDACT_PROPERTIES,
	    "systemProp.*.proxyHost", .port_keys = "systemProp.*.proxyPort" },
	{ ".mvn/jvm.config", REDACT_NPMRC, "-D*.proxyHost",
	    .port_keys = "-D*.proxyPort" },
	{ "~/.m2/settings.xml", REDACT_XML, "proxies.proxy.host",
	    .port_keys = "proxies.proxy.port" },
	{ "~/.condarc", REDACT_YAML, .keys = "proxy-servers.*" },
	{ "~/.gemrc", REDACT_YAML, .keys = "http-proxy :http-proxy" },
};

static void
fold_loopback(const char **host)
{
	struct address address;
	bool is_address = address_parse(*host, &address);

	if (is_address ? address_is_loopback(&address) :
			 host_name_is_localhost(*host))
		*host = "localhost";
}

/* Takes [SCHEME://][LOGIN@]HOST[:PORT][/].  Returns the new entry, or NULL. */
static struct named_proxy *
add(struct named_proxies *list, const char *source, const char *url)
{
	struct named_proxy proxy = { 0 };
	char name[HOST_MAX];
	const char *host = name;

	if (url == NULL || list->n == PROXIES_MAX)
		return NULL;
	if (strrchr(url, '@') != NULL)
		url = strrchr(url, '@') + 1;
	else if (strstr(url, "://") != NULL)
		url = strstr(url, "://") + strlen("://");
	if (!host_name_parse_target(url, strcspn(url, "/"), name, &proxy.port))
		return NULL;
	fold_loopback(&host);
	memcpy(proxy.host, host, strlen(host));
	proxy.source = xstrdup(source);
	VEC_PUSH(list, proxy);
	return &list->v[list->n - 1];
}

void
named_proxies_of_ours(const struct settings *s, struct named_proxies *list)
{
	static const char *const variables[] = { "HTTPS_PROXY", "https_proxy",
		"HTTP_PROXY", "http_proxy", "ALL_PROXY", "all_proxy" };
	static const enum key ports[] = { KEY_HTTP_PROXY_PORT,
		KEY_SOCKS_PROXY_PORT };

	add(list, "parentProxy", settings_string(s, KEY_PARENT_PROXY_HTTPS));
	add(list, "parentProxy", settings_string(s, KEY_PARENT_PROXY_HTTP));
	for (size_t i = 0; i < NITEMS(ports); i++) {
		int port = (int)settings_number(s, ports[i]);
		autofree char *url =
		    port != 0 ? xasprintf("localhost:%d", port) : NULL;

		add(list, settings_key_name(ports[i]), url);
	}
	for (size_t i = 0; i < NITEMS(variables); i++)
		add(list, variables[i], getenv(variables[i]));
}

/* Every include is added to files, whatever its condition. */
static void
read_git_file(const struct context *context, const char *path,
    struct strv *files, struct named_proxies *list)
{
	autogitsettings struct git_settings settings = { 0 };
	autofree char *dir = path_parent(path);
	autofree char *real = path_resolve(path);
	autobuf struct buf text = { 0 };

	tool_values_exact(real, TOOL_VALUES_MAX, &text);
	gitconfig_strict_parse(view_of(text.data, text.len), &settings);
	VEC_FOREACH(s, &settings) {
		struct named_proxy *proxy;

		if (s->value == NULL)
			continue;
		if (redact_matches("include.path includeif.*.path", s->key)) {
			strv_push(files,
			    path_join_tilde(context->home, dir, s->value));
		} else if (redact_matches(
			       "http.proxy http.*.proxy remote.*.proxy",
			       s->key) &&
		    (proxy = add(list, real, s->value)) != NULL) {
			proxy->git_key = xstrdup(s->key);
			/* Cargo reads git's settings too. */
			proxy->variables = CARGO;
		}
	}
}

static void
read_git(const struct context *context, struct named_proxies *list)
{
	static const char *const names[] = { "~/.gitconfig",
		"~/.config/git/config", "/etc/gitconfig", ".git/config" };
	autostrv struct strv files = { 0 };

	for (size_t i = 0; i < NITEMS(names); i++)
		tool_values_places(context, names[i], &files);
	for (size_t i = 0; i < files.n && i < GIT_FILES_MAX; i++)
		read_git_file(context, files.v[i], &files, list);
}

static void
read_file(const struct proxy_setting *setting, const char *path,
    struct named_proxies *list)
{
	autostrv struct strv hosts = { 0 }, ports = { 0 };

	tool_values_read(path, setting->syntax, setting->keys, &hosts);
	if (hosts.n > 0 && setting->port_keys != NULL)
		tool_values_read(
		    path, setting->syntax, setting->port_keys, &ports);
	for (size_t i = 0; i < hosts.n; i++) {
		autofree char *url = i < ports.n ?
		    xasprintf("%s:%s", hosts.v[i], ports.v[i]) :
		    xstrdup(hosts.v[i]);
		struct named_proxy *proxy = add(list, path, url);

		if (proxy != NULL)
			proxy->variables = setting->variables;
	}
}

void
named_proxies_of_tools(
    const struct context *context, struct named_proxies *list)
{
	read_git(context, list);
	for (size_t i = 0; i < NITEMS(table); i++) {
		autostrv struct strv paths = { 0 };

		tool_values_places(context, table[i].file, &paths);
		VEC_FOREACH(path, &paths)
			read_file(&table[i], *path, list);
	}
}

const struct named_proxy *
named_proxies_find(
    const struct named_proxies *list, const char *host, uint16_t port)
{
	fold_loopback(&host);

	/* A tool's default port is unknown, and a server on loopback is common.
	 */
	bool any_port = strcmp(host, "localhost") != 0;
	VEC_FOREACH(proxy, list)
		if (strcmp(proxy->host, host) == 0 &&
		    (proxy->port == port ||
			(any_port && (port == 0 || proxy->port == 0))))
			return proxy;
	return NULL;
}

void
named_proxies_free(struct named_proxies *list)
{
	VEC_FOREACH(proxy, list) {
		free(proxy->source);
		free(proxy->git_key);
	}
	free(list->v);
}
