#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/syscall.h>

#include <netinet/in.h>
#include <netinet/tcp.h>

#include <endian.h>
#include <errno.h>
#include <fcntl.h>
#include <linux/filter.h>
#include <linux/netlink.h>
#include <sched.h>
#include <seccomp.h>
#include <signal.h>
#include <unistd.h>

#include "linux/confine/file_syscalls.h"
#include "linux/confine/seccomp_filter.h"
#include "linux/confine/seccomp_rules.h"
#include "linux/landlock/filter.h"
#include "util/vec.h"

#define ALLOW SECCOMP_RET_ALLOW
#define TRAP SECCOMP_RET_USER_NOTIF
#define FAIL(code) (SECCOMP_RET_ERRNO | (code))
#define IGNORE FAIL(0)

#define LOW(n)                                                               \
	((uint32_t)offsetof(struct seccomp_data, args) + 8 * (uint32_t)(n) + \
	    (BYTE_ORDER == BIG_ENDIAN ? 4 : 0))
/* clang-format off */
#define IS(n, value) { LOW(n), UINT32_MAX, value }
#define HIGH_IS(n, value) { LOW(n) ^ 4, UINT32_MAX, value }
#define HAS(n, bit) { LOW(n), bit, bit }
#define TYPE_IS(type) { LOW(1), 0xf, type }
#define IOCTL_IS(type, number) { LOW(1), 0xffff, (type) << 8 | (number) }
#define BELOW_512(n) { LOW(n), ~511U, 0 }
#define PLAIN_FLAGS (O_CLOEXEC | O_LARGEFILE | O_NOCTTY | O_NONBLOCK)
#define PLAIN_READ(n) { LOW(n), ~(uint32_t)PLAIN_FLAGS, 0 }
#define FROM_CWD IS(0, (uint32_t)AT_FDCWD)
#define ALWAYS { { 0 } }
/* clang-format on */

/* From Linux 5.1 on, every architecture numbers new calls alike. */
#define NEW_CALL(number) (SYS_pidfd_open - 434 + (number))
#define FIRST_CALL NEW_CALL(0)
#define BLOCK_CALLS 48
#define FCHMODAT2 NEW_CALL(452)
#define SETXATTRAT NEW_CALL(463)

