/* Ends a command's processes, with no pid namespace to do it. */
#pragma once

#include <sys/types.h>

/*
 * Kills every process of the session but the caller, with their descendants and
 * the sessions that those lead, and waits for them to go.  One that has left
 * the session and also lost its parent cannot be told from the user's own: it
 * lives on, still confined. The session's leader must not have been reaped, or
 * its id could be reused.
 */
void sweep_session(pid_t session);
