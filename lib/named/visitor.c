/* The server's connections: who may speak, and what each message does. */
#include <sys/socket.h>

#include <errno.h>
#include <fcntl.h>
#include <poll.h>

#include "named/protocol.h"
#include "named/server.h"
#include "sandbox/shared.h"
#include "util/clock.h"
#include "util/fd.h"
#include "util/loop.h"

/* How long the network may delay a command's last records. */
#define SETTLE_MS 500
#define SETTLE_STEP_MS 2
/* How long to wait, once, for a command that has stopped reading. */
#define SLOW_READER_MS 500
/* How long a peer may take over one message. */
#define MESSAGE_SECONDS 10

bool
visitor_send(struct visitor *v, const struct message *m)
{
	struct pollfd writable = { v->fd, POLLOUT, 0 };

	return poll(&writable, 1, v->missed_records ? 0 : SLOW_READER_MS) > 0 &&
	    ipc_send(v->fd, m) == 0;
}

void
visitor_tell(struct visitor *v, const char *format, ...)
{
	automessage struct message m = { .type = NAMED_TEXT, .value = true };
	va_list ap;

	va_start(ap, format);
	autofree char *text = xvasprintf(format, ap);
	va_end(ap);
	protocol_put(&m.body, text);
	visitor_send(v, &m);
}

static void
finish_command(struct visitor *v)
{
	loop_free_event(&v->settling);
	if (v->role != VISITOR_COMMAND)
		return;
	v->role = VISITOR_WAITING;
	questions_abandon(v);
	host_grants_release(v->server);
	server_check_terminals(v->server);
}

/* A report and the end of a grant wait for the command's connections. */
static bool
is_settled(const struct visitor *v)
{
	const struct daemon *d = v->server->daemon;

	if (d->backend->has_backlog != NULL &&
	    d->backend->has_backlog(&d->sandbox))
		return false;
	return !((v->done & DONE_COUNTS_BYTES) || v->join.grants.n > 0) ||
	    proxy_connections(d->sandbox.proxy) <= v->connections_before;
}

static void
after_command(struct visitor *v)
{
	automessage struct message m = { .type = NAMED_DONE, .value = v->done };

	protocol_put_number(&m.body, v->began);
	if (v->compartment != NULL && v->compartment->keeper != NULL)
		compartment_call_keeper(v->compartment, &m);
	culprit_set(&(struct culprit){ .command = v->number });
	daemon_after_command(
	    v->server->daemon, v->done & DONE_FAILED, v->began);
	culprit_set(NULL);
}

static void
on_settling(UNUSED int fd, UNUSED short what, void *arg)
{
	struct visitor *v = arg;

	if (clock_ms() < v->settle_by && !is_settled(v)) {
		if (v->settling == NULL)
			v->settling = loop_checked(evtimer_new(
			    v->server->daemon->events, on_settling, v));
		loop_after_ms(v->settling, SETTLE_STEP_MS);
		return;
	}
	after_command(v);
	finish_command(v);
	ipc_send_text(v->fd, NAMED_DONE, v->missed_records, NULL);
}

static void
handle_done(struct visitor *v, const struct message *m)
{
	v->done = m->value;
	v->settle_by = clock_ms() + SETTLE_MS;
	on_settling(-1, 0, v);
}

static void
send_listing(struct visitor *v)
{
	const struct server *server = v->server;
	automessage struct message m = { .type = NAMED_LISTING,
		.value = getpid() };
	const struct compartment *c;
	bool busy = false;

	TAILQ_FOREACH(c, &server->compartments, link)
		busy |= compartment_is_busy(c);
	protocol_put(&m.body, server->daemon->name);
	protocol_put(&m.body, server->daemon->net->policy->context->project);
	protocol_put(&m.body, busy ? "busy" : "idle");
	visitor_send(v, &m);
}

static bool
send_findings(struct visitor *v, const struct message *m)
{
	struct server *server = v->server;
	struct view in = protocol_body(m);
	const char *build = protocol_get(&in);
	struct name_search search = { .root = protocol_get(&in) };
	automessage struct message reply = { .type = NAMED_FIND };

	if ((search.glob = protocol_get(&in)) == NULL || search.root == NULL ||
	    build == NULL || strcmp(build, server->build) != 0)
		return false;
	shared_index_find(&server->index, server->daemon->events, &search);
	protocol_put_list(&reply.body, &search.holders);
	protocol_put_list(&reply.body, &search.unknown);
	strv_free(&search.holders);
	strv_free(&search.unknown);
	return ipc_send(v->fd, &reply) == 0;
}

