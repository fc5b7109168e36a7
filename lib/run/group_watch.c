#include <poll.h>
#include <signal.h>
#include <unistd.h>

#include "run/group_watch.h"
#include "util/fd.h"
#include "util/process.h"
#include "util/spawn.h"

#define ANSWER_MS 50

void
group_watch_start(struct group_watch *watch, const char *self)
{
	/* Under this name, "pkill -f sbx-run" is not taken for a group's
	 * signal. */
	const char *argv[] = { "sbx-group", GROUP_WATCH_FLAG, NULL };
	int ends[2];

	if (fd_socketpair(ends) < 0)
		return;
	autoclose int ours = ends[0], theirs = ends[1];
	pid_t child = spawn_start(&(struct spawn){ .program = self,
	    .argv = (char *const *)argv,
	    .fds = (int[]){ theirs, -1, -1 },
	    .fd_count = 3,
	    .same_group = true,
	    .block_signals = true });
	if (child > 0)
		*watch = (struct group_watch){ child, fd_take(&ours) };
}

bool
group_watch_saw(const struct group_watch *watch, int number)
{
	struct pollfd word = { watch->socket, POLLIN, 0 };
	char byte;

	if (watch->child == 0 || (number != SIGTERM && number != SIGHUP))
		return false;
	/* The same signal may reach us twice, and interrupt the first wait. */
	if (poll(&word, 1, ANSWER_MS) < 0)
		poll(&word, 1, ANSWER_MS);
	return word.revents != 0 && read(watch->socket, &byte, 1) == 1;
}

void
group_watch_stop(struct group_watch *watch)
{
	if (watch->child == 0)
		return;
	kill(watch->child, SIGKILL);
	spawn_wait(watch->child);
	close(watch->socket);
}

static void
report(UNUSED int number)
{
	if (write(STDIN_FILENO, "", 1) < 0)
		_exit(0);
}

_Noreturn void
group_watch_main(void)
{
	struct sigaction action = { .sa_handler = report,
		.sa_flags = SA_RESTART };
	sigset_t watched;
	char byte;

	process_set_name("sbx-group");
	sigaction(SIGTERM, &action, NULL);
	sigaction(SIGHUP, &action, NULL);
	sigemptyset(&watched);
	sigaddset(&watched, SIGTERM);
	sigaddset(&watched, SIGHUP);
	sigprocmask(SIG_UNBLOCK, &watched, NULL);
	/* This returns when the monitor has gone. */
	_exit(read(STDIN_FILENO, &byte, 1) != 0);
}
