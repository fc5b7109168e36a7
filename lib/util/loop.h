/* Small helpers over libevent.  Each exits if memory runs out. */
#pragma once

#include <event2/event.h>
#include <poll.h>
#include <stdbool.h>
#include <unistd.h>

#include "util/alloc.h"

/*
 * A callback for an operation that cannot answer yet.  The event loop calls it
 * when the operation should be tried again.
 */
struct waker {
	void (*wake)(void *);
	void *arg;
};

/* A loop for one thread, or NULL. */
static inline struct event_base *
loop_base_new(void)
{
	struct event_config *config = event_config_new();

	if (config == NULL)
		alloc_failed();
	event_config_set_flag(
	    config, EVENT_BASE_FLAG_NOLOCK | EVENT_BASE_FLAG_IGNORE_ENV);
	struct event_base *base = event_base_new_with_config(config);
	event_config_free(config);
	return base;
}

static inline struct event *
loop_checked(struct event *event)
{
	if (event == NULL)
		alloc_failed();
	return event;
}

static inline void
loop_free_event(struct event **event)
{
	if (*event != NULL)
		event_free(TAKE(*event));
}

static inline void
loop_after_ms(struct event *event, int64_t ms)
{
	struct timeval delay = { .tv_sec = (time_t)(ms / 1000),
		.tv_usec = (int)(ms % 1000 * 1000) };

	event_add(event, &delay);
}

/* Calls readable whenever fd has input. loop_reader_free closes fd. */
static inline struct event *
loop_reader_new(
    struct event_base *events, int fd, event_callback_fn readable, void *arg)
{
	struct event *reader =
	    event_new(events, fd, EV_READ | EV_PERSIST, readable, arg);

	if (reader == NULL || event_add(reader, NULL) < 0)
		alloc_failed();
	return reader;
}

/* An earlier callback of the same turn may have read what fd was woken for. */
static inline bool
loop_still_readable(int fd)
{
	struct pollfd state = { fd, POLLIN, 0 };

	return poll(&state, 1, 0) > 0;
}

static inline void
loop_reader_free(struct event *reader)
{
	if (reader == NULL)
		return;
	int fd = event_get_fd(reader);
	event_free(reader);
	close(fd);
}
