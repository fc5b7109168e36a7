#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/socket.h>

#include <netinet/in.h>

#include <errno.h>
#include <fcntl.h>
#include <linux/filter.h>
#include <linux/net.h>
#include <sched.h>
#include <seccomp.h>
#include <signal.h>
#include <unistd.h>

#include "linux/confine/file_syscalls.h"
#include "linux/confine/privileges.h"
#include "linux/confine/seccomp_rules.h"
#include "util/fd.h"

#define REFUSE SCMP_ACT_ERRNO(EPERM)
#define ABSENT SCMP_ACT_ERRNO(ENOSYS)
#define TRAP SCMP_ACT_NOTIFY

/* The kernel ignores the upper half of an int, so the filter must too. */
#define INT_IS(arg, value)                                 \
	{                                                  \
		arg, SCMP_CMP_MASKED_EQ, UINT32_MAX, value \
	}
#define HAS_BIT(arg, bit)                         \
	{                                         \
		arg, SCMP_CMP_MASKED_EQ, bit, bit \
	}
#define IOCTL_IS(type, number)                                        \
	{                                                             \
		1, SCMP_CMP_MASKED_EQ, 0xffff, (type) << 8 | (number) \
	}
#define ONLY_READS(arg)                                             \
	{                                                           \
		arg, SCMP_CMP_MASKED_EQ,                            \
		    O_ACCMODE | O_CLOEXEC | O_NOCTTY | O_NONBLOCK | \
		    O_DIRECTORY | O_NOFOLLOW,                       \
		    0                                               \
	}
#define TYPE_IS(type)                            \
	{                                        \
		1, SCMP_CMP_MASKED_EQ, 0xf, type \
	}

/* The other ABI that a machine's programs may use.  Any third gets ENOSYS. */
static const uint32_t compat_abis[][2] = {
	{ SCMP_ARCH_X86_64, SCMP_ARCH_X86 },
	{ SCMP_ARCH_AARCH64, SCMP_ARCH_ARM },
	{ SCMP_ARCH_S390X, SCMP_ARCH_S390 },
	{ SCMP_ARCH_PPC64, SCMP_ARCH_PPC },
};

