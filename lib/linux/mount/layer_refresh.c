#include <sys/stat.h>

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>

#include "linux/mount/layer_environment.h"
#include "linux/mount/layer_index.h"
#include "linux/mount/layer_refresh.h"
#include "linux/os/file_id.h"
#include "review/overlay.h"
#include "util/dir.h"
#include "util/fd.h"

#define STAMP "started"
#define TRASH "trash"
/* Deeper down, and in a crowd of hashes, a directory is only part of a thing.
 */
#define DEPTH_MAX 3
#define NAMES_MAX 15

struct comparison {
	int stack;
	uint64_t last_start; /* as a birth in struct file_id */
};

/* By way of a rename, so that a run which is killed leaves no half of it. */
static void
discard(const struct comparison *c, int dir, const char *name)
{
	dir_remove(c->stack, TRASH);
	if (renameat(dir, name, c->stack, TRASH) == 0)
		dir_remove(c->stack, TRASH);
}

/*
 * The kernel also marks a directory that the layer had first, once a run sees
 * the host's of the same name.  So such a one gets our own mark first.  If it
 * has not yet, the host's is older than the last run.
 */
static bool
was_deleted(const struct comparison *c, int layer, int host, const char *name,
    unsigned marks)
{
	struct file_id own, real;

	if (marks == 0)
		overlay_mark_own(layer, name);
	if (marks != OVERLAY_COPIED)
		return false;
	if (file_id_of(host, name, &real) < 0)
		return errno == ENOENT;
	return file_id_of(layer, name, &own) == 0 && real.birth > own.birth &&
	    real.birth > c->last_start;
}

/*
 * conda's base environment also holds the others, and its downloads.  The signs
 * of the mixture go last, so that the next run ends the work if we are killed.
 */
static void
unmix(const struct comparison *c, int layer, int host)
{
	autostrv struct strv names = { 0 }, spared = { 0 };

	if (!layer_environment_is_mixed(layer, host))
		return;
	strv_add_all(&spared, "envs", "pkgs", "lib", "conda-meta", NULL);
	dir_list(layer, ".", &names);
	VEC_FOREACH(name, &names)
		if (!strv_has(&spared, *name))
			discard(c, layer, *name);
	discard(c, layer, "lib");
	discard(c, layer, "conda-meta");
}

static void
compare(const struct comparison *c, int layer, int host, int depth)
{
	autostrv struct strv names = { 0 };

	if (dir_list(layer, ".", &names) < 0 ||
	    (depth > 1 && names.n > NAMES_MAX))
		return;
	VEC_FOREACH(name, &names) {
		if (layer_index_is_stale(layer, host, *name))
			discard(c, layer, *name);

		autoclose int own = dir_open(layer, *name);
		if (own < 0)
			continue;
		autoclose int real = dir_open(host, *name);
		unsigned marks = overlay_marks(layer, *name);

		if (was_deleted(c, layer, host, *name, marks)) {
			discard(c, layer, *name);
		} else if (real >= 0) {
			if (!(marks & OVERLAY_OPAQUE))
				unmix(c, own, real);
			if (depth < DEPTH_MAX)
				compare(c, own, real, depth + 1);
		}
	}
}

void
layer_refresh(int stack, const char *path)
{
	autoclose int layer = dir_open(stack, "0");
	autoclose int host = dir_open(AT_FDCWD, path);
	struct file_id top;
	struct stat st;

	if (layer < 0 || host < 0 || fstatat(stack, STAMP, &st, 0) < 0 ||
	    file_id_of(host, "", &top) < 0)
		return;

	struct comparison c = { stack,
		(uint64_t)st.st_mtim.tv_sec << 32 |
		    (uint64_t)st.st_mtim.tv_nsec };
	if (top.birth > c.last_start) {
		discard(&c, stack, "0");
		mkdirat(stack, "0", 0700);
	} else {
		unmix(&c, layer, host);
		compare(&c, layer, host, 1);
	}
}

void
layer_refresh_note_start(int stack)
{
	autoclose int fd =
	    openat(stack, STAMP, O_WRONLY | O_CREAT | O_CLOEXEC, 0600);

	futimens(fd, NULL);
}
