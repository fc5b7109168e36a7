/* The monitor's side of linux/notify/git_request.h. */
#pragma once

#include "linux/notify/notify_message.h"
#include "review/held.h"
#include "sandbox/sandbox.h"

struct git_client;

/*
 * Shows what is held already, so call it before the command starts.  With an
 * empty view, nothing is held.
 */
struct git_client *git_client_new(const struct sandbox *, struct held_view);
/* In a named sandbox, before each command.  As held_refresh. */
void git_client_before_command(struct git_client *, bool alone);
/* In a named sandbox, after each command.  Tells the news so far. */
void git_client_after_command(struct git_client *);
/* In a named sandbox that has no process left.  As held_rest. */
void git_client_rest(struct git_client *);
/* Call once the sandbox is gone.  Stores what is held, tells the news, frees.
 */
void git_client_finish(struct git_client *);

/*
 * Takes a NOTIFY_TEXT or a NOTIFY_GIT, and returns 0 or an errno.  It may set
 * fd, which the caller sends with the answer and closes.
 */
int git_client_handle(
    struct git_client *, const struct notify_message *, int *fd);
/* Whether sbx-notify has asked to be heard out before it is killed. */
bool git_client_awaits_end(const struct git_client *);
/* Counts the GIT_REPORTED requests. */
unsigned git_client_reports(const struct git_client *);
