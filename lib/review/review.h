/*
 * --review and --discard: the command writes to overlays, and the user decides
 * afterwards whether its changes reach the real files.  This is unrelated to
 * the reviewer program of approve/reviewer.h.
 */
#pragma once

#include "job/job.h"
#include "policy/policy.h"

/*
 * An overlay for the back end to mount, with userxattr, on lower.  There is
 * one for each outermost writable directory but the temporary space and the
 * caches.  Writable regions under lower are then taken from the overlay.
 * For a single writable file, upper is a copy, to be mounted in its place.
 * Every upper and work is in one directory.
 */
struct layer {
	char *lower, *upper, *work;
};

struct layers {
	VEC_OF(struct layer);
	bool discarded; /* nothing in them will reach the host */
};

struct review;

/* Fails if any writable path cannot be held back. */
struct review *review_begin(const struct policy *, const struct job *,
    struct event_base *, struct error *);
const struct layers *review_layers(const struct review *);
/*
 * Call once the sandbox is gone.  Shows the changes, then applies, keeps or
 * drops them as the user says.  Frees the review.
 */
int review_end(
    struct review *, const struct policy *, const struct job *, struct error *);
