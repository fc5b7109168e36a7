/*
 * Picks the directories that get a private layer: the command sees the host's
 * contents there, and what it writes is kept apart, for its project.
 */

#include <unistd.h>

#include "policy/fs/builder.h"
#include "settings/tool_caches.h"
#include "util/path.h"

static bool
is_in_cache(const struct path_node *node)
{
	return node != NULL &&
	    (node->cache != NULL || is_in_cache(node->parent));
}

/* Why the directory can have no layer, or NULL if it can. */
static const char *
obstacle(const struct builder *b, const struct path_node *dir)
{
	struct precedence s = builder_precedence(b, dir);

	if (!b->options->features.overrides)
		return "this back end has no layers";
	if (s.deny_read.priority != PRIORITY_NONE || s.system)
		return "it is hidden";
	if (s.grant.priority != PRIORITY_NONE)
		return "it is granted for writing";
	if (s.deny_write.priority != PRIORITY_NONE ||
	    s.protection.priority != PRIORITY_NONE || dir->bind_from_host)
		return "it is read-only";
	if (path_within(b->home->path, dir->path) ||
	    path_within(b->context->state_dir, dir->path))
		return "it holds the home directory, or sbx-run's state";
	return NULL;
}

/* A mount needs a directory to sit on.  A trailing slash has an empty one made.
 */
static const char *
find_or_create(
    struct builder *b, const struct entry *entry, struct path_node *dir)
{
	struct path_node *base = dir;

	if (dir->kind == KIND_MISSING && !entry->directory)
		return "it does not exist (end it with a slash to have it "
		       "made)";
	/* This also passes our own directories, which a run makes first. */
	while (base->st.mode == 0 && base->parent != NULL)
		base = base->parent;
	if (base->kind != KIND_DIRECTORY || base->st.uid != b->context->uid ||
	    access(base->path, W_OK) < 0)
		return "it is not a directory of yours";
	if (dir->kind == KIND_MISSING)
		strv_add(&b->layout->create, dir->path);
	for (; dir->kind == KIND_MISSING; dir = dir->parent)
		dir->kind = KIND_DIRECTORY;
	return NULL;
}

/* The user is told of an entry of theirs that comes to nothing. */
static void
add_cache(struct builder *b, const struct entry *entry, const char *path)
{
	struct path_node *dir = grants_resolve(b, b->cwd, path, NULL);
	const char *why = dir == NULL ?
	    "a sandboxed command may have made a link on the way" :
	    obstacle(b, dir);

	if (why == NULL && is_in_cache(dir))
		return;
	if (why == NULL)
		why = find_or_create(b, entry, dir);
	if (why != NULL && !tool_caches_is_builtin(entry))
		builder_notice(entry, "no private layer: %s", why);
	if (why != NULL)
		return;
	dir->cache = entry;
	dir->scratch = true;
}

/* --review would hold back the layers' own files along with the rest. */
static bool
state_is_held(struct builder *b)
{
	const struct path_node *state = builder_node(b, b->context->state_dir);

	return b->options->holds_writes &&
	    builder_precedence(b, state).grant.priority != PRIORITY_NONE;
}

void
caches_add(struct builder *b)
{
	if (state_is_held(b))
		return;
	VEC_FOREACH(entry, settings_list(b->settings, KEY_CACHES)) {
		autofree char *path = tool_caches_directory(b->context, entry);

		add_cache(b, entry, path);
	}
	/* The user may keep a cache elsewhere, as with CARGO_HOME. */
	VEC_FOREACH(set, settings_list(b->settings, KEY_ENV_SET)) {
		const struct tool_cache *tool = tool_caches_find(set);
		autofree char *path = tool == NULL || b->home->private_home ?
		    NULL :
		    tool_caches_chosen(b->context, tool);

		if (path != NULL)
			add_cache(b, set, path);
	}
}