/* The first row that matches decides. */
static const struct call_row {
	const char *call;
	uint32_t action;
	struct call_test {
		uint32_t offset, mask, value;
	} tests[2];
} rows[] = {
	/* sbx-notify makes each stream socket, and connects it. */
	{ "socket", ALLOW, { IS(0, AF_NETLINK), IS(2, NETLINK_ROUTE) } },
	{ "socket", TRAP, ALWAYS },
	{ "connect", TRAP, ALWAYS },
	{ "bind", TRAP, ALWAYS },
	{ "listen", TRAP, ALWAYS },
	{ "socketpair", ALLOW, { IS(0, AF_UNIX), TYPE_IS(SOCK_STREAM) } },
	{ "socketpair", ALLOW, { IS(0, AF_UNIX), TYPE_IS(SOCK_SEQPACKET) } },
	{ "socketpair", TRAP, { IS(0, AF_UNIX), TYPE_IS(SOCK_DGRAM) } },
	{ "socketpair", FAIL(EPERM), ALWAYS },
	{ "socketcall", FAIL(ENOSYS), ALWAYS },
	/* TCP Fast Open connects without connect(2). */
	{ "sendto", FAIL(EOPNOTSUPP), { HAS(3, MSG_FASTOPEN) } },
	{ "sendmsg", FAIL(EOPNOTSUPP), { HAS(2, MSG_FASTOPEN) } },
	{ "sendmmsg", FAIL(EOPNOTSUPP), { HAS(3, MSG_FASTOPEN) } },
	{ "setsockopt", FAIL(EOPNOTSUPP),
	    { IS(1, IPPROTO_TCP), IS(2, TCP_FASTOPEN_CONNECT) } },
	/* These keep other processes from the servers inside. */
	{ "setsockopt", FAIL(EPERM),
	    { IS(1, IPPROTO_TCP), IS(2, TCP_MD5SIG) } },
	{ "setsockopt", FAIL(EPERM),
	    { IS(1, IPPROTO_TCP), IS(2, TCP_MD5SIG_EXT) } },
	/* glibc and Java insist on these, and a UDP socket is a Unix one. */
	{ "setsockopt", IGNORE, { IS(1, IPPROTO_IP), IS(2, IP_RECVERR) } },
	{ "setsockopt", IGNORE, { IS(1, IPPROTO_IPV6), IS(2, IPV6_RECVERR) } },
	{ "setsockopt", IGNORE,
	    { IS(1, IPPROTO_IPV6), IS(2, IPV6_MULTICAST_HOPS) } },
	/* Others set a source route, or announce a multicast group. */
	{ "setsockopt", ALLOW, { IS(1, IPPROTO_IP), IS(2, IP_TOS) } },
	{ "setsockopt", ALLOW, { IS(1, IPPROTO_IP), IS(2, IP_TTL) } },
	{ "setsockopt", ALLOW, { IS(1, IPPROTO_IP), IS(2, IP_MTU_DISCOVER) } },
	{ "setsockopt", ALLOW, { IS(1, IPPROTO_IP), IS(2, IP_FREEBIND) } },
	{ "setsockopt", ALLOW,
	    { IS(1, IPPROTO_IP), IS(2, IP_BIND_ADDRESS_NO_PORT) } },
	{ "setsockopt", ALLOW, { IS(1, IPPROTO_IP), IS(2, IP_RECVTOS) } },
	{ "setsockopt", ALLOW, { IS(1, IPPROTO_IP), IS(2, IP_RECVTTL) } },
	{ "setsockopt", FAIL(ENOPROTOOPT), { IS(1, IPPROTO_IP) } },
	{ "setsockopt", TRAP, { IS(1, IPPROTO_IPV6), IS(2, IPV6_V6ONLY) } },
	{ "setsockopt", ALLOW, { IS(1, IPPROTO_IPV6), IS(2, IPV6_TCLASS) } },
	{ "setsockopt", ALLOW,
	    { IS(1, IPPROTO_IPV6), IS(2, IPV6_UNICAST_HOPS) } },
	{ "setsockopt", ALLOW,
	    { IS(1, IPPROTO_IPV6), IS(2, IPV6_RECVTCLASS) } },
	{ "setsockopt", FAIL(ENOPROTOOPT), { IS(1, IPPROTO_IPV6) } },
	/*
	 * A socket inside could share the port of one outside.  sbx-notify sets
	 * them itself, for TCP, where that is safe.
	 */
	{ "setsockopt", IGNORE, { IS(1, SOL_SOCKET), IS(2, SO_REUSEADDR) } },
	{ "setsockopt", TRAP, { IS(1, SOL_SOCKET), IS(2, SO_REUSEPORT) } },

	/* Landlock does not cover a file's flags. */
	{ "ioctl", FAIL(EPERM), { IOCTL_IS('f', 2) } },	  /* SETFLAGS */
	{ "ioctl", FAIL(EPERM), { IOCTL_IS('f', 4) } },	  /* SETVERSION */
	{ "ioctl", FAIL(EPERM), { IOCTL_IS('v', 2) } },	  /* SETVERSION */
	{ "ioctl", FAIL(EPERM), { IOCTL_IS('f', 19) } },  /* encryption */
	{ "ioctl", FAIL(EPERM), { IOCTL_IS('f', 133) } }, /* verity */
	{ "ioctl", FAIL(EPERM), { IOCTL_IS('X', 32) } },  /* FSSETXATTR */
	{ "ioctl", FAIL(EPERM), { IOCTL_IS('r', 17) } },  /* FAT's modes */
	/* Of btrfs and bcachefs, only cloning into a file that is writable. */
	{ "ioctl", ALLOW, { IOCTL_IS(0x94, 9) } },
	{ "ioctl", ALLOW, { IOCTL_IS(0x94, 13) } },
	{ "ioctl", FAIL(EPERM), { { LOW(1), 0xff00, 0x9400 } } },
	{ "ioctl", FAIL(EPERM), { { LOW(1), 0xff00, 0xbc00 } } },

	/* See linux/notify/access_view.h. */
	{ "access", TRAP, { HAS(1, W_OK) } },
	{ "faccessat", TRAP, { HAS(2, W_OK) } },
	{ "faccessat2", TRAP, { HAS(2, W_OK) } },

	/* See linux/notify/sigchld_restart.h. */
	{ "rt_sigaction", ALLOW, { IS(1, 0), HIGH_IS(1, 0) } },
	{ "rt_sigaction", TRAP, { IS(0, SIGCHLD) } },

	/* A limit on processor time would kill a process outside. */
	{ "prlimit64", ALLOW, { IS(0, 0) } },
	{ "prlimit64", ALLOW, { IS(2, 0), HIGH_IS(2, 0) } },
	{ "prlimit64", FAIL(EPERM), ALWAYS },

	/* See linux/notify/sysv_broker.h. */
	{ "ipc", FAIL(ENOSYS), ALWAYS },
	{ "shmget", TRAP, ALWAYS },
	{ "shmat", TRAP, ALWAYS },
	{ "shmctl", TRAP, ALWAYS },
	{ "semget", TRAP, ALWAYS },
	{ "semop", TRAP, ALWAYS },
	{ "semtimedop", TRAP, ALWAYS },
	{ "semctl", TRAP, ALWAYS },
	{ "msgget", TRAP, ALWAYS },
	{ "msgsnd", TRAP, ALWAYS },
	{ "msgrcv", TRAP, ALWAYS },
	{ "msgctl", TRAP, ALWAYS },
	/* POSIX message queues would be the host's. */
	{ "mq_open", FAIL(ENOSYS), ALWAYS },
	{ "mq_unlink", FAIL(ENOSYS), ALWAYS },

	/* sbx-notify refuses these.  clone3 has its flags in memory. */
	{ "clone3", FAIL(ENOSYS), ALWAYS },
	{ "clone", TRAP, { HAS(CLONE_FLAGS_ARG, CLONE_NEWUSER) } },
	{ "unshare", TRAP, { HAS(0, CLONE_NEWUSER) } },
	/* In a user namespace that the user owns, it would have capabilities.
	 */
	{ "setns", FAIL(EPERM), ALWAYS },

	/* sbx-notify must be able to read the arguments of a call. */
	{ "prctl", IGNORE, { IS(0, PR_SET_DUMPABLE) } },
	/* It cannot copy a ruleset, so it would lend what that one withholds.
	 */
	{ "landlock_create_ruleset", FAIL(ENOSYS), ALWAYS },
	/* If it died, a new listener could let trapped calls continue. */
	{ "seccomp", FAIL(EBUSY),
	    { HAS(1, SECCOMP_FILTER_FLAG_NEW_LISTENER) } },
};

