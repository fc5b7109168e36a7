/* The files in ~/.ssh that the user's ssh configuration needs. */
#pragma once

#include "util/context.h"
#include "util/vec.h"

/*
 * Adds to files each that ~/.ssh/config includes, each list of known hosts, and
 * the public half of each IdentityFile, by which ssh picks a key in the agent.
 * Only files that lie in ~/.ssh and hold no private key are added, and
 * directories of such files.  Adds to sockets each other name for agent, and to
 * leading_out each name that is left out because it leads out of ~/.ssh.
 */
void ssh_config_read(const struct context *, const char *agent,
    struct strv *files, struct strv *sockets, struct strv *leading_out);