static const struct filter_rule {
	/* It applies to a variant with any bit of with, and none of without. */
	unsigned with, without;
	const char *call;
	uint32_t action;
	struct scmp_arg_cmp args[2];
} rules[] = {
	/* Typing into a terminal. */
	{ 0, 0, "ioctl", REFUSE, { INT_IS(1, TIOCSTI) } },
	{ 0, 0, "ioctl", REFUSE, { INT_IS(1, TIOCLINUX) } },

	/* Keyrings belong to no namespace. */
	{ 0, 0, "add_key", REFUSE, { { 0 } } },
	{ 0, 0, "keyctl", REFUSE, { { 0 } } },
	{ 0, 0, "request_key", REFUSE, { { 0 } } },

	/* A limit could kill process 1, and a named sandbox with it. */
	{ 0, 0, "prlimit64", REFUSE,
	    { INT_IS(0, 1), { 2, SCMP_CMP_NE, 0, 0 } } },

	/* io_uring makes calls that no filter sees. */
	{ 0, 0, "io_uring_setup", REFUSE, { { 0 } } },
	{ 0, 0, "io_uring_enter", REFUSE, { { 0 } } },
	{ 0, 0, "io_uring_register", REFUSE, { { 0 } } },
	{ 0, 0, "bpf", REFUSE, { { 0 } } },

	/*
	 * The families above AF_PACKET include those that cross network
	 * namespaces: vsock, Bluetooth, QRTR.  socketcall keeps the family in
	 * memory, out of the filter's sight.
	 */
	{ 0, 0, "socketcall", REFUSE, { INT_IS(0, SYS_SOCKET) } },
	{ 0, 0, "socket", REFUSE, { { 0, SCMP_CMP_GT, AF_PACKET, 0 } } },
	{ 0, 0, "socketpair", REFUSE, { { 0, SCMP_CMP_GT, AF_PACKET, 0 } } },

	/*
	 * clone3 has its flags in memory, and can start a child in another
	 * cgroup, through a read-only mount.  ENOSYS sends libc to clone.
	 */
	{ 0, 0, "clone3", ABSENT, { { 0 } } },
	{ 0, FILTER_USER_NAMESPACES | FILTER_GUARD, "clone", REFUSE,
	    { HAS_BIT(CLONE_FLAGS_ARG, CLONE_NEWUSER) } },
	{ 0, FILTER_USER_NAMESPACES | FILTER_GUARD, "unshare", REFUSE,
	    { HAS_BIT(0, CLONE_NEWUSER) } },
	/* sbx-notify refuses these too, and tells the user. */
	{ FILTER_GUARD, FILTER_USER_NAMESPACES, "clone", TRAP,
	    { HAS_BIT(CLONE_FLAGS_ARG, CLONE_NEWUSER) } },
	{ FILTER_GUARD, FILTER_USER_NAMESPACES, "unshare", TRAP,
	    { HAS_BIT(0, CLONE_NEWUSER) } },

	/*
	 * A Unix datagram socket, even one of a pair, can send to any path
	 * without connecting.  SOCK_RAW is another name for it.
	 */
	{ FILTER_BROKER | FILTER_NO_UNIX, 0, "socketcall", REFUSE,
	    { INT_IS(0, SYS_SOCKETPAIR) } },
	{ FILTER_BROKER | FILTER_NO_UNIX, 0, "socketpair", REFUSE,
	    { TYPE_IS(SOCK_RAW) } },
	{ FILTER_NO_UNIX, 0, "socketpair", REFUSE, { TYPE_IS(SOCK_DGRAM) } },
	{ FILTER_NO_UNIX, 0, "socket", REFUSE, { INT_IS(0, AF_UNIX) } },
	{ FILTER_BROKER, 0, "socketpair", TRAP, { TYPE_IS(SOCK_DGRAM) } },
	{ FILTER_BROKER, 0, "socket", REFUSE,
	    { INT_IS(0, AF_UNIX), TYPE_IS(SOCK_DGRAM) } },
	{ FILTER_BROKER, 0, "socket", REFUSE,
	    { INT_IS(0, AF_UNIX), TYPE_IS(SOCK_RAW) } },

	/* Of rm -r, only the first open and the last deletion. */
	{ FILTER_GUARD, FILTER_EXPLAIN, "unlink", TRAP, { { 0 } } },
	{ FILTER_GUARD, FILTER_EXPLAIN, "rmdir", TRAP, { { 0 } } },
	{ FILTER_GUARD, FILTER_EXPLAIN | FILTER_HELD, "unlinkat", TRAP,
	    { INT_IS(0, (uint32_t)AT_FDCWD) } },
	{ FILTER_GUARD, FILTER_EXPLAIN | FILTER_HELD, "openat", TRAP,
	    { INT_IS(0, (uint32_t)AT_FDCWD),
		HAS_BIT(2, SECCOMP_RULES_RM_OPEN) } },
	/* Unlike git, most programs read with some flag, such as O_CLOEXEC. */
	{ FILTER_GIT_INDEX, FILTER_EXPLAIN, "openat", TRAP, { ONLY_READS(2) } },
	{ FILTER_GIT_INDEX, FILTER_EXPLAIN, "open", TRAP, { ONLY_READS(1) } },
	/* See linux/notify/git_view.c. */
	{ FILTER_GIT_STAT, 0, "newfstatat", TRAP,
	    { INT_IS(0, (uint32_t)AT_FDCWD), INT_IS(3, AT_SYMLINK_NOFOLLOW) } },
	{ FILTER_GIT_STAT, 0, "lstat", TRAP, { { 0 } } },
	/* GNU touch puts its file on 0, and /dev/null has a read-only mount. */
	{ FILTER_GUARD, 0, "utimensat", TRAP,
	    { INT_IS(0, 0), { 2, SCMP_CMP_EQ, 0, 0 } } },
	/* Only so that a refusal of chown(1) can be named. */
	{ FILTER_GUARD, 0, "fchownat", TRAP,
	    { INT_IS(0, (uint32_t)AT_FDCWD) } },
	/* See linux/notify/sigchld_restart.h. */
	{ FILTER_EXPLAIN | FILTER_GUARD, 0, "rt_sigaction", TRAP,
	    { INT_IS(0, SIGCHLD), { 1, SCMP_CMP_NE, 0, 0 } } },
	/* A held file is a mount point, so even rm -r needs our help. */
	{ FILTER_HELD, FILTER_EXPLAIN, "unlinkat", TRAP, { { 0 } } },

	/* Landlock does not see btrfs and bcachefs make a named subvolume. */
	{ FILTER_GUARD, 0, "ioctl", REFUSE, { IOCTL_IS(0x94, 1) } },
	{ FILTER_GUARD, 0, "ioctl", REFUSE, { IOCTL_IS(0x94, 14) } },
	{ FILTER_GUARD, 0, "ioctl", REFUSE, { IOCTL_IS(0x94, 23) } },
	{ FILTER_GUARD, 0, "ioctl", REFUSE, { IOCTL_IS(0x94, 24) } },
	{ FILTER_GUARD, 0, "ioctl", REFUSE, { IOCTL_IS(0xbc, 16) } },

	/* linux/notify/domains.c marks processes with this unused limit. */
	{ FILTER_GUARD, 0, "landlock_restrict_self", TRAP, { { 0 } } },
	{ FILTER_GUARD, 0, "setrlimit", SCMP_ACT_ERRNO(0),
	    { INT_IS(0, RLIMIT_LOCKS) } },
	{ FILTER_GUARD, 0, "prlimit64", SCMP_ACT_ERRNO(0),
	    { INT_IS(1, RLIMIT_LOCKS), { 2, SCMP_CMP_NE, 0, 0 } } },

	/* If sbx-notify died, a new listener could let these calls continue. */
	{ FILTER_BROKER | FILTER_GUARD, 0, "seccomp", SCMP_ACT_ERRNO(EBUSY),
	    { HAS_BIT(1, SECCOMP_FILTER_FLAG_NEW_LISTENER) } },
	{ FILTER_BROKER, 0, "connect", TRAP, { { 0 } } },
	{ FILTER_BROKER | FILTER_NAMES, 0, "listen", TRAP, { { 0 } } },
	{ FILTER_BIND, 0, "bind", TRAP, { { 0 } } },

	/*
	 * Naming a refusal needs only Unix connects, and a trapped call can
	 * fail with EINTR.  So trap every address length but those of IPv4 and
	 * IPv6, 16 and 28.
	 */
	{ FILTER_NAMES, FILTER_BROKER, "connect", TRAP,
	    { { 2, SCMP_CMP_GT, sizeof(struct sockaddr_in6), 0 } } },
	{ FILTER_NAMES, FILTER_BROKER, "connect", TRAP,
	    { { 2, SCMP_CMP_MASKED_EQ, 1, 1 } } },
	{ FILTER_NAMES, FILTER_BROKER, "connect", TRAP,
	    { { 2, SCMP_CMP_MASKED_EQ, 2, 2 } } },
	{ FILTER_NAMES, FILTER_BROKER, "connect", TRAP,
	    { { 2, SCMP_CMP_MASKED_EQ, 12, 4 } } },
	{ FILTER_NAMES, FILTER_BROKER, "connect", TRAP,
	    { { 2, SCMP_CMP_MASKED_EQ, 12, 8 } } },
	{ FILTER_NAMES, FILTER_BROKER, "connect", TRAP,
	    { { 2, SCMP_CMP_MASKED_EQ, 28, 12 } } },
};

