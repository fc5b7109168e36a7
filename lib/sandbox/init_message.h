/* The messages between the monitor and the init. */
#pragma once

#include "util/error.h"
#include "util/ipc.h"

enum init_message {
	/* From the init. */
	INIT_HELLO = 1,
	INIT_STARTED,	   /* descriptors: a pty's two ends, the back end's */
	INIT_FAILED,	   /* body: why the command was not started */
	INIT_NOT_EXECUTED, /* value: errno */
	INIT_STOPPED,	   /* value: the signal */
	INIT_TIMED_OUT,
	INIT_EXITED, /* value: the wait status; nothing else still runs */

	/* To the init.  The value of the last two is a signal. */
	INIT_START,
	INIT_SIGNAL_COMMAND,
	INIT_SIGNAL_JOB, /* the terminal's foreground, or the command's group */

	/* Between a named sandbox's server and its init (init/serve.h). */
	INIT_JOIN,    /* descriptor: the socket for a new leader */
	INIT_LEADER,  /* value: the pid of that leader, or -1 */
	INIT_EMPTY,   /* value: how many have joined; all have now ended */
	INIT_CLEAR,   /* kill every process of every job */
	INIT_CLEARED, /* value: how many there were */

	/* From the init, before INIT_EXITED. */
	INIT_KILLED_REST, /* value: how many processes the command had left */
	INIT_LINGERING,	  /* the command has exited, and others still run */
	INIT_KILL_REST,	  /* the answer, once none of them is worth a wait */
};

/* The most that the monitor takes in one message. */
#define INIT_MESSAGE_MAX sizeof(struct error)

/* Sends INIT_FAILED, and exits. */
_Noreturn void init_fail(int control, const struct error *);

/* Whether an init may send this now.  It lives beside hostile code. */
bool init_message_valid(const struct message *, bool started, bool terminal);
/*
 * Blocks until the init's hello.  Returns -1 if it ends without one, or, with
 * errno EINTR, if a signal ends the run first.
 */
int init_await_hello(int control);
