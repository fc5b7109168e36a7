/*
 * What the server and the keepers have in common.  Each is a detached fork of
 * the command that first needed it, and is the monitor of one compartment, with
 * that command's policy.
 */
#pragma once

#include "approve/host_approval.h"
#include "named/records.h"
#include "sandbox/sandbox.h"

struct daemon {
	/* Set by the command, before daemon_start. */
	const struct backend *backend;
	const struct proxy_config *net; /* the command's own */
	const char *name, *socket;	/* the sandbox's, and its socket's */
	const struct strv *outline;
	const struct options *command;
	bool explain;
	struct first_compartment first; /* all 0 in the server */
	void (*hold)(
	    const struct context *, struct fds *); /* as for named_begin */
	void (*main)(struct daemon *);

	/* For main to set, before daemon_prepare. */
	struct record_sink sink; /* also gets our messages, as NAMED_TEXT */
	const struct host_delegate *delegate;

	struct event_base *events;
	struct options options;
	struct job job;
	struct sandbox sandbox;
	struct fds storage; /* the locks that hold took */
	int status;	    /* to the command, until daemon_report */
	int messages;	    /* our stderr leads here */
	struct buf unsent;
	struct error err;
};

/* Forks, calls main there, and waits for its daemon_report. */
enum readiness daemon_start(struct daemon *, struct error *);

/* Makes the compartment, with its init ready for INIT_JOIN. */
enum readiness daemon_prepare(struct daemon *);
/* Lets the command go on.  Unless ready, ends with daemon->err as the cause. */
void daemon_report(struct daemon *, enum readiness);
/* As before_command in struct backend. */
void daemon_before_command(struct daemon *, bool alone);
/* Passes on what there is to say now that a command has ended. */
void daemon_after_command(struct daemon *, bool failed, int64_t began);
/* As rest in struct backend. */
void daemon_rest(struct daemon *);
/* Takes the compartment down, and passes on what there was to say. */
void daemon_end(struct daemon *);
