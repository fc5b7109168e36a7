/*
 * A back end is one way to confine a command, as a table of functions that is
 * chosen at run time.  It starts "sbx-run INIT_FLAG FD [NAME]" inside, where FD
 * is one end of a Unix stream socket.  That process, the init (init/init.h),
 * says hello and waits.  The monitor then sends it the command over the socket.
 */
#pragma once

#include "job/job.h"
#include "policy/policy.h"
#include "util/buf.h"

#define INIT_FLAG "--internal-init"
#define BACKEND_AUTO "auto"

enum readiness {
	BACKEND_READY,
	BACKEND_UNAVAILABLE, /* on this host; err gives cause and fix */
	BACKEND_FAILED,
};

struct sandbox;

/* A back end that this platform can only describe has no prepare. */
struct backend {
	const char *name;
	const struct features *features;

	/* What is known at once to keep it from running here.  May be NULL. */
	const char *(*obstacle)(void);
	/* Prints what prepare would do, for --dry-run. */
	int (*describe)(
	    const struct policy *, const struct job *, struct error *);
	/* Fails if it cannot honour a setting or an option.  May be NULL. */
	int (*check)(
	    const struct policy *, const struct options *, struct error *);
	/* 1 if it will judge each write by name, else 0; or -1.  May be NULL.
	 */
	int (*guards)(const struct settings *, struct error *);
	/* Adds the programs that it runs, to be protected.  May be NULL. */
	void (*programs)(const struct settings *, struct strv *);

	/* These run in the monitor, in this order. */

	/*
	 * Returns the sandbox's state, and may start what needs no policy.  It
	 * never fails: prepare reports what went wrong.
	 */
	void *(*begin)(const struct context *);
	/* Waits for what begin started, and says if it failed.  May be NULL. */
	bool (*began_badly)(void *state, const struct settings *);
	/*
	 * Makes the sandbox, with the init waiting in it and the proxy
	 * listening, and fills in its handle.  It may replace descriptors with
	 * safer ones.
	 */
	enum readiness (*prepare)(
	    struct sandbox *, struct inherited_fds *, struct error *);
	/* The init is about to start the command.  Takes lock_down's reply. */
	int (*started)(struct sandbox *, int reply, struct error *);
	/*
	 * Whether a process of the sandbox might be polling for terminal input.
	 * When none can be, typed-ahead lines are left for the user's shell.
	 */
	bool (*may_poll)(pid_t init);
	/* As in linux/os/filters.h.  May be NULL. */
	uint64_t (*filter_progress)(pid_t init, ino_t except);
	/* Adds a "HOSTPORT:PORT" of --publish to a running one.  May be NULL.
	 */
	int (*publish)(struct sandbox *, const char *ports, struct error *);
	/*
	 * A command is about to join a named sandbox, alone or beside others.
	 * Catches up with the host.  May be NULL.
	 */
	void (*before_command)(struct sandbox *, bool alone);
	/* Whether to point out an unpublished server from now.  May be NULL. */
	void (*look_for_servers)(struct sandbox *, bool wanted);
	/* Whether after_command would come too soon to know all.  May be NULL.
	 */
	bool (*has_backlog)(const struct sandbox *);
	/*
	 * A command of a named sandbox has ended.  Says and stores now what
	 * finish would at the end of a plain run.  What was refused before
	 * began, by clock_ms, is not this command's.  May be NULL.
	 */
	void (*after_command)(struct sandbox *, bool failed, int64_t began);
	/* A named sandbox is idle, until before_command.  May be NULL. */
	void (*rest)(struct sandbox *);
	/* Ends what is left of the sandbox, cleans up, and frees the state. */
	void (*finish)(struct sandbox *);

	/* These run in the init, in this order. */

	/* Keeps the command from reading or steering the init. */
	int (*shield_init)(struct error *);
	/* Gives up the last privileges.  May set *reply to a descriptor. */
	int (*lock_down)(
	    struct view lockdown, int fd, int *reply, struct error *);
	/* In the command's process, with that fd.  Sets errno.  May be NULL. */
	int (*enter_command)(int fd);
	/*
	 * Kills every process that the command left, and waits for them.
	 * Returns how many it is known to have killed.
	 */
	int (*kill_all)(pid_t command);
	/* In place of kill(2).  May be NULL. */
	int (*signal)(pid_t, int number);
};

/* This platform's back ends: the default first, and NULL last. */
extern const struct backend *const backend_table[];

/* The back end of that name, or NULL.  A NULL name gives the default. */
const struct backend *backend_find(const char *name);
/* The back end that could run here in place of the default, or NULL. */
const struct backend *backend_spare(void);
/* The one for a value of sandbox.backend, or NULL if this platform lacks it. */
const struct backend *backend_choose(const char *name);
