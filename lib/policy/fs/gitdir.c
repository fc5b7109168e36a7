#include <dirent.h>
#include <errno.h>
#include <string.h>

#include "policy/fs/gitdir.h"
#include "syntax/git_files.h"
#include "syntax/gitconfig.h"
#include "util/file.h"
#include "util/text.h"

#define MAX_FILE (4 << 20)
#define MAX_TOTAL (32 << 20)

struct path_node *
gitdir_entry(struct builder *b, struct path_node *dir, const char *name)
{
	return path_tree_look(b->tree, path_tree_child(dir, name));
}

bool
gitdir_has(struct builder *b, struct path_node *dir, const char *name)
{
	const struct path_node *node = gitdir_entry(b, dir, name);

	return node->kind != KIND_MISSING || node->unknown;
}

bool
gitdir_is_complete(struct builder *b, struct path_node *dir)
{
	return gitdir_entry(b, dir, "HEAD")->kind != KIND_MISSING &&
	    gitdir_has(b, dir, "objects") && gitdir_has(b, dir, "refs");
}

/* Fails the build for an errno, unless it would always stop the user's git too.
 */
static void
refused(struct builder *b, const struct path_node *node, int code)
{
	const struct path_node *seen = node;

	while (seen->unknown)
		seen = seen->parent;
	if (code == EACCES && seen->st.uid == b->context->uid)
		builder_fail(b,
		    "cannot tell what git will run: %s is closed (fix: chmod "
		    "u+rwX)",
		    seen->path);
	else if (code != EACCES && code != ENOENT)
		builder_fail(b, "cannot tell what git will run: %s: %s",
		    node->path, strerror(code));
}

void
gitdir_require_open(struct builder *b, const struct path_node *node)
{
	if (node != NULL && node->unknown)
		refused(b, node, EACCES);
}

void
gitdir_read(struct builder *b, const struct path_node *node, struct buf *text)
{
	struct error err;

	if (node == NULL || b->failed)
		return;
	gitdir_require_open(b, node);
	/* The files of /proc claim to be empty, and some never end. */
	if (!S_ISREG(node->st.mode) || node->st.size == 0)
		return;
	b->git_bytes += node->st.size;
	if (node->st.size > MAX_FILE || b->git_bytes > MAX_TOTAL)
		refused(b, node, EFBIG);
	else if (file_read(node->path, MAX_FILE, text, &err) < 0)
		refused(b, node, err.code != 0 ? err.code : EINVAL);
}

char *
gitdir_read_path(struct builder *b, struct path_node *dir, const char *name,
    const char *prefix)
{
	autobuf struct buf text = { 0 };

	gitdir_read(b, path_tree_resolve(b->tree, dir, name, NULL), &text);
	const char *to = git_files_pointer(&text, prefix);
	return to != NULL ? xstrdup(to) : NULL;
}

struct value_search {
	const char *key;
	struct strv *values;
};

static void
collect(void *arg, const char *key, const char *value)
{
	struct value_search *search = arg;

	if (strcmp(key, search->key) == 0)
		strv_add(search->values, value);
}

void
gitdir_read_values(struct builder *b, struct path_node *dir, const char *name,
    const char *key, struct strv *values)
{
	autobuf struct buf text = { 0 };

	gitdir_read(b, path_tree_resolve(b->tree, dir, name, NULL), &text);
	gitconfig_parse(view_of(text.data, text.len), collect,
	    &(struct value_search){ key, values });
}

void
gitdir_list(struct builder *b, struct path_node *dir, unsigned char type,
    struct path_nodes *out)
{
	const struct dirent *entry;
	DIR *stream;

	if (dir == NULL || dir->kind != KIND_DIRECTORY || b->failed)
		return;
	if ((stream = opendir(dir->path)) == NULL) {
		refused(b, dir, errno);
		return;
	}
	while (errno = 0, (entry = readdir(stream)) != NULL) {
		const char *name = entry->d_name;

		if (strcmp(name, ".") != 0 && strcmp(name, "..") != 0 &&
		    !(type == DT_REG && text_ends(name, ".sample")) &&
		    (entry->d_type == type || entry->d_type == DT_UNKNOWN ||
			entry->d_type == DT_LNK))
			VEC_PUSH(out, gitdir_entry(b, dir, name));
	}
	if (errno != 0)
		refused(b, dir, errno);
	closedir(stream);
}
