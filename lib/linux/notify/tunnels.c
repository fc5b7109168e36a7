#include <sys/un.h>

#include <netinet/in.h>

#include <errno.h>
#include <poll.h>
#include <pthread.h>
#include <stdatomic.h>
#include <string.h>

#include "linux/net/fake_ip.h"
#include "linux/notify/guard_pool.h"
#include "linux/notify/isolate.h"
#include "linux/notify/tcp_inside.h"
#include "linux/notify/tcp_pending.h"
#include "linux/notify/tunnels.h"
#include "proto/dns.h"
#include "util/base64.h"
#include "util/compat.h"
#include "util/fd.h"
#include "util/text.h"

#define MAX_THREADS 512
#define MAX_QUERY 1232
#define MAX_REPLY_HEAD 4096
#define CHECK_TARGET_MS 200

struct tunnels {
	uint16_t proxy_port;
	struct buf credentials; /* in base 64 */
	pthread_mutex_t lock;	/* for names */
	struct fake_ips names;
	atomic_int threads;
	struct tcp_pending *pending;
};

/* What one thread works on. */
struct tunnel_task {
	struct tunnels *tunnels;
	struct target target;
	int fd, family;
	char host[HOST_MAX];
	uint16_t port;
};

struct tunnels *
tunnels_new(const struct notify_proxy *proxy)
{
	struct tunnels *tunnels = xcalloc(1, sizeof(*tunnels));
	autofree char *login = xasprintf("sbx:%s", proxy->secret);

	tunnels->proxy_port = proxy->port;
	tunnels->pending = tcp_pending_new(proxy);
	base64_encode(&tunnels->credentials, view_of(login, strlen(login)));
	pthread_mutex_init(&tunnels->lock, NULL);
	return tunnels;
}

static void *
end_task(struct tunnel_task *task)
{
	task->tunnels->threads--;
	fd_close(&task->fd);
	free(task);
	return NULL;
}

static int
start_task(void *(*run)(void *), struct tunnel_task model)
{
	struct tunnel_task *task = xmalloc(sizeof(*task));

	*task = model;
	int error = ++task->tunnels->threads > MAX_THREADS ?
	    EAGAIN :
	    guard_pool_start_thread(run, task);
	if (error != 0)
		end_task(task);
	return error;
}

/* Only the monitor ever looks a name up, and only when it dials. */
static enum dns_code
resolve(const struct tunnel_task *task, const struct dns_query *query,
    const struct address **answer)
{
	struct tunnels *tunnels = task->tunnels;

	if (host_name_is_localhost(query->name)) {
		*answer = query->type == DNS_AAAA ? &address_loopback_v6 :
						    &address_loopback_v4;
		return DNS_OK;
	}
	if (!notify_message_ask_for(ISOLATE_MONITOR_FD, task->target.thread,
		NOTIFY_LOOKUP, query->type == DNS_A, query->name))
		return DNS_NO_SUCH_NAME;
	if (query->type != DNS_A)
		return DNS_OK;
	pthread_mutex_lock(&tunnels->lock);
	tunnels->names.exhausted = true; /* we have no stderr to warn on */
	*answer = fake_ip_assign(&tunnels->names, query->name);
	pthread_mutex_unlock(&tunnels->lock);
	return *answer != NULL ? DNS_OK : DNS_FAILED;
}

static void *
serve_names(void *arg)
{
	struct tunnel_task *task = arg;
	uint8_t packet[MAX_QUERY];
	ssize_t len;

	while ((len = recv(task->fd, packet, sizeof(packet), 0)) > 0) {
		const struct address *answer = NULL;
		autobuf struct buf reply = { 0 };
		struct dns_query query;
		enum dns_code code =
		    dns_parse(view_of(packet, (size_t)len), &query);

		if (code == DNS_DROP)
			continue;
		if (code == DNS_OK)
			code = resolve(task, &query, &answer);
		dns_reply(&query, code, answer, &reply);
		send(task->fd, reply.data, reply.len, MSG_NOSIGNAL);
	}
	return end_task(task);
}

