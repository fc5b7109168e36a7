/* Also linked into the filter's generator, so it needs no other object. */
#include <fcntl.h>

#include "linux/confine/file_syscalls.h"

/* clang-format off */
#define AT(dir) { dir, (dir) + 1 }
#define PATH(path) { NO_ARG, path }
#define FD(fd) { fd, NO_ARG }
#define NOTHING { NO_ARG, NO_ARG }

/* The commonest come first. */
const struct file_syscall file_syscalls[] = {
	{ "openat", FILE_OPEN, AT(0), NOTHING, 2, 3, 0 },
	{ "open", FILE_OPEN, PATH(0), NOTHING, 1, 2, 0 },
	{ "mkdir", FILE_MKDIR, PATH(0), NOTHING, NO_ARG, 1, 0 },
	{ "mkdirat", FILE_MKDIR, AT(0), NOTHING, NO_ARG, 2, 0 },
	{ "fchmod", FILE_CHMOD, FD(0), NOTHING, NO_ARG, 1, 0 },
	{ "chmod", FILE_CHMOD, PATH(0), NOTHING, NO_ARG, 1, 0 },
	{ "fchmodat", FILE_CHMOD, AT(0), NOTHING, NO_ARG, 2, 0 },
	{ "rename", FILE_RENAME, PATH(1), PATH(0), NO_ARG, NO_ARG, 0 },
	{ "renameat", FILE_RENAME, AT(2), AT(0), NO_ARG, NO_ARG, 0 },
	{ "renameat2", FILE_RENAME, AT(2), AT(0), 4, NO_ARG, 0 },
	{ "unlink", FILE_REMOVE, PATH(0), NOTHING, NO_ARG, NO_ARG, 0 },
	{ "unlinkat", FILE_REMOVE, AT(0), NOTHING, 2, NO_ARG, 0 },
	{ "rmdir", FILE_REMOVE, PATH(0), NOTHING, NO_ARG, NO_ARG, AT_REMOVEDIR },
	{ "openat2", FILE_OPEN_HOW, AT(0), NOTHING, NO_ARG, 2, 0 },
	{ "creat", FILE_OPEN, PATH(0), NOTHING, NO_ARG, 1,
	    O_WRONLY | O_CREAT | O_TRUNC },
	{ "link", FILE_LINK, PATH(1), PATH(0), NO_ARG, NO_ARG, 0 },
	{ "linkat", FILE_LINK, AT(2), AT(0), 4, NO_ARG, 0 },
	{ "symlink", FILE_SYMLINK, PATH(1), NOTHING, NO_ARG, 0, 0 },
	{ "symlinkat", FILE_SYMLINK, AT(1), NOTHING, NO_ARG, 0, 0 },
	{ "mknod", FILE_MKNOD, PATH(0), NOTHING, NO_ARG, 1, 0 },
	{ "mknodat", FILE_MKNOD, AT(0), NOTHING, NO_ARG, 2, 0 },
	{ "truncate", FILE_TRUNCATE, PATH(0), NOTHING, NO_ARG, 1, 0 },
	{ "truncate64", FILE_TRUNCATE64, PATH(0), NOTHING, NO_ARG, 1, 0 },
	/* An access control list is an attribute, and changes the mode. */
	{ "fsetxattr", FILE_SET_XATTR, FD(0), NOTHING, NO_ARG, 1, 0 },
	{ "setxattr", FILE_SET_XATTR, PATH(0), NOTHING, NO_ARG, 1, 0 },
	{ "lsetxattr", FILE_SET_XATTR, PATH(0), NOTHING, NO_ARG, 1,
	    AT_SYMLINK_NOFOLLOW },
	{ "fremovexattr", FILE_REMOVE_XATTR, FD(0), NOTHING, NO_ARG, 1, 0 },
	{ "removexattr", FILE_REMOVE_XATTR, PATH(0), NOTHING, NO_ARG, 1, 0 },
	{ "lremovexattr", FILE_REMOVE_XATTR, PATH(0), NOTHING, NO_ARG, 1,
	    AT_SYMLINK_NOFOLLOW },
	{ "fchownat", FILE_CHOWN, AT(0), NOTHING, 4, 2, 0 },
	{ "fchown", FILE_CHOWN, FD(0), NOTHING, NO_ARG, 1, 0 },
	{ "chown", FILE_CHOWN, PATH(0), NOTHING, NO_ARG, 1, 0 },
	{ "lchown", FILE_CHOWN, PATH(0), NOTHING, NO_ARG, 1, AT_SYMLINK_NOFOLLOW },
	{ "utimensat", FILE_TIMES, AT(0), NOTHING, 3, 2, 0 },
	{ "utimes", FILE_TIMEVALS, PATH(0), NOTHING, NO_ARG, 1, 0 },
	{ "futimesat", FILE_TIMEVALS, AT(0), NOTHING, NO_ARG, 2, 0 },
	{ "utime", FILE_SECONDS, PATH(0), NOTHING, NO_ARG, 1, 0 },
	{ .name = NULL },
};
/* clang-format on */
