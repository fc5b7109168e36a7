/*
 * Before Linux 6.12, Landlock does not keep us from the host's abstract Unix
 * sockets.  So we remember the servers inside, and connect only to those.
 */
#pragma once

#include <sys/socket.h>

#include <stdbool.h>

#include "util/vec.h"

/* Starts as { 0 }. */
struct abstract_inside {
	VEC_OF(struct abstract_server);
};

/* Notes a Unix socket that listens, if its name is abstract. */
void abstract_inside_add(struct abstract_inside *, int fd);
/* Whether a server inside holds the address, for a client such as fd. */
bool abstract_inside_has(const struct abstract_inside *, int fd,
    const struct sockaddr_storage *, socklen_t);
