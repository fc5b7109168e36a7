#include <sys/resource.h>

#include <errno.h>
#include <poll.h>
#include <unistd.h>

#include "util/fd.h"
#include "util/signals.h"

/* The first FATAL_COUNT signals of relayed[] end a process by default. */
#define FATAL_COUNT 7

static const int relayed[] = { SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1,
	SIGUSR2, SIGALRM, /* not fatal: */ SIGTSTP, SIGCONT, SIGWINCH };

static int queue[2] = { -1, -1 };
static volatile sig_atomic_t fatal;
static sigset_t ignored;

void
signals_save(struct dispositions *saved)
{
	struct sigaction action;

	sigemptyset(&saved->ignored);
	for (int number = 1; number < 32; number++)
		if (sigaction(number, NULL, &action) == 0 &&
		    action.sa_handler == SIG_IGN)
			sigaddset(&saved->ignored, number);
	sigemptyset(&action.sa_mask);
	sigemptyset(&saved->blocked);
	sigprocmask(SIG_SETMASK, &action.sa_mask, &saved->blocked);
	signal(SIGPIPE, SIG_IGN);
	signal(SIGXFSZ, SIG_IGN);
	signal(SIGCHLD, SIG_DFL);
}

void
signals_restore(const struct dispositions *saved)
{
	for (int number = 1; number < 32; number++) {
		if (sigismember(&saved->ignored, number))
			signal(number, SIG_IGN);
		/* The guard would trap this one, and exec resets it anyway. */
		else if (number != SIGCHLD)
			signal(number, SIG_DFL);
	}
	sigprocmask(SIG_SETMASK, &saved->blocked, NULL);
}

static void
on_signal(int number, siginfo_t *info, UNUSED void *context)
{
	int saved = errno;
	struct caught caught = { (uint8_t)number,
		info->si_pid == 0 && info->si_code != SI_USER };

	for (size_t i = 0; i < FATAL_COUNT; i++)
		if (relayed[i] == number && fatal == 0 &&
		    !sigismember(&ignored, number))
			fatal = number;
	/* EAGAIN is harmless: thousands of signals are queued already. */
	UNUSED ssize_t written = write(queue[1], &caught, sizeof(caught));
	errno = saved;
}

int
signals_catch(const struct dispositions *saved, struct error *err)
{
	struct sigaction action = { .sa_sigaction = on_signal,
		.sa_flags = SA_SIGINFO | SA_RESTART };

	if (queue[0] >= 0)
		return 0;
	if (fd_pipe(queue) < 0 || fd_set_nonblocking(queue[0]) < 0 ||
	    fd_set_nonblocking(queue[1]) < 0)
		return error_sys(err, "cannot make a pipe");
	/*
	 * Catch even those that our caller ignores: the command may install a
	 * handler for one.
	 */
	ignored = saved->ignored;
	for (size_t i = 0; i < NITEMS(relayed); i++)
		sigaction(relayed[i], &action, NULL);
	return 0;
}

void
signals_release(void)
{
	for (size_t i = 0; i < NITEMS(relayed); i++)
		signal(relayed[i],
		    sigismember(&ignored, relayed[i]) ? SIG_IGN : SIG_DFL);
}

int
signals_fd(void)
{
	return queue[0];
}

bool
signals_next(struct caught *caught)
{
	return read(queue[0], caught, sizeof(*caught)) == sizeof(*caught);
}

int
signals_fatal(void)
{
	return fatal;
}

int
signals_poll(struct pollfd *wanted, size_t count)
{
	/*
	 * The timeout catches a signal that arrives between the test and
	 * poll(2).
	 */
	while (fatal == 0) {
		int ready = poll(wanted, (nfds_t)count, 200);

		if (ready > 0)
			return 0;
		if (ready < 0 && errno != EINTR)
			return -1;
	}
	errno = EINTR;
	return -1;
}

int
signals_wait(int fd)
{
	struct pollfd wanted = { .fd = fd, .events = POLLIN };

	return signals_poll(&wanted, 1);
}

bool
signals_stop(int number, bool group)
{
	struct sigaction usual = { .sa_handler = SIG_DFL }, ours;
	sigset_t held, before, pending;

	/*
	 * Block SIGCONT: finding it pending afterwards shows that we did stop.
	 */
	sigemptyset(&held);
	sigaddset(&held, SIGCONT);
	sigprocmask(SIG_BLOCK, &held, &before);
	sigaction(number, &usual, &ours);
	kill(group ? 0 : getpid(), number);
	sigaction(number, &ours, NULL);
	sigpending(&pending);
	sigprocmask(SIG_SETMASK, &before, NULL);
	return sigismember(&pending, SIGCONT);
}

_Noreturn void
signals_die_of(int number)
{
	struct rlimit none = { 0, 0 };
	sigset_t only;

	setrlimit(RLIMIT_CORE, &none);
	signal(number, SIG_DFL);
	sigemptyset(&only);
	sigaddset(&only, number);
	sigprocmask(SIG_UNBLOCK, &only, NULL);
	kill(getpid(), number);
	/* Process 1 of a container is not killed by its own signal. */
	_exit(128 + number);
}
