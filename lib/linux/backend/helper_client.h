/* The monitor's side of the mount helper, sbx-mount. */
#pragma once

#include "linux/mount/helper.h"
#include "util/ipc.h"

struct helper;

/* What the helper has made once the sandbox is complete.  The caller's. */
struct helper_work {
	pid_t init;
	int ruleset;	   /* Landlock's, or -1 */
	struct fds notify; /* enum notify_entry, if the task was for_notify */
	struct fds safer;  /* for each inherited descriptor: another, or -1 */
	struct fds network;
	struct strv
	    *caches; /* the caller's list, for those that have a layer */
};

struct helper *helper_start(const struct helper_task *, struct error *);
/* Waits for it.  The init's hello, if it ever comes, is left unread. */
int helper_await(struct helper *, struct helper_work *, struct error *);

/* A non-blocking socket in the sandbox's network namespace, or -1 and errno. */
int helper_socket(void *helper, int domain, int type, int protocol);

/* As show and withdraw in review/held.h. */
int helper_show(void *helper, const char *source, const char *path);
void helper_withdraw(void *helper);
/* An overlay keeps each answer that it has had from the host's directory. */
void helper_refresh(const struct helper *, bool alone);

/* Outside a request, this is readable only when the helper has died. */
int helper_fd(const struct helper *);

/*
 * Has it end the sandbox, unless its processes are all reaped, and remove the
 * placeholders.  Prints what it has to say, and frees.  False if it had died.
 */
bool helper_finish(struct helper *, bool all_reaped);