/*
 * The opens that may be for a copy, a held file or what only the guard can
 * open; see linux/notify/copy_view.h.  These rows and the next are as narrow as
 * they can be, since every program that calls alike is slowed.
 */
static const struct call_row open_rows[] = {
	{ "openat", TRAP, { FROM_CWD, PLAIN_READ(2) } },
	{ "open", TRAP, { PLAIN_READ(1) } },
};

/* How else git looks at its working tree; see linux/notify/git_view.c. */
static const struct call_row git_rows[] = {
	{ "newfstatat", TRAP, { FROM_CWD, IS(3, AT_SYMLINK_NOFOLLOW) } },
	{ "lstat", TRAP, ALWAYS },
	/* git's buffer fits the link.  realpath(3) has one of 1023 bytes. */
	{ "readlinkat", TRAP, { FROM_CWD, BELOW_512(3) } },
	{ "readlink", TRAP, { BELOW_512(2) } },
};

/* Where a writable tree holds a hidden file, scripts test it with [ -r ]. */
static const struct call_row read_rows[] = {
	{ "access", TRAP, { HAS(1, R_OK) } },
	{ "faccessat", TRAP, { HAS(2, R_OK) } },
	{ "faccessat2", TRAP, { HAS(2, R_OK) } },
};

/* The calls that can send a signal; see linux/notify/signal_broker.c. */
static const struct call_row signal_rows[] = {
	{ "kill", TRAP, ALWAYS },
	{ "tkill", TRAP, ALWAYS },
	{ "tgkill", TRAP, ALWAYS },
	{ "rt_sigqueueinfo", TRAP, ALWAYS },
	{ "rt_tgsigqueueinfo", TRAP, ALWAYS },
	{ "fcntl", TRAP, { IS(1, F_SETOWN) } },
	/* A terminal's SIGIO can reach the init, which blocks all but these. */
	{ "fcntl", FAIL(EPERM), { IS(1, F_SETSIG), IS(2, SIGKILL) } },
	{ "fcntl", FAIL(EPERM), { IS(1, F_SETSIG), IS(2, SIGSTOP) } },
	/* These have the owner in memory. */
	{ "fcntl", FAIL(EPERM), { IS(1, F_SETOWN_EX) } },
	{ "ioctl", FAIL(EPERM), { IS(1, FIOSETOWN) } },
	{ "ioctl", FAIL(EPERM), { IS(1, SIOCSPGRP) } },
};

