/* Reads what a client of the proxy's port wants, in HTTP or SOCKS5. */
#include "net/worker/stages.h"
#include "proto/http.h"
#include "proto/socks.h"

#define PATIENCE_MS 30000

static bool
read_more(struct session *s)
{
	/* After the command's end, whatever it sent is there to be read. */
	s->client.readable |= s->worker->closing;
	if (s->client.eof && s->client.in.len > 0)
		return reply_refuse(
		    s, REFUSAL_MALFORMED, "the request is cut short");
	if (s->client.eof)
		return reply_and_close(s);
	if (s->expired)
		return reply_refuse(
		    s, REFUSAL_STALLED, "the request did not arrive in time");
	if (peer_fill(&s->client))
		return true;
	return s->worker->closing && session_end(s);
}

/* Compares in constant time. */
static bool
is_secret(const struct session *s, struct view given)
{
	size_t len = strlen(s->secret);
	volatile uint8_t difference = given.len != len;

	for (size_t i = 0; i < len && i < given.len; i++)
		difference |= given.data[i] ^ (uint8_t)s->secret[i];
	return difference == 0;
}

static bool
set_target(struct session *s, const char *host, uint16_t port, bool secure)
{
	if (port != s->port || secure != s->secure ||
	    strcmp(host, s->host) != 0)
		session_hang_up(s);
	strlcpy(s->host, host, sizeof(s->host));
	s->port = port;
	s->secure = secure;
	session_expire(s, -1);
	if (tls_options() != NULL && s->protocol == PROTOCOL_HTTP)
		return session_go(s, describe_request);
	if (!secure)
		return session_go(s, server_request);
	session_send(s, (struct net_request){ .type = REQUEST_TLS_WORKER }, "");
	return session_go(s, session_await_order);
}

static bool
accept_request(struct session *s, const struct http_request *request)
{
	autobuf struct buf password = { 0 };

	s->exchange.upgrade = request->upgrade;
	s->exchange.to_head = http_is(request->method, "HEAD");
	if (s->secret != NULL &&
	    (!http_password(request, &password) ||
		!is_secret(s, view_of(password.data, password.len))))
		return reply_refuse(
		    s, REFUSAL_PASSWORD, "this proxy needs the run's password");
	if (request->connect) {
		s->protocol = PROTOCOL_CONNECT;
		buf_consume(&s->client.in, request->head.len);
		session_hang_up(s);
	}
	return set_target(s, request->host, request->port, request->secure);
}

/* A plain request stays in the buffer, for forward_request. */
static bool
read_request(struct session *s)
{
	struct http_request request;

	switch (session_scan_request(s, &s->scanned, &request)) {
	case PARSED_PART:
		return read_more(s);
	case PARSED_INVALID:
		if (request.other_scheme)
			session_send(s,
			    (struct net_request){
				.type = REQUEST_OTHER_SCHEME },
			    "");
		return reply_refuse(s, REFUSAL_MALFORMED, "%s", request.fault);
	default:
		s->scanned = 0;
		return accept_request(s, &request);
	}
}

bool
request_read_next(struct session *s)
{
	struct buf *in = &s->client.in;

	s->exchange = (struct exchange){ 0 };
	buf_free(&s->swaps);
	/* Bytes or end of file from an idle server: it cannot be used again. */
	if (s->server.fd >= 0 && peer_fill(&s->server))
		session_hang_up(s);
	/* A client that does not read its responses must not pile them up. */
	if (s->client.out.len > 0)
		return false;
	buf_consume(in, strspn(buf_str(in), "\r\n"));
	if (in->len == 0)
		return read_more(s);
	session_expire(s, PATIENCE_MS);
	return session_go(s, read_request);
}

static void
keep_only(struct session *s, struct view rest)
{
	buf_consume(&s->client.in, s->client.in.len - rest.len);
}

static bool
read_socks_request(struct session *s)
{
	struct view in = peer_input(&s->client);
	struct socks_message request;
	enum parsed parsed = socks_parse_message(&in, &request);

	if (parsed == PARSED_PART)
		return read_more(s);
	if (parsed == PARSED_WHOLE && request.code != SOCKS_CONNECT)
		return reply_refuse(
		    s, REFUSAL_UNSUPPORTED, "SOCKS5 is for CONNECT only");
	if (parsed == PARSED_INVALID || !request.host[0] || request.port == 0)
		return reply_refuse(s, REFUSAL_MALFORMED,
		    "the SOCKS5 request has no valid host and port");
	keep_only(s, in);
	return set_target(s, request.host, request.port, false);
}

static bool
read_socks_login(struct session *s)
{
	struct view in = peer_input(&s->client), password;
	enum parsed parsed = socks_parse_login(&in, &password);

	if (parsed == PARSED_PART)
		return read_more(s);
	bool right = parsed == PARSED_WHOLE &&
	    (s->secret == NULL || is_secret(s, password));
	buf_add(&s->client.out, (uint8_t[]){ SOCKS_LOGIN_VERSION, !right }, 2);
	keep_only(s, in);
	return right ? session_go(s, read_socks_request) : reply_and_close(s);
}

static bool
read_socks_greeting(struct session *s)
{
	struct view in = peer_input(&s->client), offered;
	uint8_t method = SOCKS_NO_METHOD;

	if (socks_parse_greeting(&in, &offered) != PARSED_WHOLE)
		return read_more(s);
	if (!s->secret && memchr(offered.data, SOCKS_NO_LOGIN, offered.len))
		method = SOCKS_NO_LOGIN;
	else if (memchr(offered.data, SOCKS_PASSWORD, offered.len))
		method = SOCKS_PASSWORD;
	buf_add(&s->client.out, (uint8_t[]){ SOCKS_VERSION, method }, 2);
	keep_only(s, in);
	if (method == SOCKS_NO_METHOD)
		return reply_and_close(s);
	return session_go(s,
	    method == SOCKS_PASSWORD ? read_socks_login : read_socks_request);
}

static bool
read_first_byte(struct session *s)
{
	if (s->client.in.len == 0)
		return read_more(s);
	if (s->client.in.data[0] != SOCKS_VERSION)
		return session_go(s, read_request);
	s->protocol = PROTOCOL_SOCKS;
	return session_go(s, read_socks_greeting);
}

bool
request_read_first(struct session *s)
{
	s->protocol = PROTOCOL_HTTP;
	/* The request has often arrived with the connection. */
	s->client.readable = true;
	session_expire(s, PATIENCE_MS);
	return session_go(s, read_first_byte);
}
