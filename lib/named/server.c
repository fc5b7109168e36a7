#include <sys/socket.h>

#include <errno.h>
#include <poll.h>
#include <signal.h>

#include "named/outline.h"
#include "named/protocol.h"
#include "named/server.h"
#include "sandbox/shared.h"
#include "util/fd.h"
#include "util/loop.h"
#include "util/process.h"
#include "util/spawn.h"

#define IDLE_MS (10 * 60 * 1000)
#define KEEPER_PATIENCE_MS 10000

void
server_end(struct server *server, const char *why, ...)
{
	struct visitor *v;
	va_list ap;

	if (server->ending)
		return;
	server->ending = true;
	va_start(ap, why);
	autofree char *reason = xvasprintf(why, ap);
	va_end(ap);
	TAILQ_FOREACH(v, &server->visitors, link)
		if (v->role == VISITOR_COMMAND)
			visitor_tell(v, "ended the sandbox %s: %s",
			    server->daemon->name, reason);
	event_base_loopbreak(server->daemon->events);
}

void
server_check_idle(struct server *server)
{
	const struct compartment *c;

	TAILQ_FOREACH(c, &server->compartments, link) {
		if (compartment_is_busy(c)) {
			event_del(server->idle);
			return;
		}
	}
	loop_after_ms(server->idle, server->idle_ms);
}

void
server_check_terminals(struct server *server)
{
	struct daemon *d = server->daemon;
	const struct visitor *v;
	bool any = false;

	TAILQ_FOREACH(v, &server->visitors, link)
		any |= v->role == VISITOR_COMMAND && v->join.on_terminal;
	if (d->backend->look_for_servers != NULL && !server->ending)
		d->backend->look_for_servers(&d->sandbox, any);
}

static void
on_idle(UNUSED int fd, UNUSED short what, void *server)
{
	server_end(server, "nothing was running");
}

static void
on_owner_ended(UNUSED int fd, UNUSED short what, void *server)
{
	server_end(server, "its owner has ended");
}

static void
on_signal(int number, UNUSED short what, void *server)
{
	server_end(server, "it was sent signal %d", number);
}

int
server_add_owner(struct server *server, pid_t pid, struct error *err)
{
	VEC_FOREACH(owner, &server->owners)
		if (owner->pid == pid)
			return 0;

	int fd = shared_watch_process(pid);
	if (fd < 0)
		return error_sys(err, "--owner %d", pid);
	VEC_PUSH(&server->owners,
	    (struct owner){ pid,
		loop_reader_new(
		    server->daemon->events, fd, on_owner_ended, server) });
	return 0;
}

/*
 * Removes the socket once the server has died.  While we hold the listener, no
 * command takes the name for free, so the file cannot be a newer server's.
 */
static _Noreturn void
sweep(int listener, int lifeline, const char *path)
{
	sigset_t all;
	char byte;

	sigfillset(&all);
	sigprocmask(SIG_BLOCK, &all, NULL);
	setsid();
	/* Out of reach of "killall -9 sbx-run". */
	process_set_name("sbx-sweep");
	if (dup2(lifeline, STDIN_FILENO) < 0 ||
	    dup2(listener, STDOUT_FILENO) < 0)
		_exit(1);
	closefrom(STDERR_FILENO);
	_exit(read(STDIN_FILENO, &byte, 1) != 0 || unlink(path) < 0);
}

/* The pipe's other end stays open for as long as we live. */
static int
start_sweeper(struct server *server, int listener, const char *path)
{
	int ends[2];

	if (fd_pipe(ends) < 0 || (server->sweeper = fork()) < 0)
		return -1;
	if (server->sweeper == 0)
		sweep(listener, ends[0], path);
	return close(ends[0]);
}

