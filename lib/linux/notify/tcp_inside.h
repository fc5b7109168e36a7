/* Tells the command's TCP servers from the host's, on a shared loopback. */
#pragma once

#include "linux/notify/target.h"

struct tcp_inside;

struct tcp_inside *tcp_inside_new(uint16_t proxy_port);

/* Ties a new socket to the loopback interface, for good.  Both set errno. */
int tcp_inside_confine(int fd);
int tcp_inside_listen(struct tcp_inside *, int fd, int backlog);
/* Whether a server inside would get a connection to that address. */
bool tcp_inside_has_server(const struct tcp_inside *, struct sockaddr_storage);

/*
 * Returns 0 if fd may connect there, ENETUNREACH if it is to go through the
 * proxy, or another errno.  It may set a name to ask the proxy for.  It spells
 * out a wildcard address, so connect to what it leaves.
 */
int tcp_inside_judge(struct tcp_inside *, const struct target *, int fd,
    struct sockaddr_storage *, const char **name);
