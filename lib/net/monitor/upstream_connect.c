/*
 * Names the judged host to an upstream proxy.  Whoever can write to that
 * proxy's socket can name any host, so the worker gets it only when the choice
 * has been made, and is never given the password.
 *
 * For a tunnel, the worker's word that it is open would be worth nothing.  So
 * the monitor compares a few bytes at fixed offsets of each answer, and leaves
 * all that has a variable length to the worker.
 */
#include <ctype.h>
#include <errno.h>
#include <strings.h>

#include "net/monitor/steps.h"
#include "proto/http_head.h"
#include "proto/socks.h"
#include "util/msg.h"

#define STATUS_AT (sizeof("HTTP/1.1 ") - 1)
#define STATUS_END (STATUS_AT + 3)
#define LINE_BYTES_IN_ALL (32 << 20)

bool
upstream_connect_fail(
    struct connection *c, enum refusal refusal, const char *cause)
{
	autofree char *target = host_name_format_target(c->host, c->port);
	autofree char *text =
	    xasprintf("cannot reach %s through the proxy in %s: %s", target,
		c->upstream->origin, cause);

	/* Few clients show why a tunnel failed. */
	if (!c->proxy->warned_of_upstream)
		msg_notice("%s", text);
	c->proxy->warned_of_upstream = true;
	return connection_refuse(c, refusal, "%s", text);
}

bool
upstream_connect_blame(
    struct connection *c, enum answer_fault fault, int status)
{
	autofree char *cause = message_fault_text(fault, status);
	enum refusal refusal =
	    fault == ANSWER_LATE ? REFUSAL_TIMEOUT : REFUSAL_UNREACHABLE;

	if (status == 403 && !c->server_passed)
		refusal = REFUSAL_DENIED;
	return upstream_connect_fail(c, refusal, cause);
}

static void
on_ready(UNUSED int fd, UNUSED short what, void *connection)
{
	connection_run(connection);
}

/* Takes the result of read(2) or write(2), and returns as a step does. */
static bool
after_transfer(struct connection *c, ssize_t n, short what)
{
	if (n > 0)
		return true;
	if (n == 0 || (errno != EAGAIN && errno != EINTR))
		return upstream_connect_blame(c, ANSWER_CLOSED, 0);
	if (connection_give_up(c))
		return true;
	if (c->expired)
		return upstream_connect_blame(c, ANSWER_LATE, 0);
	loop_free_event(&c->server_ready);
	c->server_ready = loop_checked(
	    event_new(c->proxy->config->events, c->server, what, on_ready, c));
	event_add(c->server_ready, NULL);
	return false;
}

static bool
write_more(struct connection *c)
{
	ssize_t n = write(c->server, c->out.data, c->out.len);

	if (n > 0)
		buf_consume(&c->out, n);
	return after_transfer(c, n, EV_WRITE);
}

/* Sends what is left to send, and then reads until in has len bytes. */
static bool
read_more(struct connection *c, size_t len)
{
	if (c->out.len > 0)
		return write_more(c);

	size_t missing = len - c->in.len;
	ssize_t n = read(c->server, buf_reserve(&c->in, missing), missing);
	if (n > 0)
		buf_resize(&c->in, c->in.len + n);
	return after_transfer(c, n, EV_READ);
}

static connection_step read_http_status;

/* Discards a 1xx response, up to its blank line, a byte to each event. */
static bool
skip_interim_response(struct connection *c)
{
	if (c->in.len < 2)
		return read_more(c, 2);
	if (memcmp(c->in.data, "\n\n", 2) == 0) {
		buf_free(&c->in);
		connection_go(c, read_http_status);
	} else if (c->in.data[1] == '\r') {
		buf_resize(&c->in, 1);
	} else {
		buf_consume(&c->in, 1);
	}
	errno = EAGAIN;
	return after_transfer(c, -1, EV_READ);
}

static bool
read_http_status(struct connection *c)
{
	int status = 0;

	if (c->in.len < STATUS_END)
		return read_more(c, STATUS_END);
	for (size_t i = STATUS_AT;
	     i < STATUS_END && isdigit((uint8_t)c->in.data[i]); i++)
		status = status * 10 + c->in.data[i] - '0';
	if (status < 100 ||
	    (memcmp(c->in.data, "HTTP/1.1 ", STATUS_AT) != 0 &&
		memcmp(c->in.data, "HTTP/1.0 ", STATUS_AT) != 0))
		return upstream_connect_blame(c, ANSWER_NOT_HTTP, 0);
	if (status >= 300)
		return upstream_connect_blame(c,
		    status == 407 ? ANSWER_WANTS_LOGIN : ANSWER_STATUS, status);
	if (status >= 200)
		return connect_done(c, SERVER_HTTP_ANSWER);
	buf_free(&c->in);
	return connection_go(c, skip_interim_response);
}

