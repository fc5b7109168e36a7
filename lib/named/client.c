/*
 * A command's side of a named sandbox.  It is a back end whose prepare joins,
 * so the rest of a run cannot tell it from a sandbox of its own.
 */
#include <sys/file.h>

#include <errno.h>
#include <poll.h>

#include "named/keeper.h"
#include "named/named.h"
#include "named/outline.h"
#include "named/protocol.h"
#include "named/server.h"
#include "sandbox/shared.h"
#include "util/fd.h"
#include "util/loop.h"
#include "util/msg.h"
#include "util/path.h"

/* Each attempt that fails has seen another command change the sandbox. */
#define ATTEMPTS 20
#define SERVER_PATIENCE_MS 10000

struct pending_answer {
	LIST_ENTRY(pending_answer) link;
	struct joiner *joiner;
	int32_t number;
};

struct joiner {
	struct backend table;
	const struct backend *backend; /* the sandbox's real one */
	const struct job *job;
	struct sandbox *sandbox;
	void (*hold)(const struct context *, struct fds *);
	char *socket;
	struct join join;
	int directory, server;
	bool locked, explain;
	struct event *reader;
	struct shared_streams *streams;
	LIST_HEAD(, pending_answer) answers;
};

enum attempt_result {
	ATTEMPT_JOINED,
	ATTEMPT_AGAIN,
	ATTEMPT_NO_SERVER,
	ATTEMPT_NO_COMPARTMENT,
	ATTEMPT_FAILED,
};

static void
on_answer(bool allowed, const char *reason, void *arg)
{
	autofree struct pending_answer *pending = arg;
	automessage struct message m = { .type = NAMED_ANSWER,
		.value = pending->number };

	LIST_REMOVE(pending, link);
	protocol_put_number(&m.body, allowed);
	protocol_put(&m.body, reason);
	ipc_send(pending->joiner->server, &m);
}

static void
ask(struct joiner *j, const struct message *m)
{
	struct pending_answer *pending = xmalloc(sizeof(*pending));
	struct view in = protocol_body(m);
	const char *label = protocol_get(&in);

	*pending = (struct pending_answer){ .joiner = j, .number = m->value };
	LIST_INSERT_HEAD(&j->answers, pending, link);
	host_approval_ask_request(j->sandbox->net.approval, label ? label : "",
	    protocol_get_number(&in) != 0, on_answer, pending);
}

/* The compartment may watch more than this command asked for. */
static void
log_record(const struct joiner *j, const struct message *m)
{
	bool guarded = paths_layout(j->sandbox->policy->paths)->guarded;

	if (m->type == NAMED_CONNECTION || j->explain ||
	    (m->value != DENIAL_READ && (m->value != DENIAL_WRITE || guarded)))
		records_log(j->sandbox->net.log, m);
}

/* Returns false once the server has no more to say. */
static bool
handle_server_message(struct joiner *j)
{
	automessage struct message m = { 0 };

	if (ipc_receive(j->server, NAMED_MESSAGE_MAX, &m) < 0)
		return false;
	if (m.type == NAMED_TEXT)
		protocol_print(&m);
	else if (m.type == NAMED_REFUSAL || m.type == NAMED_HINT ||
	    m.type == NAMED_CONNECTION)
		log_record(j, &m);
	else if (m.type == NAMED_QUESTION && j->reader != NULL)
		ask(j, &m);
	else if (m.type == NAMED_DONE && m.value != 0)
		msg_notice("some refusals came too fast to be reported");
	return m.type != NAMED_DONE;
}

static void
on_server(UNUSED int fd, UNUSED short what, void *arg)
{
	struct joiner *j = arg;

	if (!handle_server_message(j))
		event_del(j->reader);
}

static void
add_variables(struct view *in, struct strv *env)
{
	const char *pair;

	while ((pair = protocol_get(in)) != NULL) {
		autofree char *name = xstrndup(pair, strcspn(pair, "="));

		if (pair[strlen(name)] == '=')
			strv_setenv(env, name, pair + strlen(name) + 1);
	}
}

static enum attempt_result
handle_reply(struct joiner *j, const struct message *m,
    struct first_compartment *first, struct error *err)
{
	struct sandbox_handle *handle = &j->sandbox->handle;
	struct view in = protocol_body(m);

