#include <sys/wait.h>

#include <poll.h>
#include <signal.h>
#include <unistd.h>

#include "init/stragglers.h"
#include "sandbox/init_message.h"
#include "util/clock.h"

#define MOMENT_MS 200
#define DRAIN_MS 30000

enum wait_end {
	NONE_LEFT,
	MONITOR, /* the control socket has one of the events */
	TIME_UP,
};

static enum wait_end
await(const struct stragglers *s, int ms, short events)
{
	int64_t end = clock_ms() + ms;
	struct pollfd ready[] = { { s->child_ended, POLLIN, 0 },
		{ s->control, events, 0 } };
	char bytes[64];

	for (pid_t pid; (pid = waitpid(-1, NULL, WNOHANG)) >= 0;) {
		int64_t left = end - clock_ms();

		if (ready[1].revents != 0)
			return MONITOR;
		if (left <= 0)
			return TIME_UP;
		if (pid == 0 && poll(ready, NITEMS(ready), (int)left) > 0 &&
		    ready[0].revents != 0 &&
		    read(s->child_ended, bytes, sizeof(bytes)) < 0)
			break;
	}
	return NONE_LEFT;
}

bool
stragglers_await(const struct stragglers *s, int ms)
{
	return await(s, ms, 0) == TIME_UP;
}

/* Reads the monitor's message.  A stop or a resize is no reason to kill. */
static bool
is_told_to_end(const struct stragglers *s)
{
	automessage struct message m = { 0 };

	return ipc_receive(s->control, 0, &m) < 0 || m.type == INIT_KILL_REST ||
	    m.value == SIGINT || m.value == SIGQUIT || m.value == SIGTERM ||
	    m.value == SIGHUP;
}

bool
stragglers_drain(const struct stragglers *s, int limit_ms)
{
	int64_t end = clock_ms() +
	    (limit_ms >= 0 && limit_ms < DRAIN_MS ? limit_ms : DRAIN_MS);

	for (bool asked = false;; asked = true) {
		enum wait_end why = await(s, MOMENT_MS, POLLIN);

		if (why == NONE_LEFT || (why == MONITOR && is_told_to_end(s)))
			return false;
		if (clock_ms() >= end)
			return asked;
		ipc_send_text(s->control, INIT_LINGERING, 0, NULL);
	}
}
