/* Accepts or refuses a request, in the client's own protocol. */
#include "net/worker/stages.h"
#include "proto/socks.h"
#include "util/text.h"

#define LINGER_MS 5000

static const struct {
	const char *http;
	uint8_t socks;
} statuses[] = {
	[REFUSAL_MALFORMED] = { "400 Bad Request", SOCKS_FAILED },
	[REFUSAL_UNSUPPORTED] = { "501 Not Implemented",
	    SOCKS_NO_SUCH_COMMAND },
	[REFUSAL_STALLED] = { "408 Request Timeout", SOCKS_FAILED },
	[REFUSAL_PASSWORD] = { "407 Proxy Authentication Required\r\n"
			       "Proxy-Authenticate: Basic realm=\"sbx-run\"",
	    SOCKS_NOT_ALLOWED },
	[REFUSAL_DENIED] = { "403 Forbidden", SOCKS_NOT_ALLOWED },
	[REFUSAL_UNREACHABLE] = { "502 Bad Gateway", SOCKS_UNREACHABLE },
	[REFUSAL_PORT_CLOSED] = { "502 Bad Gateway", SOCKS_REFUSED },
	[REFUSAL_TIMEOUT] = { "504 Gateway Timeout", SOCKS_UNREACHABLE },
};

void
reply_accept(struct session *s)
{
	if (s->protocol == PROTOCOL_CONNECT)
		buf_adds(&s->client.out,
		    "HTTP/1.1 200 Connection established\r\n\r\n");
	else if (s->protocol == PROTOCOL_SOCKS)
		socks_write_message(&s->client.out, SOCKS_OK, "0.0.0.0", 0);
}

/* Closing with input unread sends a reset, which can overtake the reply. */
static bool
discard_input(struct session *s)
{
	buf_free(&s->client.in);
	if (s->client.eof || s->expired || s->worker->closing)
		return session_end(s);
	return peer_fill(&s->client);
}

static bool
await_delivery(struct session *s)
{
	if (s->client.out.len > 0 && !s->worker->closing) {
		/* The client may finish sending before it reads. */
		buf_free(&s->client.in);
		return peer_fill(&s->client);
	}
	peer_shut(&s->client);
	session_expire(s, LINGER_MS);
	return session_go(s, discard_input);
}

bool
reply_and_close(struct session *s)
{
	/* Only close_notify tells a whole body of no stated length from a part.
	 */
	s->client.unnotified = s->server.tls != NULL && s->server.eof &&
	    s->exchange.response.state == HTTP_BODY_UNTIL_CLOSE &&
	    !tls_was_shut(s->server.tls);
	session_hang_up(s);
	return session_go(s, await_delivery);
}

static void
write_http(struct session *s, const char *status, const char *text)
{
	autobuf struct buf body = { 0 };

	buf_adds(&body, "sbx-run: ");
	text_escape(&body, text, strlen(text));
	buf_addc(&body, '\n');
	buf_printf(&s->client.out,
	    "HTTP/1.1 %s\r\nContent-Type: text/plain; charset=utf-8\r\n"
	    "Content-Length: %zu\r\nConnection: close\r\n\r\n%s",
	    status, body.len, s->exchange.to_head ? "" : body.data);
}

bool
reply_send_refusal(struct session *s, enum refusal refusal, const char *text)
{
	/* A fatal access_denied. */
	static const uint8_t tls_alert[] = { 21, 3, 3, 0, 2, 2, 49 };

	if (s->protocol == PROTOCOL_NONE)
		return session_abort(s);
	if (s->protocol == PROTOCOL_TLS)
		buf_add(&s->client.out, tls_alert, sizeof(tls_alert));
	else if (s->protocol == PROTOCOL_SOCKS)
		socks_write_message(
		    &s->client.out, statuses[refusal].socks, "0.0.0.0", 0);
	else
		write_http(s, statuses[refusal].http, text);
	return reply_and_close(s);
}

bool
reply_refuse(struct session *s, enum refusal refusal, const char *format, ...)
{
	va_list ap;

	va_start(ap, format);
	autofree char *text = xvasprintf(format, ap);
	va_end(ap);
	session_send(s, (struct net_request){ .type = REQUEST_NOTE }, text);
	return reply_send_refusal(s, refusal, text);
}