struct call_program {
	VEC_OF(struct sock_filter);
};

struct numbered_row {
	int number;
	struct call_row row;
};

struct call_rows {
	VEC_OF(struct numbered_row);
};

static void
emit(struct call_program *p, uint16_t code, uint32_t k, int yes, int no)
{
	VEC_PUSH(p, (struct sock_filter){ code, (uint8_t)yes, (uint8_t)no, k });
}

static void
load(struct call_program *p, uint32_t offset)
{
	emit(p, BPF_LD | BPF_W | BPF_ABS, offset, 0, 0);
}

/* The call's number is in the accumulator before and after each row. */
static void
emit_row(struct call_program *p, int number, const struct call_row *row)
{
	int left = (row->tests[0].mask != 0) + (row->tests[1].mask != 0);
	bool tests = left > 0;

	emit(p, BPF_JMP | BPF_JEQ, (uint32_t)number, 0, 3 * left + 1 + tests);
	for (const struct call_test *test = row->tests; left-- > 0; test++) {
		load(p, test->offset);
		emit(p, BPF_ALU | BPF_AND, test->mask, 0, 0);
		emit(p, BPF_JMP | BPF_JEQ, test->value, 0, 3 * left + 1);
	}
	emit(p, BPF_RET, row->action, 0, 0);
	if (tests)
		load(p, offsetof(struct seccomp_data, nr));
}

/* Loading runs the filter on every call number, so each skips to its block. */
static void
emit_block(struct call_program *p, const struct call_rows *all, int first)
{
	emit(p, BPF_JMP | BPF_JGE, (uint32_t)first + BLOCK_CALLS, 0, 1);
	emit(p, BPF_JMP | BPF_JA, 0, 0, 0);

	size_t start = p->n;
	VEC_FOREACH(each, all)
		if (first <= each->number && each->number < first + BLOCK_CALLS)
			emit_row(p, each->number, &each->row);
	emit(p, BPF_RET, ALLOW, 0, 0);
	p->v[start - 1].k = (uint32_t)(p->n - start);
}

static void
add_row(struct call_rows *p, const struct call_row *row)
{
	VEC_PUSH(p,
	    (struct numbered_row){
		seccomp_syscall_resolve_name(row->call), *row });
}

