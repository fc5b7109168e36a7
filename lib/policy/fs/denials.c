#include <ctype.h>
#include <string.h>
#include <unistd.h>

#include "policy/fs/builder.h"
#include "settings/negation.h"
#include "util/path.h"
#include "util/text.h"

/* Where people keep files, as opposed to the system's programs. */
static const char *const user_areas[] = { "/home", "/Users", "/root", "/mnt",
	"/media", "/run/media", "/srv", "/Volumes" };

/*
 * A command can chmod the user's directory to 0, and undo that in a later run.
 * So a denial below such a directory moves up to it.
 */
static struct path_node *
last_searchable(const struct builder *b, struct path_node *node)
{
	struct path_node *dir = node;

	while (dir->unknown)
		dir = dir->parent;
	return dir->st.uid == b->context->uid ? dir : node;
}

static void
pin(struct path_nodes *trail)
{
	VEC_FOREACH(step, trail)
		(*step)->pinned = true;
}

struct path_node *
denials_follow(struct builder *b, struct path_node *from, const char *path)
{
	autonodes struct path_nodes trail = { 0 };
	struct path_node *node = path_tree_resolve(b->tree, from, path, &trail);

	pin(&trail);
	return node;
}

static void
add_denial(struct builder *b, struct path_node *node, struct rule_ref *slot,
    struct rule_ref rule)
{
	if (node->deny_read.priority == PRIORITY_NONE &&
	    node->deny_write.priority == PRIORITY_NONE &&
	    node->protection.priority == PRIORITY_NONE)
		VEC_PUSH(&b->denied, node);
	builder_apply(slot, rule);
}

void
denials_deny_write(
    struct builder *b, struct path_node *node, struct rule_ref rule)
{
	add_denial(b, node, &node->deny_write, rule);
}

/* Whether file modes already keep this user out, for good. */
static bool
is_closed(const struct builder *b, const struct path_node *node)
{
	return node->kind != KIND_MISSING && node->st.uid != b->context->uid &&
	    (node->st.mode & (S_IRWXO | S_IWGRP)) == 0 &&
	    access(node->path, node->kind == KIND_DIRECTORY ? X_OK : R_OK) < 0;
}

/* The sandbox has its own /dev/shm, so denyWrite covers all of it or none. */
static void
deny_shm_write(
    struct builder *b, const struct entry *entry, const struct path_node *node)
{
	if (path_within("/dev/shm", node->path))
		builder_node(b, "/dev/shm");
	else if (path_within(node->path, "/dev/shm") &&
	    !path_within(b->cwd->path, "/dev/shm") &&
	    b->options->features.private_tmp)
		builder_notice(entry,
		    "applies only to the host's /dev/shm: the sandbox has one "
		    "of its own");
}

/* Whether a denial would fall on something that the back end supplies. */
static bool
is_beyond_rules(
    const struct builder *b, const struct entry *entry, const char *path)
{
	if (text_starts(path, "/proc/") && isdigit((unsigned char)path[6]))
		return true;
	return entry->key == KEY_DENY_WRITE &&
	    !b->options->features.rules_by_name &&
	    (path_within(path, "/proc") ||
		(paths_is_common_device(path) &&
		    !path_within(path, "/dev/shm")));
}

void
denials_add(struct builder *b, const struct entry *entry, const char *path)
{
	if (negation_spares(entry, b->context->cwd, path))
		return;

	struct path_node *node = denials_follow(b, b->cwd, path);
	bool builtin = entry->origin.source == SOURCE_BUILTIN;

	if (node == NULL)
		return;
	if (is_beyond_rules(b, entry, node->path)) {
		builder_notice(entry,
		    "not applied: the sandbox has processes and devices of "
		    "its own");
		return;
	}
	node = last_searchable(b, node);
	if (entry->key == KEY_DENY_WRITE) {
		deny_shm_write(b, entry, node);
		denials_deny_write(
		    b, node, builder_rule_of(entry, "closed by denyWrite"));
		return;
	}
	node->sensitive |= builtin || entry->credential;
	node->closed = builtin && is_closed(b, node);
	add_denial(b, node, &node->deny_read,
	    builder_rule_of(entry,
		builtin ? "a credential store, hidden by default" :
			  "hidden by denyRead"));
}

static bool
is_unprotected(const struct path_node *node)
{
	return node != NULL &&
	    (node->unprotected || is_unprotected(node->parent));
}

