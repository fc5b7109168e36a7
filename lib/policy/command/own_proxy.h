/*
 * git and Cargo prefer a proxy in their own settings to the variables that name
 * ours.  They cannot reach that one, and allowing it would open every host.
 */
#pragma once

#include "util/context.h"

/* Whether those settings name the proxy that ours already sends traffic to. */
bool own_proxy_is_parent(const struct context *);
