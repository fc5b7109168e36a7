#include <netinet/in.h>
#include <netinet/tcp.h>

#include <linux/inet_diag.h>
#include <linux/netlink.h>
#include <linux/sock_diag.h>
#include <string.h>

#include "linux/net/port_hints.h"
#include "report/denial_log.h"
#include "util/clock.h"
#include "util/fd.h"
#include "util/loop.h"
#include "util/msg.h"

#define LOOK_MS 500
#define MAX_REFUSED 16
/* From here on, a port is most likely one that a test asked the kernel for. */
#define FIRST_EPHEMERAL 32768

struct port {
	int64_t refused_at; /* when last tried, if only the host serves it */
	uint32_t checked;   /* the round in which that was found out */
	bool known;	    /* to the user: it is published, or was named */
	bool served;	    /* by the command, on the host's localhost */
};

struct port_hints {
	const struct proxy_config *config;
	struct loopback *inside, host;
	bool at_once;
	struct port *ports; /* by number; NULL until one is needed */
	uint32_t round;	    /* from 1; each command that ends starts another */

	struct event *look;
	uint16_t listening; /* at the last look, or 0 */
};

static int
make_host_socket(UNUSED void *arg, int domain, int type, int protocol)
{
	return socket(domain, type | SOCK_NONBLOCK | SOCK_CLOEXEC, protocol);
}

static struct port *
find_port(struct port_hints *hints, uint16_t number)
{
	if (hints->ports == NULL)
		hints->ports = xcalloc(UINT16_MAX + 1, sizeof(*hints->ports));
	return &hints->ports[number];
}

static void
log_refusal(const struct port_hints *hints, uint16_t number)
{
	autofree char *target = xasprintf("localhost:%u", number);
	struct verdict verdict =
	    hosts_judge(hints->config->policy->hosts, "localhost", number);

	if (verdict.allowed)
		return;
	if (verdict.rule == NULL)
		verdict.reason = "the sandbox has a localhost of its own";
	denial_log_deny(hints->config->log, DENIAL_NETWORK, target, &verdict);
}

void
port_hints_after_command(struct port_hints *hints, bool failed, int64_t began)
{
	size_t logged = 0;

	hints->round++;
	if (!failed || hints->ports == NULL)
		return;
	for (unsigned i = 1; i <= UINT16_MAX && logged < MAX_REFUSED; i++) {
		if (hints->ports[i].refused_at > began) {
			log_refusal(hints, (uint16_t)i);
			logged++;
		}
	}
}

void
port_hints_note(
    struct port_hints *hints, const struct address *address, uint16_t number)
{
	struct port *port = find_port(hints, number);
	bool refused = port->refused_at != 0;

	if (port->checked != hints->round)
		refused =
		    loopback_server(&hints->host, address, number) != NULL &&
		    loopback_server(hints->inside, address, number) == NULL;
	port->checked = hints->round;
	port->refused_at = refused && !hints->at_once ? clock_ms() : 0;
	if (refused && hints->at_once)
		log_refusal(hints, number);
}

void
port_hints_published(struct port_hints *hints, const char *ports)
{
	uint16_t number = (uint16_t)strtoul(strchr(ports, ':') + 1, NULL, 10);

	find_port(hints, number)->known = true;
}

void
port_hints_served(struct port_hints *hints, uint16_t number)
{
	find_port(hints, number)->served = true;
}

static bool
is_worth_publishing(const struct port_hints *hints, uint16_t number)
{
	struct port port =
	    hints->ports != NULL ? hints->ports[number] : (struct port){ 0 };

	return number < FIRST_EPHEMERAL && !port.known &&
	    (port.served || hints->inside != &hints->host);
}

/* The lowest port worth publishing in the rest of a dump, or best. */
static uint16_t
read_dump(const struct port_hints *hints, int diag, uint16_t best)
{
	_Alignas(struct nlmsghdr) char bytes[8192];
	const size_t least = NLMSG_LENGTH(sizeof(struct inet_diag_msg));
	ssize_t len;

	while ((len = recv(diag, bytes, sizeof(bytes), 0)) > 0) {
		for (size_t at = 0; at + least <= (size_t)len;) {
			const struct nlmsghdr *header =
			    (const void *)(bytes + at);
			const struct inet_diag_msg *found =
			    (const void *)(bytes + at + NLMSG_HDRLEN);
			uint16_t port = ntohs(found->id.idiag_sport);

			if (header->nlmsg_type != SOCK_DIAG_BY_FAMILY)
				return best;
			if (is_worth_publishing(hints, port) &&
			    (best == 0 || port < best))
				best = port;
			at += NLMSG_ALIGN(header->nlmsg_len);
		}
	}
	return best;
}

static uint16_t
find_server(const struct port_hints *hints)
{
	static const uint8_t families[] = { AF_INET, AF_INET6 };
	int diag = loopback_diag(hints->inside);
	uint16_t best = 0;

	for (size_t i = 0; i < NITEMS(families); i++) {
		struct {
			struct nlmsghdr header;
			struct inet_diag_req_v2 question;
		} dump = {
			{ sizeof(dump), SOCK_DIAG_BY_FAMILY,
			    .nlmsg_flags = NLM_F_REQUEST | NLM_F_DUMP },
			{ families[i], IPPROTO_TCP,
			    .idiag_states = 1 << TCP_LISTEN },
		};

		if (send(diag, &dump, sizeof(dump), 0) >= 0)
			best = read_dump(hints, diag, best);
	}
	return best;
}

/* A server counts once it has been seen twice, which a test's seldom is. */
static void
on_look(UNUSED int fd, UNUSED short what, void *arg)
{
	struct port_hints *hints = arg;
	uint16_t port = find_server(hints);

	if (port != 0 && port == hints->listening) {
		msg_notice("a server listens on port %u inside the sandbox; to "
			   "reach it from outside, add --publish %u",
		    port, port);
		find_port(hints, port)->known = true;
		return;
	}
	hints->listening = port;
	loop_after_ms(hints->look, LOOK_MS);
}

void
port_hints_look(struct port_hints *hints, bool wanted)
{
	if (!wanted)
		event_del(hints->look);
	else if (!evtimer_pending(hints->look, NULL))
		loop_after_ms(hints->look, LOOK_MS);
}

struct port_hints *
port_hints_new(
    const struct proxy_config *config, struct loopback *inside, bool at_once)
{
	static const struct socket_factory host = { make_host_socket, NULL };
	struct port_hints *hints = xmalloc(sizeof(*hints));

	*hints = (struct port_hints){ config, inside, { &host, -1 },
		.at_once = at_once, .round = 1 };
	if (inside == NULL)
		hints->inside = &hints->host;
	hints->look = loop_checked(evtimer_new(config->events, on_look, hints));
	VEC_FOREACH(entry, settings_list(config->policy->settings, KEY_PUBLISH))
		port_hints_published(hints, entry->value);
	port_hints_look(hints, isatty(STDERR_FILENO));
	return hints;
}

void
port_hints_free(struct port_hints *hints)
{
	loop_free_event(&hints->look);
	fd_close(&hints->host.diag);
	free(hints->ports);
	free(hints);
}
