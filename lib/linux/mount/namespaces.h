/* The helper's way into the sandbox's namespaces, from outside. */
#pragma once

#include "linux/launch/bwrap.h"

struct namespaces {
	pid_t pid;  /* the init's */
	int init;   /* a pidfd for it */
	int inside; /* the sandbox's mount namespace */
	int host;   /* a private copy of the host's, which we may change */
};

/* Finds the process that will become the init. */
int namespaces_find(
    struct namespaces *, const struct bwrap *, int *net, struct error *);
/*
 * Joins the user and network namespaces, and makes host the current mount
 * namespace.  Returns once bubblewrap has mapped our ids and raised loopback.
 */
int namespaces_join(struct namespaces *, int net, struct error *);
/*
 * Has the sandbox number its processes from a place of its own, where the host
 * allows it.  Otherwise every run's command is process 2, and parallel scripts
 * share a file such as tmp.$$.  The caller must not fork afterwards.
 */
void namespaces_spread_pids(const struct namespaces *);
/* Changes mount namespace, to inside or host. */
int namespaces_enter(int mounts, struct error *);

/* Kills the init, and so every process, and waits until the last has gone. */
void namespaces_end(const struct namespaces *);
