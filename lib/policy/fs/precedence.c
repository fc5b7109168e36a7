#include <string.h>

#include "policy/fs/precedence.h"

static const struct rule_ref none;

static void
step_protection(struct precedence *s, const struct path_node *node)
{
	bool own = s->protection.priority == PRIORITY_INTERNAL;

	s->unprotected |= node->unprotected;
	if (node->allow_write.priority == PRIORITY_INTERNAL ||
	    (!own && (node->exempt || s->unprotected)))
		s->protection = none;
	if (node->protection.priority == PRIORITY_INTERNAL ||
	    (node->protection.priority != PRIORITY_NONE && !own &&
		!s->unprotected)) {
		s->protection = node->protection;
		s->protects = node->protects;
	}
	s->unborn_git |= node->unborn_git;
	s->holds_unprotected = node->holds_unprotected;
}

/* Whether a grant on this node ends the denyRead that is in force. */
static bool
reopens(const struct precedence *s, const struct path_node *node,
    const struct rule_ref *grant)
{
	/* A write grant or the working directory implies reading, but does not
	 * override an explicit denyRead on the same path. */
	bool implies_read =
	    grant == &node->allow_write || grant->priority == PRIORITY_IMPLICIT;

	if (grant->priority == PRIORITY_NONE ||
	    grant->priority == PRIORITY_INTERNAL)
		return grant->priority == PRIORITY_INTERNAL;
	if (implies_read && node->deny_read.priority > PRIORITY_BUILTIN)
		return false;
	/* Built-in grants in a private home are for toolchains on PATH. */
	if (s->only_private && grant->priority == PRIORITY_BUILTIN)
		return true;
	switch (s->deny_read.priority) {
	case PRIORITY_INTERNAL:
		return false;
	case PRIORITY_MANAGED:
		return grant->priority == PRIORITY_MANAGED;
	case PRIORITY_MANAGED_SCOPE:
		return grant->priority == PRIORITY_MANAGED || implies_read;
	case PRIORITY_BUILTIN:
		return true;
	default:
		return grant->priority != PRIORITY_BUILTIN;
	}
}

static void
step_deny_read(struct precedence *s, const struct path_node *node)
{
	const struct rule_ref *grants[] = { &node->allow_read,
		&node->allow_write };
	bool absent =
	    (node->kind == KIND_MISSING || node->closed) && !s->hides_missing;

	if (node->deny_read.priority != PRIORITY_NONE)
		s->only_private = node->private_home &&
		    s->deny_read.priority == PRIORITY_NONE;

	if (node->deny_read.priority != PRIORITY_NONE && absent)
		s->deny_read_absent = node->deny_read;
	else if (node->deny_read.priority >= s->deny_read.priority)
		s->deny_read = node->deny_read;
	for (size_t i = 0; i < NITEMS(grants) && !node->private_home; i++) {
		if (!reopens(s, node, grants[i]))
			continue;
		if (s->deny_read.priority != PRIORITY_NONE) {
			s->allow_read = *grants[i];
			s->opens_default =
			    s->deny_read.priority == PRIORITY_BUILTIN;
		}
		s->deny_read = s->deny_read_absent = none;
		s->private_home = s->only_private = false;
	}
	if (node->private_home) {
		s->grant = none;
		s->private_home = node->covered;
	}
}

/*
 * Whether names are judged from this node down.  That must be as it would be
 * without a project's restrictions, which could else move it past a name.
 */
static bool
starts_tree(const struct precedence *s, const struct path_node *node)
{
	if (node->exempt || node->allow_write.priority == PRIORITY_IMPLICIT ||
	    (node->withdrawn && node->allow_read.priority == PRIORITY_IMPLICIT))
		return true;
	return (node->allow_write.priority != PRIORITY_NONE ||
		   node->withdrawn) &&
	    !s->keeps_top && !precedence_is_guarded(s);
}

void
precedence_step(struct precedence *s, const struct path_node *node)
{
	if (node->system) {
		s->grant = s->deny_read = none;
		s->system = true;
		s->keeps_top = false;
	}
	if (starts_tree(s, node))
		s->top = node->parent != NULL ?
		    (size_t)(node->name - node->path) + node->name_len :
		    0;
	if (node->allow_write.priority != PRIORITY_NONE)
		s->grant = node->allow_write;
	s->offered |= node->offered;
	s->keeps_top |= node->withdrawn ||
	    (node->hidden_by_project && s->grant.priority != PRIORITY_NONE);
	/* Here that grant would have ended anyway. */
	if ((node->private_home && !node->hidden_by_project) ||
	    node->allow_write.priority == PRIORITY_INTERNAL)
		s->keeps_top = false;
	if (node->deny_write.priority > s->deny_write.priority)
		s->deny_write = node->deny_write;
	step_protection(s, node);
	step_deny_read(s, node);

	s->sensitive |= node->sensitive;
	if (node->allow_write.priority == PRIORITY_INTERNAL)
		s->sensitive = false;
	if (node->scratch)
		s->cache = node->cache;
	/* A mount over /tmp's overlay makes all below it the host's. */
	s->scratch |= node->scratch && s->deny_write.priority == PRIORITY_NONE;
	if (s->grant.priority != PRIORITY_NONE ||
	    s->deny_read.priority != PRIORITY_NONE || node->bind_from_host ||
	    (node->deny_write.priority != PRIORITY_NONE &&
		node->kind != KIND_MISSING))
		s->scratch = false;
}

