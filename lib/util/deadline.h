/* The timer of --timeout: SIGTERM at expiry, SIGKILL after a grace period. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

struct deadline {
	int64_t due; /* by clock_ms, or 0 for never */
	bool expired;
};

struct deadline deadline_after(int64_t ms);
const struct deadline *deadline_earlier(
    const struct deadline *, const struct deadline *);
/* The time left as a timeout for poll(2): -1 if nothing is due. */
int deadline_wait_ms(const struct deadline *);
/* The signal to send now, or 0.  Each signal is returned once. */
int deadline_signal(struct deadline *);
