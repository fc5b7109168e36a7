#include <string.h>
#include <unistd.h>

#include "policy/fs/builder.h"
#include "policy/fs/write_history.h"
#include "settings/tool_caches.h"
#include "util/msg.h"
#include "util/path.h"

static void
add_own_directory(struct builder *b, const char *path, const char *reason)
{
	struct path_node *node = builder_node(b, path);

	node->allow_write =
	    (struct rule_ref){ PRIORITY_INTERNAL, NULL, reason };
	/* A real run makes these directories, so --why assumes them too. */
	for (; node->kind == KIND_MISSING; node = node->parent)
		node->kind = KIND_DIRECTORY;
}

void
grants_add_directory(
    struct builder *b, struct path_node *node, const char *reason)
{
	struct rule_ref rule = { PRIORITY_IMPLICIT, NULL, reason };

	node->exposed = node->offered = true;
	if (settings_bool(b->settings, KEY_READ_ONLY_PROJECT)) {
		node->withdrawn = builder_is_projects(b, KEY_READ_ONLY_PROJECT);
		/* The user's read-only home holds nothing suspect. */
		node->offered =
		    node->withdrawn || !path_within(b->home->path, node->path);
		node->allow_read = rule;
		node->bind_from_host |= !node->scratch;
	} else {
		node->allow_write = rule;
		VEC_PUSH(&b->roots, node);
	}
}

/* The back end supplies these, whatever is granted around or in them. */
static bool
is_system(const struct path_node *node)
{
	return path_within(node->path, "/proc") ||
	    path_within(node->path, "/sys") ||
	    (path_within(node->path, "/dev") &&
		!path_within(node->path, "/dev/shm"));
}

void
grants_add_implicit(struct builder *b)
{
	static const char *const system[] = { "/dev", "/proc", "/sys" };
	const struct context *c = b->context;
	struct path_node *tmp = builder_resolve(b, "/tmp");

	for (size_t i = 0; i < NITEMS(system); i++)
		path_tree_at(b->tree->root, system[i])->system = true;
	if (tmp != NULL && tmp->kind == KIND_DIRECTORY)
		tmp->scratch = b->options->features.private_tmp;
	add_own_directory(b, c->tmpdir, "the project's temporary directory");
	add_own_directory(b, c->cache, "the project's cache");
	if (c->user_temp != NULL)
		add_own_directory(
		    b, c->user_temp, "the project's temporary directory");
	if (c->user_cache != NULL)
		add_own_directory(b, c->user_cache, "the project's cache");
	if (settings_bool(b->settings, KEY_PRIVATE_HOME) &&
	    (!b->options->features.overrides || !context_has_home(c)))
		add_own_directory(b,
		    context_private_home(c, b->options->features.second_home),
		    "the private home");
	builder_node(b, c->self)->allow_read =
	    (struct rule_ref){ PRIORITY_INTERNAL, NULL,
		    "sbx-run's own program" };

	builder_node(b, c->temp_base)->exposed = true;
	builder_node(b, c->cache_base)->exposed = true;
	b->project->exposed = true;
	/* Else git would write above the working directory, and to no avail. */
	if (b->options->guarded && tmp != NULL && tmp->scratch &&
	    b->project != tmp && path_within(b->project->path, tmp->path))
		b->project->bind_from_host = true;
	b->cwd->needed = true;
	if (!is_system(b->cwd))
		grants_add_directory(b, b->cwd, "in the working directory");
}

static bool
can_change(const struct builder *b, const struct path_node *dir)
{
	return dir->st.uid == b->context->uid || access(dir->path, W_OK) == 0;
}

/* Whether a command of this run or an earlier one could have made the link. */
static bool
may_be_planted(const struct builder *b, const struct path_node *link)
{
	const struct path_node *dir = link->parent;
	uid_t uid = b->context->uid;
	time_t changed = link->st.ctime, since;
	bool changeable = false;

	if (link->st.uid != uid && link->st.uid != 0 && can_change(b, dir))
		return true;
	for (; dir != NULL; dir = dir->parent) {
		changeable = changeable || can_change(b, dir) ||
		    (dir == b->project && dir->parent != NULL);
		if (changeable &&
		    (dir->exposed ||
			(write_history_find(b->context, dir->path, &since) &&
			    changed >= since)))
			return true;
		/* Renaming a directory moves old links, and sets its ctime. */
		if (dir->st.ctime > changed)
			changed = dir->st.ctime;
	}
	return false;
}

static struct path_node *
resolve(struct builder *b, struct path_node *from, const char *path,
    struct path_nodes *trail, const struct path_node **link)
{
	struct path_node *node = path_tree_resolve(b->tree, from, path, trail);

	VEC_FOREACH(step, trail) {
		if ((*step)->kind != KIND_LINK || !may_be_planted(b, *step))
			continue;
		if (link != NULL)
			*link = *step;
		return NULL;
	}
	return node;
}

struct path_node *
grants_resolve(struct builder *b, struct path_node *from, const char *path,
    const struct path_node **link)
{
	autonodes struct path_nodes trail = { 0 };

	return resolve(b, from, path, &trail, link);
}

