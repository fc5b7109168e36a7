#include <sys/stat.h>

#include <netinet/in.h>

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "linux/notify/guard_pool.h"
#include "linux/notify/isolate.h"
#include "linux/notify/tcp_inside.h"
#include "linux/notify/tcp_pending.h"
#include "util/compat.h"
#include "util/fd.h"

#define MAX_ATTEMPTS 512
#define CHECK_CALLER_MS 100
#define SYN_RETRY_MS 1500 /* the kernel's first comes after a second */

struct tcp_attempt {
	struct tcp_pending *owner;
	ino_t socket;	  /* 0 once it is over, unless it failed */
	int fd;		  /* -1 once it is over */
	int outcome;	  /* gets a byte if the host has answered */
	char callers[64]; /* the link to the caller's descriptor, in /proc */
};

struct tcp_pending {
	struct notify_proxy proxy;
	pthread_mutex_t lock;
	struct tcp_attempt attempts[MAX_ATTEMPTS];
	size_t next;
};

struct tcp_pending *
tcp_pending_new(const struct notify_proxy *proxy)
{
	struct tcp_pending *pending = xcalloc(1, sizeof(*pending));

	pending->proxy = *proxy;
	pthread_mutex_init(&pending->lock, NULL);
	for (size_t i = 0; i < MAX_ATTEMPTS; i++)
		pending->attempts[i] =
		    (struct tcp_attempt){ pending, .fd = -1 };
	return pending;
}

/* In turn, so that a failure is remembered for as long as it can be. */
static struct tcp_attempt *
find_free(struct tcp_pending *pending)
{
	struct tcp_attempt *found = NULL;

	pthread_mutex_lock(&pending->lock);
	for (size_t i = 0; i < MAX_ATTEMPTS && found == NULL; i++) {
		pending->next = (pending->next + 1) % MAX_ATTEMPTS;
		if (pending->attempts[pending->next].fd < 0)
			found = &pending->attempts[pending->next];
	}
	pthread_mutex_unlock(&pending->lock);
	return found;
}

/*
 * Without the key, the next SYN gets a reset, and the caller ECONNREFUSED.  If
 * that is far off, shutdown(2) gives it ECONNRESET now.
 */
static void
refuse(int fd)
{
	struct pollfd failed = { fd, POLLOUT, 0 };

	tcp_inside_require_key(NULL, fd);
	if (poll(&failed, 1, SYN_RETRY_MS) <= 0)
		shutdown(fd, SHUT_RDWR);
}

/*
 * Our copy must not keep a socket that the caller has closed.  If it has only
 * moved it, the connection is still made, but a failure has to time out.
 */
static bool
is_refused(const struct tcp_attempt *attempt)
{
	struct pollfd known = { attempt->outcome, POLLIN, 0 };
	struct stat st;
	char byte;

	while (poll(&known, 1, CHECK_CALLER_MS) <= 0)
		if (stat(attempt->callers, &st) < 0 ||
		    st.st_ino != attempt->socket)
			return false;
	return read(attempt->outcome, &byte, 1) != 1;
}

static void *
await_outcome(void *arg)
{
	struct tcp_attempt *attempt = arg;
	bool refused = is_refused(attempt);

	if (refused)
		refuse(attempt->fd);
	pthread_mutex_lock(&attempt->owner->lock);
	if (!refused)
		attempt->socket = 0;
	fd_close(&attempt->outcome);
	fd_close(&attempt->fd);
	pthread_mutex_unlock(&attempt->owner->lock);
	return NULL;
}

/* The monitor connects to 127.0.0.1.  Returns the socket's family, or 0. */
static int
family_if_reachable(int fd)
{
	static const struct address any_v4 = { { [10] = 0xff, 0xff } }, any_v6;
	struct sockaddr_storage own = { 0 };
	socklen_t len = sizeof(own);
	struct address address;

	if (getsockname(fd, (struct sockaddr *)&own, &len) < 0 ||
	    !address_from_socket((struct sockaddr *)&own, &address, NULL))
		return 0;
	return memcmp(&address, &any_v4, sizeof(address)) == 0 ||
		memcmp(&address, &any_v6, sizeof(address)) == 0 ||
		memcmp(&address, &address_loopback_v4, sizeof(address)) == 0 ?
	    own.ss_family :
	    0;
}