struct path_node *
denials_protect(struct builder *b, struct path_node *from, const char *path,
    struct rule_ref rule, const char *placeholder_text)
{
	autonodes struct path_nodes trail = { 0 };
	struct path_node *node = path_tree_resolve(b->tree, from, path, &trail);

	VEC_FOREACH(step, &trail) {
		if ((*step)->kind == KIND_LINK &&
		    rule.priority != PRIORITY_INTERNAL && is_unprotected(*step))
			return NULL;
		(*step)->pinned = true;
	}
	if (node == NULL)
		return NULL;
	node = last_searchable(b, node);
	if (node->placeholder_text == NULL)
		node->placeholder_text = placeholder_text;
	add_denial(b, node, &node->protection, rule);
	return node;
}

static void
hide_own(struct builder *b, const char *path, const char *reason)
{
	struct rule_ref rule = { PRIORITY_INTERNAL, NULL, reason };
	struct path_node *node = denials_protect(b, b->cwd, path, rule, NULL);

	if (node != NULL && strcmp(node->path, path) == 0) {
		node->deny_read = rule;
		node->sensitive = true;
	}
}

/* The rule for a key that hides everything but the working directories. */
static struct rule_ref
scope_rule(const struct builder *b, enum key key, const char *reason)
{
	struct rule_ref rule =
	    builder_rule_of(settings_scalar(b->settings, key), reason);

	rule.priority = rule.priority == PRIORITY_MANAGED ?
	    PRIORITY_MANAGED_SCOPE :
	    PRIORITY_USER;
	return rule;
}

static void
hide_area(struct builder *b, const char *path, struct rule_ref rule)
{
	struct path_node *node = builder_resolve(b, path);

	if (node != NULL && node->parent != NULL && node != b->cwd &&
	    node->allow_write.priority == PRIORITY_NONE &&
	    node->kind != KIND_MISSING)
		add_denial(b, node, &node->deny_read, rule);
}

static void
block_reads_outside(struct builder *b)
{
	static const char *const kept[] = { ".gitconfig", ".config/git/config",
		".config/git/ignore", ".config/git/attributes" };
	autonodes struct path_nodes readable = { 0 };
	struct rule_ref rule = scope_rule(b, KEY_BLOCK_READS_OUTSIDE,
	    "outside the working directories "
	    "(blockReadsOutsideWorkingDirectories)");

	/* Without its configuration, git would not know who commits. */
	for (size_t i = 0; i < NITEMS(kept); i++) {
		struct path_node *node =
		    path_tree_look(b->tree, path_tree_at(b->home, kept[i]));
		struct precedence s = builder_precedence(b, node);

		if (node->kind == KIND_FILE &&
		    s.deny_read.priority == PRIORITY_NONE)
			VEC_PUSH(&readable, node);
	}
	hide_area(b, b->home->path, rule);
	for (size_t i = 0; i < NITEMS(user_areas); i++)
		hide_area(b, user_areas[i], rule);
	VEC_FOREACH(node, &readable)
		if (builder_precedence(b, *node).deny_read.reason ==
		    rule.reason)
			builder_apply(&(*node)->allow_read,
			    (struct rule_ref){ PRIORITY_IMPLICIT, NULL,
				"git's configuration" });
}

static void
make_home_private(struct builder *b)
{
	/* There is nothing to hide, and HOME will name the private one. */
	if (!context_has_home(b->context))
		return;
	b->home->private_home = true;
	b->home->hidden_by_project = builder_is_projects(b, KEY_PRIVATE_HOME);
	b->home->covered = b->options->features.overrides;
	add_denial(b, b->home, &b->home->deny_read,
	    scope_rule(
		b, KEY_PRIVATE_HOME, "the real home is hidden (privateHome)"));
}

void
denials_add_own(struct builder *b)
{
	const struct context *c = b->context;
	struct path_node *state = builder_node(b, c->state_dir);

	/* The write history is kept there, and later runs depend on it. */
	if (last_searchable(b, state) != state)
		builder_fail(b,
		    "cannot use %s: %s is closed (fix: chmod u+rwx)",
		    state->path, last_searchable(b, state)->path);
	hide_own(b, c->state_dir, "protected: sbx-run's own state");
	hide_own(b, c->temp_base, "protected: other projects' temporary files");
	hide_own(b, c->cache_base, "protected: other projects' caches");
	if (settings_bool(b->settings, KEY_PRIVATE_HOME))
		make_home_private(b);
}

void
denials_add_scope(struct builder *b)
{
	if (settings_bool(b->settings, KEY_BLOCK_READS_OUTSIDE))
		block_reads_outside(b);
}
