/* What the processes of a sandbox are waiting for, from /proc/PID/wchan. */
#pragma once

#include <sys/types.h>

#include <stdbool.h>

/* Whether any process under this init might be in poll(2) or select(2). */
bool wchan_may_poll(pid_t init);
/* The same, for an init with no /proc of its own. */
bool wchan_may_poll_below(pid_t init);
/* Whether this host hides wchan, judged by a process that nearly always polls.
 */
bool wchan_is_hidden(pid_t poller);
/* Whether the thread with this wchan file sleeps in poll(2) or the like. */
bool wchan_is_poll(const char *path);
