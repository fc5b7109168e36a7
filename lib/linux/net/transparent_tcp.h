/*
 * Plain TCP.  Each SYN that is meant for the outside waits while the proxy
 * judges and dials, and is then accepted or refused.  No call is trapped.
 */
#pragma once

#include "linux/net/fake_ip.h"
#include "linux/net/loopback.h"
#include "linux/net/port_hints.h"
#include "net/monitor/proxy.h"

struct transparent_tcp;

/* Does nothing yet. */
struct transparent_tcp *transparent_tcp_new(const struct proxy_config *,
    struct proxy *, struct loopback *, struct fake_ips *, struct port_hints *);
void transparent_tcp_free(struct transparent_tcp *);

/* Until this is called, there is no route.  A failure is said once. */
bool transparent_tcp_start(struct transparent_tcp *);
/*
 * The same after a few milliseconds, which spares the shortest commands the
 * cost.  A connection before that is refused too, only without a message.
 */
void transparent_tcp_start_soon(struct transparent_tcp *);

/* Whether a SYN has arrived that is not yet handled. */
bool transparent_tcp_has_backlog(const struct transparent_tcp *);
/* Runs the event loop briefly, until none is.  Not for use in a callback. */
void transparent_tcp_catch_up(struct transparent_tcp *);

/* Whether a connection of ours holds this port inside, or did. */
bool transparent_tcp_used_port(const struct transparent_tcp *, uint16_t port);
