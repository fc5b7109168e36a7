/* The mount helper process, sbx-mount, and its messages with the monitor. */
#pragma once

#include "job/inherit.h"
#include "linux/launch/bwrap.h"
#include "review/review.h"

/* What the helper is to build.  It has its own copy, from fork(2). */
struct helper_task {
	const struct policy *policy;
	const struct layers *layers; /* to hold writes back in, or NULL */
	const struct bwrap *bwrap;
	const struct inherited_fds *fds;
	bool for_notify; /* sbx-notify needs a way into the sandbox */
	const struct first_compartment *first; /* has the network; or NULL */
	bool named; /* the sandbox outlasts its commands */
};

/*
 * HELPER_READY has these slots for descriptors, then one for each inherited
 * descriptor, then the listening sockets.  Its body says which are filled.
 */
enum helper_slot {
	HELPER_SLOT_RULESET,
	HELPER_SLOT_NET, /* these three only if for_notify */
	HELPER_SLOT_MOUNTS,
	HELPER_SLOT_PROC,
	HELPER_SLOT_INHERITED,
};

enum helper_message {
	HELPER_READY = 1, /* value: the init; body: a byte for each slot */
	HELPER_FAILED,	  /* body: why */
	HELPER_CACHES,	  /* before HELPER_READY; body: as cache_layers_list */
	HELPER_SOCKET,	  /* body: three ints; the reply's value: errno */
	/* Body: a source and a path, both "" to withdraw.  Reply: errno. */
	HELPER_SHOW,
	HELPER_REFRESH, /* value: as for mounts_refresh; is echoed */
	HELPER_FINISH,	/* value: all_reaped */
	HELPER_DONE, /* body: what /tmp held; value: it is an error instead */
};

_Noreturn void helper_main(const struct helper_task *, int monitor);
