/*
 * Lets a non-blocking connect(2) to the outside stay in progress while the
 * monitor judges and dials, as it would in a network namespace.
 *
 * The caller's socket sends a signed SYN to the proxy's port on a random
 * loopback address, where nothing listens.  The kernel cannot sign a reset, so
 * it sends none.  Once the host has answered, the monitor connects from that
 * address to the caller's socket, which TCP allows as a simultaneous open.
 */
#pragma once

#include "linux/notify/notify_message.h"
#include "linux/notify/target.h"

struct tcp_pending;

struct tcp_pending *tcp_pending_new(const struct notify_proxy *);

/*
 * Returns false if fd blocks, or cannot be served in this way.  Otherwise it
 * takes fd, our copy of the target's descriptor number, and answers the target.
 */
bool tcp_pending_start(struct tcp_pending *, const struct target *, int number,
    int fd, const char *host, uint16_t port);
/* What a second connect(2) on that socket fails with. */
int tcp_pending_error(struct tcp_pending *, ino_t socket);

/* For the monitor: its non-blocking end of the connection, or -1. */
int tcp_pending_meet(const struct notify_proxy *, const struct notify_tunnel *);
