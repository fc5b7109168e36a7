/*
 * A named sandbox's server, as its files share it.  It is the monitor of the
 * first compartment and of the network.  It chooses a compartment for each
 * command, and passes refusals and questions to the commands that are running.
 */
#pragma once

#include "named/daemon.h"
#include "named/host_lists.h"
#include "named/join.h"
#include "sandbox/shared.h"
#include "util/compat.h"

struct server;

/* One set of path rules in force: an init, and what it has started. */
struct compartment {
	TAILQ_ENTRY(compartment) link; /* the last to be joined is first */
	struct server *server;
	struct visitor *keeper; /* NULL for the first compartment */
	struct strv outline, env, caches;
	pid_t init;
	int control;
	struct event *reader;
	int32_t led;	       /* how many of its leaders the init has named */
	int32_t joined, ended; /* it is empty when these counts are equal */
};

enum visitor_role {
	VISITOR_NEW,
	VISITOR_COMMAND,
	VISITOR_KEEPER,
	VISITOR_WAITING, /* has no more to say, and gets only NAMED_TEXT */
};

/* A connection to the server. */
struct visitor {
	TAILQ_ENTRY(visitor) link; /* the last to join is first */
	struct server *server;
	enum visitor_role role;
	int fd;
	struct event *reader;
	struct compartment *compartment; /* that it runs in or keeps, or NULL */

	/* A command's. */
	struct join join;
	uint64_t number;	   /* among the sandbox's commands, from 1 */
	int32_t turn;		   /* among the compartment's */
	pid_t leader;		   /* as it is numbered inside */
	size_t connections_before; /* the proxy's, when it joined */
	struct event *settling;	   /* until those of the command have ended */
	int64_t began, settle_by;
	int32_t done; /* its NAMED_DONE's value */
	bool missed_records;
};

struct owner {
	pid_t pid;
	struct event *ended;
};

struct server {
	struct daemon *daemon;
	char *build;
	struct event *listener, *idle;
	pid_t sweeper; /* removes the socket if we are killed */
	int64_t idle_ms;
	TAILQ_HEAD(, visitor) visitors;
	TAILQ_HEAD(compartments, compartment) compartments;
	struct compartment *first;
	struct host_lists hosts; /* that the proxy is using */
	struct buf ungranted;	 /* the same without grants, if it has any */
	struct shared_index *index;
	struct strv published; /* "HOSTPORT:PORT" */
	struct {
		VEC_OF(struct owner);
	} owners;
	struct host_delegate delegate;
	TAILQ_HEAD(, relayed_question) questions;
	int32_t questions_asked;
	uint64_t commands; /* so far */
	bool ending;
};

/* server.c */
void server_main(struct daemon *);
/* Tells the running commands why, and leaves the event loop. */
void server_end(struct server *, const char *why, ...) PRINTF(2, 3);
/* Starts or stops the idle timer, after anything has started or ended. */
void server_check_idle(struct server *);
/* Looks for servers inside for as long as a command has a terminal. */
void server_check_terminals(struct server *);
int server_add_owner(struct server *, pid_t, struct error *);

/* visitor.c */
void visitor_accept(int listener, short what, void *server);
/* Reads and handles one message.  Returns its type, or 0 if there is no more.
 */
uint32_t visitor_read(struct visitor *);
void visitor_free(struct visitor *);
/* Gives up on a command that has stopped reading.  False if not sent. */
bool visitor_send(struct visitor *, const struct message *);
void visitor_tell(struct visitor *, const char *, ...) PRINTF(2, 3);

/* blame.c: passes a record or a NAMED_TEXT to the commands that it concerns. */
void blame_deliver(const struct message *, void *server);
/* For culprit_use_finder. */
void blame_connection(struct culprit *, void *server);
/* The running command that the culprit descends from, or NULL. */
const struct visitor *blame_trace(
    const struct server *, const struct culprit *);

/* admit.c: answers NAMED_JOIN, whose descriptor is for the job's leader. */
void admit_command(struct visitor *, struct message *);

/* host_grants.c */
/* Puts a joining command's host lists into force. */
int host_grants_admit(const struct visitor *, struct error *);
/* After a command has ended, gives up the hosts that only it was allowed. */
void host_grants_release(struct server *);
proxy_screen host_grants_screen;

/* compartment.c */
/* Takes the outline, and the handle's lists and socket. */
struct compartment *compartment_new(
    struct server *, struct strv *outline, struct sandbox_handle *);
bool compartment_is_busy(const struct compartment *);
/* Kills its processes.  Returns how many there were, or -1. */
int compartment_clear(struct compartment *);
/* If it has no process, lets go of what only a process needs. */
void compartment_rest(struct compartment *);
/* Gives up a further compartment whose init has died.  False if none has. */
bool compartment_drop_lost(struct server *);
/* Sends its keeper a message, and waits for the echo. */
int compartment_call_keeper(struct compartment *, const struct message *);
/* Hangs up on its init and its keeper, who then take it down. */
void compartment_free(struct compartment *);

/* questions.c: relays questions about hosts to a command that can ask. */
void questions_init(struct server *);
void questions_answer(struct visitor *, const struct message *);
/* Refuses what the command was asked and did not answer. */
void questions_abandon(struct visitor *);
