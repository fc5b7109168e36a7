/*
 * Picks the directories that get a private layer: the command sees the host's
 * contents there, and what it writes is kept apart, for its project.
 */

#include <string.h>
#include <unistd.h>

#include "policy/fs/builder.h"
#include "settings/moved_caches.h"
#include "settings/pnpm_store.h"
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

/* A mount needs a directory to sit on. */
static const char *
find_or_create(struct builder *b, struct path_node *dir, bool create)
{
	struct path_node *base = dir;

	if (dir->kind == KIND_MISSING && !create)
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
add_cache(
    struct builder *b, const struct entry *entry, const char *path, bool create)
{
	struct path_node *dir = grants_resolve(b, b->cwd, path, NULL);
	const char *why = dir == NULL ?
	    "a sandboxed command may have made a link on the way" :
	    obstacle(b, dir);

	if (why == NULL && is_in_cache(dir))
		return;
	bool missing = why == NULL && dir->kind == KIND_MISSING;
	if (why == NULL)
		why = find_or_create(b, dir, create);
	if (why != NULL && !tool_caches_is_builtin(entry))
		builder_notice(entry, "no private layer: %s", why);
	if (why != NULL)
		return;
	/* micromamba aborts, outside too, if its root is an empty directory. */
	if (missing && strcmp(entry->text, "~/.local/share/mamba/") == 0)
		strv_push(&b->layout->create, path_join(dir->path, "pkgs"));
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

/* The user may keep a tool's cache elsewhere, as with CARGO_HOME. */
static void
add_moved(struct builder *b, const struct entry *set)
{
	autofree char *chosen =
	    tool_caches_chosen(b->context, tool_caches_find(set));
	char *store = strcmp(set->value, "PNPM_HOME") == 0 ?
	    pnpm_store_find(b->context) :
	    NULL;
	struct moved_caches others = { 0 };

	if (chosen != NULL)
		add_cache(b, set, chosen, false);
	if (store != NULL)
		VEC_PUSH(&others, (struct moved_cache){ store, NULL });
	moved_caches_others(b->context, set->value, &others);
	/*
	 * No variable takes over if one of these is missing, so it is made,
	 * unless a command could have chosen the place.
	 */
	VEC_FOREACH(other, &others) {
		autofree char *file = other->file != NULL ?
		    tool_caches_follow(b->context, other->file) :
		    NULL;

		add_cache(b, set, other->dir,
		    file == NULL || grants_is_untouched(b, file));
		free(other->dir);
	}
	free(others.v);
}

void
caches_add(struct builder *b)
{
	if (state_is_held(b))
		return;
	VEC_FOREACH(entry, settings_list(b->settings, KEY_CACHES)) {
		autofree char *path = tool_caches_directory(b->context, entry);

		add_cache(b, entry, path, entry->directory);
	}
	VEC_FOREACH(set, settings_list(b->settings, KEY_ENV_SET))
		if (tool_caches_find(set) != NULL && !b->home->private_home)
			add_moved(b, set);
}
