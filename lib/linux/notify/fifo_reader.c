#include <errno.h>
#include <fcntl.h>
#include <poll.h>

#include "linux/notify/fifo_reader.h"
#include "util/compat.h"
#include "util/fd.h"

#define CHECK_MS 10

/* poll(2) does not show a writer that has written nothing, and tee(2) does. */
static int
await_writer(const struct target *target, int fifo)
{
	autoclose int caller = target_open_pidfd(target);
	struct pollfd ready[] = { { fifo, POLLIN, 0 }, { caller, POLLIN, 0 } };
	int ends[2];

	if (caller < 0 || fd_pipe(ends) < 0)
		return -1;

	UNUSED autoclose int reader = ends[0];
	autoclose int writer = ends[1];
	while (ready[0].revents == 0 &&
	    tee(fifo, writer, 1, SPLICE_F_NONBLOCK) == 0) {
		poll(ready, NITEMS(ready), CHECK_MS);
		if (!target_waits(target) || target_signalled(target)) {
			errno = TARGET_RESTART;
			return ready[0].revents != 0 ? 0 : -1;
		}
	}
	return 0;
}

int
fifo_reader_open(const struct target *target, const char *path, int flags)
{
	autoclose int fd = open(path, flags | O_NONBLOCK);

	if (fd < 0 || (!(flags & O_NONBLOCK) && await_writer(target, fd) < 0) ||
	    fcntl(fd, F_SETFL, flags) < 0)
		return -1;
	return fd_take(&fd);
}
