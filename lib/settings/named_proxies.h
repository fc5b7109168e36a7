/* The proxies that our settings name, and those that other tools' do. */
#pragma once

#include "settings/settings.h"
#include "syntax/host_name.h"

struct named_proxy {
	char host[HOST_MAX]; /* "localhost" for any loopback address */
	uint16_t port;	     /* or 0, if it is left to a default */
	char *source;	     /* a file's path, or a variable or key of ours */
	/* What the tool prefers to that file.  Each may be NULL. */
	char *git_key;	       /* with this, source has no link in it */
	const char *variables; /* for a URL, separated by spaces */
};

struct named_proxies {
	VEC_OF(struct named_proxy);
};

#define autoproxies __attribute__((cleanup(named_proxies_free)))

/* Appends those that our own proxy sends traffic to.  Reads no file. */
void named_proxies_of_ours(const struct settings *, struct named_proxies *);
/* Appends those in the user's files and the project's. */
void named_proxies_of_tools(const struct context *, struct named_proxies *);
/*
 * The first that may be at this host and port, or NULL.  Except on loopback,
 * a port of 0 on either side matches every other.
 */
const struct named_proxy *named_proxies_find(
    const struct named_proxies *, const char *host, uint16_t port);
void named_proxies_free(struct named_proxies *);
