#include <sys/resource.h>

#include <errno.h>
#include <fcntl.h>

#include "named/daemon.h"
#include "named/protocol.h"
#include "sandbox/init_message.h"
#include "sandbox/start.h"
#include "util/compat.h"
#include "util/fd.h"
#include "util/loop.h"
#include "util/msg.h"
#include "util/spawn.h"
#include "util/status.h"
#include "util/text.h"

#define STATUS_FD 3
#define MESSAGE_PREFIX "sbx-run: "

/* Whoever reads the command's pipes must not have to wait for this process. */
static int
replace_descriptors(struct daemon *d, int status)
{
	int ends[2];

	if (dup2(status, STATUS_FD) < 0 ||
	    fcntl(d->status = STATUS_FD, F_SETFD, FD_CLOEXEC) < 0)
		return -1;
	closefrom(STATUS_FD + 1);
	autoclose int null = open("/dev/null", O_RDWR | O_CLOEXEC);
	if (null < 0 || fd_pipe(ends) < 0)
		return -1;
	autoclose int writer = ends[1];
	d->messages = ends[0];
	return dup2(null, STDIN_FILENO) < 0 || dup2(null, STDOUT_FILENO) < 0 ||
		dup2(writer, STDERR_FILENO) < 0 ?
	    -1 :
	    fd_set_nonblocking(d->messages);
}

static void
pass_line(struct daemon *d, const char *line)
{
	automessage struct message m = { .type = NAMED_TEXT };

	if (text_starts(line, MESSAGE_PREFIX))
		line += strlen(MESSAGE_PREFIX);
	protocol_put(&m.body, line);
	if (d->status >= 0)
		ipc_send(d->status, &m);
	else
		d->sink.send(&m, d->sink.arg);
}

static void
pass_messages(struct daemon *d)
{
	char bytes[4096], *end;
	ssize_t n;

	while ((n = read(d->messages, bytes, sizeof(bytes))) > 0)
		buf_add(&d->unsent, bytes, n);
	while (d->unsent.len > 0 &&
	    (end = memchr(d->unsent.data, '\n', d->unsent.len)) != NULL) {
		*end = '\0';
		pass_line(d, d->unsent.data);
		buf_consume(&d->unsent, end + 1 - d->unsent.data);
	}
}

static void
on_messages(UNUSED int fd, UNUSED short what, void *d)
{
	pass_messages(d);
}

/* Else "pkill -f" for the first command would end the whole sandbox. */
static void
erase_command_line(const struct options *options)
{
	if (options->script != NULL)
		memset((void *)(uintptr_t)options->script, 0,
		    strlen(options->script));
	for (char **word = options->command; word && *word; word++)
		memset(*word, 0, strlen(*word));
}

/*
 * Forks twice, so that a caller which kills the command's process tree does not
 * find us in it.
 */
static _Noreturn void
detach(struct daemon *d, int status)
{
	static const struct dispositions usual;
	struct dispositions ignored;
	pid_t pid;

	if (setsid() < 0 || (pid = fork()) < 0)
		_exit(STATUS_ERROR);
	if (pid > 0)
		_exit(0);
	erase_command_line(d->command);
	signals_restore(&usual);
	signals_save(&ignored);
	if (replace_descriptors(d, status) < 0 ||
	    (d->events = loop_base_new()) == NULL)
		_exit(STATUS_ERROR);
	d->hold(d->net->policy->context, &d->storage);
	d->main(d);
	_exit(0);
}

enum readiness
daemon_start(struct daemon *d, struct error *err)
{
	int ends[2] = { -1, -1 };
	pid_t pid = fd_socketpair(ends) < 0 ? -1 : fork();
	autoclose int ours = ends[0];

	if (pid == 0)
		detach(d, ends[1]);
	fd_close(&ends[1]);
	if (pid < 0 || spawn_wait(pid) != 0) {
		error_sys(err, "cannot start a process");
		return BACKEND_FAILED;
	}
	for (;;) {
		automessage struct message m = { 0 };

		if (signals_wait(ours) < 0 ||
		    ipc_receive(ours, NAMED_MESSAGE_MAX, &m) < 0) {
			error_sys(err, "the sandbox %s did not start", d->name);
			return BACKEND_FAILED;
		}
		if (m.type != NAMED_TEXT) {
			error_set(err, "%s", protocol_text(&m));
			return (enum readiness)m.value;
		}
		protocol_print(&m);
	}
}

