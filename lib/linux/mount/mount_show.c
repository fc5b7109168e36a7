#include <sys/mount.h>
#include <sys/stat.h>

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <unistd.h>

#include "linux/mount/mount_show.h"
#include "linux/os/mount_fd.h"
#include "linux/os/mount_id.h"
#include "util/fd.h"

#define FLAGS (MOUNT_FD_READ_ONLY | MOUNT_FD_NO_SETUID | MOUNT_FD_NO_DEVICES)
#define MERGED MOUNT_FD_STAGING "/merged"

struct shown_mount {
	int fd;
	uint64_t id;
};

/* By descriptor, since mount options have no way to quote a path. */
static int
merge(int layer, const char *path)
{
	autoclose int real = mount_fd_open(AT_FDCWD, path);
	autofree char *options =
	    xasprintf("lowerdir=/proc/self/fd/%d:/proc/self/fd/%d,userxattr",
		layer, real);

	if (real < 0 || (mkdir(MERGED, 0700) < 0 && errno != EEXIST) ||
	    mount("overlay", MERGED, "overlay", MS_RDONLY, options) < 0)
		return -1;
	int tree = mount_fd_copy_path(MERGED, FLAGS);
	umount2(MERGED, MNT_DETACH);
	return tree;
}

static bool
is_file(int fd, const struct stat *wanted)
{
	struct stat st;

	return fd >= 0 && fstat(fd, &st) == 0 && st.st_dev == wanted->st_dev &&
	    st.st_ino == wanted->st_ino;
}

int
mount_show(const struct namespaces *ns, struct shown_mounts *shown,
    const char *source, const char *path)
{
	struct error err;
	struct stat st;
	uint64_t id;

	if (namespaces_enter(ns->host, &err) < 0)
		return errno;
	autoclose int from = mount_fd_open(AT_FDCWD, source);
	if (from < 0 || fstat(from, &st) < 0)
		return errno;
	autoclose int tree = S_ISDIR(st.st_mode) ? merge(from, path) :
						   mount_fd_copy(from, FLAGS);
	if (tree < 0 || namespaces_enter(ns->inside, &err) < 0)
		return errno;
	autoclose int target = mount_fd_open(AT_FDCWD, path);
	if (is_file(target, &st))
		return namespaces_enter(ns->host, &err) < 0 ? errno : 0;
	int code = target < 0 || mount_fd_attach(tree, target) < 0 ? errno : 0;
	if (code == 0 && shown != NULL && mount_id_of(tree, &id) == 0)
		VEC_PUSH(shown, (struct shown_mount){ fd_take(&tree), id });
	return namespaces_enter(ns->host, &err) < 0 ? errno : code;
}

/*
 * The host may have renamed a directory above it.  umount2(2) takes whatever is
 * on top, so a mount that one of the policy's has covered stays.
 */
static void
withdraw(const struct shown_mount *mount)
{
	autofree char *handle = xasprintf("self/fd/%d", mount->fd);
	char path[PATH_MAX];
	ssize_t len = readlink(handle, path, sizeof(path) - 1);
	uint64_t id;

	path[len > 0 ? len : 0] = '\0';
	autoclose int top = mount_fd_open(AT_FDCWD, path);
	if (top >= 0 && mount_id_of(top, &id) == 0 && id == mount->id)
		umount2(handle, MNT_DETACH);
}

int
mount_show_withdraw(const struct namespaces *ns, struct shown_mounts *shown)
{
	autoclose int proc = -1;
	struct error err;

	/* The sandbox's own /proc does not have us. */
	if (namespaces_enter(ns->host, &err) < 0 ||
	    (proc = open("/proc", O_PATH | O_CLOEXEC)) < 0 ||
	    namespaces_enter(ns->inside, &err) < 0)
		return errno;
	int code = fchdir(proc) < 0 ? errno : 0;
	while (code == 0 && shown->n > 0) {
		withdraw(&shown->v[--shown->n]);
		fd_close(&shown->v[shown->n].fd);
	}
	return namespaces_enter(ns->host, &err) < 0 ? errno : code;
}
