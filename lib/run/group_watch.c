#include <poll.h>
#include <signal.h>
#include <unistd.h>

#include "run/group_watch.h"
#include "util/fd.h"
#include "util/process.h"
#include "util/spawn.h"

/* timeout(1) signals us first, and then the group. */
#define SECOND_KILL_MS 50
#define ANSWER_MS 1000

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

static bool
has_word(const struct group_watch *watch, int ms)
{
	struct pollfd word = { watch->socket, POLLIN, 0 };

	/* The same signal may reach us twice, and interrupt the first wait. */
	if (poll(&word, 1, ms) < 0)
		poll(&word, 1, ms);
	return word.revents != 0;
}

/* However late the child runs, it reports signals before it echoes a NUL. */
bool
group_watch_saw(const struct group_watch *watch, int number)
{
	bool seen = false;
	char byte;

	if (watch->child == 0 || (number != SIGTERM && number != SIGHUP))
		return false;
	has_word(watch, SECOND_KILL_MS);
	if (write(watch->socket, "", 1) < 0)
		return false;
	while (has_word(watch, ANSWER_MS) &&
	    read(watch->socket, &byte, 1) == 1 && byte != '\0')
		seen |= byte == number;
	return seen;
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
report(int number)
{
	if (write(STDIN_FILENO, &(char){ (char)number }, 1) < 0)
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
	/* This ends when the monitor has gone. */
	while (read(STDIN_FILENO, &byte, 1) == 1)
		report(0);
	_exit(0);
}
