/* What the seccomp filter refuses and traps, as BPF. */
#pragma once

#include <stdint.h>

#include "util/buf.h"
#include "util/error.h"

#ifdef __s390__
#define CLONE_FLAGS_ARG 1
#else
#define CLONE_FLAGS_ARG 0
#endif

/* The flags with which GNU rm enters a directory. */
#define SECCOMP_RULES_RM_OPEN \
	(O_DIRECTORY | O_NOFOLLOW | O_NOCTTY | O_NONBLOCK | O_CLOEXEC)

/* A variant is a set of these.  The last two exclude each other. */
enum {
	FILTER_USER_NAMESPACES = 1 << 0, /* allow new ones */
	FILTER_EXPLAIN = 1 << 1,	 /* trap every file call */
	FILTER_BIND = 1 << 2,		 /* trap bind, for localhost forwards */
	FILTER_GUARD = 1 << 3,		 /* trap the file calls that write */
	FILTER_BROKER = 1 << 4,		 /* trap every connect */
	FILTER_NO_UNIX = 1 << 5,	 /* refuse new Unix sockets */

	FILTER_NAMES =
	    FILTER_EXPLAIN | FILTER_GUARD, /* refused sockets are named */
	FILTER_TRAPS =
	    FILTER_EXPLAIN | FILTER_BIND | FILTER_GUARD | FILTER_BROKER,
	FILTER_VARIANTS = FILTER_NO_UNIX + FILTER_BROKER,

	/* These are rare, so they are compiled on demand. */
	FILTER_GIT_INDEX = FILTER_NO_UNIX << 1, /* trap git's opening of it */
	FILTER_HELD = FILTER_GIT_INDEX << 1,	/* trap every deletion */
	FILTER_GIT_STAT = FILTER_HELD << 1,	/* trap git's lstat(2) */
	FILTER_RARE = FILTER_GIT_INDEX | FILTER_HELD | FILTER_GIT_STAT,

	/* For sbx-notify alone: the filter is that of linux/landlock. */
	FILTER_BARE = FILTER_GIT_STAT << 1, /* there is no namespace */
	/* Landlock lets a hidden path be read. */
	FILTER_BARE_READS = FILTER_BARE << 1,
	FILTER_BARE_EXPLAIN = FILTER_BARE << 2, /* trap every open */
	FILTER_BARE_SIGNALS = FILTER_BARE << 3, /* Landlock has no scopes */
};

/* The other ABI that this machine's programs may use, or 0. */
uint32_t seccomp_rules_compat_arch(void);

/* Appends the variant's instructions.  Takes a millisecond or two. */
int seccomp_rules_compile(unsigned variant, struct buf *, struct error *);

/*
 * The same, from tools/prefilter.c at build time: variant v lies between
 * offsets v and v + 1.  A cross-compiled program has only empty ones.
 */
extern const unsigned char seccomp_rules_code[];
extern const unsigned seccomp_rules_offsets[FILTER_VARIANTS + 1];
