#include <fcntl.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <unistd.h>

#include "linux/notify/affinity.h"
#include "linux/notify/fifo_writer.h"
#include "linux/notify/file_name.h"
#include "util/fd.h"

#define INTERRUPT SIGURG
#define CHECK_MS 20

struct opening {
	int fifo, flags;
	int done; /* a pipe, which the thread closes last */
	int fd;
};

static void
on_interrupt(UNUSED int number)
{
}

static void *
open_blocking(void *arg)
{
	struct opening *opening = arg;
	char handle[FILE_NAME_HANDLE];
	sigset_t only;

	sigaction(
	    INTERRUPT, &(struct sigaction){ .sa_handler = on_interrupt }, NULL);
	sigemptyset(&only);
	sigaddset(&only, INTERRUPT);
	pthread_sigmask(SIG_UNBLOCK, &only, NULL);
	opening->fd = open(file_name_handle(opening->fifo, handle),
	    (opening->flags & ~(O_CREAT | O_NOFOLLOW)) | O_CLOEXEC);
	close(opening->done);
	return NULL;
}

int
fifo_writer_open(const struct target *target, int fifo, int flags)
{
	autoclose int caller = target_open_pidfd(target);
	pthread_t thread;
	int ends[2];

	if (caller < 0 || fd_pipe(ends) < 0)
		return -1;

	autoclose int done = ends[0];
	struct opening opening = { fifo, flags, ends[1], -1 };
	struct pollfd ready[] = { { done, POLLIN, 0 }, { caller, POLLIN, 0 } };
	affinity_release(); /* or the thread would inherit the hold */
	if (pthread_create(&thread, NULL, open_blocking, &opening) != 0) {
		close(opening.done);
		return -1;
	}
	while (poll(ready, NITEMS(ready), CHECK_MS) <= 0 &&
	    target_waits(target) && !target_signalled(target))
		continue;
	/* A signal can come before the open has begun. */
	while (ready[0].revents == 0) {
		pthread_kill(thread, INTERRUPT);
		poll(ready, 1, 1);
	}
	pthread_join(thread, NULL);
	return opening.fd;
}
