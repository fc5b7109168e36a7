/*
 * Logs the refusals that sbx-notify reports.  The monitor asks the policy
 * again, and looks at the host's files, which sbx-notify cannot see.
 */
#pragma once

#include "linux/notify/notify_message.h"
#include "sandbox/sandbox.h"

/* Stays quiet if the call would have failed outside the sandbox too. */
void refusals_log_file(
    const struct sandbox *, const char *path, enum file_effect);
/* Returns false, and stays quiet, for a stale socket in a writable place. */
bool refusals_log_socket(const struct sandbox *, const char *path);
/* For a server of the host's on the shared loopback.  Logs a refusal. */
enum notify_route refusals_judge_connect(
    const struct sandbox *, const char *address, uint16_t port);
/* Whether the name is to have an address.  With log, logs it if it is denied.
 */
bool refusals_judge_lookup(const struct sandbox *, const char *name, bool log);
