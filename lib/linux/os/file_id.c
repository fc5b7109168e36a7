#include <sys/syscall.h>

#include <fcntl.h>
#include <unistd.h>

#include "linux/os/file_id.h"
#include "linux/os/statx_result.h"

#define WANT_INODE 0x100 /* STATX_INO */
#define WANT_BIRTH 0x800 /* STATX_BTIME */

int
file_id_of(int dir, const char *name, struct file_id *id)
{
	struct statx_result st;

	if (syscall(SYS_statx, dir, name, AT_SYMLINK_NOFOLLOW | AT_EMPTY_PATH,
		WANT_INODE | WANT_BIRTH, &st) < 0)
		return -1;
	*id = (struct file_id){ st.device, st.inode,
		st.birth_seconds << 32 | st.birth_nanoseconds };
	return 0;
}
