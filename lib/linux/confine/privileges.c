#include <sys/mman.h>
#include <sys/prctl.h>

#include <endian.h>
#include <errno.h>
#include <linux/capability.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <seccomp.h>
#include <string.h>
#include <unistd.h>

#include "linux/confine/privileges.h"
#include "util/alloc.h"

#define LOAD(offset) \
	((struct sock_filter)BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offset))
#define KEEP_BITS(mask) \
	((struct sock_filter)BPF_STMT(BPF_ALU | BPF_AND | BPF_K, mask))
#define SKIP_UNLESS(value, count)      \
	((struct sock_filter)BPF_JUMP( \
	    BPF_JMP | BPF_JEQ | BPF_K, value, 0, count))
#define SKIP_IF(value, count)          \
	((struct sock_filter)BPF_JUMP( \
	    BPF_JMP | BPF_JEQ | BPF_K, value, count, 0))
#define SKIP_IF_ABOVE(value, count)    \
	((struct sock_filter)BPF_JUMP( \
	    BPF_JMP | BPF_JGT | BPF_K, value, count, 0))
#define RETURN(action) ((struct sock_filter)BPF_STMT(BPF_RET | BPF_K, action))

#define NUMBER_AT offsetof(struct seccomp_data, nr)
#define LOW_WORD_AT (BYTE_ORDER == BIG_ENDIAN ? 4 : 0)
#define BLOCK_ROWS 8
#define ROW_INSTRUCTIONS 9 /* at most, with those of its block */
#define OTHER_INSTRUCTIONS 5

/* What the C library and the sanitizers call unasked. */
static const struct allowed_call harmless[] = {
#ifdef SYS_mmap2
	ALLOW_IF_BITS(mmap2, 3, MAP_SHARED, 0),
#else
	ALLOW_IF_BITS(mmap, 3, MAP_SHARED, 0),
#endif
#ifdef SYS_futex_time64
	ALLOW(futex_time64),
	ALLOW(clock_gettime64),
	ALLOW(clock_nanosleep_time64),
	ALLOW(sigreturn),
#endif
	ALLOW(brk),
	ALLOW(munmap),
	ALLOW(mremap),
	ALLOW(mprotect),
	ALLOW(madvise),
	ALLOW(futex),
	ALLOW(rt_sigaction),
	ALLOW(rt_sigprocmask),
	ALLOW(rt_sigreturn),
	ALLOW(sigaltstack),
	ALLOW(restart_syscall),
	ALLOW(clock_gettime),
	ALLOW(gettimeofday),
	ALLOW(clock_nanosleep),
	ALLOW(nanosleep),
	ALLOW(sched_yield),
	ALLOW(sched_getaffinity),
	ALLOW(getpid),
	ALLOW(gettid),
	ALLOW(getrandom),
	ALLOW(close),
	ALLOW(exit),
	ALLOW(exit_group),
};

static int
set_capabilities(uint64_t kept, uint64_t used)
{
	struct __user_cap_header_struct header = { _LINUX_CAPABILITY_VERSION_3,
		0 };
	struct __user_cap_data_struct sets[_LINUX_CAPABILITY_U32S_3];

	if (syscall(SYS_capget, &header, sets) < 0)
		return -1;
	for (size_t i = 0; i < NITEMS(sets); i++) {
		sets[i].permitted &= (uint32_t)(kept >> 32 * i);
		sets[i].effective =
		    sets[i].permitted & (uint32_t)(used >> 32 * i);
		sets[i].inheritable = 0;
	}
	return (int)syscall(SYS_capset, &header, sets);
}

int
privileges_keep_capabilities(uint64_t wanted)
{
	if (set_capabilities(wanted, wanted) < 0)
		return -1;
	/* With no_new_privs, not even root's exec brings one back. */
	return prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0);
}

int
privileges_use_capabilities(uint64_t wanted)
{
	return set_capabilities(UINT64_MAX, wanted);
}

/* The call's number is in the accumulator before and after each row. */
static struct sock_filter *
add_row(struct sock_filter *next, const struct allowed_call *call)
{
	*next++ = SKIP_UNLESS(call->number, call->mask ? 5 : 1);
	if (call->mask != 0) {
		*next++ = LOAD((uint32_t)(offsetof(struct seccomp_data, args) +
		    sizeof(uint64_t) * call->arg + LOW_WORD_AT));
		*next++ = KEEP_BITS(call->mask);
		*next++ = SKIP_UNLESS(call->value, 1);
	}
	*next++ = RETURN(SECCOMP_RET_ALLOW);
	if (call->mask != 0)
		*next++ = LOAD(NUMBER_AT);
	return next;
}

/*
 * Loading a filter runs it on every call number, so sorted rows go in blocks
 * that a greater number skips.  The last row's number may go on in the next.
 */
static struct sock_filter *
add_block(
    struct sock_filter *next, const struct allowed_call *rows, size_t count)
{
	struct sock_filter *start = next++;
	uint32_t last = rows[count - 1].number;

	for (size_t i = 0; i < count; i++)
		next = add_row(next, &rows[i]);
	*next++ = SKIP_IF(last, 1);
	*next++ = RETURN(SECCOMP_RET_ERRNO | ENOSYS);
	*start = SKIP_IF_ABOVE(last, (uint8_t)(next - start - 1));
	return next;
}

static int
by_number(const void *left, const void *right)
{
	uint32_t a = ((const struct allowed_call *)left)->number;
	uint32_t b = ((const struct allowed_call *)right)->number;

	return (a > b) - (a < b);
}

/* libseccomp would take a millisecond of every start to compile this. */
int
privileges_allow_only(const struct allowed_call *calls, size_t count)
{
	size_t total = count + NITEMS(harmless);
	autofree struct allowed_call *rows = xcalloc(total, sizeof(*rows));
	autofree struct sock_filter *code = xcalloc(
	    total * ROW_INSTRUCTIONS + OTHER_INSTRUCTIONS, sizeof(*code));
	struct sock_filter *next = code;

	memcpy(rows, calls, count * sizeof(*rows));
	memcpy(rows + count, harmless, sizeof(harmless));
	qsort(rows, total, sizeof(*rows), by_number);
	*next++ = LOAD(offsetof(struct seccomp_data, arch));
	*next++ = SKIP_IF(seccomp_arch_native(), 1);
	*next++ = RETURN(SECCOMP_RET_ERRNO | ENOSYS);
	*next++ = LOAD(NUMBER_AT);
	for (size_t i = 0; i < total; i += BLOCK_ROWS)
		next = add_block(next, rows + i,
		    total - i < BLOCK_ROWS ? total - i : BLOCK_ROWS);
	*next++ = RETURN(SECCOMP_RET_ERRNO | ENOSYS);

	struct sock_fprog program = { (unsigned short)(next - code), code };
	if (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) < 0)
		return -1;
	return (int)syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER,
	    SECCOMP_FILTER_FLAG_SPEC_ALLOW, &program);
}
