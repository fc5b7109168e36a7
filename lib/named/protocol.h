/*
 * How a named sandbox's server is found, and the messages on its socket.
 *
 * The sockets are in one directory for each user, which every sandbox hides.
 * A peer's first message must carry a descriptor for that directory, to show
 * that it is in no sandbox.  The directory is also the lock that is held while
 * a sandbox or a compartment starts.
 */
#pragma once

#include <sys/un.h>

#include "util/context.h"
#include "util/ipc.h"

/* A body is a list of strings, each ended by a NUL. */
enum named_message {
	/* Every version must keep these five as they are. */
	NAMED_STOP = 1, /* an echo, then end of file once nothing is left */
	NAMED_LIST,
	NAMED_LISTING, /* value: the pid; body: name, project, state */
	NAMED_TEXT,    /* for the user; value: whether it is an error */
	NAMED_JOIN,    /* body: first the build; the rest is in named/join.h */

	/* The replies to NAMED_JOIN.  End of file means: start a new one. */
	NAMED_JOINED,		 /* value: the init; body: variables, caches */
	NAMED_NEEDS_COMPARTMENT, /* value: the first init; body: its mounts */
	NAMED_FAILED,		 /* value: enum readiness; body: why */

	/* Body: build, root, glob.  The reply's: holders, unknown trees. */
	NAMED_FIND,

	/* While the command runs. */
	NAMED_REFUSAL,
	NAMED_HINT,
	NAMED_CONNECTION, /* value: 1 when it is made, 0 when it has ended */
	NAMED_QUESTION,	  /* value: its number; body: host, port */
	NAMED_ANSWER,	  /* value: the same; body: 1 or 0, a reason */
	NAMED_DONE, /* value: enum done_flag; is echoed, by a keeper too, whose
		       body has when the command joined */

	/* With the keeper of a further compartment. */
	NAMED_KEEP,  /* value: its init; body: the first init, its outline and
			variables */
	NAMED_HOSTS, /* body: host lists; is echoed */
	NAMED_BEGIN, /* value: whether the command is alone; is echoed */
	NAMED_REST,  /* the compartment has no process; is echoed */
};

enum done_flag {
	DONE_COUNTS_BYTES = 1, /* so wait for the connections to end */
	DONE_FAILED = 2,
};

#define NAMED_MESSAGE_MAX (256 << 20)

/* Whether text may name a sandbox. */
bool protocol_is_name(const char *text);
/* Tells this executable from any other version or build.  Caller frees. */
char *protocol_build(const struct context *);

/* Opens the directory of sockets.  Without create, err->code may be ENOENT. */
int protocol_open_directory(
    const struct context *, bool create, struct error *);
/* The name of a sandbox's socket in that directory.  The caller frees it. */
char *protocol_socket_name(const struct context *, const char *name);
struct sockaddr_un protocol_address(const struct context *, const char *socket);
/* Returns -1 with errno ENOENT or ECONNREFUSED if no server runs. */
int protocol_connect(const struct context *, const char *socket);
/* Sends a first message, with the directory before the message's descriptors.
 */
int protocol_greet(int socket, int directory, const struct message *);

/* Writing a body.  NULL is kept apart from "". */
void protocol_put(struct buf *, const char *);
void protocol_put_number(struct buf *, int64_t);
void protocol_put_list(struct buf *, const struct strv *);

/* Reading one.  Past its end, these give NULL, 0 and nothing. */
const char *protocol_get(struct view *);
int64_t protocol_get_number(struct view *);
void protocol_get_list(struct view *, struct strv *);
struct view protocol_body(const struct message *);

int protocol_send_text(int socket, uint32_t type, int32_t value, const char *);
/* The first string of the body, or "". */
const char *protocol_text(const struct message *);
/* Prints a NAMED_TEXT. */
void protocol_print(const struct message *);
