/* The files in ~/.ssh that the user's ssh configuration needs. */
#pragma once

#include "util/context.h"
#include "util/vec.h"

/*
 * Adds each file that ~/.ssh/config includes, and the public half of each
 * IdentityFile, by which ssh picks a key in the agent.  Only files that lie in
 * ~/.ssh and hold no private key are added, and directories of such files.
 */
void ssh_config_public_files(const struct context *, struct strv *files);
