#include <sys/syscall.h>

#include <fcntl.h>
#include <unistd.h>

#include "linux/os/file_id.h"

#define WANT_INODE 0x100 /* STATX_INO */
#define WANT_BIRTH 0x800 /* STATX_BTIME */

/* The parts that we need of struct statx, which musl lacks. */
struct statx_id {
	char before[32];
	uint64_t inode;
	char sizes[40];
	uint64_t birth_seconds;
	uint32_t birth_nanoseconds;
	char times[44];
	uint64_t device;
	char after[112];
};

int
file_id_of(int dir, const char *name, struct file_id *id)
{
	struct statx_id st;

	if (syscall(SYS_statx, dir, name, AT_SYMLINK_NOFOLLOW | AT_EMPTY_PATH,
		WANT_INODE | WANT_BIRTH, &st) < 0)
		return -1;
	*id = (struct file_id){ st.device, st.inode,
		st.birth_seconds << 32 | st.birth_nanoseconds };
	return 0;
}
