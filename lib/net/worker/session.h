/*
 * One client's connection in the worker, as a chain of stages:
 *
 *   request -> server -> relay
 *     ^              \-> forward
 *     \--------------------/
 *
 * request reads what the client wants, server gets a socket from the monitor,
 * relay carries a tunnel, and forward one plain HTTP exchange.  Any of them may
 * end in reply, which turns the client down.
 *
 * In sbx-run-tls, describe has each request judged before server, inspect turns
 * a tunnel into such requests, and conceal filters the responses.
 */
#pragma once

#include "net/ipc/channel.h"
#include "net/ipc/message.h"
#include "net/worker/peer.h"
#include "proto/http.h"
#include "util/compat.h"

struct session;

/*
 * Does what can be done without waiting, and returns whether to be called
 * again at once.  Any event of the session calls the current stage.
 */
typedef bool stage(struct session *);

struct worker {
	struct event_base *events;
	struct channel *monitor;
	struct splicer splicer;
	RB_HEAD(session_tree, session) sessions;
	size_t held;	  /* the sum of the sessions' */
	size_t decrypted; /* how many clients have TLS */
	bool closing;	  /* the command has ended */
};

/* One plain HTTP request and its response. */
struct exchange {
	struct http_body request, response;
	bool to_head, upgrade, answered;
	bool reused, keep_client, keep_server;
	bool chunked; /* the response is */
};

struct session {
	struct worker *worker;
	uint32_t id; /* the monitor's number for the connection */
	RB_ENTRY(session) node;
	stage *stage; /* NULL once it has ended */
	struct peer client, server;
	struct event *timer;
	bool expired, aborted;
	bool dropped; /* by the monitor, which need not be told of its end */

	enum client_protocol protocol;
	char *secret;	/* the password that the client must give, or NULL */
	size_t held;	/* of the client's bytes, when it last had to wait */
	size_t scanned; /* of the HTTP head that is being read */
	struct exchange exchange;

	char host[HOST_MAX];
	uint16_t port;
	uint32_t server_flags; /* SERVER_* */
	bool secure;	       /* the server is to be spoken to in TLS */
	bool tunnelled;	       /* every request is for this host and port */
	struct buf swaps;      /* the request's secrets; see proto/swap.h */
	struct buf unsent;     /* of the response: it may begin a secret */
};

/* Takes the client's socket.  The caller sets a stage, and calls session_run.
 */
struct session *session_new(struct worker *, uint32_t id, int client);
struct session *session_find(struct worker *, uint32_t id);
/* Runs stages until one must wait.  Frees a session that has ended. */
void session_run(void *);
void session_run_all(struct worker *);
void session_open(struct session *, struct peer *, int fd);
/* Sets expired after this long; a negative time cancels. */
void session_expire(struct session *, int64_t ms);
/* Gives up the server, if there is one. */
void session_hang_up(struct session *);

/* Parses the client's input.  scanned is as for http_head_parse. */
enum parsed session_scan_request(
    struct session *, size_t *scanned, struct http_request *);
/* The same for a request that is known to be whole. */
bool session_parse_request(struct session *, struct http_request *);

/* Fills in the request's id and as much text as fits, and sends it. */
void session_send(struct session *, struct net_request, const char *text);
/* Waits, unless the command has ended and left no bytes to deliver. */
stage session_await_order;

/* These return true, for a stage to return. */
bool session_go(struct session *, stage *);
bool session_end(struct session *);
/* Both ends see a reset, so neither takes a part for the whole. */
bool session_abort(struct session *);
