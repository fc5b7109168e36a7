/*
 * One plain HTTP request and its response, both streamed.  No byte past the
 * request's end goes on until it has been judged as a request of its own.
 */
#include "net/worker/stages.h"
#include "proto/http.h"
#include "proto/swap.h"

/* Returns whether anything happened. */
static bool
pass_body(struct session *s, struct http_body *body, struct peer *from,
    struct peer *to)
{
	struct splicer *splicer = &s->worker->splicer;
	size_t n = http_body_opaque(body);

	if (body->state == HTTP_BODY_DONE || to->shut || to->out.len > 0)
		return false;
	if (n > 0) {
		if ((n = peer_pass(splicer, from, to, n)) > 0)
			http_body_skip(body, n);
		return n > 0;
	}
	if (from->in.len == 0)
		return peer_fill(from);
	if (http_body_scan(body, peer_input(from), &n) != PARSED_INVALID)
		peer_pass(splicer, from, to, n);
	return true;
}

static bool
is_broken(const struct http_body *body, const struct peer *from,
    const struct peer *to)
{
	if (body->state == HTTP_BODY_DONE)
		return false;
	return body->state == HTTP_BODY_INVALID || peer_spent(from, to);
}

static bool
request_sent(const struct session *s)
{
	return s->exchange.request.state == HTTP_BODY_DONE &&
	    s->server.out.len == 0;
}

static bool
drop_request(struct session *s)
{
	if (!s->exchange.answered)
		return reply_refuse(
		    s, REFUSAL_MALFORMED, "the request's body is malformed");
	if (s->exchange.response.state == HTTP_BODY_DONE)
		return reply_and_close(s);
	return session_abort(s);
}

/* Sends the request's body, and then the client's end of file, if it comes. */
static bool
serve_client(struct session *s)
{
	struct exchange *x = &s->exchange;

	if (x->request.state != HTTP_BODY_INVALID &&
	    pass_body(s, &x->request, &s->client, &s->server))
		return true;
	if (is_broken(&x->request, &s->client, &s->server))
		return drop_request(s);
	if (s->worker->closing && (request_sent(s) || s->server.shut))
		return session_end(s);
	if (s->client.reset)
		return session_abort(s);
	if (!request_sent(s) || s->client.in.len > 0)
		return false;
	if (s->client.eof)
		peer_shut(&s->server);
	return peer_fill(&s->client);
}

static bool
finish(struct session *s)
{
	bool listening =
	    s->server.in.len == 0 && !s->server.eof && !s->server.shut;

	/* A server may answer first and read the body afterwards. */
	if (listening && !request_sent(s))
		return peer_fill(&s->server) || serve_client(s);
	if (!s->exchange.keep_client || !request_sent(s))
		return reply_and_close(s);
	if (!s->exchange.keep_server || !listening)
		session_hang_up(s);
	return session_go(s, request_read_next);
}

static bool
pass_response(struct session *s)
{
	struct http_body *body = &s->exchange.response;

	if (body->state == HTTP_BODY_DONE)
		return finish(s);
	if (body->state != HTTP_BODY_INVALID &&
	    (s->swaps.len > 0 ? conceal_body(s) :
				pass_body(s, body, &s->server, &s->client)))
		return true;
	/* No reset is needed: the client can see that the body is short. */
	if (is_broken(body, &s->server, &s->client))
		return s->server.reset ? session_abort(s) : reply_and_close(s);
	if (serve_client(s))
		return true;
	return s->client.shut && !s->worker->closing && session_abort(s);
}

static bool
fail(struct session *s, enum answer_fault fault, int status)
{
	if (s->server_flags & SERVER_FORWARDS)
		return server_blame_upstream(s, fault, status);

	autofree char *cause = message_fault_text(fault, status);
	return reply_refuse(
	    s, REFUSAL_UNREACHABLE, "bad answer from %s: %s", s->host, cause);
}

