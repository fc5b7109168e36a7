#include <sys/socket.h>
#include <sys/wait.h>

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <string.h>
#include <unistd.h>

#include "linux/backend/notify_client.h"
#include "linux/backend/refusals.h"
#include "linux/backend/tunnel_client.h"
#include "linux/confine/seccomp_rules.h"
#include "linux/net/port_hints.h"
#include "linux/notify/git_request.h"
#include "linux/notify/notify.h"
#include "linux/notify/notify_message.h"
#include "report/culprit.h"
#include "report/denial_log.h"
#include "util/clock.h"
#include "util/fd.h"
#include "util/loop.h"
#include "util/msg.h"

#define LAST_MESSAGES_MS 5000

struct notify_client {
	const struct sandbox *sandbox;
	const struct netns *netns;
	struct git_client *git;		  /* NULL without the guard */
	const struct notify_proxy *login; /* under FILTER_BARE */
	unsigned variant;
	struct fds entry; /* until the process has them */
	int listener;	  /* the same */
	pid_t pid;	  /* 0 before the fork; not reaped before the end */
	int socket;
	struct event *first_call, *reader;
	struct port_hints *hints; /* under FILTER_BARE, once a server listens */
	bool told_blind, told_udp;
	uint8_t listened[(UINT16_MAX + 1) / 8]; /* a bit for each TCP port */
};

static int
fork_process(struct notify_client *client)
{
	sigset_t all, before;
	int ends[2];

	if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) < 0)
		return -1;
	autoclose int theirs = ends[1];
	client->socket = ends[0];
	sigfillset(&all);
	pthread_sigmask(SIG_BLOCK, &all, &before);
	if ((client->pid = fork()) == 0)
		notify_main(client->sandbox->policy, client->variant, theirs);
	pthread_sigmask(SIG_SETMASK, &before, NULL);
	return client->pid < 0 ? -1 : 0;
}

/* errno is EPIPE if the process has died, and EPROTO for nonsense. */
static int
receive(const struct notify_client *client, struct notify_message *m, int flags)
{
	ssize_t len;

	do
		len = recv(client->socket, m, sizeof(*m), flags | MSG_TRUNC);
	while (len < 0 && errno == EINTR);
	if (len > 0 && notify_message_valid(m, (size_t)len))
		return 0;
	if (len >= 0)
		errno = len == 0 ? EPIPE : EPROTO;
	return -1;
}

static int
send_entry(struct notify_client *client)
{
	automessage struct message entry = { .fds = client->entry };

	client->entry = (struct fds){ 0 };
	return ipc_send(client->socket, &entry);
}

/* Blocking is safe here, since it has read nothing of the command's yet. */
static int
await_ready(const struct notify_client *client)
{
	struct notify_message m;

	if (receive(client, &m, 0) < 0)
		return -1;
	errno = m.type == NOTIFY_READY ? (int)m.value : EPROTO;
	return errno == 0 ? 0 : -1;
}

/*
 * Where file calls are trapped, the first comes at once.  Allowed sockets must
 * be opened before the command can replace them, and limits.processes must know
 * of every process in the sandbox's user namespace.
 */
static bool
must_start_early(const struct policy *policy, unsigned variant)
{
	return (variant & (FILTER_EXPLAIN | FILTER_GUARD)) ||
	    paths_layout(policy->paths)->sockets.n > 0 ||
	    settings_number(policy->settings, KEY_PROCESSES) > 0;
}

struct notify_client *
notify_client_new(
    const struct sandbox *sandbox, unsigned variant, struct error *err)
{
	struct notify_client *client = xmalloc(sizeof(*client));

	*client = (struct notify_client){ .sandbox = sandbox,
		.variant = variant,
		.listener = -1,
		.socket = -1 };
	if (must_start_early(sandbox->policy, variant) &&
	    fork_process(client) < 0) {
		error_sys(err, "cannot start a process");
		notify_client_finish(TAKE(client));
	}
	return client;
}

int
notify_client_prepare(struct notify_client *client, struct fds *entry,
    const struct netns *netns, struct git_client *git, struct error *err)
{
	client->git = git;
	client->netns = netns;
	client->entry = *entry;
	*entry = (struct fds){ 0 };
	if (client->pid > 0 && send_entry(client) < 0)
		return error_sys(err, "cannot start sbx-notify");
	return 0;
}

