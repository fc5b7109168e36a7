/* The sandbox's network: the proxy's port, names, plain TCP and --publish. */
#pragma once

#include "linux/os/socket_factory.h"
#include "net/monitor/proxy.h"
#include "util/ipc.h"

struct netns;

/* Adds the proxy variables. */
void netns_environment(struct strv *env);

/* Runs in the monitor, before the command starts.  Takes the descriptors. */
struct netns *netns_serve(const struct proxy_config *, struct proxy *,
    bool explain, const struct socket_factory *, const struct fds *,
    struct error *);
/* At the end of a failed run, logs the host's ports that it tried. */
void netns_explain_failure(struct netns *);
void netns_free(struct netns *);

/* For a named sandbox, as in struct backend. */
int netns_publish(struct netns *, const char *ports, struct error *);
void netns_look_for_servers(struct netns *, bool wanted);
bool netns_has_backlog(const struct netns *);
void netns_after_command(struct netns *, bool failed, int64_t began);

/* Whether a connection to the outside holds this port inside, or did. */
bool netns_used_port(const struct netns *, uint16_t port);