/*
 * Landlock does not judge an open with access mode 3, which gives a descriptor
 * for ioctl(2) on any device.  openat2 could hide that mode in memory.
 */
static void
add_file_call(
    struct call_rows *p, const struct file_syscall *call, bool all_reads)
{
	uint32_t trapped = O_ACCMODE | O_CREAT | O_TRUNC | O_DIRECTORY;

	if (call->op == FILE_OPEN_HOW) {
		add_row(
		    p, &(struct call_row){ call->name, FAIL(ENOSYS), ALWAYS });
		return;
	}
	/* Root's tar and cp stop if it fails, and root has no privilege left.
	 */
	if (call->op == FILE_CHOWN && geteuid() == 0) {
		add_row(p, &(struct call_row){ call->name, IGNORE, ALWAYS });
		return;
	}
	if (call->op == FILE_OPEN && call->flags != NO_ARG) {
		add_row(p,
		    &(struct call_row){
			call->name, ALLOW, { HAS(call->flags, O_PATH) } });
		add_row(p,
		    &(struct call_row){ call->name, FAIL(EACCES),
			{ HAS(call->flags, O_WRONLY | O_RDWR) } });
		if (!all_reads)
			add_row(p,
			    &(struct call_row){ call->name, ALLOW,
				{ { LOW(call->flags), trapped, 0 } } });
	}
	add_row(p, &(struct call_row){ call->name, TRAP, ALWAYS });
}

/* Any other ABI gets ENOSYS, as does each call that is newer than the rows. */
static void
emit_start(struct call_program *p)
{
	load(p, offsetof(struct seccomp_data, arch));
	emit(p, BPF_JMP | BPF_JEQ, seccomp_arch_native(), 0, 3);
	load(p, offsetof(struct seccomp_data, nr));
	emit(p, BPF_JMP | BPF_JGE, SETXATTRAT, 1, 0);
	emit(p, BPF_JMP | BPF_JEQ, FCHMODAT2, 0, 1);
	emit(p, BPF_RET, FAIL(ENOSYS), 0, 0);
}

static void
add_rows(struct call_rows *p, const struct call_row *first, size_t count)
{
	for (size_t i = 0; i < count; i++)
		add_row(p, &first[i]);
}

static int
install(struct call_rows *all, int (*load_filter)(struct view))
{
	struct call_program p = { 0 };

	emit_start(&p);
	for (int first = FIRST_CALL; first < SETXATTRAT; first += BLOCK_CALLS)
		emit_block(&p, all, first);
	emit(&p, BPF_RET, FAIL(ENOSYS), 0, 0);
	free(all->v);

	autofree struct sock_filter *code = p.v;
	return load_filter(view_of(code, p.n * sizeof(*code)));
}

/* By hand, since libseccomp has no order of rules, and would take a while. */
int
filter_install(unsigned variant)
{
	bool all_reads = variant & (FILTER_BARE_READS | FILTER_BARE_EXPLAIN);
	struct call_rows p = { 0 };

	add_rows(&p, open_rows, NITEMS(open_rows));
	if (variant & FILTER_GIT_STAT)
		add_rows(&p, git_rows, NITEMS(git_rows));
	if (variant & FILTER_BARE_READS)
		add_rows(&p, read_rows, NITEMS(read_rows));
	if (variant & FILTER_BARE_SIGNALS)
		add_rows(&p, signal_rows, NITEMS(signal_rows));
	for (const struct file_syscall *call = file_syscalls;
	     call->name != NULL; call++)
		add_file_call(&p, call, all_reads);
	add_rows(&p, rows, NITEMS(rows));
	return install(&p, seccomp_filter_listen);
}

int
filter_refuse_pidfd_signals(void)
{
	struct call_rows p = { 0 };

	add_row(&p,
	    &(struct call_row){ "pidfd_send_signal", FAIL(ENOSYS), ALWAYS });
	return install(&p, seccomp_filter_add);
}
