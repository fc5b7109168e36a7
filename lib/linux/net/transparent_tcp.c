#include <netinet/tcp.h>

#include <errno.h>
#include <limits.h>
#include <linux/netlink.h>
#include <poll.h>
#include <string.h>

#include "linux/net/packet_reader.h"
#include "linux/net/tcp_repair.h"
#include "linux/net/transparent_tcp.h"
#include "linux/netconf/routes.h"
#include "policy/net/lookups.h"
#include "report/culprit.h"
#include "util/clock.h"
#include "util/compat.h"
#include "util/fd.h"
#include "util/loop.h"
#include "util/msg.h"

#define PENDING_MAX 32768
#define TIME_WAIT_PATIENCE_MS 50
#define CATCH_UP_MS 1000
#define SOON_MICROSECONDS 4000

/* A SYN that was given to the proxy, kept to recognise retransmissions. */
struct pending_syn {
	struct syn syn;
	struct syn_socket *raw; /* NULL once the socket is closed */
	LIST_ENTRY(pending_syn) link;
	RB_ENTRY(pending_syn) node;
};

LIST_HEAD(pending_syns, pending_syn);

/* One family's raw socket. */
struct syn_socket {
	struct transparent_tcp *owner;
	int family;
	int fd; /* the reader's */
	struct packet_reader *reader;
	RB_HEAD(pending_syn_tree, pending_syn) by_id;
	size_t count;
	/* An answered one is kept while a retry of it could still be queued. */
	struct pending_syns waiting, answered;
};

struct transparent_tcp {
	const struct proxy_config *config;
	struct proxy *proxy;
	struct loopback *loopback;
	struct fake_ips *fake_ips;
	struct port_hints *hints;
	struct event *soon;
	bool tried, forwards, warned_of_forgotten;
	struct syn_socket v4, v6;
	uint8_t *used_ports; /* a bit for each */
};

static int
compare(const struct pending_syn *a, const struct pending_syn *b)
{
	return memcmp(&a->syn.id, &b->syn.id, sizeof(a->syn.id));
}

RB_GENERATE_INTERNAL(
    pending_syn_tree, pending_syn, node, compare, UNUSED static)

static void
unlist(struct syn_socket *raw, struct pending_syn *pending)
{
	RB_REMOVE(pending_syn_tree, &raw->by_id, pending);
	LIST_REMOVE(pending, link);
	pending->raw = NULL;
	raw->count--;
}

static void
forget_answered(void *arg)
{
	struct syn_socket *raw = arg;
	struct pending_syn *pending, *next;

	LIST_FOREACH_SAFE(pending, &raw->answered, link, next) {
		unlist(raw, pending);
		free(pending);
	}
}

/*
 * Our end of an earlier connection between the same ports may be in TIME_WAIT,
 * and connect(2) then fails with EADDRNOTAVAIL.  The kernel has answered the
 * new SYN with an ACK, and the client's reset to that removes the old socket.
 * But a client that was preempted inside connect(2) has yet to send it.
 */
static int
accept_syn(struct syn_socket *raw, const struct syn *syn)
{
	struct loopback *loopback = raw->owner->loopback;
	const struct syn_id *id = &syn->id;
	int client = tcp_repair_accept(raw->fd, loopback->sockets, syn);

	if (client >= 0 || errno != EADDRNOTAVAIL)
		return client;
	for (int waited = 0; waited < TIME_WAIT_PATIENCE_MS &&
	     loopback_state(loopback, &id->server, id->server_port, &id->client,
		 id->client_port) == TCP_TIME_WAIT;
	     waited++)
		poll(NULL, 0, 1);
	return tcp_repair_accept(raw->fd, loopback->sockets, syn);
}

static int
on_dialled(bool dialled, void *arg)
{
	struct pending_syn *pending = arg;
	struct syn_socket *raw = pending->raw;
	uint16_t port = pending->syn.id.server_port;
	int client = -1;

	if (raw == NULL) {
		free(pending);
		return -1;
	}
	if (dialled)
		client = accept_syn(raw, &pending->syn);
	/* The client will send its SYN again, and that is then taken as new. */
	if (dialled && client < 0 && errno == EADDRNOTAVAIL) {
		unlist(raw, pending);
		free(pending);
		return -1;
	}
	if (client < 0)
		tcp_repair_refuse(raw->fd, &pending->syn);
	else
		raw->owner->used_ports[port / CHAR_BIT] |= 1 << port % CHAR_BIT;
	LIST_REMOVE(pending, link);
	LIST_INSERT_HEAD(&raw->answered, pending, link);
	return client;
}