struct precedence
precedence_of(const struct path_node *node, bool hides_missing)
{
	struct precedence s = { .hides_missing = hides_missing };

	if (node->parent != NULL)
		s = precedence_of(node->parent, hides_missing);
	precedence_step(&s, node);
	return s;
}

struct precedence
precedence_at(
    const struct path_tree *tree, const char *path, bool hides_missing)
{
	struct precedence s = { .hides_missing = hides_missing };

	for (const struct path_node *node = tree->root; node != NULL;) {
		precedence_step(&s, node);
		path += strspn(path, "/");
		size_t len = strcspn(path, "/");

		node = len > 0 ? path_tree_find(node, path, len) : NULL;
		s.holds_unprotected &= len == 0;
		path += len;
	}
	return s;
}

enum access
precedence_access(const struct precedence *s)
{
	if (s->private_home)
		return ACCESS_WRITE;
	if (s->deny_read.priority != PRIORITY_NONE)
		return ACCESS_NONE;
	if (s->scratch)
		return ACCESS_SCRATCH;
	if (s->grant.priority == PRIORITY_NONE ||
	    s->deny_write.priority != PRIORITY_NONE ||
	    s->protection.priority != PRIORITY_NONE)
		return ACCESS_READ;
	return ACCESS_WRITE;
}

bool
precedence_is_guarded(const struct precedence *s)
{
	return s->grant.priority != PRIORITY_NONE &&
	    s->grant.priority != PRIORITY_INTERNAL && !s->private_home;
}

static struct verdict
verdict(const struct precedence *s, bool allowed, const struct rule_ref *by,
    const char *flag)
{
	return (struct verdict){ .allowed = allowed,
		.reason = by->reason,
		.rule = by->entry,
		.flag = flag,
		.sensitive = s->sensitive };
}

struct verdict
precedence_read(const struct precedence *s)
{
	static const struct rule_ref open = { .reason = "no rule hides it" };
	const struct rule_ref *by = s->deny_read.priority != PRIORITY_NONE ?
	    &s->deny_read :
	    &s->deny_read_absent;

	if (by->priority != PRIORITY_NONE)
		return verdict(s, false, by,
		    by->priority <= PRIORITY_USER ? "--allow-read" : NULL);
	by = s->allow_read.priority != PRIORITY_NONE ? &s->allow_read : &open;
	return verdict(s, true, by, NULL);
}

static struct verdict
refuse_write(const struct precedence *s)
{
	static const struct rule_ref outside = {
		.reason = "outside the writable paths"
	};
	struct verdict v;

	if (s->deny_write.priority != PRIORITY_NONE)
		return verdict(s, false, &s->deny_write, NULL);
	if (s->protection.priority != PRIORITY_NONE) {
		v = verdict(s, false, &s->protection, NULL);
		v.sensitive = true;
		v.protection = s->protects != PROTECTION_NONE ?
		    s->protects :
		    PROTECTION_OTHER;
		if (s->protection.priority != PRIORITY_INTERNAL &&
		    s->grant.priority != PRIORITY_NONE &&
		    s->deny_read.priority == PRIORITY_NONE)
			v.flag = v.protection == PROTECTION_GIT_CONFIG ?
			    VERDICT_ALLOW_GIT_CONFIG :
			    "--unprotect";
		return v;
	}
	if (s->deny_read.priority == PRIORITY_NONE)
		return verdict(
		    s, false, &outside, s->system ? NULL : "--allow-write");
	v = precedence_read(s);
	/* allowWrite loses to a user's denyRead on the same path. */
	if (s->grant.priority == PRIORITY_NONE &&
	    s->deny_read.priority <= PRIORITY_MANAGED_SCOPE)
		v.flag = "--allow-write";
	return v;
}

struct verdict
precedence_write(const struct precedence *s)
{
	static const struct rule_ref scratch = {
		.reason = "scratch space, discarded when the run ends"
	};
	struct rule_ref cache = { .entry = s->cache,
		.reason = "in the project's own layer over this cache" };
	struct rule_ref home = { .entry = s->deny_read.entry,
		.reason = "in the private home, not the real one" };

	switch (precedence_access(s)) {
	case ACCESS_WRITE:
		return verdict(
		    s, true, s->private_home ? &home : &s->grant, NULL);
	case ACCESS_SCRATCH:
		return verdict(s, true, s->cache ? &cache : &scratch, NULL);
	default:
		return refuse_write(s);
	}
}
