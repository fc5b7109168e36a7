/* The command's seccomp filter: built in the monitor, loaded by the init. */
#pragma once

#include "util/buf.h"
#include "util/error.h"

/* Whether a seccomp listener can be had here.  Forks, to try one. */
bool seccomp_filter_can_listen(void);
/* The variant to fall back on where there is no listener. */
unsigned seccomp_filter_without_traps(unsigned variant);
/* Whether only SIGKILL interrupts a call that sbx-notify has received. */
bool seccomp_filter_waits_killably(void);

/*
 * While bubblewrap starts: appends what seccomp_filter_load takes.  first has
 * instructions to run before the variant's.
 */
int seccomp_filter_build(
    unsigned variant, struct view first, struct buf *, struct error *);
/*
 * In the init, which has no_new_privs, and whose later calls are filtered
 * too.  *listener is the notification descriptor, or -1 if there is none.
 */
int seccomp_filter_load(struct view, int *listener, struct error *);
/* Loads a further filter, and returns its listener, or -1 and errno. */
int seccomp_filter_listen(struct view code);
/* The same for one that traps nothing.  Returns 0, or -1 and errno. */
int seccomp_filter_add(struct view code);
