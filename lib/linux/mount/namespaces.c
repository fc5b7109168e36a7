#include <sys/ioctl.h>
#include <sys/mount.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include <errno.h>
#include <fcntl.h>
#include <linux/nsfs.h>
#include <poll.h>
#include <sched.h>
#include <signal.h>
#include <string.h>
#include <unistd.h>

#include "linux/mount/namespaces.h"
#include "util/fd.h"

/* Below the least usual pid_max.  A prime stride keeps neighbours apart. */
#define PID_LOWEST 300
#define PID_RANGE 32000
#define PID_STRIDE 1021

static long
number_after(const char *text, const char *label)
{
	const char *at = strstr(text, label);

	return at ? strtol(at + strlen(label), NULL, 10) : -1;
}

/* The first line that bubblewrap completes holds the pid. */
static pid_t
read_pid(const struct bwrap *bwrap)
{
	char text[512];

	for (size_t len = 0; len < sizeof(text) - 1;) {
		struct pollfd ready[] = { { bwrap->info, POLLIN, 0 },
			{ bwrap->ended, POLLIN, 0 } };

		if (poll(ready, NITEMS(ready), -1) < 0 || ready[0].revents == 0)
			break;
		ssize_t n =
		    read(bwrap->info, text + len, sizeof(text) - 1 - len);
		if (n <= 0)
			break;
		text[len += n] = '\0';
		if (strpbrk(text, ",}") != NULL)
			return (pid_t)number_after(text, "\"child-pid\":");
	}
	return -1;
}

static pid_t
parent_of(int process)
{
	autoclose int fd = openat(process, "stat", O_RDONLY | O_CLOEXEC);
	autobuf struct buf text = { 0 };

	if (fd < 0 || fd_read_all(fd, 4096, &text) < 0)
		return -1;
	/* "PID (NAME) STATE PARENT" */
	const char *end = strrchr(buf_str(&text), ')');
	return end && strlen(end) > 4 ? (pid_t)strtol(end + 4, NULL, 10) : -1;
}

int
namespaces_find(struct namespaces *ns, const struct bwrap *bwrap, int *net,
    struct error *err)
{
	if ((ns->pid = read_pid(bwrap)) <= 0)
		return error_set(
		    err, "%s did not say what it started", bwrap->path);

	/*
	 * Both handles stay with one process.  The monitor has not reaped
	 * bubblewrap, so a child of that pid is no stranger with a reused one.
	 */
	autofree char *path = xasprintf("/proc/%d", ns->pid);
	autoclose int process = open(path, O_PATH | O_CLOEXEC);
	autoclose int init = (int)syscall(SYS_pidfd_open, ns->pid, 0);
	if (process < 0 || init < 0 ||
	    (ns->inside = openat(process, "ns/mnt", O_RDONLY | O_CLOEXEC)) <
		0 ||
	    (*net = openat(process, "ns/net", O_RDONLY | O_CLOEXEC)) < 0)
		return error_sys(err, "cannot open the sandbox's namespaces");
	if (parent_of(process) != bwrap->pid)
		return error_set(err, "process %d is not a child of %s",
		    ns->pid, bwrap->path);
	ns->init = fd_take(&init);
	return 0;
}

/* The group map is the last thing that bubblewrap writes before it mounts. */
static int
await_ids(const struct namespaces *ns, gid_t gid)
{
	struct pollfd ended = { ns->init, POLLIN, 0 };
	struct timespec pause = { 0, 20000 };

	while (setresgid(-1, gid, -1) < 0) {
		if (errno != EINVAL || ppoll(&ended, 1, &pause, NULL) > 0)
			return -1;
		if (pause.tv_nsec < 5000000)
			pause.tv_nsec += pause.tv_nsec / 4;
	}
	return 0;
}

int
namespaces_join(struct namespaces *ns, int net, struct error *err)
{
	autoclose int user = ioctl(net, NS_GET_USERNS);
	gid_t gid = getegid();

	if (user < 0 || setns(user, CLONE_NEWUSER) < 0 ||
	    setns(net, CLONE_NEWNET) < 0)
		return error_sys(err, "cannot join the sandbox's namespaces");
	/* Private, so that no later mount of the host's appears writable. */
	if (unshare(CLONE_NEWNS) < 0 ||
	    mount(NULL, "/", NULL, MS_REC | MS_PRIVATE, NULL) < 0 ||
	    (ns->host = open("/proc/self/ns/mnt", O_RDONLY | O_CLOEXEC)) < 0)
		return error_sys(err, "cannot make a mount namespace");
	if (await_ids(ns, gid) < 0)
		return error_sys(err, "the sandbox has no user");
	return 0;
}

/* Only a process in the namespace can set its counter. */
void
namespaces_spread_pids(const struct namespaces *ns)
{
	autoclose int counter =
	    open("/proc/sys/kernel/ns_last_pid", O_WRONLY | O_CLOEXEC);
	autofree char *last = xasprintf(
	    "%d", PID_LOWEST + ns->pid % PID_RANGE * PID_STRIDE % PID_RANGE);
	size_t len = strlen(last);

	if (counter < 0 || setns(ns->init, CLONE_NEWPID) < 0)
		return;
	/* NOLINTBEGIN(clang-analyzer-*fork): it only writes and exits. */
	pid_t pid = vfork();

	if (pid == 0)
		_exit(write(counter, last, len) < 0);
	/* NOLINTEND(clang-analyzer-*fork) */
	if (pid > 0)
		waitpid(pid, NULL, 0);
}

int
namespaces_enter(int mounts, struct error *err)
{
	if (setns(mounts, CLONE_NEWNS) < 0)
		return error_sys(err, "cannot change mount namespace");
	return 0;
}

void
namespaces_end(const struct namespaces *ns)
{
	struct pollfd ended = { ns->init, POLLIN, 0 };

	if (ns->init < 0)
		return;
	syscall(SYS_pidfd_send_signal, ns->init, SIGKILL, NULL, 0);
	while (poll(&ended, 1, -1) < 0 && errno == EINTR)
		continue;
}
