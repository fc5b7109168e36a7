/*
 * Opens a tunnel to a host that has rules or secrets.  If it carries HTTP, in
 * TLS or not, each request is then read and judged as a plain one is.
 */
#include "net/worker/stages.h"
#include "proto/tls_sni.h"

#define SERVER_HANDSHAKE_MS 60000
#define TLS_HANDSHAKE_RECORD 22

/* Neither HTTP nor TLS that we may decrypt: the monitor judges the tunnel. */
static bool
report_opaque(struct session *s, enum client_protocol protocol)
{
	s->protocol = protocol;
	session_expire(s, -1);
	session_send(s, (struct net_request){ .type = REQUEST_OPAQUE }, "");
	return session_go(s, session_await_order);
}

static bool
serve_requests(struct session *s)
{
	s->protocol = PROTOCOL_HTTP;
	s->tunnelled = true;
	s->server_flags &= ~SERVER_OFFER_SOCAT;
	free(TAKE(s->secret));
	session_expire(s, -1);
	return session_go(s, request_read_next);
}

static void
report_failure(struct session *s, bool by_client, const char *fault)
{
	session_send(s,
	    (struct net_request){ REQUEST_TLS_FAILED, .value = by_client },
	    fault);
}

static bool
shake_with_client(struct session *s)
{
	enum parsed done = peer_handshake(&s->client);

	if (done == PARSED_WHOLE)
		return serve_requests(s);
	if (done == PARSED_PART && !s->expired && !s->worker->closing)
		return false;
	if (done == PARSED_INVALID && tls_fault(s->client.tls) != NULL)
		report_failure(s, true, tls_fault(s->client.tls));
	return session_end(s);
}

static bool
decrypt(struct session *s)
{
	s->protocol = PROTOCOL_TLS;
	if (s->worker->decrypted >= tls_options()->max_tunnels) {
		report_failure(s, true, "more than maxTunnels are open");
		return reply_send_refusal(s, REFUSAL_DENIED, "");
	}
	s->worker->decrypted++;
	s->secure = true;
	peer_accept_tls(&s->client, s->host);
	return session_go(s, shake_with_client);
}

/* Whether the bytes begin with a line such as "GET / HTTP/1.1". */
static enum parsed
parse_request_line(const struct buf *in)
{
	const char *text = buf_str(in), *end = memchr(text, '\n', in->len);
	size_t method = strspn(text, "ABCDEFGHIJKLMNOPQRSTUVWXYZ-");

	if (method < in->len && (method == 0 || text[method] != ' '))
		return PARSED_INVALID;
	if (end == NULL)
		return in->len < HTTP_HEAD_MAX ? PARSED_PART : PARSED_INVALID;
	return memmem(text, end - text, " HTTP/1.", 8) ? PARSED_WHOLE :
							 PARSED_INVALID;
}

/* Some protocols start with the server's bytes, and none of those is HTTP. */
static bool
await_more(struct session *s)
{
	if (s->server.in.len > 0 || s->expired ||
	    (s->client.eof && s->client.in.len > 0))
		return report_opaque(s, PROTOCOL_NONE);
	if (s->client.eof || s->server.eof)
		return session_end(s);
	s->client.readable |= s->worker->closing;
	return peer_fill(&s->client) || peer_fill(&s->server) ||
	    (s->worker->closing && session_end(s));
}

bool
inspect_tunnel(struct session *s)
{
	bool tls = buf_str(&s->client.in)[0] == TLS_HANDSHAKE_RECORD;
	char name[HOST_MAX];

	if (s->client.out.len > 0)
		return false;
	if (s->client.in.len > 0 && s->timer == NULL)
		session_expire(s, tls_options()->handshake_ms);
	enum parsed parsed = tls ? tls_sni_parse(peer_input(&s->client), name) :
				   parse_request_line(&s->client.in);
	if (parsed == PARSED_PART)
		return await_more(s);
	if (parsed == PARSED_INVALID || s->server.in.len > 0)
		return report_opaque(s, tls ? PROTOCOL_TLS : PROTOCOL_NONE);
	if (!tls && (s->server_flags & SERVER_TLS_ONLY))
		return report_opaque(s, PROTOCOL_HTTP);
	if (!tls)
		return serve_requests(s);
	if (!(s->server_flags & SERVER_DECRYPT) ||
	    (name[0] != '\0' && strcmp(name, s->host) != 0))
		return report_opaque(s, PROTOCOL_TLS);
	return decrypt(s);
}

static bool
shake_with_server(struct session *s)
{
	enum parsed done = peer_handshake(&s->server);

	if (done == PARSED_PART && !s->expired)
		return session_await_order(s);
	session_expire(s, -1);
	if (done == PARSED_WHOLE)
		return session_go(s, forward_request);

	const char *fault = tls_fault(s->server.tls);
	if (fault == NULL)
		fault = "it did not finish the handshake";
	report_failure(s, false, fault);
	return reply_refuse(
	    s, REFUSAL_UNREACHABLE, "TLS to %s failed: %s", s->host, fault);
}

bool
inspect_secure_server(struct session *s)
{
	if (!s->secure || s->server.tls != NULL)
		return session_go(s, forward_request);
	/* Bytes from before the handshake would pass for the server's own. */
	if (s->server.in.len > 0)
		return reply_refuse(
		    s, REFUSAL_UNREACHABLE, "%s does not speak TLS", s->host);
	s->server_flags &= ~SERVER_OFFER_SOCAT;
	peer_connect_tls(&s->server, s->host);
	session_expire(s, SERVER_HANDSHAKE_MS);
	return session_go(s, shake_with_server);
}
