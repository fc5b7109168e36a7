/*
 * The sandbox has a localhost of its own.  This tells the user when that gets
 * in the way: the command wanted a server of the host's, or serves a port that
 * the user cannot reach.  Neither makes a connection; both ask sock_diag(7).
 */
#pragma once

#include "linux/net/loopback.h"
#include "net/monitor/proxy.h"

struct port_hints;

/*
 * With at_once, a refusal is logged when it happens.  On a terminal, this also
 * starts to look for servers inside.  With no loopback, the sandbox shares the
 * host's, and only the servers given to port_hints_served count.
 */
struct port_hints *port_hints_new(
    const struct proxy_config *, struct loopback *, bool at_once);
/* The command has sent a SYN to this port of loopback, which is not forwarded.
 */
void port_hints_note(
    struct port_hints *, const struct address *, uint16_t port);
/*
 * If the command failed, logs each such port that is closed inside and served
 * on the host, and was tried after began, which is by clock_ms.
 */
void port_hints_after_command(struct port_hints *, bool failed, int64_t began);
/* Starts or stops looking for a server.  Each port is named once. */
void port_hints_look(struct port_hints *, bool wanted);
/* Takes a "HOSTPORT:PORT" that needs no hint. */
void port_hints_published(struct port_hints *, const char *ports);
/* The command listens on this port of the host's localhost. */
void port_hints_served(struct port_hints *, uint16_t port);
void port_hints_free(struct port_hints *);
