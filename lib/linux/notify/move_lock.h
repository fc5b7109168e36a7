/*
 * A directory is searched before it moves to where denyWrite patterns differ.
 * Another run must not put a matching file in it between the search and the
 * move.  So the user's runs that have patterns share a lock on one file: each
 * write holds it for reading, and such a move holds it for writing.
 */
#pragma once

#include "policy/policy.h"

struct move_lock;

/* NULL for a policy with no pattern, and the others then do nothing. */
struct move_lock *move_lock_new(const struct policy *);

/* Any number of threads may be between these two. */
void move_lock_share(struct move_lock *);
void move_lock_release(struct move_lock *);

/*
 * For a thread that is alone between them.  Keeps other runs from writing until
 * the release, or returns false if one of them does not give way soon.
 */
bool move_lock_exclude(struct move_lock *);
