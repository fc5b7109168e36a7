#include <limits.h>
#include <signal.h>

#include "util/clock.h"
#include "util/deadline.h"

#define GRACE_MS 3000

struct deadline
deadline_after(int64_t ms)
{
	return (struct deadline){ .due = ms > 0 ? clock_ms() + ms : 0 };
}

const struct deadline *
deadline_earlier(const struct deadline *a, const struct deadline *b)
{
	return a->due == 0 || (b->due != 0 && b->due < a->due) ? b : a;
}

int
deadline_wait_ms(const struct deadline *d)
{
	int64_t left = d->due - clock_ms();

	if (d->due == 0)
		return -1;
	return left < 0 ? 0 : left > INT_MAX ? INT_MAX : (int)left;
}

int
deadline_signal(struct deadline *d)
{
	if (deadline_wait_ms(d) != 0)
		return 0;
	if (d->expired) {
		d->due = 0;
		return SIGKILL;
	}
	*d = deadline_after(GRACE_MS);
	d->expired = true;
	return SIGTERM;
}
