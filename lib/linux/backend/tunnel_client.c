#include <errno.h>

#include "linux/backend/tunnel_client.h"
#include "linux/notify/tcp_pending.h"
#include "util/fd.h"

struct tunnel_request {
	struct notify_proxy login;
	struct notify_tunnel tunnel;
	int outcome;
};

static int
on_dialled(bool dialled, void *arg)
{
	autofree struct tunnel_request *request = arg;
	autoclose int outcome = request->outcome;
	int client =
	    dialled ? tcp_pending_meet(&request->login, &request->tunnel) : -1;

	if (client >= 0)
		send(outcome, "", 1, MSG_NOSIGNAL);
	return client;
}

int
tunnel_client_open(struct proxy *proxy, const struct notify_proxy *login,
    const struct notify_message *m, int *outcome)
{
	autofree struct tunnel_request *request = xmalloc(sizeof(*request));
	struct notify_tunnel tunnel;
	int ends[2];
	char byte;

	if (!notify_message_read_tunnel(m, &tunnel) || fd_socketpair(ends) < 0)
		return EAGAIN;
	*outcome = ends[0];
	*request = (struct tunnel_request){ *login, tunnel, ends[1] };
	proxy_tunnel(
	    proxy, tunnel.host, tunnel.port, on_dialled, TAKE(request));
	/* What the policy denies has been refused already. */
	return recv(*outcome, &byte, 1, MSG_PEEK | MSG_DONTWAIT) == 0 ?
	    ECONNREFUSED :
	    0;
}
