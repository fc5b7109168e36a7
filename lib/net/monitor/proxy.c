#include "net/monitor/ca_files.h"
#include "net/monitor/decryption.h"
#include "net/monitor/steps.h"
#include "report/denial_log.h"
#include "util/fd.h"
#include "util/msg.h"

#define CLOSING_MS 10000
#define CLOSING_IN_A_HURRY_MS 1000

static bool
relay_is(const struct proxy_config *config, const char *name)
{
	const char *relay =
	    settings_string(config->policy->settings, KEY_RELAY);

	return strcmp(relay ? relay : "auto", name) == 0;
}

int
proxy_start_inspecting(struct proxy *proxy, struct strv *env, struct error *err)
{
	if (!decryption_wanted(proxy->config->policy))
		return 0;
	proxy->inspects = true;
	proxy->worker = &proxy->tls_worker;
	if (worker_process_open(proxy->worker, err) < 0)
		return error_prefix(
		    err, "cannot enforce secrets and rules on requests");
	proxy->ca_dir =
	    ca_files_write(proxy->config->policy->context, &proxy->tls, err);
	if (proxy->ca_dir == NULL)
		return -1;
	strv_setenv(env, CA_FILES_VARIABLE, proxy->ca_dir);
	return 0;
}

struct proxy *
proxy_new(const struct proxy_config *config, struct error *err)
{
	bool always = relay_is(config, "socat");
	struct upstreams *upstreams;

	if (always && config->socat == NULL) {
		error_set(err,
		    "the relay is set to socat, but no usable socat was found "
		    "(fix: install socat, or use --relay auto)");
		return NULL;
	}
	if ((upstreams = upstream_load(config->policy->settings, err)) == NULL)
		return NULL;
	struct proxy *proxy = xcalloc(1, sizeof(*proxy));
	proxy->config = config;
	proxy->upstreams = upstreams;
	proxy->resolver = resolver_new(config->events);
	proxy->plain_worker.proxy = proxy->tls_worker.proxy = proxy;
	proxy->worker = &proxy->plain_worker;
	TAILQ_INIT(&proxy->parse_jobs);
	if (always ||
	    (relay_is(config, "auto") && config->socat != NULL &&
		!denial_log_counts_bytes(config->log)))
		proxy->socats =
		    socats_new(config->events, config->socat, always);
	return proxy;
}

static void
on_deadline(UNUSED int fd, UNUSED short what, void *arg)
{
	*(bool *)arg = true;
}

static void
await_connections(struct proxy *proxy, bool hurry)
{
	struct event_base *events = proxy->config->events;
	bool late = false;
	struct event *deadline =
	    loop_checked(evtimer_new(events, on_deadline, &late));

	loop_after_ms(deadline, hurry ? CLOSING_IN_A_HURRY_MS : CLOSING_MS);
	while (!late && proxy->count > 0 &&
	    event_base_loop(events, EVLOOP_ONCE) == 0)
		continue;
	loop_free_event(&deadline);
	if (!hurry && proxy->count > 0)
		msg_warn("gave up on a server that did not take the last bytes "
			 "that the command sent");
}

static void
reset(struct connection *c)
{
	connection_end(c, true);
}

static void
order_finish(struct worker_process *worker)
{
	if (worker->channel != NULL)
		worker_process_send(worker,
		    &(struct net_order){ .type = ORDER_FINISH }, NULL, 0);
}

void
proxy_free(struct proxy *proxy, bool hurry)
{
	if (proxy == NULL)
		return;
	proxy->closing = true;
	order_finish(&proxy->plain_worker);
	order_finish(&proxy->tls_worker);
	connection_run_all(proxy, NULL);
	listener_close_all(proxy);
	if (proxy->count > 0)
		await_connections(proxy, hurry);
	connection_run_all(proxy, reset);
	worker_process_stop(&proxy->plain_worker);
	worker_process_stop(&proxy->tls_worker);
	if (proxy->ca_dir != NULL)
		ca_files_remove(proxy->ca_dir);
	free(proxy->ca_dir);
	tls_setup_free(&proxy->tls);
	socats_free(proxy->socats);
	resolver_free(proxy->resolver);
	upstream_free(proxy->upstreams);
	free(proxy->own.v);
	free(proxy);
}

/*
 * ALL_PROXY says http:// too, though the port also speaks SOCKS5: some
 * libraries refuse to start when it names a scheme that they lack.
 */
void
proxy_environment(struct strv *env, uint16_t port, const char *secret)
{
	static const char *const names[] = { "HTTP_PROXY", "http_proxy",
		"HTTPS_PROXY", "https_proxy", "ALL_PROXY", "all_proxy" };
	static const char local[] = "localhost,127.0.0.1,::1,0.0.0.0";
	autofree char *url = secret ?
	    xasprintf("http://sbx:%s@127.0.0.1:%u", secret, port) :
	    xasprintf("http://127.0.0.1:%u", port);

	for (size_t i = 0; i < NITEMS(names); i++)
		strv_setenv(env, names[i], url);
	strv_setenv(env, "NO_PROXY", local);
	strv_setenv(env, "no_proxy", local);
}

size_t
proxy_connections(const struct proxy *proxy)
{
	return proxy->count;
}

void
proxy_prefer_inside(struct proxy *proxy, proxy_inside *inside, void *arg)
{
	proxy->inside = inside;
	proxy->inside_arg = arg;
}

void
proxy_tunnel(struct proxy *proxy, const char *host, uint16_t port,
    proxy_client *give_client, void *arg)
{
	struct connection *c = connection_new(proxy, -1, authorize_target);

	c->give_client = give_client;
	c->give_client_arg = arg;
	c->port = port;
	if (port == 0 || !host_name_normalise(host, strlen(host), c->host))
		connection_end(c, true);
	connection_run(c);
}

void
proxy_join(struct proxy *proxy, int inside, int outside)
{
	struct connection *c = connection_new(proxy, inside, NULL);

	c->server = outside;
	if (fd_set_nonblocking(inside) < 0 || fd_set_nonblocking(outside) < 0)
		connection_end(c, true);
	else
		connection_pass_server(c, 0);
	connection_run(c);
}

void
proxy_expect_silence(struct proxy *proxy, uint16_t port)
{
	proxy->silent_port = port;
}
