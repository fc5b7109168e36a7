/*
 * Our copies of the command's sockets, each kept until it connects or listens.
 * We do not see the command close one, so now and then we look for it among the
 * descriptors of the command's processes.
 */
#pragma once

#include <sys/socket.h>
#include <sys/stat.h>

#include <stdbool.h>

#include "util/vec.h"

struct socket_copy {
	int fd;	    /* set it to -1 to be rid of the copy */
	int family; /* AF_UNSPEC if it stands for a UDP socket */
	dev_t device;
	ino_t inode;
	bool close_on_exec;
	char *file;	  /* where a Unix socket was bound, if that is known */
	bool shares_port; /* it has asked for SO_REUSEPORT */
};

struct socket_copies {
	VEC_OF(struct socket_copy); /* the oldest first */
	size_t limit;
	size_t next_search; /* when there are so many */
};

void socket_copies_init(struct socket_copies *);
/* Call before each VEC_PUSH.  False if too many sockets are still open. */
bool socket_copies_make_room(struct socket_copies *);
/* Of the socket that st describes, or NULL. */
struct socket_copy *socket_copies_find(
    const struct socket_copies *, const struct stat *);
/* Is rid of the copy of that socket, if there is one. */
void socket_copies_drop(struct socket_copies *, int socket);
/* Whether one is bound to that file. */
bool socket_copies_have_file(const struct socket_copies *, const char *path);
/* Frees an abstract name, if nothing but a copy of ours still holds it. */
void socket_copies_release_name(
    struct socket_copies *, const struct sockaddr_storage *, socklen_t);