/* Has the init confine itself, as it does before a plain run's command. */
static int
start_serving(struct sandbox *sandbox, struct error *err)
{
	const struct sandbox_handle *handle = &sandbox->handle;
	struct start start = { .fixed.serves = true,
		.cwd = (char[]){ "/" },
		.lockdown = handle->lockdown,
		.lockdown_fd = handle->lockdown_fd };
	automessage struct message reply = { 0 };
	struct message m = { 0 };

	start_encode(&start, &m);
	int sent = ipc_send(handle->control, &m);
	buf_free(&m.body);
	free(m.fds.v);
	if (sent < 0 ||
	    ipc_receive(handle->control, INIT_MESSAGE_MAX, &reply) < 0)
		return error_sys(err, "the sandbox ended as it started");
	if (reply.type != INIT_STARTED)
		return error_set(err, "%s", buf_str(&reply.body));
	fd_set_nonblocking(handle->control);
	return sandbox->backend->started(
	    sandbox, reply.fds.n > 0 ? fd_take(&reply.fds.v[0]) : -1, err);
}

enum readiness
daemon_prepare(struct daemon *d)
{
	const struct policy *policy = d->net->policy;
	struct sandbox *sandbox = &d->sandbox;
	struct inherited_fds none = { 0 };

	d->options.no_ask = true;
	d->job.options = &d->options;
	sandbox_begin(sandbox, d->backend, policy->context);
	sandbox->policy = policy;
	sandbox->named = true;
	sandbox->explain = d->explain;
	sandbox->first = d->first.init > 0 ? &d->first : NULL;
	sandbox->net = *d->net;
	sandbox->net.events = d->events;
	sandbox->net.approval = host_approval_new(d->events, policy, &d->job);
	host_approval_delegate(sandbox->net.approval, d->delegate);
	if ((sandbox->net.log = denial_log_new(policy, &d->job, &d->err)) ==
	    NULL)
		return BACKEND_FAILED;
	records_forward(sandbox->net.log, &d->sink);

	enum readiness readiness =
	    sandbox_prepare(sandbox, &d->options, &none, &d->err);
	if (readiness == BACKEND_READY && start_serving(sandbox, &d->err) < 0)
		return BACKEND_FAILED;
	/* A command can kill a further init, and must not cause a fallback. */
	return readiness == BACKEND_UNAVAILABLE && sandbox->first != NULL ?
	    BACKEND_FAILED :
	    readiness;
}

void
daemon_report(struct daemon *d, enum readiness readiness)
{
	bool ready = readiness == BACKEND_READY;

	if (!ready)
		sandbox_end(&d->sandbox, true);
	pass_messages(d);
	protocol_send_text(
	    d->status, NAMED_FAILED, readiness, ready ? "" : d->err.text);
	if (!ready)
		_exit(STATUS_ERROR);
	fd_close(&d->status);
	msg_set_level(MSG_NORMAL);
	fd_raise_limit();
	UNUSED int moved = chdir("/");
	loop_reader_new(d->events, d->messages, on_messages, d);
}

void
daemon_before_command(struct daemon *d, bool alone)
{
	if (d->backend->before_command != NULL)
		d->backend->before_command(&d->sandbox, alone);
}

void
daemon_after_command(struct daemon *d, bool failed, int64_t began)
{
	if (d->backend->after_command != NULL)
		d->backend->after_command(&d->sandbox, failed, began);
	pass_messages(d);
}

void
daemon_rest(struct daemon *d)
{
	if (d->backend->rest != NULL)
		d->backend->rest(&d->sandbox);
}

void
daemon_end(struct daemon *d)
{
	sandbox_end(&d->sandbox, true);
	ipc_unlock_fds(&d->storage);
	pass_messages(d);
}
