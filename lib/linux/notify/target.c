#include <sys/ioctl.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/uio.h>

#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "linux/notify/target.h"
#include "util/buf.h"
#include "util/fd.h"
#include "util/path.h"

#define MAX_ARGUMENTS (1 << 21)
#define PAGE 4096 /* divides every page size */

bool
target_waits(const struct target *target)
{
	return ioctl(target->listener, SECCOMP_IOCTL_NOTIF_ID_VALID,
		   &target->id) == 0;
}

/* Our working directory is the host's /proc. */
int
target_open(const struct target *target, const char *name, int flags)
{
	char path[64];

	snprintf(path, sizeof(path), "%d/%s", target->thread, name);
	autoclose int fd = open(path, flags | O_CLOEXEC);
	return fd >= 0 && target_waits(target) ? fd_take(&fd) : -1;
}

/* The kernel escapes a newline in the thread's name, so no line is forged. */
static const char *
status_field(const struct target *target, const char *label, struct buf *status)
{
	autoclose int fd = target_open(target, "status", O_RDONLY);

	if (fd < 0 || fd_read_all(fd, 1 << 20, status) < 0)
		return "";
	const char *line = strstr(buf_str(status), label);
	return line != NULL ? line + strlen(label) : "";
}

/* Under WAIT_KILLABLE_RECV, a signal turns its sleep from state S to state D.
 */
bool
target_signalled(const struct target *target)
{
	autobuf struct buf status = { 0 };

	return status_field(target, "\nState:\t", &status)[0] == 'D';
}

int
target_read(const struct target *target, uint64_t at, void *out, size_t len)
{
	struct iovec here = { out, len };
	struct iovec there = { (void *)(uintptr_t)at, len };

	errno = EFAULT;
	return process_vm_readv(target->thread, &here, 1, &there, 1, 0) ==
		(ssize_t)len ?
	    0 :
	    -1;
}

/* Never reads across a page boundary, past which there may be nothing. */
int
target_read_string(
    const struct target *target, uint64_t at, char *out, size_t size)
{
	for (size_t len = 0, want = 256; len < size; want = size - len) {
		size_t room = PAGE - (at + len) % PAGE;
		size_t n = want < room ? want : room;

		if (target_read(target, at + len, out + len, n) < 0)
			return -1;
		if (memchr(out + len, '\0', n) != NULL)
			return 0;
		len += n;
	}
	errno = ENAMETOOLONG;
	return -1;
}

int
target_read_address(const struct target *target, uint64_t at, uint64_t len,
    struct sockaddr_storage *address)
{
	*address = (struct sockaddr_storage){ 0 };
	if ((socklen_t)len > sizeof(*address)) {
		errno = EINVAL;
		return -1;
	}
	return target_read(target, at, address, (socklen_t)len) == 0 &&
		target_waits(target) ?
	    0 :
	    -1;
}

/* A reused thread number can only be that of another process in the sandbox. */
int
target_write(const struct target *target, uint64_t at, void *data, size_t len)
{
	struct iovec here = { data, len };
	struct iovec there = { (void *)(uintptr_t)at, len };

	return target_waits(target) &&
		process_vm_writev(target->thread, &here, 1, &there, 1, 0) ==
		    (ssize_t)len ?
	    0 :
	    -1;
}

static pid_t
status_pid(const struct target *target, const char *label)
{
	autobuf struct buf status = { 0 };

	return (pid_t)strtol(status_field(target, label, &status), NULL, 10);
}

pid_t
target_process(const struct target *target)
{
	return status_pid(target, "\nTgid:\t");
}

pid_t
target_parent(const struct target *target)
{
	return status_pid(target, "\nPPid:\t");
}

int
target_open_pidfd(const struct target *target)
{
	const unsigned of_thread = O_EXCL; /* PIDFD_THREAD, from Linux 6.9 */
	long fd;

	if ((fd = syscall(SYS_pidfd_open, target->thread, of_thread)) < 0 &&
	    (fd = syscall(SYS_pidfd_open, target->thread, 0)) < 0)
		fd = syscall(SYS_pidfd_open, target_process(target), 0);
	return (int)fd;
}

