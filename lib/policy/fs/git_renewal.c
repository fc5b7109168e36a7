#include "policy/fs/git_renewal.h"
#include "policy/fs/gitdir.h"
#include "util/path.h"

bool
git_renewal_is_writable(struct builder *b, const struct path_node *node)
{
	struct precedence s = builder_precedence(b, node);

	return precedence_access(&s) == ACCESS_WRITE;
}

bool
git_renewal_is_in_project(const struct builder *b, const struct path_node *tree)
{
	return tree != NULL && path_within(tree->path, b->project->path);
}

bool
git_renewal_is_removable(struct builder *b, const struct path_node *tree)
{
	return b->layout->guarded && tree != b->project &&
	    git_renewal_is_in_project(b, tree) &&
	    git_renewal_is_writable(b, tree);
}

void
git_renewal_allow(struct builder *b, struct path_node *dir, const char *name)
{
	struct path_node *node = gitdir_entry(b, dir, name);

	if (node->protects != PROTECTION_NONE && node->kind != KIND_LINK &&
	    git_renewal_is_writable(b, dir))
		node->unmounted = node->renewable = true;
}

void
git_renewal_allow_gitdir(struct builder *b, struct path_node *gitdir)
{
	static const char *const names[] = { "commondir", "config",
		"config.worktree", "gitdir", "hooks" };

	for (size_t i = 0; i < NITEMS(names); i++)
		git_renewal_allow(b, gitdir, names[i]);
}
