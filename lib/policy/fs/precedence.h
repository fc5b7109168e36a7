/*
 * How the rules on a path and on its ancestors add up.  All of the precedence
 * is in precedence_step, which has no side effects.
 */
#pragma once

#include "policy/fs/path_tree.h"

/* Starts as { 0 }, above the root. */
struct precedence {
	struct rule_ref grant, deny_write, protection, deny_read;
	struct rule_ref allow_read;	  /* the grant that ended a denyRead */
	struct rule_ref deny_read_absent; /* on a missing path: no mount */
	const struct entry *cache; /* the scratch space is this cache's */
	bool unprotected, sensitive, scratch, system, private_home;
	enum protection protects;
	size_t top; /* the length of the path of the writable tree; 0 for / */
	bool unborn_git, holds_unprotected;
	bool offered;	    /* as in struct path_node, here or above */
	bool keeps_top;	    /* a project has ended the grant that set it */
	bool opens_default; /* allow_read ended a built-in denial */
	bool only_private;  /* hidden by nothing but the private home */
	bool hides_missing; /* set by the caller: rules go by name, not mount */
};

void precedence_step(struct precedence *, const struct path_node *);
/* Steps from the root down to a node. */
struct precedence precedence_of(const struct path_node *, bool hides_missing);
/* The same for a resolved path, as far as the tree goes. */
struct precedence precedence_at(
    const struct path_tree *, const char *path, bool hides_missing);

enum access precedence_access(const struct precedence *);
/* Whether it lies in a tree of the host's, and not in one of sbx-run's own. */
bool precedence_is_guarded(const struct precedence *);
struct verdict precedence_read(const struct precedence *);
struct verdict precedence_write(const struct precedence *);
