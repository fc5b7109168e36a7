#include <string.h>
#include <unistd.h>

#include "review/nofollow.h"
#include "review/shown.h"
#include "util/file.h"
#include "util/msg.h"
#include "util/path.h"

static char *
record_path(const struct context *context)
{
	return xasprintf(
	    "%s/" SHOWN_DIR "/%s", context->state_dir, context->key);
}

/* The id, for the caller to free, or NULL. */
static char *
read_record(const struct context *context)
{
	autodircache struct dir_cache cache = { 0 };
	autofree char *path = record_path(context);

	return nofollow_readlink(&cache, path);
}

void
shown_record(const struct context *context, const struct changeset *set)
{
	autofree char *path = record_path(context), *dir = path_parent(path);
	struct error ignored;

	shown_forget(context);
	if (file_make_dirs(dir, 0700, &ignored) < 0 ||
	    symlink(set->id, path) < 0)
		msg_warn("cannot record what is shown, so name it when you "
			 "apply it: sbx-run --apply %s",
		    set->id);
}

int
shown_check(const struct context *context, const struct changeset *set,
    struct error *err)
{
	autofree char *id = read_record(context);

	if (id == NULL || strcmp(id, set->id) == 0)
		return 0;
	return error_set(err,
	    "--diff showed %s, but the latest changes are %s, so nothing was "
	    "applied (next: sbx-run --diff, or --apply ID)",
	    id, set->id);
}

bool
shown_is_decided_by(const struct context *context, const struct changeset *set)
{
	autofree char *id = read_record(context);
	struct error ignored;

	if (id == NULL || strcmp(id, set->id) == 0)
		return id != NULL;

	/* The latest set may have replaced the one that was shown. */
	struct changeset *latest = changeset_find(context, NULL, &ignored);
	bool is_latest = latest != NULL && strcmp(latest->id, set->id) == 0;
	changeset_free(latest);
	return is_latest;
}

void
shown_forget(const struct context *context)
{
	autofree char *path = record_path(context);

	unlink(path);
}