static void
tunnel(struct syn_socket *raw, const struct syn *syn, const char *host)
{
	if (raw->count >= PENDING_MAX) {
		tcp_repair_refuse(raw->fd, syn);
		return;
	}

	struct pending_syn *pending = xmalloc(sizeof(*pending));
	*pending = (struct pending_syn){ .syn = *syn, .raw = raw };
	RB_INSERT(pending_syn_tree, &raw->by_id, pending);
	LIST_INSERT_HEAD(&raw->waiting, pending, link);
	raw->count++;
	culprit_set(&(struct culprit){ .type = SOCK_STREAM,
	    .port = syn->id.client_port,
	    .peer_port = syn->id.server_port,
	    .address = syn->id.client,
	    .peer = syn->id.server });
	proxy_tunnel(
	    raw->owner->proxy, host, syn->id.server_port, on_dialled, pending);
	culprit_set(NULL);
}

/*
 * The kernel serves a listener inside by itself, and we merely see a copy of
 * the SYN.  The host is tried only if the client still waits, and no server
 * inside has the port.  A port that nobody listed is just a closed port.
 */
static void
take_loopback(struct syn_socket *raw, const struct syn *syn, const char *text)
{
	struct loopback *loopback = raw->owner->loopback;
	const struct syn_id *id = &syn->id;
	const struct address *server =
	    loopback_server(loopback, &id->server, id->server_port);

	if (server == &id->server ||
	    loopback_state(loopback, &id->client, id->client_port, &id->server,
		id->server_port) != TCP_SYN_SENT)
		return;

	const char *host = lookups_loopback_target(
	    raw->owner->config->policy->hosts, text, id->server_port);
	if (server != NULL || host == NULL)
		tcp_repair_refuse(raw->fd, syn);
	else
		tunnel(raw, syn, host);
}

/* The host that the client means is not known, so nothing is dialled. */
static void
refuse_forgotten(
    struct syn_socket *raw, const struct syn *syn, const char *text)
{
	if (!raw->owner->warned_of_forgotten)
		msg_warn("refused a connection to %s, which stood for a name "
			 "that is not among the last %d used (fix: look the "
			 "name up again)",
		    text, FAKE_IP_KEPT);
	raw->owner->warned_of_forgotten = true;
	tcp_repair_refuse(raw->fd, syn);
}

static void
take(struct syn_socket *raw, const struct syn *syn)
{
	const char *name = fake_ip_find(raw->owner->fake_ips, &syn->id.server);
	struct pending_syn key = { .syn = *syn };
	char text[ADDRESS_TEXT_MAX];

	if (RB_FIND(pending_syn_tree, &raw->by_id, &key) != NULL)
		return;
	address_format(&syn->id.server, text);
	if (name == NULL &&
	    fake_ip_was_given(raw->owner->fake_ips, &syn->id.server)) {
		refuse_forgotten(raw, syn, text);
		return;
	}
	if (!address_is_loopback(&syn->id.server)) {
		tunnel(raw, syn, name != NULL ? name : text);
		return;
	}
	if (lookups_loopback_target(raw->owner->config->policy->hosts, text,
		syn->id.server_port) == NULL)
		port_hints_note(
		    raw->owner->hints, &syn->id.server, syn->id.server_port);
	if (raw->owner->forwards)
		take_loopback(raw, syn, text);
}

/*
 * A worker that lies here only names another address inside the sandbox, or
 * another host to be judged, as the command could with a SYN of its own.
 */
static void
on_syn(const struct packet *packet, const struct net_request *parsed, void *arg)
{
	struct syn_socket *raw = arg;
	struct syn syn = parsed->syn;
	bool v4 = raw->family == AF_INET;

	/* An IPv6 raw socket gives no IP header for the worker to parse. */
	if (!v4) {
		address_from_socket((const struct sockaddr *)&packet->from,
		    &syn.id.client, NULL);
		syn.id.server = packet->to;
	}
	if (address_is_v4(&syn.id.client) == v4 &&
	    address_is_v4(&syn.id.server) == v4 && syn.id.client_port != 0 &&
	    syn.id.server_port != 0)
		take(raw, &syn);
}