/*
 * Calls that change attributes, and are newer than some libseccomp: fchmodat2,
 * setxattrat and removexattrat.  ENOSYS sends programs to the older ones.  From
 * Linux 5.1 on, every ABI of a machine gives a new call the same number.
 */
#define NEW_CALL(number, skip)                                               \
	BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_pidfd_open - 434 + (number), \
	    skip, (skip) == 0)

static const struct sock_filter refuse_new_calls[] = {
	BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
	NEW_CALL(452, 2),
	NEW_CALL(463, 1),
	NEW_CALL(466, 0),
	BPF_STMT(BPF_RET | BPF_K, ABSENT),
};

uint32_t
seccomp_rules_compat_arch(void)
{
	for (size_t i = 0; i < NITEMS(compat_abis); i++)
		if (compat_abis[i][0] == seccomp_arch_native())
			return compat_abis[i][1];
	return 0;
}

/* These return 0 or minus an errno, as libseccomp does. */

/* Reading and deleting are trapped only for --explain. */
static int
add_file_call(
    scmp_filter_ctx filter, const struct file_syscall *row, unsigned variant)
{
	static const int writing[] = { O_WRONLY, O_RDWR, O_CREAT, O_TRUNC };
	int call = seccomp_syscall_resolve_name(row->name), rc = 0;

	if (row->op >= FILE_CHOWN ||
	    (!(variant & FILTER_EXPLAIN) && row->op == FILE_REMOVE))
		return 0;
	if ((variant & FILTER_EXPLAIN) || row->op != FILE_OPEN ||
	    row->flags == NO_ARG)
		return seccomp_rule_add(filter, TRAP, call, 0);
	for (size_t i = 0; rc == 0 && i < NITEMS(writing); i++)
		rc = seccomp_rule_add(filter, TRAP, call, 1,
		    (struct scmp_arg_cmp)HAS_BIT(row->flags, writing[i]));
	return rc;
}

