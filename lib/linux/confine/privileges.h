/*
 * How our own processes give up what they no longer need.  Each step applies to
 * the calling thread and to whatever it starts afterwards, and cannot be
 * undone.  Failures return -1 and set errno.
 */
#pragma once

#include <sys/syscall.h>

#include <sched.h>
#include <stddef.h>
#include <stdint.h>

#include "linux/confine/seccomp_rules.h"

/* A system call that is allowed when (argument number arg & mask) == value. */
struct allowed_call {
	int number;
	unsigned arg;
	uint32_t mask, value; /* of the argument's low 32 bits */
};

#define ALLOW(call)                 \
	{                           \
		SYS_##call, 0, 0, 0 \
	}
#define ALLOW_IF(call, arg, value)                 \
	{                                          \
		SYS_##call, arg, UINT32_MAX, value \
	}
#define ALLOW_IF_BITS(call, arg, mask, value) \
	{                                     \
		SYS_##call, arg, mask, value  \
	}

/* A row that allows nothing, for a call that this architecture lacks. */
#define ALLOW_NOTHING       \
	{                   \
		-1, 0, 0, 0 \
	}

/* open, poll, mkdir and the like, which arm64 and later ports do without. */
#ifdef SYS_open
#define ALLOW_LEGACY(call) ALLOW(call)
#define ALLOW_LEGACY_IF_BITS(call, arg, mask, value) \
	ALLOW_IF_BITS(call, arg, mask, value)
#else
#define ALLOW_LEGACY(call) ALLOW_NOTHING
#define ALLOW_LEGACY_IF_BITS(call, arg, mask, value) ALLOW_NOTHING
#endif

/* Each of these is every call that a C library may use for one function. */
#ifdef SYS_fcntl64
#define ALLOW_FCNTL(command) ALLOW_IF(fcntl64, 1, command)
#define ALLOW_POLL ALLOW(ppoll), ALLOW(ppoll_time64), ALLOW_LEGACY(poll)
#define ALLOW_STAT \
	ALLOW(statx), ALLOW(fstat64), ALLOW(fstatat64), ALLOW(fstatfs64)
#else
#define ALLOW_FCNTL(command) ALLOW_IF(fcntl, 1, command)
#define ALLOW_POLL ALLOW(ppoll), ALLOW_LEGACY(poll)
#define ALLOW_STAT                                                     \
	ALLOW(statx), ALLOW(fstat), ALLOW(newfstatat), ALLOW(fstatfs), \
	    ALLOW_LEGACY(stat), ALLOW_LEGACY(lstat)
#endif

/* pthread_create(3), which falls back on clone when clone3 gives ENOSYS. */
#define ALLOW_THREADS                                                      \
	ALLOW_IF_BITS(clone, CLONE_FLAGS_ARG, CLONE_THREAD, CLONE_THREAD), \
	    ALLOW(set_robust_list), ALLOW(rseq)

#define CAPABILITY(number) (UINT64_C(1) << (number))

/* Keeps only the capabilities whose bits are set, and sets no_new_privs. */
int privileges_keep_capabilities(uint64_t wanted);
/* Of those, makes only these effective.  This step alone can be undone. */
int privileges_use_capabilities(uint64_t wanted);

/*
 * Sets no_new_privs and a seccomp allow list.  Any other call, and any call of
 * another ABI, fails with ENOSYS.  A call may have several rows.  The calls
 * that reach nothing outside the process are always allowed: private memory,
 * futexes, signal masks and handlers, clocks, sleeping, close and exit.
 */
int privileges_allow_only(const struct allowed_call *, size_t count);