/* The address is random, so that no old connection in TIME_WAIT has it. */
static int
send_syn(const struct notify_proxy *proxy, int fd, int family,
    struct notify_tunnel *tunnel)
{
	struct sockaddr_storage own;
	socklen_t len = sizeof(own);
	struct address address;

	tunnel->meeting = address_loopback_v4;
	arc4random_buf(tunnel->meeting.bytes + 13, 3);
	tunnel->meeting.bytes[13] = 128 + tunnel->meeting.bytes[13] % 127;
	if (tcp_inside_connect_loopback(
		fd, family, &tunnel->meeting, proxy->port) == 0 ||
	    errno != EINPROGRESS ||
	    getsockname(fd, (struct sockaddr *)&own, &len) < 0)
		return -1;
	address_from_socket(
	    (struct sockaddr *)&own, &address, &tunnel->client_port);
	return 0;
}

static int
begin(struct tcp_attempt *attempt, const struct target *target, int number,
    int fd, int family, struct notify_tunnel *tunnel)
{
	autoclose int outcome = -1;
	struct stat st;

	if (fstat(fd, &st) < 0 ||
	    send_syn(&attempt->owner->proxy, fd, family, tunnel) < 0)
		return errno;
	int error = notify_message_ask_tunnel(
	    ISOLATE_MONITOR_FD, target->thread, tunnel, &outcome);

	pthread_mutex_lock(&attempt->owner->lock);
	*attempt = (struct tcp_attempt){ attempt->owner, st.st_ino, fd,
		.outcome = outcome };
	snprintf(attempt->callers, sizeof(attempt->callers), "%d/fd/%d",
	    target_process(target), number);
	if (error == 0 &&
	    (error = guard_pool_start_thread(await_outcome, attempt)) == 0)
		fd_take(&outcome);
	else
		attempt->fd = attempt->outcome = -1;
	pthread_mutex_unlock(&attempt->owner->lock);
	return error;
}

bool
tcp_pending_start(struct tcp_pending *pending, const struct target *target,
    int number, int fd, const char *host, uint16_t port)
{
	struct notify_tunnel tunnel = { .port = port };
	int family = family_if_reachable(fd), error;
	struct tcp_attempt *attempt;

	if (!(fcntl(fd, F_GETFL) & O_NONBLOCK) || family == 0 ||
	    (attempt = find_free(pending)) == NULL ||
	    tcp_inside_require_key(&pending->proxy, fd) < 0)
		return false;
	strlcpy(tunnel.host, host, sizeof(tunnel.host));
	if ((error = begin(attempt, target, number, fd, family, &tunnel)) !=
	    0) {
		shutdown(fd, SHUT_RDWR);
		close(fd);
	}
	target_answer(target, error != 0 ? error : EINPROGRESS);
	return true;
}

static int
error_of(const struct tcp_attempt *attempt)
{
	struct pollfd state = { attempt->fd, POLLOUT, 0 };

	if (attempt->fd >= 0 && poll(&state, 1, 0) <= 0)
		return EALREADY;
	return state.revents == POLLOUT ? EISCONN : ECONNREFUSED;
}

int
tcp_pending_error(struct tcp_pending *pending, ino_t socket)
{
	int error = EISCONN;

	pthread_mutex_lock(&pending->lock);
	for (size_t i = 0; i < MAX_ATTEMPTS; i++)
		if (pending->attempts[i].socket == socket)
			error = error_of(&pending->attempts[i]);
	pthread_mutex_unlock(&pending->lock);
	return error;
}

int
tcp_pending_meet(
    const struct notify_proxy *proxy, const struct notify_tunnel *tunnel)
{
	autoclose int fd = fd_socket(AF_INET, SOCK_STREAM);
	struct sockaddr_storage own;
	socklen_t len = address_to_socket(&tunnel->meeting, proxy->port, &own);
	int on = 1;

	if (fd < 0 || tcp_inside_require_key(proxy, fd) < 0 ||
	    setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &on, sizeof(on)) < 0 ||
	    bind(fd, (struct sockaddr *)&own, len) < 0 ||
	    (tcp_inside_connect_loopback(
		 fd, AF_INET, &address_loopback_v4, tunnel->client_port) < 0 &&
		errno != EINPROGRESS))
		return -1;
	/* No reset would come from a socket that has gone. */
	return poll(&(struct pollfd){ fd, POLLOUT, 0 }, 1, 0) > 0 ||
		tcp_inside_has_client(
		    tunnel->client_port, &tunnel->meeting, proxy->port) ?
	    fd_take(&fd) :
	    -1;
}