/* To bind with no name has the kernel choose an abstract one. */
int
tunnels_serve_names(
    struct tunnels *tunnels, const struct target *target, int fd)
{
	autoclose int server = fd_socket(AF_UNIX, SOCK_SEQPACKET);
	struct sockaddr_un name = { .sun_family = AF_UNIX };
	struct sockaddr *address = (struct sockaddr *)&name;
	socklen_t len = sizeof(name);
	int ours;

	if (server < 0 || bind(server, address, sizeof(name.sun_family)) < 0 ||
	    listen(server, 1) < 0 || getsockname(server, address, &len) < 0 ||
	    connect(fd, address, len) < 0 ||
	    (ours = accept4(server, NULL, NULL, SOCK_CLOEXEC)) < 0)
		return errno;
	return start_task(
	    serve_names, (struct tunnel_task){ tunnels, *target, .fd = ours });
}

/* The socket may be non-blocking.  False if the caller has died meanwhile. */
static bool
wait_for(const struct tunnel_task *task, short events)
{
	struct pollfd ready = { task->fd, events, 0 };

	while (poll(&ready, 1, CHECK_TARGET_MS) <= 0)
		if (!target_waits(&task->target))
			return false;
	return true;
}

static char *
make_request(const struct tunnel_task *task)
{
	autofree char *host = host_name_format_target(task->host, task->port);

	return xasprintf("CONNECT %s HTTP/1.1\r\nHost: %s\r\n"
			 "Proxy-Authorization: Basic %s\r\n\r\n",
	    host, host, task->tunnels->credentials.data);
}

/* Reads byte by byte, since what follows the reply's head is the server's. */
static bool
open_tunnel(const struct tunnel_task *task)
{
	autofree char *request = make_request(task);
	autobuf struct buf reply = { 0 };
	char byte;

	if ((tcp_inside_connect_loopback(task->fd, task->family,
		 &address_loopback_v4, task->tunnels->proxy_port) < 0 &&
		errno != EINPROGRESS) ||
	    !wait_for(task, POLLOUT) ||
	    send(task->fd, request, strlen(request), MSG_NOSIGNAL) < 0)
		return false;
	while (!text_ends(buf_str(&reply), "\r\n\r\n")) {
		if (reply.len == MAX_REPLY_HEAD || !wait_for(task, POLLIN) ||
		    recv(task->fd, &byte, 1, MSG_DONTWAIT) != 1)
			return false;
		buf_addc(&reply, byte);
	}
	return text_starts(reply.data, "HTTP/1.1 200");
}

static void *
tunnel(void *arg)
{
	struct tunnel_task *task = arg;
	int error = open_tunnel(task) ? 0 : ECONNREFUSED;

	/* Close first, so that the target's own close(2) ends the connection.
	 */
	fd_close(&task->fd);
	target_answer(&task->target, error);
	return end_task(task);
}

/* False for an address that we made up, and whose name is forgotten. */
static bool
find_host(
    struct tunnel_task *task, const struct address *address, const char *name)
{
	struct tunnels *tunnels = task->tunnels;

	address_format(address, task->host);
	pthread_mutex_lock(&tunnels->lock);
	if (name != NULL ||
	    (name = fake_ip_find(&tunnels->names, address)) != NULL)
		strlcpy(task->host, name, sizeof(task->host));
	bool forgotten =
	    name == NULL && fake_ip_was_given(&tunnels->names, address);
	pthread_mutex_unlock(&tunnels->lock);
	return !forgotten;
}

void
tunnels_connect(struct tunnels *tunnels, const struct target *target,
    int number, int fd, const struct sockaddr_storage *to, const char *name)
{
	struct tunnel_task task = { tunnels, *target, fd,
		.family = to->ss_family };
	struct address address;
	int error = 0;

	address_from_socket((const struct sockaddr *)to, &address, &task.port);
	/* That server answers at once, and signing would only slow it. */
	bool is_local = address_is_loopback(&address);
	if (!find_host(&task, &address, name)) {
		fd_close(&fd);
		error = ECONNREFUSED;
	} else if (is_local ||
	    !tcp_pending_start(
		tunnels->pending, target, number, fd, task.host, task.port)) {
		error = start_task(tunnel, task);
	}
	if (error != 0)
		target_answer(target, error);
}

int
tunnels_error(struct tunnels *tunnels, ino_t socket)
{
	return tcp_pending_error(tunnels->pending, socket);
}