	if (m->type == NAMED_JOINED) {
		handle->init = m->value;
		add_variables(&in, &handle->env);
		protocol_get_list(&in, &handle->caches);
		return ATTEMPT_JOINED;
	}
	if (m->type == NAMED_NEEDS_COMPARTMENT) {
		first->init = m->value;
		first->has_tmp = protocol_get_number(&in) != 0;
		first->has_shm = protocol_get_number(&in) != 0;
		return ATTEMPT_NO_COMPARTMENT;
	}
	error_set(err, "cannot join the sandbox %s: %s", j->job->options->name,
	    protocol_text(m));
	return ATTEMPT_FAILED;
}

static int
send_request(struct joiner *j)
{
	struct sandbox_handle *handle = &j->sandbox->handle;
	autofree char *build = protocol_build(j->sandbox->policy->context);
	automessage struct message m = { .type = NAMED_JOIN };
	int ends[2];

	fd_close(&handle->control);
	if (fd_socketpair(ends) < 0)
		return -1;
	handle->control = ends[0];
	VEC_PUSH(&m.fds, ends[1]);
	if (j->join.attributes.says_hello)
		shared_expect_sender(handle->control);
	join_encode(&j->join, build, &m.body);
	/* If this fails, the reply or the end of file says why. */
	protocol_greet(j->server, j->directory, &m);
	return 0;
}

static enum attempt_result
attempt(struct joiner *j, struct first_compartment *first, struct error *err)
{
	fd_close(&j->server);
	j->server = protocol_connect(j->sandbox->policy->context, j->socket);
	if (j->server < 0 && (errno == ENOENT || errno == ECONNREFUSED))
		return ATTEMPT_NO_SERVER;

	bool sent = j->server >= 0 && send_request(j) == 0;
	while (sent && signals_wait(j->server) == 0) {
		automessage struct message m = { 0 };

		if (ipc_receive(j->server, NAMED_MESSAGE_MAX, &m) < 0)
			return ATTEMPT_AGAIN;
		if (m.type != NAMED_TEXT)
			return handle_reply(j, &m, first, err);
		protocol_print(&m);
	}
	error_sys(err, "cannot reach the sandbox %s", j->job->options->name);
	return ATTEMPT_FAILED;
}

/* Whoever holds the lock looks once more, and then makes what is missing. */
static enum readiness
start_or_join(struct joiner *j, struct error *err)
{
	for (int i = 0; i < ATTEMPTS; i++) {
		struct daemon d = { j->backend, &j->sandbox->net,
			j->job->options->name, j->socket, &j->join.outline,
			j->job->options, .explain = j->sandbox->explain,
			.hold = j->hold, .main = server_main };
		enum attempt_result result = attempt(j, &d.first, err);
		enum readiness readiness = BACKEND_READY;

		if (result == ATTEMPT_JOINED || result == ATTEMPT_FAILED)
			return result == ATTEMPT_JOINED ? BACKEND_READY :
							  BACKEND_FAILED;
		if (result == ATTEMPT_NO_COMPARTMENT)
			d.main = keeper_main;
		if (!j->locked)
			j->locked = flock(j->directory, LOCK_EX) == 0;
		else if (result != ATTEMPT_AGAIN)
			readiness = daemon_start(&d, err);
		if (readiness != BACKEND_READY)
			return readiness;
	}
	error_set(err, "cannot join the sandbox %s: it keeps ending",
	    j->job->options->name);
	return BACKEND_FAILED;
}

/* The file is protected for this command, and must not be for later ones. */
static void
add_own_file(struct joiner *j, const char *name)
{
	const struct policy *policy = j->sandbox->policy;

	if (name == NULL)
		return;
	autofree char *joined = path_join(policy->context->cwd, name);
	autofree char *path = path_resolve(joined);
	if (paths_in_writable_tree(policy->paths, path) &&
	    !paths_write(policy->paths, path).allowed) {
		strv_push(
		    &j->join.outline, xasprintf("%c%s", LINE_OPENING, path));
		strv_sort(&j->join.outline);
	}
}

