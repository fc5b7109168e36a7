#include <netinet/in.h>

#include <fcntl.h>
#include <linux/netlink.h>
#include <unistd.h>

#include "approve/host_approval.h"
#include "linux/net/dns_server.h"
#include "linux/net/netns.h"
#include "linux/net/publish.h"
#include "linux/netconf/listeners.h"
#include "linux/netconf/resolv_files.h"
#include "linux/netconf/routes.h"
#include "net/monitor/proxy.h"
#include "util/fd.h"

struct netns {
	const struct policy *policy;
	struct proxy *proxy;
	struct loopback loopback;
	struct fake_ips fake_ips;
	struct port_hints *hints;
	struct transparent_tcp *tcp;
	struct dns_server *dns;
	struct publish *publish;
};

void
netns_environment(struct strv *env)
{
	proxy_environment(env, ROUTES_PROXY_PORT, NULL);
}

static int
connect_inside(const char *host, uint16_t port, void *arg)
{
	struct netns *netns = arg;
	struct address address;

	if (!resolv_files_leads_inside(netns->policy, false, host, &address))
		return -1;
	/* A tunnel to the proxy's own port could be nested without limit. */
	if (port == ROUTES_PROXY_PORT)
		return -1;
	return loopback_connect(&netns->loopback, &address, port);
}

struct netns *
netns_serve(const struct proxy_config *config, struct proxy *proxy,
    bool explain, const struct socket_factory *sockets, const struct fds *fds,
    struct error *err)
{
	if (fds->n != LISTENER_COUNT) {
		for (size_t i = 0; i < fds->n; i++)
			close(fds->v[i]);
		error_set(err, "the sandbox's sockets did not arrive");
		return NULL;
	}

	struct netns *netns = xcalloc(1, sizeof(*netns));
	netns->policy = config->policy;
	netns->proxy = proxy;
	netns->loopback = (struct loopback){ sockets, -1 };
	netns->hints = port_hints_new(config, &netns->loopback, explain);
	netns->tcp = transparent_tcp_new(
	    config, proxy, &netns->loopback, &netns->fake_ips, netns->hints);
	netns->dns = dns_server_new(
	    config, proxy, fds->v[LISTENER_DNS], &netns->fake_ips, netns->tcp);
	proxy_listen(proxy, fds->v[LISTENER_PROXY], NULL);
	proxy_prefer_inside(proxy, connect_inside, netns);
	if ((netns->publish = publish_new(
		 config, proxy, &netns->loopback, err)) == NULL) {
		netns_free(netns);
		return NULL;
	}
	/* The first lookup starts it, but a connection by address has none. */
	if (explain || host_approval_possible(config->approval) ||
	    hosts_allow_addresses(config->policy->hosts))
		transparent_tcp_start(netns->tcp);
	else
		transparent_tcp_start_soon(netns->tcp);
	return netns;
}

bool
netns_used_port(const struct netns *netns, uint16_t port)
{
	return netns != NULL && transparent_tcp_used_port(netns->tcp, port);
}

int
netns_publish(struct netns *netns, const char *ports, struct error *err)
{
	if (publish_add(netns->publish, ports, err) < 0)
		return -1;
	port_hints_published(netns->hints, ports);
	return 0;
}

void
netns_look_for_servers(struct netns *netns, bool wanted)
{
	port_hints_look(netns->hints, wanted);
}

bool
netns_has_backlog(const struct netns *netns)
{
	return transparent_tcp_has_backlog(netns->tcp);
}

void
netns_after_command(struct netns *netns, bool failed, int64_t began)
{
	port_hints_after_command(netns->hints, failed, began);
}

void
netns_explain_failure(struct netns *netns)
{
	transparent_tcp_catch_up(netns->tcp);
	netns_after_command(netns, true, 0);
}

void
netns_free(struct netns *netns)
{
	if (netns == NULL)
		return;

	proxy_prefer_inside(netns->proxy, NULL, NULL);
	publish_free(netns->publish);
	dns_server_free(netns->dns);
	transparent_tcp_free(netns->tcp);
	port_hints_free(netns->hints);
	fake_ip_free(&netns->fake_ips);
	fd_close(&netns->loopback.diag);
	free(netns);
}
