/*
 * What the monitor and the network worker, sbx-net, say to each other.  The
 * monitor sends orders and the worker sends requests, each of one fixed size.
 * The worker parses hostile bytes, so the monitor trusts no request.
 *
 * The monitor numbers the connections, and keeps a copy of every socket that it
 * passes.  Descriptors never travel from the worker.
 */
#pragma once

#include "proto/tcp_packet.h"
#include "syntax/host_name.h"

/* The worker is "sbx-run NET_WORKER_FLAG NET_VERSION", with this descriptor. */
#define NET_WORKER_FLAG "--internal-net"
#define NET_WORKER_FD 3
/* Raise it with any change here: macOS may execute an upgraded program. */
#define NET_VERSION "2"

#define NET_PACKET_MAX 512 /* what follows a DNS question may be cut off */
#define NET_DATA_MAX 1400
#define NET_METHOD_MAX 32

/* What the client speaks, and so how it is told yes or no. */
enum client_protocol {
	PROTOCOL_NONE,	  /* plain TCP */
	PROTOCOL_HTTP,	  /* a plain request */
	PROTOCOL_UPGRADE, /* the same, with Upgrade; only in REQUEST_CONNECT */
	PROTOCOL_CONNECT,
	PROTOCOL_SOCKS,
	PROTOCOL_TLS, /* a tunnel whose hello has been read */
};

enum refusal {
	REFUSAL_MALFORMED,
	REFUSAL_UNSUPPORTED,
	REFUSAL_STALLED,
	REFUSAL_PASSWORD,
	REFUSAL_DENIED,
	REFUSAL_UNREACHABLE,
	REFUSAL_PORT_CLOSED,
	REFUSAL_TIMEOUT,
};

/* What was wrong with the answer of a server or an upstream proxy. */
enum answer_fault {
	ANSWER_CLOSED,
	ANSWER_LATE,
	ANSWER_NOT_HTTP,
	ANSWER_NOT_HTTP_1,
	ANSWER_NOT_SOCKS,
	ANSWER_SWITCHED,
	ANSWER_WANTS_LOGIN,
	ANSWER_STATUS, /* an HTTP status that means failure */
};

enum net_order_type {
	/* A client of the proxy's port.  data is its password, or "". */
	ORDER_CLIENT,
	/* A client and the server that it is already connected to. */
	ORDER_TUNNEL,
	/* Answers REQUEST_CONNECT with the server's socket. */
	ORDER_SERVER,
	/* Answers it too: the request must go to an upstream HTTP proxy. */
	ORDER_SEND_LINE,
	/* Relay on.  A socket, if there is one, replaces the server's. */
	ORDER_RELAY,
	/* Turn the client down.  data says why. */
	ORDER_REFUSE,
	/* Close both sockets, and say no more about the connection. */
	ORDER_DROP,
	/* data is a packet.  Each gets a REQUEST_PARSED, in order. */
	ORDER_PARSE_DNS,
	ORDER_PARSE_IPV4,
	ORDER_PARSE_TCP,
	/* The command has ended: pass on what it sent, and finish. */
	ORDER_FINISH,
	/* data is part of the request's secrets: a table for proto/swap.h. */
	ORDER_SECRETS,
	/* Answers REQUEST_JUDGE: the request may be sent. */
	ORDER_PROCEED,
};

/* About the server's socket, in ORDER_TUNNEL and ORDER_SERVER. */
enum {
	SERVER_CHECK_NAME = 1 << 0,
	SERVER_OFFER_SOCAT = 1 << 1,
	/* data begins an upstream proxy's yes, whose rest is still unread. */
	SERVER_HTTP_ANSWER = 1 << 2,
	SERVER_SOCKS_ANSWER = 1 << 3,
	/* An upstream proxy has had the request line, and awaits the fields. */
	SERVER_FORWARDS = 1 << 4,
	SERVER_HAS_PASSWORD = 1 << 5,
	/* The host has rules or secrets, so read the requests in a tunnel. */
	SERVER_INSPECT = 1 << 6,
	SERVER_DECRYPT = 1 << 7,
	SERVER_TLS_ONLY = 1
	    << 8, /* plain HTTP in the tunnel counts as opaque */
	SERVER_IS_WORKER = 1 << 9, /* answers REQUEST_TLS_WORKER */
};

/* About an HTTP request, in REQUEST_JUDGE.  See struct request_facts. */
enum {
	FACT_SECURE = 1 << 0,
	FACT_WRITES = 1 << 1,
	FACT_AMBIGUOUS = 1 << 2,
	FACT_ANY_METHOD = 1 << 3,
	FACT_OTHER_HOST = 1 << 4,
};

struct net_order {
	uint32_t type, id;
	uint32_t value; /* SERVER_* bits, or an enum refusal */
	uint32_t len;	/* of data, where that is not a string */
	uint32_t port;
	char host[HOST_MAX];
	char data[NET_DATA_MAX];
};

enum net_request_type {
	/* Judge and dial text:port.  value is an enum client_protocol. */
	REQUEST_CONNECT,
	/* Part of "METHOD PATH", less the path's first slash. */
	REQUEST_LINE,
	/* That was all of it.  value is the minor version of HTTP/1. */
	REQUEST_LINE_END,
	/* Judge the name in a TLS hello; "" if the hello is malformed. */
	REQUEST_CHECK_NAME,
	/* No byte is buffered, so socat could take the connection over. */
	REQUEST_SOCAT,
	/* value is an enum answer_fault, and port the HTTP status. */
	REQUEST_UPSTREAM_FAILED,
	/* Close the server's socket, or both.  value is 1 for a reset. */
	REQUEST_HANG_UP,
	REQUEST_CLOSE,
	/* value is 1 if the packet is a SYN or a DNS query. */
	REQUEST_PARSED,
	/* text is for --verbose. */
	REQUEST_NOTE,
	/* A client asked for a URL that is neither http:// nor https://. */
	REQUEST_OTHER_SCHEME,
	/* It asked for https://, and this worker has no TLS. */
	REQUEST_TLS_WORKER,
	/* Part of "METHOD PATH", with the path in its normal form. */
	REQUEST_DESCRIBE,
	/* Judge that request to text:port.  value has FACT_* bits. */
	REQUEST_JUDGE,
	/* Judge a tunnel whose requests cannot be read. */
	REQUEST_OPAQUE,
	/* text says why.  value is 1 for the client's side, 0 for the server's.
	 */
	REQUEST_TLS_FAILED,
	/* The worker cannot run.  value is an errno. */
	REQUEST_FAILED,
};

/* Of a struct dns_query.  The name is the request's text. */
struct net_dns {
	uint16_t code, id, flags, type, question_len;
};

struct net_request {
	uint32_t type, id, value;
	uint16_t port;
	struct net_dns dns;
	uint64_t received, sent; /* on the server's socket, when it is closed */
	struct syn syn;
	char text[HOST_MAX];
};

/* Whether each field is in range, and each host name in its normal form. */
bool message_request_valid(const struct net_request *);

/*
 * Appends the request line that sends line, as REQUEST_LINE gave it, to this
 * host and no other.  Returns false if line is malformed or is a CONNECT.
 */
bool message_write_request_line(struct buf *, const char *line,
    const char *host, uint16_t port, unsigned minor_version);

/* "it closed the connection".  The caller frees it. */
char *message_fault_text(enum answer_fault, int status);
