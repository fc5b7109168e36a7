/*
 * The monitor's side of one client's connection.  It reads nothing that the
 * client sends: the worker does, and asks.  Each request starts a chain of
 * steps, which ends in an order to the worker:
 *
 *   authorize -> connect -> (upstream_connect) -> ORDER_SERVER
 *
 * The monitor keeps both sockets until the end.  So it can lend them to socat,
 * reset them if the worker dies, and forbid the worker every socket option.
 */
#pragma once

#include "net/ipc/channel.h"
#include "net/ipc/tls_setup.h"
#include "net/monitor/dial.h"
#include "net/monitor/own_addresses.h"
#include "net/monitor/proxy.h"
#include "net/monitor/socat.h"
#include "net/monitor/upstream.h"
#include "report/culprit.h"

struct connection;

/*
 * Does what can be done without waiting, and returns whether to be called
 * again at once.  Any event of the connection calls the current step.
 */
typedef bool connection_step(struct connection *);

/* sbx-net, as this program or as sbx-run-tls. */
struct worker_process {
	struct proxy *proxy;
	struct channel *channel; /* NULL until it is needed */
	pid_t pid;
	const char *fault; /* why its channel is being ended, or NULL */
};

struct proxy {
	const struct proxy_config *config;
	struct upstreams *upstreams;
	struct resolver *resolver;
	struct socats *socats; /* NULL if only the built-in relay is used */
	struct own_addresses own;
	int64_t own_until_ms;
	uint16_t silent_port; /* of proxy_expect_silence, or 0 */
	proxy_inside *inside;
	void *inside_arg;
	LIST_HEAD(, listener) listeners;
	RB_HEAD(connection_tree, connection) connections;
	size_t count, most; /* of connections: now, and at the peak */
	uint32_t last_id;
	size_t line_bytes; /* in all the connections' request lines */

	/*
	 * If any host has rules or secrets, the one with TLS serves everything.
	 * Otherwise it serves only clients that ask for an https:// URL.
	 */
	struct worker_process plain_worker, tls_worker, *worker;
	bool inspects;
	struct tls_setup tls; /* with the CA, which outlasts a worker */
	char *ca_dir;	      /* see ca_files.h; or NULL */
	TAILQ_HEAD(, parse_job) parse_jobs;

	bool closing; /* the command has ended */
	bool warned_of_upstream, warned_of_limit, warned_of_scheme,
	    warned_of_worker, warned_of_tls[2], warned_of_exclusion;
};

struct connection {
	struct proxy *proxy;
	struct worker_process *worker;
	uint32_t id;
	RB_ENTRY(connection) node;
	connection_step *step; /* NULL once it has ended */
	int client, server;    /* or -1 */
	bool in_worker;	       /* the worker has the client's socket */
	bool server_passed;    /* and the server's */
	struct event *timer;
	bool expired, aborted;
	struct culprit culprit;

	enum client_protocol protocol;
	proxy_client *give_client; /* until it has been called */
	void *give_client_arg;

	char host[HOST_MAX];
	uint16_t port;
	char *server_name; /* from the TLS hello, or NULL */
	bool judged;	   /* it leads out of the sandbox */
	char *question;	   /* the host or request that the user is being asked
			      about */
	connection_step *if_allowed;
	struct buf description; /* of the request that is to be judged */
	struct verdict verdict; /* on it */
	bool secure;
	int64_t dialled_ms;
	struct resolver_wait lookup;
	struct dial *dial;
	struct address address; /* the one that answered */
	char *target;		/* for the log, while the server is connected */
	uint64_t received, sent; /* as the worker counted them */

	const struct upstream *upstream; /* or NULL */
	struct event *server_ready;
	struct buf out, in; /* to the upstream proxy, and from it */
	size_t line_bytes;

	bool offered; /* to socat */
	struct socat *socat;
};

/* Takes the client's socket, if it is not -1.  connection_run starts it. */
struct connection *connection_new(
    struct proxy *, int client, connection_step *);
struct connection *connection_find(struct proxy *, uint32_t id);
/* The one after this, or the first after NULL.  NULL at the end. */
struct connection *connection_next(struct proxy *, struct connection *);
/* Runs steps until one must wait.  Frees a connection that has ended. */
void connection_run(void *);
/* Calls before on each connection, unless it is NULL, and then runs it. */
void connection_run_all(struct proxy *, void (*before)(struct connection *));
struct waker connection_waker(struct connection *);
/* Sets expired after this long; a negative time cancels. */
void connection_expire(struct connection *, int64_t ms);
/* Closes the server's socket, or gives up the attempt to reach it. */
void connection_hang_up(struct connection *);
/* Descriptors from this number up are kept for the rest of the monitor. */
int connection_fd_limit(void);
/* Tells the user, once, that the limit has cost a connection. */
void connection_warn_of_limit(const struct connection *);

/* The step in which the monitor waits for the worker's next request. */
connection_step connection_idle;
/*
 * For a step that waits for the server.  Once the command has ended, allows a
 * short time more, and then ends the connection and returns true.
 */
bool connection_give_up(struct connection *);

/* These return true, for a step to return. */
bool connection_go(struct connection *, connection_step *);
/* With abort both ends see a reset, so neither takes a part for the whole. */
bool connection_end(struct connection *, bool abort);
/* Sends an order about this connection, and goes idle. */
bool connection_order(
    struct connection *, struct net_order *, const int *fds, size_t count);
/* Passes the server's socket, with SERVER_* flags and the bytes of in. */
bool connection_pass_server(struct connection *, uint32_t flags);
bool connection_refuse(struct connection *, enum refusal, const char *, ...)
    PRINTF(3, 4);