static void
describe_command(struct joiner *j)
{
	const struct policy *policy = j->sandbox->policy;
	struct join *join = &j->join;

	join->owner = j->job->options->owner;
	join->idle_ms = j->job->options->idle_ms;
	join->counts_bytes = denial_log_counts_bytes(j->sandbox->net.log);
	join->logs = j->job->options->log != NULL;
	join->on_terminal = isatty(STDERR_FILENO);
	join->limits_processes =
	    settings_number(policy->settings, KEY_PROCESSES) > 0;
	join->can_ask = host_approval_possible(j->sandbox->net.approval);
	outline_describe(j->sandbox, &join->outline);
	add_own_file(j, j->job->options->report);
	add_own_file(j, j->job->options->learn);
	add_own_file(j, j->job->options->log);
	VEC_FOREACH(host, &j->job->options->granted_hosts)
		strv_add(&join->grants, *host);
	host_lists_encode(policy->settings, &join->hosts);
	serve_get_attributes(&join->attributes);
	/* The terminal and a cgroup are to know the leader, and not the init.
	 */
	join->attributes.says_hello = j->job->terminal != NULL ||
	    settings_number(policy->settings, KEY_MEMORY) > 0 ||
	    join->limits_processes;
}

static int
take_over(struct joiner *j, struct inherited_fds *fds, struct error *err)
{
	struct sandbox *sandbox = j->sandbox;

	j->reader =
	    loop_reader_new(sandbox->net.events, j->server, on_server, j);
	if ((j->streams = shared_streams_open(sandbox, fds, err)) == NULL)
		return -1;
	if (j->join.attributes.says_hello &&
	    (sandbox->handle.init =
		    shared_await_sender(sandbox->handle.control)) <= 0)
		return error_set(
		    err, "the sandbox ended before the command started");
	return 0;
}

static enum readiness
prepare(struct sandbox *sandbox, struct inherited_fds *fds, struct error *err)
{
	struct joiner *j = sandbox->state;
	const struct context *context = sandbox->policy->context;

	if ((j->directory = protocol_open_directory(context, true, err)) < 0)
		return BACKEND_FAILED;
	j->socket = protocol_socket_name(context, j->job->options->name);
	/* With only one compartment, it must suit any later command. */
	j->explain = sandbox->explain;
	sandbox->explain |= !shared_separates(sandbox->policy);
	describe_command(j);

	enum readiness readiness = start_or_join(j, err);
	if (j->locked)
		flock(j->directory, LOCK_UN);
	if (readiness == BACKEND_READY && take_over(j, fds, err) < 0)
		return BACKEND_FAILED;
	return readiness;
}

static int
started(struct sandbox *sandbox, int reply, UNUSED struct error *err)
{
	struct joiner *j = sandbox->state;

	fd_close(&reply);
	shared_streams_start(j->streams);
	return 0;
}

/* Takes the refusals that are still on their way. */
static void
say_goodbye(struct joiner *j)
{
	struct pollfd readable = { j->server, POLLIN, 0 };
	struct pending_answer *pending, *next;

	loop_free_event(&j->reader);
	LIST_FOREACH_SAFE(pending, &j->answers, link, next) {
		host_approval_cancel(j->sandbox->net.approval, pending);
		free(pending);
	}
	ipc_send_text(j->server, NAMED_DONE,
	    (denial_log_counts_bytes(j->sandbox->net.log) ? DONE_COUNTS_BYTES :
							    0) |
		(denial_log_command_failed(j->sandbox->net.log) ? DONE_FAILED :
								  0),
	    NULL);
	while (poll(&readable, 1, SERVER_PATIENCE_MS) > 0 &&
	    handle_server_message(j))
		continue;
}

static void
finish(struct sandbox *sandbox)
{
	struct joiner *j = sandbox->state;

	shared_streams_close(j->streams);
	if (j->reader != NULL)
		say_goodbye(j);
	fd_close(&j->server);
	fd_close(&j->directory);
	join_free(&j->join);
	free(j->socket);
	sandbox->backend = j->backend;
	free(j);
}

void
named_begin(struct sandbox *sandbox, const struct backend *backend,
    const struct job *job, void (*hold)(const struct context *, struct fds *))
{
	struct joiner *j = xmalloc(sizeof(*j));

	*j = (struct joiner){ *backend, backend, job, sandbox, hold,
		.directory = -1, .server = -1 };
	j->table.prepare = prepare;
	j->table.started = started;
	j->table.may_poll = shared_job_may_poll;
	j->table.finish = finish;
	*sandbox = (struct sandbox){ .backend = &j->table,
		.state = j,
		.joins = true,
		.handle = { .control = -1, .lockdown_fd = -1 } };
}
