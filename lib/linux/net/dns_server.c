#include <string.h>

#include "approve/host_approval.h"
#include "linux/net/dns_server.h"
#include "linux/net/packet_reader.h"
#include "linux/netconf/resolv_files.h"
#include "policy/net/lookups.h"
#include "proto/dns.h"
#include "report/culprit.h"
#include "report/denial_log.h"

struct dns_server {
	const struct proxy_config *config;
	struct fake_ips *fake_ips;
	struct transparent_tcp *tcp;
	int fd; /* the reader's */
	struct packet_reader *reader;
	struct dns_query refused; /* the latest; its question is stale */
	struct address alias;	  /* for the answer at hand */
};

/* One lookup asks for A and then AAAA, and counts once. */
static void
log_refusal(struct dns_server *server, const struct dns_query *query,
    const struct verdict *verdict)
{
	if (query->type != server->refused.type &&
	    strcmp(query->name, server->refused.name) == 0)
		return;
	server->refused = *query;
	denial_log_deny(
	    server->config->log, DENIAL_NETWORK, query->name, verdict);
}

static enum dns_code
resolve(struct dns_server *server, const struct dns_query *query,
    const struct address **answer)
{
	const struct proxy_config *config = server->config;
	struct verdict verdict;
	enum lookup_answer kind = lookups_judge(config->policy->hosts,
	    query->name, host_name_is_own(query->name), &verdict);

	if (kind == LOOKUP_NO_SUCH_NAME)
		return DNS_NO_SUCH_NAME;
	if (kind == LOOKUP_LOOPBACK) {
		*answer = query->type == DNS_AAAA ? &address_loopback_v6 :
						    &address_loopback_v4;
		return DNS_OK;
	}
	/* An alias in /etc/hosts, for the other family or newer than our copy.
	 */
	if (kind != LOOKUP_ALLOWED &&
	    resolv_files_leads_inside(
		config->policy, false, query->name, &server->alias)) {
		if (query->type ==
		    (address_is_v4(&server->alias) ? DNS_A : DNS_AAAA))
			*answer = &server->alias;
		return DNS_OK;
	}
	if (kind == LOOKUP_DENIED ||
	    (kind == LOOKUP_ASK && !host_approval_possible(config->approval))) {
		log_refusal(server, query, &verdict);
		return DNS_NO_SUCH_NAME;
	}
	if (query->type != DNS_A)
		return DNS_OK;
	if (transparent_tcp_start(server->tcp))
		*answer = fake_ip_assign(server->fake_ips, query->name);
	return *answer != NULL ? DNS_OK : DNS_FAILED;
}

static void
on_query(
    const struct packet *packet, const struct net_request *parsed, void *arg)
{
	struct dns_server *server = arg;
	struct dns_query query = { parsed->dns.id, parsed->dns.flags,
		.type = parsed->dns.type };
	struct view rest = view_of(packet->bytes, packet->len);
	enum dns_code code = parsed->dns.code;
	const struct address *answer = NULL;
	struct culprit culprit = { .type = SOCK_DGRAM };
	autobuf struct buf reply = { 0 };

	if (!view_take(&rest, DNS_HEADER_SIZE, NULL) ||
	    !view_take(&rest, parsed->dns.question_len, &query.question) ||
	    (code == DNS_OK && parsed->text[0] == '\0'))
		return;
	memcpy(query.name, parsed->text, sizeof(query.name));
	address_from_socket(
	    (const void *)&packet->from, &culprit.address, &culprit.port);
	culprit_set(&culprit);
	if (code == DNS_OK)
		code = resolve(server, &query, &answer);
	culprit_set(NULL);
	dns_reply(&query, code, answer, &reply);
	sendto(server->fd, reply.data, reply.len, 0,
	    (const struct sockaddr *)&packet->from, packet->from_len);
}

struct dns_server *
dns_server_new(const struct proxy_config *config, struct proxy *proxy, int fd,
    struct fake_ips *fake_ips, struct transparent_tcp *tcp)
{
	struct dns_server *server = xmalloc(sizeof(*server));

	*server = (struct dns_server){ config, fake_ips, tcp, fd,
		.reader = packet_reader_new(config->events, proxy, fd,
		    (struct packet_handler){
			ORDER_PARSE_DNS, on_query, NULL, server }) };
	return server;
}

void
dns_server_free(struct dns_server *server)
{
	if (server == NULL)
		return;
	packet_reader_free(server->reader);
	free(server);
}
