/*
 * "ssh -i KEY" passes over a key that does not exist, and then logs in with
 * whichever key the agent has first.  If the file merely cannot be read, ssh
 * picks the agent's key by KEY.pub.
 */
#include <string.h>

#include "policy/fs/builder.h"
#include "util/text.h"

static void
mark_below(struct builder *b, struct path_node *dir)
{
	for (struct path_node *at = path_tree_first(dir); at != NULL;
	     at = path_tree_next(at)) {
		mark_below(b, at);
		if (at->allow_read.priority == PRIORITY_NONE ||
		    !text_ends(at->name, ".pub") || at->name[0] == '.')
			continue;
		autofree char *name =
		    xstrndup(at->name, at->name_len - strlen(".pub"));
		struct path_node *key =
		    path_tree_look(b->tree, path_tree_child(dir, name));

		key->needed |= key->kind == KIND_FILE;
	}
}

void
ssh_keys_leave_names(struct builder *b)
{
	if (!b->options->features.overrides ||
	    !settings_bool(b->settings, KEY_SSH_AGENT))
		return;

	struct path_node *dir =
	    path_tree_resolve(b->tree, b->home, ".ssh", NULL);
	if (dir != NULL)
		mark_below(b, dir);
}
