/*
 * The allow lists of our own processes.  Every call has a bad argument, so one
 * that the filter passes does nothing, and fails with some other errno.
 */
#include <sys/socket.h>
#include <sys/wait.h>

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <unistd.h>

#include "linux/confine/privileges.h"
#include "linux/confine/seccomp_rules.h"
#include "linux/mount/helper_privileges.h"
#include "linux/notify/isolate.h"
#include "unit.h"

#define HELPER FILTER_VARIANTS /* stands for the mount helper's list */

static const struct {
	unsigned who;
	bool allowed;
	long call, args[6];
} attempts[] = {
	{ FILTER_EXPLAIN, true, SYS_openat, { -1, 0, O_RDONLY } },
	{ FILTER_EXPLAIN, false, SYS_connect, { -1 } },
	{ FILTER_BIND, false, SYS_process_vm_writev, { -1, 0, 0, 0, 0, 1 } },
	{ FILTER_EXPLAIN, true, SYS_openat2, { -1 } },
	{ FILTER_BIND, false, SYS_openat2, { -1 } },
	{ FILTER_BROKER, true, SYS_connect, { -1 } },
	{ FILTER_BROKER, false, SYS_openat, { -1, 0, O_WRONLY } },
	{ FILTER_BROKER, false, SYS_openat, { -1, 0, O_CREAT } },
	{ FILTER_BROKER, false, SYS_write, { -1 } },
	{ FILTER_BROKER, false, SYS_unlinkat, { -1 } },
	{ FILTER_BROKER, false, SYS_socket, { AF_UNIX, -1 } },
	{ FILTER_BROKER, true, SYS_sendto, { -1 } },
	{ FILTER_BROKER, false, SYS_sendto, { -1, 0, 0, 0, 0, 2 } },
	{ FILTER_BROKER, false, SYS_sendmsg, { -1 } },
	{ FILTER_BROKER, false, SYS_setns, { -1, CLONE_NEWNS } },
	{ FILTER_BROKER, false, SYS_execve, { 0 } },
	{ FILTER_BROKER, false, SYS_clone, { CLONE_SIGHAND, CLONE_SIGHAND } },
	{ FILTER_BROKER, true, SYS_tgkill, { -1, -1, SIGURG } },
	{ FILTER_BROKER, false, SYS_tgkill, { -1, -1, SIGKILL } },
	{ FILTER_BROKER, false, SYS_pidfd_send_signal, { -1 } },
	{ FILTER_BROKER, false, SYS_ioctl, { -1, 0 } },
	{ HELPER, true, SYS_setns, { -1, CLONE_NEWNS } },
	{ HELPER, false, SYS_setns, { -1, CLONE_NEWUSER } },
	{ HELPER, true, SYS_socket, { AF_INET, -1 } },
	{ HELPER, false, SYS_socket, { AF_UNIX, -1 } },
	{ HELPER, false, SYS_connect, { -1 } },
	{ HELPER, false, SYS_execve, { 0 } },
	{ HELPER, false, SYS_ptrace, { -1, -1 } },
};

START_TEST(only_listed_calls_pass)
{
	const long *a = attempts[_i].args;
	struct error err;
	pid_t child = fork();
	int status;

	if (child == 0) {
		if ((attempts[_i].who == HELPER ?
			    helper_privileges_drop(&err) :
			    isolate_privileges(attempts[_i].who, 0)) < 0)
			_exit(0);
		syscall(attempts[_i].call, a[0], a[1], a[2], a[3], a[4], a[5]);
		_exit(errno);
	}
	ck_assert_int_eq(waitpid(child, &status, 0), child);
	ck_assert(WIFEXITED(status));
	ck_assert_int_ne(WEXITSTATUS(status), 0);
	ck_assert_int_eq(WEXITSTATUS(status) != ENOSYS, attempts[_i].allowed);
}
END_TEST

/* More rows for one call than a block of the filter holds. */
START_TEST(each_row_of_a_call_counts)
{
	struct allowed_call rows[20];
	pid_t child = fork();
	int status, wrong = 0;

	for (uint32_t i = 0; i < NITEMS(rows); i++)
		rows[i] = (struct allowed_call)ALLOW_IF(dup, 0, 1000 + 2 * i);
	if (child == 0) {
		if (privileges_allow_only(rows, NITEMS(rows)) < 0)
			_exit(100);
		for (int fd = 1000; fd < 1040; fd++)
			wrong +=
			    dup(fd) >= 0 || errno != (fd % 2 ? ENOSYS : EBADF);
		_exit(wrong);
	}
	ck_assert_int_eq(waitpid(child, &status, 0), child);
	ck_assert_int_eq(status, 0);
}
END_TEST

void
unit_tests(TCase *tests)
{
	tcase_add_loop_test(tests, only_listed_calls_pass, 0, NITEMS(attempts));
	tcase_add_test(tests, each_row_of_a_call_counts);
}
