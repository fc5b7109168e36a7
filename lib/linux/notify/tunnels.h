/*
 * Serves clients that know no proxy, where there is no network namespace.  We
 * answer their DNS queries with made-up addresses, and take their connections
 * through the proxy, which judges each as it does any other.
 */
#pragma once

#include "linux/notify/notify_message.h"
#include "linux/notify/target.h"
#include "syntax/address.h"

struct tunnels;

struct tunnels *tunnels_new(const struct notify_proxy *);

/*
 * Connects fd, an AF_UNIX SOCK_SEQPACKET socket that stands for a UDP one, to a
 * name server of ours.  Returns 0 or an errno.
 */
int tunnels_serve_names(struct tunnels *, const struct target *, int fd);
/*
 * Takes fd, our copy of the target's TCP socket of that number.  Answers its
 * connect(2) when that is done, or at once by tcp_pending.h.  A name, unless
 * NULL, replaces the address.
 */
void tunnels_connect(struct tunnels *, const struct target *, int number,
    int fd, const struct sockaddr_storage *, const char *name);
/* What a second connect(2) on that socket fails with. */
int tunnels_error(struct tunnels *, ino_t socket);
