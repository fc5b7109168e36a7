/*
 * A thread that waits in a trapped call.  Its memory and descriptors can change
 * at any moment, so a check counts only for a copy.  Failures set errno.
 */
#pragma once

#include <sys/socket.h>
#include <sys/types.h>

#include <linux/seccomp.h>
#include <stdbool.h>
#include <stdint.h>

#include "util/vec.h"

/* From Linux 6.6, which is newer than some distributions' headers. */
#ifndef SECCOMP_IOCTL_NOTIF_SET_FLAGS
#define SECCOMP_IOCTL_NOTIF_SET_FLAGS SECCOMP_IOW(4, __u64)
#define SECCOMP_USER_NOTIF_FD_SYNC_WAKE_UP 1UL
#endif

struct target {
	int listener;
	uint64_t id;
	pid_t thread;
	bool in_streak; /* it has made the last several calls */
};

/* Whether it still waits.  If so, its number has not been reused. */
bool target_waits(const struct target *);
/* Whether a signal has come that it cannot handle until it is answered. */
bool target_signalled(const struct target *);

/* Whether its program has a name that this pattern matches. */
bool target_runs(const struct target *, const char *program);
/* Adds the words of its command line, which it can forge. */
int target_arguments(const struct target *, struct strv *);
/* The number of its process, or 0. */
pid_t target_process(const struct target *);
pid_t target_parent(const struct target *);

int target_read(const struct target *, uint64_t at, void *out, size_t len);
/* Fails with ENAMETOOLONG if there is no NUL in size bytes. */
int target_read_string(
    const struct target *, uint64_t at, char *out, size_t size);
/* Copies a socket address, and fills the rest with zeros. */
int target_read_address(const struct target *, uint64_t at, uint64_t len,
    struct sockaddr_storage *);
int target_write(const struct target *, uint64_t at, void *data, size_t len);
int target_open_pidfd(const struct target *);
int target_copy_fd(const struct target *, int number);
/* Opens an entry of its directory in /proc. */
int target_open(const struct target *, const char *name, int flags);
/* Whether it has every descriptor that its limit allows.  False if unknown. */
bool target_is_out_of_fds(const struct target *);
/* Whether size is above its RLIMIT_FSIZE.  False if unknown. */
bool target_exceeds_file_size(const struct target *, int64_t size);
/* Gives it a copy of our descriptor, and returns its number for that. */
int target_give_fd(const struct target *, int fd, bool close_on_exec);
/* The same, in place of the one that has this number. */
int target_replace_fd(
    const struct target *, int number, int fd, bool close_on_exec);
/* As target_give_fd, and ends the call with that number. */
int target_answer_fd(const struct target *, int fd, bool close_on_exec);

/* ERESTARTSYS: EINTR or a restart, as the signal's handler asks. */
#define TARGET_RESTART 512

/* Ends the call with a result. */
void target_return(const struct target *, int result);
/* Ends the call with 0 or an errno. */
void target_answer(const struct target *, int error);
/* Lets the kernel make the call, with whatever its arguments point to then. */
void target_continue(const struct target *);

#define TARGET_CONTINUE (-1)
/* One of the last two, by a result that is 0, an errno or TARGET_CONTINUE. */
void target_conclude(const struct target *, int result);
