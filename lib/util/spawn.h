/* The one way that we start a program outside the sandbox. */
#pragma once

#include <sys/types.h>

#include "util/buf.h"

#define SPAWN_FDS_MAX 8

struct spawn {
	const char *program; /* an absolute path, or NULL if argv[0] is one */
	char *const *argv;
	char *const *env; /* NULL for an empty environment */
	/* The child's descriptors, from 0 up; -1 gives it /dev/null. */
	const int *fds;
	int fd_count;
	bool same_group; /* and so our session */
	/* Leaves every signal blocked, so that none can stop or end it. */
	bool block_signals;
	/*
	 * The child's last step before execve(2), or NULL.  It may share our
	 * memory, so it must only make system calls.  Fails with -1 and errno.
	 */
	int (*prepare)(void *);
	void *arg;
};

/*
 * Starts the program in /, in a session of its own, with default signal
 * actions and no other descriptor.  Returns -1 and sets errno if it could not
 * be executed.
 */
pid_t spawn_start(const struct spawn *);
/* The wait status, or -1 and errno. */
int spawn_wait(pid_t);

/*
 * Starts a program, given its arguments up to a NULL, and returns its wait
 * status.  Appends its stdout and stderr to output.  If it cannot be executed,
 * output says why and the status is that of exit(127).
 */
int spawn_run(struct buf *output, ...) __attribute__((sentinel));
/*
 * Runs a program with our environment, and appends at most max bytes of its
 * stdout.  Fails unless it exits with 0.
 */
int spawn_read(char *const *argv, size_t max, struct buf *output);