void
notify_client_serve_tunnels(
    struct notify_client *client, const struct notify_proxy *login)
{
	client->login = login;
}

int
notify_client_await(struct notify_client *client, struct error *err)
{
	if (client->pid > 0 && await_ready(client) < 0)
		return error_sys(err, "cannot start sbx-notify");
	return 0;
}

static void
hint_at_user_namespace(const struct notify_client *client)
{
	autofree char *line = xasprintf(
	    "the command was refused a user namespace %s",
	    client->variant & FILTER_BARE ?
		"(the Landlock back end allows none: turn the program's own "
		"sandbox off)" :
		"(allow: --set sandbox.allowNestedUserNamespaces=true) (for "
		"Chromium: -p browser)");

	denial_log_hint(client->sandbox->net.log, line);
}

static void
hint_at_udp(struct notify_client *client, unsigned port)
{
	if (client->told_udp)
		return;

	autofree char *line =
	    xasprintf("the command was refused UDP port %u, since the Landlock "
		      "back end has no UDP (fix: --backend bubblewrap)",
		port);
	denial_log_hint(client->sandbox->net.log, line);
	client->told_udp = true;
}

static void
note_server(struct notify_client *client, uint16_t port)
{
	client->listened[port / 8] |= 1U << port % 8;
	if (!isatty(STDERR_FILENO))
		return;
	if (client->hints == NULL)
		client->hints =
		    port_hints_new(&client->sandbox->net, NULL, false);
	port_hints_served(client->hints, port);
}

/* Returns the answer, and may set a descriptor to go with it. */
static int
dispatch(struct notify_client *client, const struct notify_message *m, int *fd)
{
	switch (m->type) {
	case NOTIFY_TEXT:
	case NOTIFY_GIT:
		return client->git ? git_client_handle(client->git, m, fd) :
				     ENOSYS;
	case NOTIFY_PORT:
		return netns_used_port(client->netns, (uint16_t)m->value);
	case NOTIFY_LOOKUP:
		return refusals_judge_lookup(
		    client->sandbox, m->path, m->value);
	case NOTIFY_CONNECT:
		return refusals_judge_connect(
		    client->sandbox, m->path, (uint16_t)m->value);
	case NOTIFY_TUNNEL:
		return client->login ?
		    tunnel_client_open(
			client->sandbox->proxy, client->login, m, fd) :
		    ENOSYS;
	case NOTIFY_SOCKET:
		return !refusals_log_socket(client->sandbox, m->path);
	case NOTIFY_FILE:
		refusals_log_file(client->sandbox, m->path, m->value);
		return false;
	case NOTIFY_USER_NAMESPACE:
		hint_at_user_namespace(client);
		return false;
	case NOTIFY_LISTENS:
		note_server(client, (uint16_t)m->value);
		return false;
	case NOTIFY_UNPUBLISHED:
		proxy_expect_silence(
		    client->sandbox->proxy, (uint16_t)m->value);
		return false;
	case NOTIFY_UDP:
		hint_at_udp(client, m->value);
		return false;
	case NOTIFY_BLIND:
		if (!client->told_blind)
			msg_notice(
			    "refused file access may go unexplained: this host "
			    "does not let us read the command's calls");
		client->told_blind = true;
		return false;
	default:
		return false;
	}
}

bool
notify_client_saw_server(const struct notify_client *client, uint16_t port)
{
	return client->listened[port / 8] & 1U << port % 8;
}

static int
handle_message(
    struct notify_client *client, const struct notify_message *m, int *fd)
{
	culprit_set(&(struct culprit){ .thread = m->pid });
	int answer = dispatch(client, m, fd);
	culprit_set(NULL);
	return answer;
}

/* It held the only listener, so the kernel now fails each trapped call. */
static void
on_readable(int socket, UNUSED short what, void *arg)
{
	struct notify_client *client = arg;
	struct notify_message m;

	if (receive(client, &m, MSG_DONTWAIT) == 0) {
		autoclose int fd = -1;
		int answer = handle_message(client, &m, &fd);

		if (notify_message_answer(socket, answer, fd) == 0)
			return;
	} else if (errno == EAGAIN) {
		return;
	}
	msg_error("the process that serves trapped system calls %s; they now "
		  "fail with \"%s\"",
	    errno == EPROTO || errno == EAGAIN ? "misbehaved and was killed" :
						 "died",
	    strerror(ENOSYS));
	/* Let the next command start a sandbox that works. */
	if (client->sandbox->named)
		kill(client->sandbox->handle.init, SIGKILL);
	kill(client->pid, SIGKILL);
	loop_free_event(&client->reader);
}

