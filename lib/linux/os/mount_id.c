#include <sys/syscall.h>

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "linux/os/mount_id.h"
#include "linux/os/statx_result.h"
#include "util/fd.h"

#define WANT_MOUNT_ID 0x1000 /* STATX_MNT_ID */

int
mount_id_of(int fd, uint64_t *id)
{
	const int no_sync = 0x4000; /* AT_STATX_DONT_SYNC */
	struct statx_result st;

	if (syscall(SYS_statx, fd, "", AT_EMPTY_PATH | no_sync, WANT_MOUNT_ID,
		&st) < 0)
		return -1;
	*id = st.mount_id;
	errno = ENOSYS;
	return st.mask & WANT_MOUNT_ID ? 0 : -1;
}

bool
mount_id_is_listed(const char *mountinfo, uint64_t id)
{
	autoclose int fd = open(mountinfo, O_RDONLY | O_CLOEXEC);
	autobuf struct buf table = { 0 };
	char start[32];

	snprintf(start, sizeof(start), "\n%" PRIu64 " ", id);
	buf_addc(&table, '\n');
	return fd >= 0 && fd_read_all(fd, 64 << 20, &table) == 0 &&
	    strstr(buf_str(&table), start) != NULL;
}
