#include <sys/stat.h>
#include <sys/un.h>

#include <linux/netlink.h>
#include <linux/sock_diag.h>
#include <linux/unix_diag.h>
#include <string.h>

#include "linux/notify/abstract_inside.h"
#include "util/fd.h"

#define MAX_SERVERS 1024

/* Each type of socket has names of its own. */
struct abstract_server {
	struct sockaddr_un address;
	socklen_t len;
	int type;
	uint32_t inode;
	uint64_t cookie;
};

static int
type_of(int fd)
{
	socklen_t len = sizeof(int);
	int type;

	return getsockopt(fd, SOL_SOCKET, SO_TYPE, &type, &len) < 0 ? -1 : type;
}

/* A socket keeps its name until it is closed. */
static bool
is_open(const struct abstract_server *server)
{
	autoclose int diag =
	    socket(AF_NETLINK, SOCK_RAW | SOCK_CLOEXEC, NETLINK_SOCK_DIAG);
	struct {
		struct nlmsghdr header;
		struct unix_diag_req question;
	} m = { { sizeof(m), SOCK_DIAG_BY_FAMILY, NLM_F_REQUEST, 0, 0 },
		{ .sdiag_family = AF_UNIX,
		    .udiag_ino = server->inode,
		    .udiag_cookie = { (uint32_t)server->cookie,
			(uint32_t)(server->cookie >> 32) } } };

	return send(diag, &m, sizeof(m), 0) > 0 &&
	    recv(diag, &m, sizeof(m), 0) > 0 &&
	    m.header.nlmsg_type == SOCK_DIAG_BY_FAMILY;
}

void
abstract_inside_add(struct abstract_inside *all, int fd)
{
	struct abstract_server server = { .len = sizeof(server.address),
		.type = type_of(fd) };
	socklen_t size = sizeof(server.cookie);
	struct stat st;

	if (getsockname(fd, (struct sockaddr *)&server.address, &server.len) <
		0 ||
	    server.address.sun_path[0] != '\0' || fstat(fd, &st) < 0 ||
	    getsockopt(fd, SOL_SOCKET, SO_COOKIE, &server.cookie, &size) < 0)
		return;
	server.inode = (uint32_t)st.st_ino;
	for (size_t i = all->n == MAX_SERVERS ? all->n : 0; i-- > 0;)
		if (!is_open(&all->v[i]))
			all->v[i] = all->v[--all->n];
	if (all->n < MAX_SERVERS)
		VEC_PUSH(all, server);
}

bool
abstract_inside_has(const struct abstract_inside *all, int fd,
    const struct sockaddr_storage *address, socklen_t len)
{
	int type = type_of(fd);

	VEC_FOREACH(server, all)
		if (server->len == len && server->type == type &&
		    memcmp(&server->address, address, len) == 0 &&
		    is_open(server))
			return true;
	return false;
}
