/* Messages between our own processes, over a Unix stream socket. */
#pragma once

#include "util/buf.h"
#include "util/vec.h"

struct fds {
	VEC_OF(int);
};

/* Closes each descriptor that is not negative, and empties the array. */
void ipc_close_fds(struct fds *);
/* The same, with fd_unlock. */
void ipc_unlock_fds(struct fds *);

struct message {
	uint32_t type;
	int32_t value;
	struct buf body;
	struct fds fds;
};

#define automessage __attribute__((cleanup(ipc_free)))

/* Frees the body, and closes the descriptors that fd_take has not claimed. */
void ipc_free(struct message *);

/* These return -1 and set errno, to EPIPE when the peer has gone. */
int ipc_send(int socket, const struct message *);
/* A message with no descriptors, and with text or NULL as its body. */
int ipc_send_text(int socket, uint32_t type, int32_t value, const char *text);
/*
 * Fails with EMSGSIZE if the body's length or the descriptor count exceeds max.
 */
int ipc_receive(int socket, size_t max, struct message *);
