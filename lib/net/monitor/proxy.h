/*
 * The sandbox's one way out, as the monitor sees it.  It judges, asks,
 * resolves, dials and logs, on the run's event loop.  It leaves all parsing and
 * relaying to the worker (net/worker/worker.h), which it starts on first use.
 */
#pragma once

#include "net/ipc/message.h"
#include "policy/policy.h"
#include "report/culprit.h"

/* Says why this client may not reach a host that the lists allow, or NULL. */
typedef const char *proxy_screen(
    const struct culprit *, const char *host, uint16_t port, void *arg);

/* What the network works with.  All of it must outlive the proxy. */
struct proxy_config {
	struct event_base *events;
	const struct policy *policy;
	struct denial_log *log;
	struct host_approval *approval;
	const char *socat;    /* one that is safe to run, or NULL */
	proxy_screen *screen; /* or NULL */
	void *screen_arg;
};

struct proxy;

/* Cheap: a command that uses no network pays nothing more. */
struct proxy *proxy_new(const struct proxy_config *, struct error *);
/*
 * Call before serving anything.  If some host has a secret or rules on
 * requests, starts the worker that decrypts, and adds to env what
 * ca_files_environment needs to have the command trust its CA.
 */
int proxy_start_inspecting(struct proxy *, struct strv *env, struct error *);
/*
 * Runs the event loop until bytes already sent have left, ends every
 * connection and relay, and frees.  The approval and the log must outlive it.
 */
void proxy_free(struct proxy *, bool hurry);

/*
 * Serves HTTP and SOCKS5 on a non-blocking listening socket, which it takes.
 * Clients must give secret as their password, unless it is NULL.
 */
void proxy_listen(struct proxy *, int fd, const char *secret);
/* Sets the variables that lead clients to that socket on 127.0.0.1. */
void proxy_environment(struct strv *env, uint16_t port, const char *secret);

/*
 * Takes new host lists, puts them in the policy, and frees the old ones.  The
 * settings that they were built from must last until the next call, or as long
 * as the policy.  From now on they judge every request, lookup and SYN.  An
 * open connection that they would refuse is reset, and any other is left alone.
 */
void proxy_replace_hosts(struct proxy *, struct hosts *);

/* Returns a socket to a server inside at that host and port, or -1. */
typedef int proxy_inside(const char *host, uint16_t port, void *arg);
/* Tries such a server first, without judging.  NULL undoes it. */
void proxy_prefer_inside(struct proxy *, proxy_inside *, void *arg);
/* That port of loopback may be another sandbox's, which would never answer. */
void proxy_expect_silence(struct proxy *, uint16_t port);

/*
 * Is told whether the host was reached.  If so, it returns the client's
 * non-blocking socket, or returns -1 to have the connection dropped.
 */
typedef int proxy_client(bool dialled, void *arg);
/*
 * Judges and dials for a client that speaks no proxy protocol.  Calls client
 * exactly once: before returning, from the event loop, or in proxy_free.
 */
void proxy_tunnel(
    struct proxy *, const char *host, uint16_t port, proxy_client *, void *arg);

/* How many connections are open. */
size_t proxy_connections(const struct proxy *);

/* Takes two connected sockets and joins them, with no judgement. */
void proxy_join(struct proxy *, int inside, int outside);

/* Gets a REQUEST_PARSED, or NULL for a packet that is to be ignored. */
typedef void proxy_parsed(const struct net_request *, void *arg);
/*
 * Has the worker parse at most NET_PACKET_MAX bytes.  Unless this returns
 * false, parsed is called once, from the event loop, in the order of the calls.
 */
bool proxy_parse(struct proxy *, enum net_order_type, struct view packet,
    proxy_parsed *, void *arg);
/* Withdraws the calls that have this arg. */
void proxy_cancel_parse(struct proxy *, void *arg);
