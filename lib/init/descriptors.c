#include <fcntl.h>
#include <unistd.h>

#include "init/descriptors.h"

/* Moves *fd off every number that the command's descriptors will take. */
static int
move_aside(int *fd, const struct inherited_fds *fds)
{
	for (size_t i = 0; *fd >= 0 && i < fds->n;) {
		if (*fd != fds->v[i++].number)
			continue;
		int moved = fcntl(*fd, F_DUPFD_CLOEXEC, *fd + 1);
		if (moved < 0)
			return -1;
		*fd = moved;
		i = 0;
	}
	return 0;
}

int
descriptors_place(struct inherited_fds *fds, int tty, int *control)
{
	if (move_aside(control, fds) < 0 || move_aside(&tty, fds) < 0)
		return -1;
	VEC_FOREACH(item, fds)
		if (move_aside(&item->fd, fds) < 0)
			return -1;
	for (int fd = 0; fd <= STDERR_FILENO; fd++)
		close(fd);
	VEC_FOREACH(item, fds)
		if (dup2(item->fd == INHERIT_PTY ? tty : item->fd,
			item->number) < 0)
			return -1;
	return 0;
}
