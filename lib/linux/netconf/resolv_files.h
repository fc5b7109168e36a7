/* The files that send the command's lookups to our responder. */
#pragma once

#include "policy/policy.h"

/* Adds an override for each file that would send them elsewhere. */
void resolv_files_overrides(const struct policy *, struct file_overrides *);
/*
 * In the host's own network, where resolv.conf needs no change.  This machine's
 * own names are put on a loopback address that works.
 */
void resolv_files_for_shared(const struct policy *, struct file_overrides *);
/*
 * Whether a client that did without the proxy would reach the sandbox's own
 * loopback by this normalised host, and at which address.
 */
bool resolv_files_leads_inside(const struct policy *, bool shares_network,
    const char *host, struct address *);
/* Where the command will look for its name server. */
const char *resolv_files_address(const struct policy *);