static bool
adopt_compartment(struct visitor *v, struct message *m)
{
	struct view in = protocol_body(m);
	struct sandbox_handle handle = { .init = m->value };
	struct strv outline = { 0 };

	/* It may have been made for an earlier sandbox of this name. */
	if (m->fds.n != 2 || protocol_get_number(&in) != v->server->first->init)
		return false;
	protocol_get_list(&in, &outline);
	protocol_get_list(&in, &handle.env);
	protocol_get_list(&in, &handle.caches);
	handle.control = fd_take(&m->fds.v[1]);
	v->role = VISITOR_KEEPER;
	v->compartment = compartment_new(v->server, &outline, &handle);
	v->compartment->keeper = v;
	return ipc_send_text(v->fd, NAMED_KEEP, 0, NULL) == 0;
}

/* O_PATH needs no right to read, so it proves nothing. */
static bool
shows_directory(const struct server *server, const struct message *m)
{
	struct sockaddr_un address =
	    protocol_address(server->daemon->net->policy->context, ".");
	struct stat ours, its;

	return m->fds.n > 0 && lseek(m->fds.v[0], 0, SEEK_CUR) >= 0 &&
	    fstat(m->fds.v[0], &its) == 0 &&
	    stat(address.sun_path, &ours) == 0 && its.st_dev == ours.st_dev &&
	    its.st_ino == ours.st_ino;
}

static void
handle_stop(struct visitor *v)
{
	ipc_send_text(v->fd, NAMED_STOP, 0, NULL);
	server_end(v->server, "it was stopped");
}

static bool
handle_greeting(struct visitor *v, struct message *m)
{
	if (!shows_directory(v->server, m))
		return false;
	v->role = VISITOR_WAITING;
	if (m->type == NAMED_KEEP)
		return adopt_compartment(v, m);
	if (m->type == NAMED_FIND)
		return send_findings(v, m);
	if (m->type == NAMED_JOIN)
		admit_command(v, m);
	else if (m->type == NAMED_LIST)
		send_listing(v);
	else if (m->type == NAMED_STOP)
		handle_stop(v);
	else
		return false;
	return true;
}

static bool
handle_message(struct visitor *v, struct message *m)
{
	if (v->role == VISITOR_NEW)
		return handle_greeting(v, m);
	if (v->role == VISITOR_KEEPER && m->type != NAMED_HOSTS &&
	    m->type != NAMED_BEGIN && m->type != NAMED_REST &&
	    m->type != NAMED_DONE)
		blame_deliver(m, v->server);
	if (v->role == VISITOR_COMMAND && m->type == NAMED_ANSWER)
		questions_answer(v, m);
	if (v->role == VISITOR_COMMAND && m->type == NAMED_DONE)
		handle_done(v, m);
	return true;
}

uint32_t
visitor_read(struct visitor *v)
{
	automessage struct message m = { 0 };

	return ipc_receive(v->fd, NAMED_MESSAGE_MAX, &m) == 0 &&
		handle_message(v, &m) ?
	    m.type :
	    0;
}

void
visitor_free(struct visitor *v)
{
	if (v->role == VISITOR_KEEPER && v->compartment != NULL) {
		v->compartment->keeper = NULL;
		server_end(v->server, "a process that guards it has died");
	}
	finish_command(v);
	TAILQ_REMOVE(&v->server->visitors, v, link);
	loop_reader_free(v->reader);
	join_free(&v->join);
	free(v);
}

static void
on_readable(int fd, UNUSED short what, void *v)
{
	if (loop_still_readable(fd) && visitor_read(v) == 0)
		visitor_free(v);
}

void
visitor_accept(int listener, UNUSED short what, void *arg)
{
	static const struct timeval limit = { .tv_sec = MESSAGE_SECONDS };
	struct server *server = arg;
	autoclose int fd = fd_accept(listener);

	/* After EMFILE the listener stays readable: pause, or spin. */
	if (fd < 0 && errno != EAGAIN && errno != ECONNABORTED)
		poll(NULL, 0, 10);
	if (fd < 0 || fcntl(fd, F_SETFL, 0) < 0 ||
	    setsockopt(fd, SOL_SOCKET, SO_RCVTIMEO, &limit, sizeof(limit)) < 0)
		return;
	if (!shared_trusts_peer(fd)) {
		protocol_send_text(fd, NAMED_FAILED, BACKEND_FAILED,
		    "it belongs to another user or user namespace");
		return;
	}

	struct visitor *v = xcalloc(1, sizeof(*v));
	v->server = server;
	v->fd = fd_take(&fd);
	v->reader =
	    loop_reader_new(server->daemon->events, v->fd, on_readable, v);
	TAILQ_INSERT_TAIL(&server->visitors, v, link);
}
