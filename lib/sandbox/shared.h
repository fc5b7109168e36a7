/*
 * The platform's part of a sandbox that several commands share (named/named.h).
 * It is in linux/named and linux/os/descendants.c, or in darwin/shared.c.
 */
#pragma once

#include "report/culprit.h"
#include "sandbox/sandbox.h"

struct pids {
	VEC_OF(pid_t);
};

/*
 * Whether a sandbox has its own network, processes and /tmp.  If so, a further
 * compartment enters the first one's.  If not, it is a whole sandbox.
 */
extern const bool shared_namespaces;

/* These run in the server. */

/* Whether the socket's peer is our user, and is in no namespace of its own. */
bool shared_trusts_peer(int socket);
/* A descriptor that becomes readable when the process ends, or -1 and errno. */
int shared_watch_process(pid_t);
/* Adds the culprit's process and its ancestors, as they are numbered inside. */
void shared_ancestry(pid_t init, const struct culprit *, struct pids *);
/* How many of our own threads outside also count against RLIMIT_NPROC. */
size_t shared_count_guards(size_t compartments);
/* Whether other compartments can be kept out of one that has this policy. */
bool shared_separates(const struct policy *);
/* Hides the one list of paths in init's compartment, and protects the other. */
int shared_restrict(pid_t init, const struct strv *hidden,
    const struct strv *read_only, struct error *);

struct shared_index;

/*
 * Answers a search from an index, which starts as NULL.  It grows on the event
 * loop, so the first answers leave most of the tree unknown.
 */
void shared_index_find(
    struct shared_index **, struct event_base *, struct name_search *);

/* These run in a command that joins. */

struct shared_streams;

/* Replaces descriptors with safer ones, as a back end's prepare does. */
struct shared_streams *shared_streams_open(
    const struct sandbox *, struct inherited_fds *, struct error *);
/* Once the job's leader has its copies. */
void shared_streams_start(struct shared_streams *);
/* Once the command has ended.  Does nothing with NULL. */
void shared_streams_close(struct shared_streams *);

/* Like a back end's may_poll, for the processes of this leader's job. */
bool shared_job_may_poll(pid_t leader);

/* Asks to learn who sends the next message on the socket. */
void shared_expect_sender(int socket);
/* Reads that message, an INIT_HELLO.  Returns its sender's pid, or -1. */
pid_t shared_await_sender(int socket);

/* These run in the init, and in a job's leader. */

/* Makes us the parent of our orphaned descendants, if the platform can. */
void shared_adopt_orphans(void);
/* Signals what we started.  For SIGKILL, waits until all of it has gone. */
void shared_signal_descendants(int number);
/* Kills what is left of a session whose leader has died, and is not reaped. */
void shared_kill_session(pid_t session);
/* How many live processes these leaders of ours have started. */
size_t shared_count_processes(const struct pids *leaders);
/* How many processes below that one run a program of this name; 0 on macOS. */
int shared_count_named(pid_t ancestor, const char *name);
/* How many of the sandbox's threads count against RLIMIT_NPROC already. */
size_t shared_count_threads(void);
/* Whether a leader must stay, because no other process can find its job. */
bool shared_leader_is_needed(void);
