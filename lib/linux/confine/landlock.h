/*
 * Landlock: the wall behind the guard, a second one behind the read-only
 * mounts, and the first for host Unix sockets.
 */
#pragma once

#include "policy/policy.h"

/* 0 where the kernel has none. */
int landlock_abi(void);
/* Whether this run gets a ruleset. */
bool landlock_usable(const struct settings *);
bool landlock_covers_truncate(void);
/* Whether it can keep signals and abstract sockets within a domain. */
bool landlock_has_scopes(void);
/* Whether we may trace a thread, which Landlock confines.  Sets errno. */
bool landlock_lets_trace(pid_t);
/* Whether, in this run, it keeps the command from the host's Unix sockets. */
bool landlock_guards_sockets(const struct settings *);

enum landlock_right {
	LANDLOCK_CHANGE,    /* anything, at or under a path */
	LANDLOCK_UNTRAPPED, /* what the guard leaves alone: deleting, binding */
	LANDLOCK_WRITE,	    /* only the contents of what exists */
	LANDLOCK_READ,	    /* files and listings, at or under a path */
	LANDLOCK_BIND,	    /* making a Unix socket */
	LANDLOCK_CONNECT,   /* a Unix socket of the host */
};

/* Sets *ruleset, to -1 if there is none, with the allowed sockets in it. */
int landlock_new(const struct policy *, int *ruleset, struct error *);
/*
 * A ruleset that refuses writing, with the scopes if the kernel has them.  A
 * strict one refuses reading too, and TCP if it can.  Returns -1 and errno.
 */
int landlock_new_scoped(bool strict);
/* These do nothing for a ruleset of -1.  They fail with errno. */
int landlock_grant(int ruleset, int fd, enum landlock_right);
int landlock_enforce(int ruleset);