static bool
accept_response(struct session *s, const struct http_response *response)
{
	struct exchange *x = &s->exchange;

	if (response->status == 101 && !x->upgrade)
		return fail(s, ANSWER_SWITCHED, 0);
	if (response->status == 407 && (s->server_flags & SERVER_FORWARDS))
		return fail(s, ANSWER_WANTS_LOGIN, 0);
	/* Squid's error pages quote the request, with the password. */
	if (response->head.squid_error &&
	    (s->server_flags & SERVER_HAS_PASSWORD))
		return fail(s, ANSWER_STATUS, response->status);
	x->response = response->head.body;
	if (response->status >= 200) {
		x->keep_client &= x->response.state != HTTP_BODY_UNTIL_CLOSE &&
		    x->request.state == HTTP_BODY_DONE;
		x->keep_server = !(s->server_flags & SERVER_FORWARDS) &&
		    http_head_keeps_alive(
			&response->head, response->minor_version);
		x->answered = true;
	}
	http_write_response(&s->client.out, response, x->keep_client);
	conceal_head(s);
	buf_consume(&s->server.in, response->head.len);
	s->scanned = 0;
	if (response->status == 101)
		return session_go(s, relay_start);
	return !x->answered || session_go(s, pass_response);
}

static bool
await_response(struct session *s)
{
	struct http_response response;

	if (s->client.out.len > 0)
		return serve_client(s);
	enum parsed parsed = http_parse_response(peer_input(&s->server),
	    &s->scanned, s->exchange.to_head, &response);
	if (parsed == PARSED_WHOLE)
		return accept_response(s, &response);
	if (parsed == PARSED_INVALID)
		return fail(s, ANSWER_NOT_HTTP_1, 0);
	if (!s->server.eof)
		return peer_fill(&s->server) || serve_client(s);
	/* Clients try again when a kept connection turns out to be closed. */
	if (s->exchange.reused && s->server.in.len == 0)
		return reply_and_close(s);
	return fail(s, ANSWER_CLOSED, 0);
}

/*
 * A server inside the sandbox comes without SERVER_INSPECT.  The answer to
 * TRACE quotes the request.
 */
static void
add_secrets(struct session *s, const struct http_request *request)
{
	if (!(s->server_flags & SERVER_INSPECT))
		buf_free(&s->swaps);
	if (s->swaps.len == 0)
		return;
	s->server_flags &= ~SERVER_OFFER_SOCAT;
	if (!http_is(request->method, "TRACE") &&
	    !http_is(request->method, "TRACK"))
		swap_request(&s->server.out, &s->swaps);
}

bool
forward_request(struct session *s)
{
	struct exchange *x = &s->exchange;
	struct http_request request;

	if (!session_parse_request(s, &request))
		return session_abort(s);
	x->request = request.head.body;
	x->keep_client =
	    http_head_keeps_alive(&request.head, request.minor_version);
	http_write_request(
	    &s->server.out, &request, s->server_flags & SERVER_FORWARDS);
	add_secrets(s, &request);
	buf_consume(&s->client.in, request.head.len);
	return session_go(s, await_response);
}

void
forward_send_line(struct session *s)
{
	autobuf struct buf line = { 0 };
	struct http_request request;

	if (!session_parse_request(s, &request)) {
		session_abort(s);
		return;
	}
	if (request.path.len > 0 && request.path.data[0] == '/')
		view_take(&request.path, 1, NULL);
	buf_add(&line, request.method.data, request.method.len);
	buf_addc(&line, ' ');
	buf_add(&line, request.path.data, request.path.len);
	for (size_t at = 0; at < line.len; at += HOST_MAX - 1)
		session_send(s, (struct net_request){ .type = REQUEST_LINE },
		    line.data + at);
	session_send(s,
	    (struct net_request){
		REQUEST_LINE_END, .value = request.minor_version },
	    "");
}
