#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include <errno.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <string.h>
#include <unistd.h>

#include "linux/confine/seccomp_filter.h"
#include "linux/confine/seccomp_rules.h"

#ifndef SECCOMP_FILTER_FLAG_WAIT_KILLABLE_RECV
#define SECCOMP_FILTER_FLAG_WAIT_KILLABLE_RECV (1UL << 5)
#endif

/*
 * Before Linux 5.16, a filter without this flag turns on speculation
 * mitigations that shield the command from others, and slow it down.
 */
#define PLAIN SECCOMP_FILTER_FLAG_SPEC_ALLOW
#define LISTENING (PLAIN | SECCOMP_FILTER_FLAG_NEW_LISTENER)
#define KILLABLE (LISTENING | SECCOMP_FILTER_FLAG_WAIT_KILLABLE_RECV)

static int
install(struct view code, unsigned long flags)
{
	struct sock_fprog program = {
		.len = (unsigned short)(code.len / sizeof(struct sock_filter)),
		.filter = (struct sock_filter *)code.data,
	};

	return (int)syscall(
	    SYS_seccomp, SECCOMP_SET_MODE_FILTER, flags, &program);
}

bool
seccomp_filter_can_listen(void)
{
	struct sock_filter allow = BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW);
	int status;

	/* Only an outer filter can hold the listener, or refuse us one. */
	if (prctl(PR_GET_SECCOMP) == 0 && seccomp_filter_waits_killably())
		return true;

	pid_t child = fork();
	if (child == 0)
		_exit(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) < 0 ||
		    install(view_of(&allow, sizeof(allow)), LISTENING) < 0);
	return child < 0 || waitpid(child, &status, 0) != child || status == 0;
}

bool
seccomp_filter_waits_killably(void)
{
	/* The kernel checks the flags before it looks for the program. */
	long rc = syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, KILLABLE, NULL);

	return rc < 0 && errno == EFAULT;
}

unsigned
seccomp_filter_without_traps(unsigned variant)
{
	return (variant & ~(FILTER_TRAPS | FILTER_RARE)) |
	    (variant & FILTER_BROKER ? FILTER_NO_UNIX : 0);
}

static int
append(unsigned variant, struct view first, struct buf *out, struct error *err)
{
	const unsigned *offset = &seccomp_rules_offsets[variant & ~FILTER_RARE];

	buf_add(out, first.data, first.len);
	if (offset[0] == offset[1] || (variant & FILTER_RARE))
		return seccomp_rules_compile(variant, out, err);
	buf_add(out, seccomp_rules_code + offset[0], offset[1] - offset[0]);
	return 0;
}

/*
 * A length, a filter of that length that needs a listener, and one that needs
 * none.  A process tree has one listener at most, and WSL2 may have taken it.
 */
int
seccomp_filter_build(
    unsigned variant, struct view first, struct buf *out, struct error *err)
{
	autobuf struct buf trapping = { 0 };

	if ((variant & FILTER_TRAPS) &&
	    append(variant, first, &trapping, err) < 0)
		return -1;
	buf_add(out, &trapping.len, sizeof(trapping.len));
	buf_add(out, buf_str(&trapping), trapping.len);
	return append(seccomp_filter_without_traps(variant), first, out, err);
}

int
seccomp_filter_load(struct view filters, int *listener, struct error *err)
{
	struct view trapping;
	size_t len;

	*listener = -1;
	if (!view_copy(&filters, &len, sizeof(len)) ||
	    !view_take(&filters, len, &trapping))
		return error_set(err, "the seccomp filter is cut short");
	if (len > 0) {
		*listener = install(trapping, KILLABLE);
		if (*listener < 0 && errno == EINVAL)
			*listener = install(trapping, LISTENING);
		if (*listener >= 0)
			return 0;
	}
	if ((len > 0 && errno != EINVAL && errno != EBUSY) ||
	    install(filters, PLAIN) < 0)
		return error_sys(err, "load the seccomp filter");
	return 0;
}

int
seccomp_filter_listen(struct view code)
{
	return install(code, KILLABLE);
}

int
seccomp_filter_add(struct view code)
{
	return install(code, PLAIN);
}
