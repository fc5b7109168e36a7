/*
 * Named sandboxes, which outlast a command and which later commands join.
 *
 *	sbx-run --name N CMD	loads the policy; keeps the terminal and the log
 *	sbx-run (server)	the monitor: the network, and who may join
 *	  init			forks a leader for each command
 *	    leader		times, signals and waits for one command
 *	      CMD
 *	sbx-run (keeper)	the monitor of a further compartment
 *	  init ...
 *
 * A compartment is one set of path rules in force.  The server has the first.
 * A command whose rules fit no compartment makes another, which shares the
 * network, the processes and /tmp.  Every command descends from a confined
 * init, so joining enters no namespace and loads no filter.
 *
 * The joining command gives the server one end of a socket for its leader.  On
 * the other end it speaks as a plain run's monitor does to its init.
 */
#pragma once

#include "sandbox/sandbox.h"
#include "util/ipc.h"

/*
 * Like sandbox_begin.  sandbox_prepare then starts or joins options->name.  A
 * new server calls hold, to keep the project's directories from being freed.
 */
void named_begin(struct sandbox *, const struct backend *, const struct job *,
    void (*hold)(const struct context *, struct fds *));

/* Ends the sandbox, and waits.  Returns 1, 0 if there was none, or -1. */
int named_stop(const struct context *, const char *name, struct error *);

/* One of this user's sandboxes. */
struct named_listing {
	const char *name, *project, *state;
	pid_t server;
};

int named_list(const struct context *,
    void (*found)(const struct named_listing *), struct error *);