bool
grants_is_untouched(struct builder *b, const char *path)
{
	const struct path_node *file = grants_resolve(b, b->home, path, NULL);
	time_t since;

	return file != NULL && !file->exposed && !may_be_planted(b, file) &&
	    !write_history_find(b->context, file->path, &since);
}

void
grants_defer(struct builder *b, const struct entry *entry, const char *path,
    bool matched)
{
	struct path_node *node;

	VEC_PUSH(&b->pending_grants,
	    (struct pending_grant){ entry, xstrdup(path), matched });
	if (entry->key == KEY_ALLOW_WRITE &&
	    (node = builder_resolve(b, path)) != NULL)
		node->exposed = true;
}

void
grants_note_dropped(struct builder *b, const char *path)
{
	struct path_node *node = grants_resolve(b, b->cwd, path, NULL);

	if (node == NULL || node->kind == KIND_MISSING || is_system(node))
		return;
	node->exposed = node->offered = node->withdrawn = true;
	VEC_PUSH(&b->dropped, node);
}

static void
allow_write(
    struct builder *b, const struct entry *entry, struct path_node *node)
{
	if (is_system(node))
		return;
	node->offered = true;
	if (node->kind == KIND_MISSING && entry->directory)
		VEC_PUSH(&b->to_create, node);
	else if (node->kind == KIND_MISSING &&
	    !b->options->features.rules_by_name)
		return;
	if (node->allow_write.priority == PRIORITY_NONE)
		VEC_PUSH(&b->roots, node);
	builder_apply(&node->allow_write,
	    builder_rule_of(entry, "granted by allowWrite"));
}

/* Shows the host's socket or device, even under /tmp or a hidden directory. */
static void
allow_special(const struct entry *entry, struct path_node *node)
{
	if (node->kind == KIND_MISSING || is_system(node))
		return;
	node->bind_from_host |= !node->scratch;
	if (node->kind == KIND_FILE && !S_ISREG(node->st.mode))
		builder_apply(&node->allow_read,
		    builder_rule_of(entry, "granted by name"));
}

static void
grant(struct builder *b, const struct entry *entry, struct path_node *node)
{
	switch (entry->key) {
	case KEY_ALLOW_WRITE:
		allow_write(b, entry, node);
		break;
	case KEY_ALLOW_READ:
		if (node->kind != KIND_MISSING ||
		    b->options->features.rules_by_name)
			builder_apply(&node->allow_read,
			    builder_rule_of(entry, "reopened by allowRead"));
		break;
	case KEY_UNPROTECT:
		node->unprotected = true;
		while ((node = node->parent) != NULL)
			node->holds_unprotected = true;
		break;
	case KEY_ALLOW_UNIX_SOCKETS:
		if (node->kind == KIND_MISSING &&
		    !b->options->features.rules_by_name)
			builder_notice(entry,
			    "the socket %s does not exist, so it is not "
			    "allowed (name its directory instead)",
			    node->path);
		strv_add(&b->layout->sockets, node->path);
		allow_special(entry, node);
		break;
	default:
		allow_special(entry, node);
	}
}

/* Lifting a link's protection lifts it from the link, not from its target. */
static struct path_node *
resolve_unprotect(struct builder *b, const char *path)
{
	autofree char *parent = path_parent(path);
	struct path_node *dir = grants_resolve(b, b->cwd, parent, NULL);

	if (dir == NULL || path[1] == '\0')
		return dir;
	return path_tree_look(b->tree, path_tree_child(dir, path_name(path)));
}

/* A built-in allowRead, such as ~/.ssh/config, never undoes a user's denyRead.
 */
static bool
is_overruled(const struct builder *b, const struct pending_grant *pending)
{
	if (pending->entry->origin.source != SOURCE_BUILTIN)
		return false;
	struct precedence s = precedence_at(b->tree, pending->path, true);
	return s.sensitive && s.deny_read.priority > PRIORITY_BUILTIN;
}

void
grants_apply(struct builder *b)
{
	VEC_FOREACH(pending, &b->pending_grants) {
		autonodes struct path_nodes trail = { 0 };
		struct path_node *node = pending->entry->key == KEY_UNPROTECT ?
		    resolve_unprotect(b, pending->path) :
		    resolve(b, b->cwd, pending->path, &trail, NULL);

		if (node == NULL || is_overruled(b, pending))
			continue;
		grant(b, pending->entry, node);
		if (node->kind == KIND_MISSING && !pending->entry->directory)
			continue;
		VEC_FOREACH(step, &trail)
			(*step)->needed = true;
	}
}

/* Under the guard, a profile's directory in the project need leave no mark. */
static bool
is_left_to_command(const struct builder *b, const struct path_node *node,
    const struct precedence *s)
{
	return b->layout->guarded && !b->layout->holds_writes &&
	    s->unprotected && node->allow_write.entry != NULL &&
	    tool_caches_is_builtin(node->allow_write.entry) &&
	    precedence_of(node->parent, true).grant.priority != PRIORITY_NONE;
}

