/* Owning, opening, reading and writing descriptors.  Failures set errno. */
#pragma once

#include <sys/types.h>

#include "util/buf.h"

/* Closes a descriptor when its scope ends, unless fd_take has moved it out. */
#define autoclose __attribute__((cleanup(fd_close), unused))

/* Closes *fd unless it is negative, sets it to -1, and keeps errno. */
void fd_close(int *fd);
/* The same, after releasing a flock(2) that a forked child would keep. */
void fd_unlock(int *fd);
/* Returns *fd and sets it to -1, so that the caller now owns it. */
int fd_take(int *fd);

/* These two retry after EINTR, EAGAIN and short counts. */
int fd_write_all(int fd, const void *, size_t);
/* Appends up to end of file.  Fails with EFBIG past max bytes. */
int fd_read_all(int fd, size_t max, struct buf *);

int fd_set_nonblocking(int fd);
/* Raises our soft RLIMIT_NOFILE as far as it will go. */
void fd_raise_limit(void);

/* Close-on-exec.  Each platform has its own fd_open.c. */
int fd_pipe(int fds[2]);
int fd_socketpair(int fds[2]); /* Unix stream */
/* Close-on-exec and non-blocking. */
int fd_socket(int domain, int type);
int fd_accept(int listener);
