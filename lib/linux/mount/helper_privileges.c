#include <sys/socket.h>

#include <fcntl.h>
#include <linux/capability.h>

#include "linux/confine/privileges.h"
#include "linux/mount/helper_privileges.h"
#include "linux/os/mount_fd.h"
#include "util/alloc.h"

/* All are in the sandbox's user namespace. */
static const uint64_t capabilities =
    /* Mounts, and setns(2) between mount namespaces. */
    CAPABILITY(CAP_SYS_ADMIN) | CAPABILITY(CAP_SYS_CHROOT) |
    /* The command may chmod a directory that we must look into. */
    CAPABILITY(CAP_DAC_OVERRIDE) |
    /* Raw sockets, and netlink sockets that may change routes. */
    CAPABILITY(CAP_NET_RAW) | CAPABILITY(CAP_NET_ADMIN);

static const struct allowed_call calls[] = {
	/* The monitor's requests, and ending the sandbox. */
	ALLOW_POLL,
	ALLOW(read),
	ALLOW(write),
	ALLOW(recvmsg),
	ALLOW(sendmsg),
	ALLOW_IF(socket, 0, AF_INET),
	ALLOW_IF(socket, 0, AF_INET6),
	ALLOW_IF(socket, 0, AF_NETLINK),
	ALLOW(pidfd_send_signal),

	/* Watching paths, and mounting on them again. */
	ALLOW(inotify_init1),
	ALLOW(inotify_add_watch),
	ALLOW_STAT,
	ALLOW(faccessat),
	ALLOW_LEGACY(access),
	ALLOW(openat),
	ALLOW(openat2),
	ALLOW_LEGACY(open),
	ALLOW_IF(setns, 1, CLONE_NEWNS),
	ALLOW(open_tree),
	ALLOW(mount_setattr),
	ALLOW(move_mount),
	ALLOW(readlinkat),
	ALLOW_LEGACY(readlink),

	/* The same before Linux 5.12, which has no mount_setattr. */
	ALLOW(mount),
	ALLOW(umount2),
	ALLOW(fchdir),
	ALLOW(dup),
	ALLOW(mknodat),
	ALLOW_LEGACY(mknod),
	ALLOW_LEGACY(mkdir),

	/* Showing what the host has changed in /tmp and its caches. */
	ALLOW(fspick),
	ALLOW_IF(fsconfig, 1, MOUNT_FD_RECONFIGURE),

	/* Making and removing placeholders, and listing /tmp. */
	ALLOW_FCNTL(F_OFD_SETLK),
	ALLOW_FCNTL(F_OFD_GETLK),
	ALLOW_FCNTL(F_SETFD),
	ALLOW(umask),
	ALLOW(mkdirat),
	ALLOW(linkat),
	ALLOW(unlinkat),
	ALLOW(fchmod),
	ALLOW(ftruncate),
	ALLOW(fgetxattr),
	ALLOW(getdents64),
};

int
helper_privileges_drop(struct error *err)
{
	if (privileges_keep_capabilities(capabilities) < 0 ||
	    privileges_allow_only(calls, NITEMS(calls)) < 0)
		return error_sys(err, "cannot confine the mount helper");
	return 0;
}