static bool
read_socks_status(struct connection *c)
{
	if (c->in.len < 2)
		return read_more(c, 2);
	if (c->in.data[0] != SOCKS_VERSION)
		return upstream_connect_blame(c, ANSWER_NOT_SOCKS, 0);
	if (c->in.data[1] == SOCKS_OK)
		return connect_done(c, SERVER_SOCKS_ANSWER);
	if (c->in.data[1] == SOCKS_NOT_ALLOWED)
		return upstream_connect_fail(c, REFUSAL_DENIED, "it refused");
	return upstream_connect_fail(
	    c, REFUSAL_UNREACHABLE, "it could not connect");
}

static bool
send_socks_request(struct connection *c)
{
	buf_free(&c->in);
	socks_write_message(&c->out, SOCKS_CONNECT, c->host, c->port);
	return connection_go(c, read_socks_status);
}

static bool
read_socks_login_status(struct connection *c)
{
	if (c->in.len < 2)
		return read_more(c, 2);
	if (c->in.data[1] != 0)
		return upstream_connect_blame(c, ANSWER_WANTS_LOGIN, 0);
	return send_socks_request(c);
}

static bool
read_socks_method(struct connection *c)
{
	if (c->in.len < 2)
		return read_more(c, 2);
	if (c->in.data[0] != SOCKS_VERSION)
		return upstream_connect_blame(c, ANSWER_NOT_SOCKS, 0);
	if (c->in.data[1] == SOCKS_NO_LOGIN)
		return send_socks_request(c);
	if (c->in.data[1] != SOCKS_PASSWORD || c->upstream->user == NULL)
		return upstream_connect_blame(c, ANSWER_WANTS_LOGIN, 0);
	buf_free(&c->in);
	socks_write_login(&c->out, c->upstream->user, c->upstream->password);
	return connection_go(c, read_socks_login_status);
}

static bool
send_request_line(struct connection *c)
{
	if (c->out.len > 0)
		return write_more(c);
	buf_free(&c->out);
	return connect_done(
	    c, SERVER_FORWARDS | (c->upstream->user ? SERVER_HAS_PASSWORD : 0));
}

/* The worker's REQUEST_LINE parts collect in in. */
static bool
await_request_line(UNUSED struct connection *c)
{
	return false;
}

/*
 * "Connection: close" makes this the socket's only request.  It is not the last
 * field, since the worker could extend that one with a folded line.
 */
static bool
end_request_line(struct connection *c, unsigned minor_version)
{
	autofree char *line = buf_take(&c->in);

	/* The answer to TRACE quotes the request, with the password. */
	if (c->upstream->user != NULL && strncasecmp(line, "TRACE ", 6) == 0)
		return connection_refuse(c, REFUSAL_UNSUPPORTED,
		    "TRACE is not sent to a proxy that has a password");
	if (!message_write_request_line(
		&c->out, line, c->host, c->port, minor_version))
		return false;
	buf_printf(&c->out,
	    "Connection: close\r\n%sProxy-Connection: close\r\n",
	    c->upstream->fields);
	return connection_go(c, send_request_line);
}

bool
upstream_connect_add_line(
    struct connection *c, const struct net_request *request)
{
	size_t len = strlen(request->text);

	if (c->step != await_request_line)
		return false;
	if (request->type == REQUEST_LINE_END)
		return end_request_line(c, request->value);
	if (c->line_bytes + len > HTTP_HEAD_MAX)
		return false;
	if (c->proxy->line_bytes + len > LINE_BYTES_IN_ALL)
		return connection_end(c, true);
	buf_adds(&c->in, request->text);
	c->line_bytes += len;
	c->proxy->line_bytes += len;
	return true;
}

bool
upstream_connect_start(struct connection *c)
{
	if (c->upstream->socks) {
		uint8_t count = c->upstream->user ? 2 : 1;
		uint8_t greeting[] = { SOCKS_VERSION, count, SOCKS_NO_LOGIN,
			SOCKS_PASSWORD };

		buf_add(&c->out, greeting, 2 + count);
		return connection_go(c, read_socks_method);
	}
	/* An upgrade needs a tunnel: what follows it is no longer HTTP. */
	if (c->protocol == PROTOCOL_HTTP) {
		worker_process_send(c->worker,
		    &(struct net_order){ ORDER_SEND_LINE, .id = c->id }, NULL,
		    0);
		return connection_go(c, await_request_line);
	}
	autofree char *target = host_name_format_target(c->host, c->port);
	buf_printf(&c->out, "CONNECT %s HTTP/1.1\r\nHost: %s\r\n%s\r\n", target,
	    target, c->upstream->fields);
	return connection_go(c, read_http_status);
}
