#include <errno.h>
#include <limits.h>
#include <string.h>
#include <unistd.h>

#include "policy/fs/path_tree.h"
#include "util/path.h"

#define MAX_BYTES (256 << 20) /* a deep path costs its length squared */
#define MAX_LINKS 40	      /* as many as the kernel follows */

static int
compare(const char *name, size_t len, const struct path_node *node)
{
	int order = strncmp(name, node->name, len);

	return order != 0 ? order : -(len < node->name_len);
}

static int
by_name(const struct path_node *a, const struct path_node *b)
{
	return compare(a->name, a->name_len, b);
}

RB_GENERATE_INTERNAL(nodes, path_node, siblings, by_name, UNUSED static)

static struct path_node *
new_node(struct path_node *parent, const char *name, size_t len)
{
	size_t at = parent && parent->parent ? strlen(parent->path) : 0;
	struct path_node *node = xcalloc(1, sizeof(*node) + at + len + 2);

	if (at > 0)
		memcpy(node->path, parent->path, at);
	node->path[at] = '/';
	node->name = memcpy(node->path + at + 1, name, len);
	node->name_len = len;
	node->parent = parent;
	node->kind = KIND_MISSING;
	return node;
}

void
path_tree_init(struct path_tree *tree, bool macos)
{
	*tree =
	    (struct path_tree){ .root = new_node(NULL, "", 0), .macos = macos };
	path_tree_look(tree, tree->root);
}

static void
free_nodes(struct path_node *node)
{
	if (node == NULL)
		return;
	free_nodes(RB_LEFT(node, siblings));
	free_nodes(RB_RIGHT(node, siblings));
	free_nodes(RB_ROOT(&node->children));
	free(node);
}

void
path_tree_free(struct path_tree *tree)
{
	free_nodes(TAKE(tree->root));
}

void
path_tree_free_list(struct path_nodes *list)
{
	free(list->v);
	*list = (struct path_nodes){ 0 };
}

struct path_node *
path_tree_find(const struct path_node *parent, const char *name, size_t len)
{
	struct path_node *node = RB_ROOT(&parent->children);
	int order;

	while (node != NULL && (order = compare(name, len, node)) != 0)
		node = order < 0 ? RB_LEFT(node, siblings) :
				   RB_RIGHT(node, siblings);
	return node;
}

static struct path_node *
child(struct path_node *parent, const char *name, size_t len)
{
	struct path_node *node = path_tree_find(parent, name, len);

	if (node == NULL) {
		node = new_node(parent, name, len);
		RB_INSERT(nodes, &parent->children, node);
	}
	return node;
}

struct path_node *
path_tree_child(struct path_node *parent, const char *name)
{
	return child(parent, name, strlen(name));
}

struct path_node *
path_tree_at(struct path_node *node, const char *path)
{
	for (size_t len; *(path += strspn(path, "/")) != '\0'; path += len)
		node = child(node, path, len = strcspn(path, "/"));
	return node;
}

struct path_node *
path_tree_first(const struct path_node *parent)
{
	struct nodes children = parent->children;

	return RB_MIN(nodes, &children);
}

struct path_node *
path_tree_next(struct path_node *node)
{
	return RB_NEXT(nodes, NULL, node);
}

static void
look_failed(struct path_tree *tree, struct path_node *node)
{
	switch (errno) {
	case EACCES:
	case EPERM:
		node->refused = true;
		/* Under a searchable parent, it is another user's FUSE mount.
		 */
		node->unknown = node->parent != NULL &&
		    access(node->parent->path, X_OK) < 0;
		break;
	case ENAMETOOLONG:
		node->unknown = node->name_len <= NAME_MAX;
		break;
	case ENOENT:
	case ENOTDIR:
	case ENOTCONN:
	case ESTALE:
		break;
	default:
		if (tree->failed == NULL) {
			tree->failed = node;
			tree->error = errno;
		}
	}
}

struct path_node *
path_tree_look(struct path_tree *tree, struct path_node *node)
{
	struct path_node *parent = node->parent;
	struct stat st;

	if (node->looked)
		return node;
	node->looked = true;
	if ((tree->bytes += sizeof(*node) + strlen(node->path)) > MAX_BYTES) {
		errno = ENOMEM;
		look_failed(tree, node);
	}
	if (parent != NULL &&
	    path_tree_look(tree, parent)->kind != KIND_DIRECTORY) {
		node->unknown = parent->unknown;
		node->refused = parent->refused;
	} else if (lstat(node->path, &st) < 0) {
		look_failed(tree, node);
	} else {
		node->kind = S_ISDIR(st.st_mode) ? KIND_DIRECTORY :
		    S_ISLNK(st.st_mode)		 ? KIND_LINK :
						   KIND_FILE;
		node->st =
		    (__typeof__(node->st)){ st.st_mode, st.st_uid, st.st_nlink,
			    st.st_dev, st.st_ino, st.st_size, st.st_ctime };
	}
	return node;
}

struct path_lookup {
	struct path_tree *tree;
	struct path_nodes *trail;
	int links;
};

static struct path_node *follow(
    struct path_lookup *, struct path_node *, const char *);

static struct path_node *
follow_link(struct path_lookup *r, struct path_node *link)
{
	autofree char *target = xmalloc(PATH_MAX);
	ssize_t len = readlink(link->path, target, PATH_MAX - 1);

	if (r->trail != NULL)
		VEC_PUSH(r->trail, link);
	if (len < 0)
		look_failed(r->tree, link);
	if (len < 0 || ++r->links > MAX_LINKS)
		return NULL;
	target[len] = '\0';
	return follow(r, link->parent, target);
}

/* One file must have one node, however its name is spelled. */
static struct path_node *
enter(
    struct path_tree *tree, struct path_node *dir, const char *name, size_t len)
{
	if (tree->macos && strcmp(dir->path, "/System/Volumes/Data") == 0)
		dir = tree->root;
	struct path_node *node = path_tree_look(tree, child(dir, name, len));

	if (!tree->macos || node->kind == KIND_LINK ||
	    node->kind == KIND_MISSING)
		return node;
	autofree char *real = realpath(node->path, NULL);
	if (real == NULL || real[1] == '\0')
		return node;
	return path_tree_look(tree, path_tree_child(dir, path_name(real)));
}

static struct path_node *
follow(struct path_lookup *r, struct path_node *node, const char *path)
{
	size_t len;

	if (path[0] == '/')
		node = r->tree->root;
	for (; node != NULL && *(path += strspn(path, "/")) != '\0';
	     path += len) {
		len = strcspn(path, "/");
		if (len == 2 && strncmp(path, "..", 2) == 0) {
			/* Stop at the missing name: ".." depends on it. */
			if (node->kind != KIND_DIRECTORY)
				break;
			if (r->trail != NULL)
				VEC_PUSH(r->trail, node);
			node = node->parent != NULL ? node->parent : node;
		} else if (len != 1 || path[0] != '.') {
			/* lstat fails past PATH_MAX, and depth costs stack. */
			if (node->name - node->path >= PATH_MAX)
				break;
			if (r->tree->failed != NULL)
				return NULL;
			node = enter(r->tree, node, path, len);
			if (node->kind == KIND_LINK)
				node = follow_link(r, node);
		}
	}
	return node;
}

struct path_node *
path_tree_resolve(struct path_tree *tree, struct path_node *from,
    const char *path, struct path_nodes *trail)
{
	return follow(&(struct path_lookup){ tree, trail, 0 }, from, path);
}