/* The socket comes before the routes, so that no SYN goes unseen. */
static int
syn_socket_open(struct syn_socket *raw, int family,
    const struct forwards *forwards, struct error *err)
{
	const struct socket_factory *sockets = raw->owner->loopback->sockets;
	autoclose int fd = tcp_repair_open(sockets, family);
	int netlink = -1;

	if (fd >= 0)
		netlink = socket_factory_make(
		    sockets, AF_NETLINK, SOCK_RAW, NETLINK_ROUTE);
	if (netlink < 0)
		return error_sys(err, "open a socket in the sandbox");
	if (routes_divert(netlink, family, forwards, err) < 0)
		return -1;
	raw->family = family;
	raw->fd = fd_take(&fd);
	raw->reader = packet_reader_new(raw->owner->config->events,
	    raw->owner->proxy, raw->fd,
	    (struct packet_handler){
		family == AF_INET ? ORDER_PARSE_IPV4 : ORDER_PARSE_TCP, on_syn,
		forget_answered, raw });
	return 0;
}

static void
syn_socket_close(struct syn_socket *raw)
{
	struct pending_syn *pending, *next;

	forget_answered(raw);
	LIST_FOREACH_SAFE(pending, &raw->waiting, link, next)
		unlist(raw, pending);
	packet_reader_free(raw->reader);
}

bool
transparent_tcp_start(struct transparent_tcp *tcp)
{
	struct error err;

	if (tcp->tried)
		return tcp->v4.reader != NULL;

	struct forwards forwards = forwards_of(tcp->config->policy->hosts);
	tcp->tried = true;
	tcp->used_ports = xcalloc((UINT16_MAX + 1) / CHAR_BIT, 1);
	if (forwards.n > 0 && loopback_check(tcp->loopback, &err) < 0) {
		msg_warn("the host's localhost is out of reach: %s", err.text);
		forwards.n = 0;
	}
	tcp->forwards = forwards.n > 0;
	if (syn_socket_open(&tcp->v4, AF_INET, &forwards, &err) < 0)
		msg_warn("only clients that use the proxy can connect: %s",
		    err.text);
	if (syn_socket_open(&tcp->v6, AF_INET6, &forwards, &err) < 0)
		msg_verbose("no plain TCP over IPv6: %s", err.text);
	return tcp->v4.reader != NULL;
}

static void
on_soon(UNUSED int fd, UNUSED short what, void *tcp)
{
	transparent_tcp_start(tcp);
}

void
transparent_tcp_start_soon(struct transparent_tcp *tcp)
{
	static const struct timeval soon = { .tv_usec = SOON_MICROSECONDS };

	tcp->soon = evtimer_new(tcp->config->events, on_soon, tcp);
	if (tcp->soon == NULL || evtimer_add(tcp->soon, &soon) < 0)
		alloc_failed();
}

bool
transparent_tcp_has_backlog(const struct transparent_tcp *tcp)
{
	return packet_reader_is_busy(tcp->v4.reader) ||
	    packet_reader_is_busy(tcp->v6.reader);
}

void
transparent_tcp_catch_up(struct transparent_tcp *tcp)
{
	int64_t until = clock_ms() + CATCH_UP_MS;

	while (transparent_tcp_has_backlog(tcp) && clock_ms() < until) {
		event_base_loop(
		    tcp->config->events, EVLOOP_ONCE | EVLOOP_NONBLOCK);
		poll(NULL, 0, 1);
	}
}

bool
transparent_tcp_used_port(const struct transparent_tcp *tcp, uint16_t port)
{
	return tcp->used_ports != NULL &&
	    (tcp->used_ports[port / CHAR_BIT] & 1 << port % CHAR_BIT);
}

struct transparent_tcp *
transparent_tcp_new(const struct proxy_config *config, struct proxy *proxy,
    struct loopback *loopback, struct fake_ips *fake_ips,
    struct port_hints *hints)
{
	struct transparent_tcp *tcp = xcalloc(1, sizeof(*tcp));

	tcp->config = config;
	tcp->proxy = proxy;
	tcp->loopback = loopback;
	tcp->fake_ips = fake_ips;
	tcp->hints = hints;
	tcp->v4.owner = tcp->v6.owner = tcp;
	return tcp;
}

void
transparent_tcp_free(struct transparent_tcp *tcp)
{
	if (tcp == NULL)
		return;
	if (tcp->soon != NULL)
		event_free(tcp->soon);
	syn_socket_close(&tcp->v4);
	syn_socket_close(&tcp->v6);
	free(tcp->used_ports);
	free(tcp);
}
