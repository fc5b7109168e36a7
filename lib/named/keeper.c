#include "named/keeper.h"
#include "named/host_lists.h"
#include "named/protocol.h"
#include "util/fd.h"
#include "util/loop.h"

struct keeper {
	struct daemon *daemon;
	int server;
	struct host_lists hosts; /* if it has a proxy of its own */
};

static void
send_record(const struct message *m, void *arg)
{
	const struct keeper *keeper = arg;

	ipc_send(keeper->server, m);
}

static int
obey(struct keeper *keeper, const struct message *m)
{
	struct daemon *d = keeper->daemon;
	struct view in = protocol_body(m);

	if (m->type == NAMED_HOSTS)
		return host_lists_apply(
		    &keeper->hosts, in, d->sandbox.proxy, &d->err);
	if (m->type == NAMED_BEGIN)
		daemon_before_command(d, m->value);
	else if (m->type == NAMED_REST)
		daemon_rest(d);
	else
		daemon_after_command(
		    d, m->value & DONE_FAILED, protocol_get_number(&in));
	return 0;
}

static void
on_server(int server, UNUSED short what, void *arg)
{
	struct keeper *keeper = arg;
	automessage struct message m = { 0 };

	if (ipc_receive(server, NAMED_MESSAGE_MAX, &m) < 0 ||
	    obey(keeper, &m) < 0 || ipc_send_text(server, m.type, 0, NULL) < 0)
		event_base_loopbreak(keeper->daemon->events);
}

/* Returns -1 if the server does not take the compartment. */
static int
hand_over(struct keeper *keeper)
{
	struct daemon *d = keeper->daemon;
	const struct context *context = d->net->policy->context;
	struct sandbox_handle *handle = &d->sandbox.handle;
	automessage struct message m = { .type = NAMED_KEEP,
		.value = handle->init };
	automessage struct message reply = { 0 };
	autoclose int dir = protocol_open_directory(context, false, &d->err);

	protocol_put_number(&m.body, d->first.init);
	protocol_put_list(&m.body, d->outline);
	protocol_put_list(&m.body, &handle->env);
	protocol_put_list(&m.body, &handle->caches);
	VEC_PUSH(&m.fds, fd_take(&handle->control));
	if (dir < 0 ||
	    (keeper->server = protocol_connect(context, d->socket)) < 0 ||
	    protocol_greet(keeper->server, dir, &m) < 0 ||
	    ipc_receive(keeper->server, 0, &reply) < 0)
		return error_sys(&d->err, "the sandbox %s has ended", d->name);
	return 0;
}

void
keeper_main(struct daemon *d)
{
	struct keeper keeper = { d, .server = -1 };

	d->sink.send = send_record;
	d->sink.arg = &keeper;

	enum readiness readiness = daemon_prepare(d);
	if (readiness == BACKEND_READY && hand_over(&keeper) < 0)
		readiness = BACKEND_FAILED;
	daemon_report(d, readiness);

	struct event *reader =
	    loop_reader_new(d->events, keeper.server, on_server, &keeper);
	event_base_dispatch(d->events);
	event_free(reader);
	daemon_end(d);
}