static void
create(struct builder *b, struct path_node *node)
{
	struct precedence s = precedence_of(node, true);
	struct path_node *base = node;

	while (base->kind == KIND_MISSING)
		base = base->parent;
	if (base == node)
		return;
	if (precedence_access(&s) != ACCESS_WRITE ||
	    base->kind != KIND_DIRECTORY || is_left_to_command(b, node, &s)) {
		node->allow_write.priority = PRIORITY_NONE;
		return;
	}
	strv_add(&b->layout->create, node->path);
	for (; node != base; node = node->parent) {
		node->kind = KIND_DIRECTORY;
		node->st.uid = b->context->uid;
	}
}

/* Whether the target is open anyway, so that a refused link costs nothing. */
static bool
is_open_anyway(struct builder *b, const struct pending_grant *pending)
{
	const struct path_node *node = builder_resolve(b, pending->path);

	if (node == NULL)
		return false;
	struct precedence s = builder_precedence(b, node);
	if (pending->entry->key == KEY_ALLOW_READ)
		return precedence_read(&s).allowed;
	return pending->entry->key == KEY_ALLOW_WRITE &&
	    precedence_access(&s) == ACCESS_WRITE;
}

static void
explain_write(struct builder *b, const struct pending_grant *pending,
    const struct path_node *node)
{
	struct precedence s = precedence_of(node, true);

	if (precedence_access(&s) == ACCESS_WRITE && !s.private_home)
		return;
	if (is_system(node)) {
		if (!paths_is_common_device(node->path))
			builder_notice(pending->entry,
			    "%s is never writable (for a device, use "
			    "--allow-device)",
			    node->path);
	} else if (s.deny_write.priority != PRIORITY_NONE) {
		return;
	} else if (node->kind == KIND_MISSING && !pending->entry->directory &&
	    !b->options->features.rules_by_name) {
		builder_notice(pending->entry,
		    "%s does not exist, so it is not writable (end it with a "
		    "slash to have a directory made)",
		    node->path);
	} else if (!pending->matched) {
		builder_notice(pending->entry, "%s is not writable: %s",
		    node->path, precedence_write(&s).reason);
	}
}

static void
explain(struct builder *b, const struct pending_grant *pending)
{
	const struct entry *entry = pending->entry;
	const struct path_node *link = NULL;
	const struct path_node *node =
	    grants_resolve(b, b->cwd, pending->path, &link);

	if (entry->key == KEY_UNPROTECT && resolve_unprotect(b, pending->path))
		return;
	if (node == NULL && link == NULL) {
		builder_notice(
		    entry, "not granted: %s is a loop", pending->path);
	} else if (node == NULL) {
		if (!is_open_anyway(b, pending))
			builder_notice(entry,
			    "not granted: a sandboxed command may have made "
			    "the link %s (if it is yours, name its target)",
			    link->path);
	} else if (entry->key == KEY_ALLOW_WRITE) {
		explain_write(b, pending, node);
	} else if (entry->key != KEY_UNPROTECT &&
	    entry->key != KEY_ALLOW_DEVICES && node->kind != KIND_MISSING) {
		struct precedence s = builder_precedence(b, node);

		if (s.deny_read.priority >= PRIORITY_MANAGED_SCOPE &&
		    !pending->matched)
			builder_notice(entry, "%s stays closed: %s", node->path,
			    s.deny_read.reason);
	}
}

static void
explain_cwd(struct builder *b)
{
	struct precedence s = builder_precedence(b, b->cwd);
	const char *path = b->cwd->path;

	if (s.deny_read.priority != PRIORITY_NONE)
		msg_notice("the working directory %s is closed: %s", path,
		    s.deny_read.reason);
	else if (s.grant.priority == PRIORITY_NONE ||
	    s.deny_write.priority != PRIORITY_NONE)
		return;
	else if (s.protection.priority != PRIORITY_NONE)
		msg_notice("the working directory %s is read-only: %s", path,
		    s.protection.reason);
	else if (b->cwd == b->home || b->cwd->parent == NULL)
		msg_notice("the working directory is %s, so all of it is "
			   "writable, protected paths aside",
		    b->cwd == b->home ? "the home directory" : path);
}

/* Lists a granted device unless it is denied: its mount would cover a denial.
 */
static void
list_device(struct builder *b, const struct pending_grant *pending)
{
	const struct path_node *node =
	    grants_resolve(b, b->cwd, pending->path, NULL);

	if (node == NULL)
		return;
	struct precedence s = precedence_of(node, true);
	const struct rule_ref *by = s.deny_read.priority != PRIORITY_NONE ?
	    &s.deny_read :
	    &s.deny_write;

	if (by->priority == PRIORITY_NONE)
		strv_add(&b->layout->devices, node->path);
	else
		builder_notice(pending->entry, "%s stays closed: %s",
		    node->path, by->reason);
}

void
grants_finish(struct builder *b)
{
	VEC_FOREACH(node, &b->to_create)
		create(b, *node);
	VEC_FOREACH(pending, &b->pending_grants) {
		if (pending->entry->key == KEY_ALLOW_DEVICES)
			list_device(b, pending);
		if (pending->entry->origin.source != SOURCE_BUILTIN)
			explain(b, pending);
	}
	explain_cwd(b);
}