static int
add_rule(
    scmp_filter_ctx filter, const struct filter_rule *rule, unsigned variant)
{
	unsigned n = 0;

	if ((rule->with && !(variant & rule->with)) ||
	    (variant & rule->without))
		return 0;
	while (n < NITEMS(rule->args) && rule->args[n].op != 0)
		n++;
	return seccomp_rule_add_array(filter, rule->action,
	    seccomp_syscall_resolve_name(rule->call), n, rule->args);
}

/* A rule applies to the ABIs that the filter has when it is added. */
static int
fill(scmp_filter_ctx filter, unsigned variant)
{
	int rc = seccomp_attr_set(filter, SCMP_FLTATR_ACT_BADARCH, ABSENT);

	/* Loading runs the filter on every call number, so make it a tree. */
	if (rc == 0)
		rc = seccomp_attr_set(filter, SCMP_FLTATR_CTL_OPTIMIZE, 2);
	if (rc == 0 && seccomp_rules_compat_arch() != 0)
		rc = seccomp_arch_add(filter, seccomp_rules_compat_arch());
	for (const struct file_syscall *row = file_syscalls; rc == 0 &&
	     row->name != NULL && (variant & (FILTER_EXPLAIN | FILTER_GUARD));
	     row++)
		rc = add_file_call(filter, row, variant);
	for (size_t i = 0; rc == 0 && i < NITEMS(rules); i++)
		rc = add_rule(filter, &rules[i], variant);
	return rc;
}

static int
export_program(scmp_filter_ctx filter, struct buf *out)
{
	autoclose int fd = memfd_create("filter", MFD_CLOEXEC);

	if (fd < 0)
		return -errno;
	int rc = seccomp_export_bpf(filter, fd);
	if (rc == 0 &&
	    (lseek(fd, 0, SEEK_SET) < 0 || fd_read_all(fd, 1 << 20, out) < 0))
		return -errno;
	return rc;
}

int
seccomp_rules_compile(unsigned variant, struct buf *out, struct error *err)
{
	/* The kernel that builds the program need not be the one to run it. */
	seccomp_api_set(5);

	scmp_filter_ctx filter = seccomp_init(SCMP_ACT_ALLOW);
	if (filter == NULL)
		alloc_failed();
	int rc = fill(filter, variant);
	if (variant & FILTER_GUARD)
		buf_add(out, refuse_new_calls, sizeof(refuse_new_calls));
	if (rc == 0)
		rc = export_program(filter, out);
	seccomp_release(filter);
	errno = -rc;
	return rc < 0 ? error_sys(err, "compile the seccomp filter") : 0;
}
