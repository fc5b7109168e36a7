/*
 * The addresses that stand for host names inside the sandbox.  No address is
 * ever given to a second name: a client may still hold it, and would send one
 * host's data to another.  To bound memory, the least recently used name is
 * forgotten, and gets a new address when it is next looked up.
 */
#pragma once

#include "syntax/address.h"
#include "util/compat.h"

#define FAKE_IP_KEPT 131070 /* names */

/* Starts as { 0 }. */
struct fake_ips {
	RB_HEAD(fake_ip_names, fake_ip) by_text;
	RB_HEAD(fake_ip_serials, fake_ip) by_serial;
	TAILQ_HEAD(, fake_ip) by_use; /* the least recent first */
	uint32_t given;		      /* addresses so far */
	bool exhausted;		      /* and the user has been told */
};

void fake_ip_free(struct fake_ips *);

/*
 * These two count as a use of the name, and their results last until it is
 * forgotten.
 */

/* The name's address, or NULL when none is left. */
const struct address *fake_ip_assign(struct fake_ips *, const char *);
/* The name that has this address, or NULL. */
const char *fake_ip_find(struct fake_ips *, const struct address *);

/* Whether a name has this address, or had it and was forgotten. */
bool fake_ip_was_given(const struct fake_ips *, const struct address *);
