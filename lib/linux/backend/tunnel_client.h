/* The monitor's side of linux/notify/tcp_pending.h. */
#pragma once

#include "linux/notify/notify_message.h"
#include "net/monitor/proxy.h"

/* Judges and dials.  Returns an errno, or 0 with a socket for the outcome. */
int tunnel_client_open(struct proxy *, const struct notify_proxy *,
    const struct notify_message *, int *outcome);
