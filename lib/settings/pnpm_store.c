#include <sys/stat.h>

#include <string.h>
#include <unistd.h>

#include "settings/moved_caches.h"
#include "settings/pnpm_store.h"
#include "settings/tool_caches.h"
#include "util/file.h"
#include "util/path.h"

#define FILE_MAX (4 << 20)

/* That of its nearest ancestor, if it is missing. */
static dev_t
device_of(const char *path)
{
	autofree char *at = xstrdup(path);
	struct stat st = { 0 };

	while (stat(at, &st) < 0 && at[1] != '\0') {
		autofree char *child = at;

		at = path_parent(child);
	}
	return st.st_dev;
}

/* The working directory, or the nearest above it in the project, or NULL. */
static char *
find_lock_file(const struct context *context)
{
	autofree char *dir = xstrdup(context->start_dir);

	while (dir[1] != '\0' && path_within(dir, context->project)) {
		autofree char *lock = path_join(dir, "pnpm-lock.yaml");

		if (access(lock, F_OK) == 0)
			return TAKE(dir);
		autofree char *child = dir;
		dir = path_parent(child);
	}
	return NULL;
}

/* Empty if the file cannot be read. */
static char *
read_text(const char *dir, const char *name)
{
	autofree char *path = path_join(dir, name);
	autobuf struct buf text = { 0 };
	struct error ignored;

	return xstrdup(file_read(path, FILE_MAX, &text, &ignored) == 0 ?
		buf_str(&text) :
		"");
}

static bool
mentions(const char *dir, const char *name, const char *word)
{
	autofree char *text = read_text(dir, name);

	return strstr(text, word) != NULL;
}

static bool
is_set(const struct context *context, const char *root)
{
	return moved_caches_has_pnpm_store(context) ||
	    mentions(root, ".npmrc", "store-dir") ||
	    mentions(root, "pnpm-workspace.yaml", "storeDir");
}

/* pnpm takes the highest directory in which it can make a link. */
static char *
choose_store(const char *root)
{
	dev_t device = device_of(root);

	for (const char *end = root; end != NULL; end = strchr(end + 1, '/')) {
		autofree char *dir =
		    xstrndup(root, end == root ? 1 : (size_t)(end - root));

		if (device_of(dir) == device && access(dir, W_OK) == 0)
			return path_join(dir, ".pnpm-store");
	}
	return NULL;
}

char *
pnpm_store_find(const struct context *context)
{
	autofree char *locked = find_lock_file(context);
	const char *root = locked != NULL ? locked : context->start_dir;
	autofree char *home =
	    tool_caches_place(context, tool_caches_named("PNPM_HOME"));
	autofree char *store =
	    device_of(root) != device_of(home) ? choose_store(root) : NULL;

	if (store == NULL || path_within(store, context->project) ||
	    is_set(context, root))
		return NULL;
	/* pnpm refuses a project that was installed from another store. */
	autofree char *record = read_text(root, "node_modules/.modules.yaml");
	if (strstr(record, "storeDir") != NULL)
		return strstr(record, store) != NULL ? TAKE(store) : NULL;
	/* Someone who does not use pnpm gets no store. */
	return locked != NULL || access(store, F_OK) == 0 ? TAKE(store) : NULL;
}
