/*
 * Makes the command's connections for it, where Landlock cannot guard Unix
 * sockets.  Letting a call continue would let another thread change its address
 * or its descriptor after the check, so not even a TCP one does.
 */
#pragma once

#include "linux/notify/socket_copies.h"
#include "linux/notify/target.h"
#include "linux/notify/tcp_inside.h"

struct connect_broker;

/* NULL and errno on failure. */
struct connect_broker *connect_broker_new(void);

/*
 * Connects the socket in a thread; connect_broker_check answers the target.
 * Takes the socket, and file, which the address depends on and which may be -1.
 */
void connect_broker_connect(struct connect_broker *, const struct target *,
    int socket, const void *address, socklen_t, int file);

/*
 * The same for a Unix socket, but with a duplicate of its copy.  The copy is
 * dropped only once it has connected, so that the target can try again.
 */
void connect_broker_connect_copy(struct connect_broker *, const struct target *,
    struct socket_copies *, int copy, const void *address, socklen_t, int file);

/*
 * The same for a TCP socket that tcp_inside_judge has passed, which the target
 * knows by that number.  A signed SYN gets no reset from a port that has
 * closed, so we hold the socket while it is in progress, and end it if its
 * server goes.
 */
void connect_broker_connect_tcp(struct connect_broker *, const struct target *,
    const struct tcp_inside *, int number, int socket,
    const struct sockaddr_storage *, socklen_t);
/* Takes over a further connect(2) on such a socket.  False if it is not one. */
bool connect_broker_resume(
    struct connect_broker *, const struct target *, int number);

/* Call connect_broker_check when this is readable, or the timeout is up. */
int connect_broker_fd(const struct connect_broker *);
int connect_broker_timeout_ms(const struct connect_broker *);
void connect_broker_check(struct connect_broker *);
