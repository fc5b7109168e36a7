/* Tells the command's TCP servers from the host's, on a shared loopback. */
#pragma once

#include "linux/notify/notify_message.h"
#include "linux/notify/target.h"
#include "settings/settings.h"
#include "syntax/address.h"

struct tcp_inside;

struct tcp_inside *tcp_inside_new(
    const struct notify_proxy *, const struct settings *);

/* Has fd sign its segments, and drop those that are not.  NULL undoes it. */
int tcp_inside_require_key(const struct notify_proxy *, int fd);
/* For the monitor: a connection to a server inside, or -1. */
int tcp_inside_dial(
    const struct notify_proxy *, const struct address *, uint16_t port);

/* connect(2) to an IPv4 loopback address, from a socket of either family. */
int tcp_inside_connect_loopback(
    int fd, int family, const struct address *, uint16_t port);

/* Whether a socket at that port of 127.0.0.1 has that IPv4 peer. */
bool tcp_inside_has_client(
    uint16_t port, const struct address *, uint16_t peer_port);

/* Ties a new socket to the loopback interface, for good.  Both set errno. */
int tcp_inside_confine(int fd);
int tcp_inside_listen(struct tcp_inside *, int fd, int backlog);
/* Whether tcp_inside_judge has a socket sign what it sends to that address. */
bool tcp_inside_signs(
    const struct tcp_inside *, const struct sockaddr_storage *);
/* Whether a server inside would get a connection to that address. */
bool tcp_inside_has_server(const struct tcp_inside *, struct sockaddr_storage);
/* The same for a socket that is bound, at its own address. */
bool tcp_inside_joins_server(const struct tcp_inside *, int fd);

/*
 * Returns 0 if fd may connect there, ENETUNREACH if it is to go through the
 * proxy, or another errno.  It may set a name to ask the proxy for.  It spells
 * out a wildcard address, so connect to what it leaves.
 */
int tcp_inside_judge(struct tcp_inside *, const struct target *, int fd,
    struct sockaddr_storage *, const char **name);