int
target_copy_fd(const struct target *target, int number)
{
	autoclose int process = target_open_pidfd(target);

	if (process < 0 || !target_waits(target))
		return -1;
	return (int)syscall(SYS_pidfd_getfd, process, number, 0);
}

bool
target_runs(const struct target *target, const char *program)
{
	char link[32], path[PATH_MAX];

	snprintf(link, sizeof(link), "%d/exe", target->thread);
	ssize_t len = readlink(link, path, sizeof(path) - 1);
	path[len > 0 ? len : 0] = '\0';
	return len > 0 && fnmatch(program, path_name(path), 0) == 0;
}

int
target_arguments(const struct target *target, struct strv *words)
{
	autoclose int fd = target_open(target, "cmdline", O_RDONLY);
	autobuf struct buf line = { 0 };

	if (fd < 0 || fd_read_all(fd, MAX_ARGUMENTS, &line) < 0)
		return -1;
	strv_add_records(words, buf_str(&line), line.len);
	return 0;
}

/* Negative if there is none, or it is unknown. */
static long long
soft_limit(const struct target *target, const char *label)
{
	autoclose int fd = target_open(target, "limits", O_RDONLY);
	autobuf struct buf limits = { 0 };
	char *end;

	if (fd < 0 || fd_read_all(fd, 1 << 16, &limits) < 0)
		return -1;
	const char *line = strstr(buf_str(&limits), label);
	if (line == NULL)
		return -1;
	long long limit = strtoll(line + strlen(label), &end, 10);
	return end == line + strlen(label) ? -1 : limit;
}

bool
target_is_out_of_fds(const struct target *target)
{
	long long limit = soft_limit(target, "\nMax open files");
	char link[64];
	struct stat st;

	/* The highest number is nearly always free. */
	for (long long n = limit; n-- > 0;) {
		snprintf(link, sizeof(link), "%d/fd/%lld", target->thread, n);
		if (lstat(link, &st) < 0)
			return false;
	}
	return limit >= 0;
}

bool
target_exceeds_file_size(const struct target *target, int64_t size)
{
	long long limit = soft_limit(target, "\nMax file size");

	return limit >= 0 && size > limit;
}

static int
add_fd(const struct target *target, int fd, bool close_on_exec, uint32_t flags,
    int number)
{
	struct seccomp_notif_addfd request = { .id = target->id,
		.flags = flags,
		.srcfd = fd,
		.newfd = number,
		.newfd_flags = close_on_exec ? O_CLOEXEC : 0 };

	return ioctl(target->listener, SECCOMP_IOCTL_NOTIF_ADDFD, &request);
}

int
target_give_fd(const struct target *target, int fd, bool close_on_exec)
{
	return add_fd(target, fd, close_on_exec, 0, 0);
}

int
target_replace_fd(
    const struct target *target, int number, int fd, bool close_on_exec)
{
	return add_fd(
	    target, fd, close_on_exec, SECCOMP_ADDFD_FLAG_SETFD, number);
}

int
target_answer_fd(const struct target *target, int fd, bool close_on_exec)
{
	return add_fd(target, fd, close_on_exec, SECCOMP_ADDFD_FLAG_SEND, 0);
}

static void
respond(const struct target *target, int result, int error, uint32_t flags)
{
	struct seccomp_notif_resp response = {
		.id = target->id, .val = result, .error = -error, .flags = flags
	};

	while (
	    ioctl(target->listener, SECCOMP_IOCTL_NOTIF_SEND, &response) < 0 &&
	    errno == EINTR)
		continue;
}

void
target_return(const struct target *target, int result)
{
	respond(target, result, 0, 0);
}

void
target_answer(const struct target *target, int error)
{
	respond(target, 0, error, 0);
}

void
target_continue(const struct target *target)
{
	respond(target, 0, 0, SECCOMP_USER_NOTIF_FLAG_CONTINUE);
}

void
target_conclude(const struct target *target, int result)
{
	if (result == TARGET_CONTINUE)
		target_continue(target);
	else
		target_answer(target, result);
}
