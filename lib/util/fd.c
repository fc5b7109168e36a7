#include <sys/file.h>
#include <sys/resource.h>

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <unistd.h>

#include "util/fd.h"

void
fd_close(int *fd)
{
	int saved = errno;

	if (*fd >= 0)
		close(fd_take(fd));
	errno = saved;
}

void
fd_unlock(int *fd)
{
	if (*fd >= 0)
		flock(*fd, LOCK_UN);
	fd_close(fd);
}

int
fd_take(int *fd)
{
	int taken = *fd;

	*fd = -1;
	return taken;
}

/* After a failed read or write: true for EINTR, or after waiting out EAGAIN. */
static bool
worth_retrying(int fd, short events)
{
	struct pollfd wanted = { .fd = fd, .events = events };

	if (errno == EAGAIN && poll(&wanted, 1, -1) >= 0)
		return true;
	return errno == EINTR;
}

int
fd_write_all(int fd, const void *data, size_t len)
{
	for (size_t done = 0; done < len;) {
		ssize_t n = write(fd, (const char *)data + done, len - done);

		if (n >= 0)
			done += n;
		else if (!worth_retrying(fd, POLLOUT))
			return -1;
	}
	return 0;
}

int
fd_read_all(int fd, size_t max, struct buf *out)
{
	for (size_t total = 0; total <= max;) {
		size_t room = total < 2048 ? 2048 : total;
		ssize_t n = read(fd, buf_reserve(out, room), room);

		if (n == 0)
			return 0;
		if (n > 0) {
			buf_resize(out, out->len + n);
			total += n;
		} else if (!worth_retrying(fd, POLLIN)) {
			return -1;
		}
	}
	errno = EFBIG;
	return -1;
}

int
fd_set_nonblocking(int fd)
{
	int flags = fcntl(fd, F_GETFL);

	return flags < 0 ? -1 : fcntl(fd, F_SETFL, flags | O_NONBLOCK);
}

void
fd_raise_limit(void)
{
	struct rlimit files;

	if (getrlimit(RLIMIT_NOFILE, &files) < 0)
		return;
	files.rlim_cur = files.rlim_max;
	while (setrlimit(RLIMIT_NOFILE, &files) < 0 && files.rlim_cur > 1024)
		files.rlim_cur /= 2;
}