/* The command holds the lock, and has found no server behind the name. */
static int
listen_at(struct server *server, const struct sockaddr_un *address)
{
	struct daemon *d = server->daemon;
	autoclose int fd = fd_socket(AF_UNIX, SOCK_STREAM);

	unlink(address->sun_path);
	if (fd < 0 ||
	    bind(fd, (const struct sockaddr *)address, sizeof(*address)) < 0 ||
	    chmod(address->sun_path, 0600) < 0 || listen(fd, SOMAXCONN) < 0 ||
	    start_sweeper(server, fd, address->sun_path) < 0)
		return error_sys(
		    &d->err, "cannot listen on %s", address->sun_path);
	server->listener =
	    loop_reader_new(d->events, fd_take(&fd), visitor_accept, server);
	return 0;
}

/* The first command had to walk for itself.  The next need not. */
static void
start_index(struct server *server)
{
	const struct strv *searches =
	    &paths_layout(server->daemon->net->policy->paths)->searches;

	for (size_t i = 0; i + 1 < searches->n; i += 2) {
		struct name_search search = { searches->v[i],
			searches->v[i + 1], .holders = { 0 } };

		shared_index_find(
		    &server->index, server->daemon->events, &search);
		strv_free(&search.holders);
		strv_free(&search.unknown);
	}
}

static void
set_up(struct server *server)
{
	static const int signals[] = { SIGHUP, SIGINT, SIGTERM };
	struct daemon *d = server->daemon;
	struct sandbox_handle *handle = &d->sandbox.handle;
	struct strv outline = { 0 };

	VEC_FOREACH(line, d->outline)
		strv_add(&outline, *line);
	outline_list_extra(
	    &outline, &(struct strv){ 0 }, LINE_PUBLISH, &server->published);
	server->first = compartment_new(server, &outline, handle);
	d->sandbox.net.screen = host_grants_screen;
	d->sandbox.net.screen_arg = server;
	server->idle = loop_checked(evtimer_new(d->events, on_idle, server));
	server_check_idle(server);
	for (size_t i = 0; i < NITEMS(signals); i++)
		event_add(loop_checked(evsignal_new(
			      d->events, signals[i], on_signal, server)),
		    NULL);
}

static void
await_keeper(struct visitor *keeper)
{
	struct pollfd readable = { keeper->fd, POLLIN, 0 };

	shutdown(keeper->fd, SHUT_WR);
	while (poll(&readable, 1, KEEPER_PATIENCE_MS) > 0 &&
	    visitor_read(keeper) != 0)
		continue;
}

/* The processes end before anything that guards them does. */
static void
take_down(struct server *server)
{
	struct compartment *c;
	struct visitor *v;

	event_del(server->listener);
	VEC_FOREACH(owner, &server->owners)
		event_del(owner->ended);
	TAILQ_FOREACH(v, &server->visitors, link)
		event_del(v->reader);
	TAILQ_FOREACH(c, &server->compartments, link) {
		event_del(c->reader);
		if (!shared_namespaces)
			compartment_clear(c);
		fd_close(&c->control);
	}
	daemon_end(server->daemon);
	TAILQ_FOREACH(v, &server->visitors, link)
		if (v->role == VISITOR_KEEPER)
			await_keeper(v);
}

/*
 * The socket stays until the end, so that a new sandbox of this name cannot
 * start while this one still holds its ports.  Those who connect meanwhile get
 * end of file, and try again.
 */
void
server_main(struct daemon *d)
{
	const struct context *context = d->net->policy->context;
	struct sockaddr_un address = protocol_address(context, d->socket);
	struct server server = { d, protocol_build(context),
		.idle_ms = IDLE_MS };

	TAILQ_INIT(&server.visitors);
	TAILQ_INIT(&server.compartments);
	questions_init(&server);
	d->sink.send = blame_deliver;
	culprit_use_finder(blame_connection, &server);
	d->sink.arg = &server;
	d->delegate = &server.delegate;

	enum readiness readiness = daemon_prepare(d);
	if (readiness == BACKEND_READY && listen_at(&server, &address) < 0)
		readiness = BACKEND_FAILED;
	if (readiness == BACKEND_READY)
		set_up(&server);
	daemon_report(d, readiness);
	start_index(&server);
	event_base_dispatch(d->events);
	server.ending = true;
	take_down(&server);
	kill(server.sweeper, SIGKILL);
	spawn_wait(server.sweeper);
	unlink(address.sun_path);
	_exit(0);
}
