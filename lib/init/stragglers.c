#include <sys/wait.h>

#include <poll.h>
#include <unistd.h>

#include "init/stragglers.h"
#include "sandbox/init_message.h"
#include "util/clock.h"

#define MOMENT_MS 200
#define DRAIN_MS 30000

/* These events on the control socket end the wait too. */
static bool
await(const struct stragglers *s, int ms, short events)
{
	int64_t end = clock_ms() + ms;
	struct pollfd ready[] = { { s->child_ended, POLLIN, 0 },
		{ s->control, events, 0 } };
	char bytes[64];
	pid_t pid;

	while (
	    (pid = waitpid(-1, NULL, WNOHANG)) >= 0 && ready[1].revents == 0) {
		int64_t left = end - clock_ms();

		if (left <= 0)
			return true;
		if (pid == 0 && poll(ready, NITEMS(ready), (int)left) > 0 &&
		    ready[0].revents != 0 &&
		    read(s->child_ended, bytes, sizeof(bytes)) < 0)
			break;
	}
	return false;
}

bool
stragglers_await(const struct stragglers *s, int ms)
{
	return await(s, ms, 0);
}

void
stragglers_drain(const struct stragglers *s, int limit_ms)
{
	int64_t end = clock_ms() +
	    (limit_ms >= 0 && limit_ms < DRAIN_MS ? limit_ms : DRAIN_MS);

	while (await(s, MOMENT_MS, POLLIN) && clock_ms() < end)
		ipc_send_text(s->control, INIT_LINGERING, 0, NULL);
}