static int
pass_listener(struct notify_client *client)
{
	automessage struct message m = { 0 };

	VEC_PUSH(&m.fds, fd_take(&client->listener));
	if (ipc_send(client->socket, &m) < 0)
		return -1;
	client->reader = loop_checked(event_new(client->sandbox->net.events,
	    client->socket, EV_READ | EV_PERSIST, on_readable, client));
	return event_add(client->reader, NULL);
}

static void
on_first_call(int listener, UNUSED short what, void *arg)
{
	struct notify_client *client = arg;
	struct pollfd state = { listener, POLLIN, 0 };

	/* POLLHUP: the last process has gone, and made no such call. */
	if (poll(&state, 1, 0) > 0 && (state.revents & POLLHUP))
		return;
	if (fork_process(client) < 0 || send_entry(client) < 0 ||
	    await_ready(client) < 0 || pass_listener(client) < 0)
		msg_error(
		    "cannot start sbx-notify, so trapped system calls fail: %s",
		    strerror(errno));
	fd_close(&client->listener);
}

int
notify_client_serve(
    struct notify_client *client, int listener, struct error *err)
{
	int result;

	client->listener = listener;
	if (client->pid > 0) {
		result = pass_listener(client);
	} else {
		client->first_call =
		    loop_checked(event_new(client->sandbox->net.events,
			listener, EV_READ, on_first_call, client));
		result = event_add(client->first_call, NULL);
	}
	return result < 0 ? error_sys(err, "cannot serve trapped calls") : 0;
}

static void
warn_of_timeout(void)
{
	msg_warn("checking what the command left in git's directories took too "
		 "long, and was given up; run git inside the sandbox");
}

void
notify_client_after_command(struct notify_client *client)
{
	int64_t end = clock_ms() + LAST_MESSAGES_MS;

	if (client == NULL || client->reader == NULL ||
	    !git_client_awaits_end(client->git))
		return;
	struct pollfd ready = { client->socket, POLLIN, 0 };
	unsigned reports = git_client_reports(client->git);
	kill(client->pid, GIT_REPORT_SIGNAL);
	while (client->reader != NULL &&
	    git_client_reports(client->git) == reports && clock_ms() < end)
		if (poll(&ready, 1, 100) > 0)
			on_readable(client->socket, EV_READ, client);
	if (clock_ms() >= end)
		warn_of_timeout();
}

/*
 * It waits for each answer, so at most one message is unread.  But once we shut
 * our side down, it sends what it has left to say of git, removes the command's
 * System V objects, and exits.
 */
static void
read_last_messages(struct notify_client *client)
{
	int64_t end = clock_ms() + LAST_MESSAGES_MS;
	struct pollfd ready = { client->socket, POLLIN, 0 };
	bool waiting = git_client_awaits_end(client->git) ||
	    (client->variant & FILTER_BARE);
	struct notify_message m;

	if (waiting)
		shutdown(client->socket, SHUT_WR);
	do {
		autoclose int fd = -1;

		if (receive(client, &m, MSG_DONTWAIT) == 0)
			handle_message(client, &m, &fd);
		else if (errno != EAGAIN)
			return;
		else if (waiting)
			poll(&ready, 1, 100);
	} while (waiting && clock_ms() < end);
	if (waiting)
		warn_of_timeout();
}

void
notify_client_finish(struct notify_client *client)
{
	if (client == NULL)
		return;
	client->login = NULL;
	if (client->reader != NULL)
		read_last_messages(client);
	if (client->hints != NULL)
		port_hints_free(client->hints);
	loop_free_event(&client->first_call);
	loop_free_event(&client->reader);
	if (client->pid > 0) {
		kill(client->pid, SIGKILL);
		/* Its exit may take the namespaces down, which is slow. */
		waitpid(client->pid, NULL,
		    client->variant & FILTER_BARE ? 0 : WNOHANG);
	}
	ipc_close_fds(&client->entry);
	fd_close(&client->listener);
	fd_close(&client->socket);
	free(client);
}
