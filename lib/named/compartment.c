#include <sys/socket.h>

#include <errno.h>
#include <poll.h>

#include "named/protocol.h"
#include "named/server.h"
#include "sandbox/init_message.h"
#include "util/fd.h"
#include "util/loop.h"

#define PATIENCE_MS 10000

static void
note_leader(struct compartment *c, pid_t leader)
{
	struct visitor *v;

	c->led = (int32_t)((uint32_t)c->led + 1);
	TAILQ_FOREACH(v, &c->server->visitors, link)
		if (v->compartment == c && v->turn == c->led)
			v->leader = leader;
}

/* Returns -1 if the init is lost, 1 for INIT_CLEARED, and otherwise 0. */
static int
receive(struct compartment *c, int *value)
{
	automessage struct message m = { 0 };

	if (ipc_receive(c->control, 0, &m) < 0)
		return -1;
	*value = m.value;
	if (m.type == INIT_EMPTY)
		c->ended = m.value;
	if (m.type == INIT_LEADER)
		note_leader(c, m.value);
	return m.type == INIT_CLEARED;
}

static void
announce_loss(struct server *server)
{
	struct visitor *v;

	TAILQ_FOREACH(v, &server->visitors, link)
		if (v->role == VISITOR_COMMAND)
			visitor_tell(v,
			    "ending processes in the sandbox %s: one of its "
			    "inits was killed",
			    server->daemon->name);
}

/* The socket closes before the kernel has passed the children on. */
static bool
await_death(pid_t init)
{
	autoclose int fd = shared_watch_process(init);
	struct pollfd ended = { fd, POLLIN, 0 };

	return fd < 0 ? errno == ESRCH : poll(&ended, 1, PATIENCE_MS) > 0;
}

/*
 * A command can kill any init but process 1.  That must neither stop the
 * sandbox nor save a process from compartment_clear.  The orphans pass to
 * process 1, which cannot tell them from its own, and so ends both.
 */
static void
handle_lost_init(struct compartment *c)
{
	struct server *server = c->server;
	bool safe = c->keeper != NULL && !compartment_is_busy(c);

	if (!safe && c->keeper != NULL && shared_namespaces) {
		announce_loss(server);
		safe = await_death(c->init) &&
		    compartment_clear(server->first) >= 0;
	}
	if (!safe) {
		server_end(server, "its init has died");
		return;
	}
	compartment_free(c);
	server_check_idle(server);
}

void
compartment_rest(struct compartment *c)
{
	if (compartment_is_busy(c))
		return;
	if (c->keeper != NULL)
		compartment_call_keeper(
		    c, &(struct message){ .type = NAMED_REST });
	else
		daemon_rest(c->server->daemon);
}

static void
on_init(int fd, UNUSED short what, void *arg)
{
	struct compartment *c = arg;
	int value;

	if (loop_still_readable(fd) && receive(c, &value) != 0) {
		handle_lost_init(c);
		return;
	}
	compartment_rest(c);
	server_check_idle(c->server);
}

bool
compartment_drop_lost(struct server *server)
{
	struct compartment *c;

	TAILQ_FOREACH(c, &server->compartments, link) {
		struct pollfd closed = { c->control, POLLIN, 0 };

		if (c->keeper != NULL && poll(&closed, 1, 0) > 0 &&
		    (closed.revents & POLLHUP)) {
			handle_lost_init(c);
			return true;
		}
	}
	return false;
}

struct compartment *
compartment_new(
    struct server *server, struct strv *outline, struct sandbox_handle *handle)
{
	struct compartment *c = xmalloc(sizeof(*c));

	*c = (struct compartment){ .server = server,
		.outline = *outline,
		.env = handle->env,
		.caches = handle->caches,
		.init = handle->init,
		.control = handle->control,
		.reader = loop_reader_new(
		    server->daemon->events, handle->control, on_init, c) };
	*outline = handle->env = handle->caches = (struct strv){ 0 };
	handle->control = -1;
	TAILQ_INSERT_HEAD(&server->compartments, c, link);
	return c;
}

bool
compartment_is_busy(const struct compartment *c)
{
	return c->joined != c->ended;
}

int
compartment_clear(struct compartment *c)
{
	struct pollfd readable = { c->control, POLLIN, 0 };
	int result = 0, count = -1;

	if (ipc_send_text(c->control, INIT_CLEAR, 0, NULL) < 0)
		return -1;
	while (result == 0 && poll(&readable, 1, PATIENCE_MS) > 0)
		result = receive(c, &count);
	if (result <= 0)
		return -1;
	c->ended = c->joined;
	return count;
}

int
compartment_call_keeper(struct compartment *c, const struct message *m)
{
	struct pollfd readable = { c->keeper->fd, POLLIN, 0 };
	uint32_t type = 0;

	if (ipc_send(c->keeper->fd, m) < 0)
		return -1;
	while (type != m->type)
		if (poll(&readable, 1, PATIENCE_MS) <= 0 ||
		    (type = visitor_read(c->keeper)) == 0)
			return -1;
	return 0;
}

void
compartment_free(struct compartment *c)
{
	struct visitor *v;

	TAILQ_FOREACH(v, &c->server->visitors, link)
		if (v->compartment == c)
			v->compartment = NULL;
	shutdown(c->keeper->fd, SHUT_WR);
	TAILQ_REMOVE(&c->server->compartments, c, link);
	loop_reader_free(c->reader);
	strv_free(&c->outline);
	strv_free(&c->env);
	strv_free(&c->caches);
	free(c);
}
