/*
 * The monitor's side of sbx-notify: starts it, answers it, and ends it.  Where
 * it can, the process is forked only when the first call is trapped.
 */
#pragma once

#include "linux/backend/git_client.h"
#include "linux/net/netns.h"
#include "linux/notify/notify_message.h"
#include "sandbox/sandbox.h"

struct notify_client;

/* Call early: a process that cannot wait starts while bubblewrap does. */
struct notify_client *notify_client_new(
    const struct sandbox *, unsigned variant, struct error *);
/* Once the mounts are attached.  Takes enum notify_entry's descriptors. */
int notify_client_prepare(struct notify_client *, struct fds *entry,
    const struct netns *, struct git_client *, struct error *);
/* Under FILTER_BARE: has it dial for linux/notify/tcp_pending.h. */
void notify_client_serve_tunnels(
    struct notify_client *, const struct notify_proxy *);
/* After that, and before the command starts: waits until it is confined. */
int notify_client_await(struct notify_client *, struct error *);
/* Takes the seccomp listener. */
int notify_client_serve(struct notify_client *, int listener, struct error *);
/* As after_command in struct backend. */
void notify_client_after_command(struct notify_client *);
/* Kills it, logs what it had still to report, and frees.  Takes NULL. */
void notify_client_finish(struct notify_client *);
/* Under FILTER_BARE: whether a server inside has ever had that TCP port. */
bool notify_client_saw_server(const struct notify_client *, uint16_t port);
