#include <sys/stat.h>

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <time.h>

#include "linux/mount/layer_refresh.h"
#include "linux/os/file_id.h"
#include "review/overlay.h"
#include "util/dir.h"
#include "util/fd.h"

#define STAMP "compared"
#define STAMP_SECONDS (60 * 60)
#define DEPTH_MAX 32
/* The quick look stops at this depth, and at directories 0 to f of hashes. */
#define LOOK_DEPTH 3
#define LOOK_NAMES 15

/* An entry of the layer or of the host.  Times compare as in struct file_id. */
struct cache_entry {
	bool directory;
	uint64_t born, changed;
};

static uint64_t
time_of(struct timespec t)
{
	return (uint64_t)t.tv_sec << 32 | (uint64_t)t.tv_nsec;
}

/* An empty name is dir itself.  born is 0 where that is not recorded. */
static int
look_up(int dir, const char *name, struct cache_entry *entry)
{
	struct file_id id;
	struct stat st;

	if (fstatat(dir, name, &st, AT_SYMLINK_NOFOLLOW | AT_EMPTY_PATH) < 0 ||
	    file_id_of(dir, name, &id) < 0)
		return -1;
	*entry = (struct cache_entry){ S_ISDIR(st.st_mode), id.birth,
		time_of(st.st_ctim) };
	return 0;
}

/*
 * Whether the host may have used the cache since a time.  Nearly every tool
 * then changes a lock, a log or a temporary directory near the top.
 */
static bool
host_was_active(int layer, int host, uint64_t since, int depth)
{
	autostrv struct strv names = { 0 };
	struct stat st;

	if (dir_list(layer, ".", &names) < 0 ||
	    (depth > 1 && names.n > LOOK_NAMES))
		return false;
	VEC_FOREACH(name, &names) {
		if (fstatat(host, *name, &st, AT_SYMLINK_NOFOLLOW) < 0)
			continue;
		if (time_of(st.st_ctim) >= since)
			return true;
		if (!S_ISDIR(st.st_mode) || depth == LOOK_DEPTH)
			continue;
		autoclose int own = dir_open(layer, *name);
		autoclose int real = dir_open(host, *name);
		if (host_was_active(own, real, since, depth + 1))
			return true;
	}
	return false;
}

enum entry_state {
	ENTRY_CURRENT,
	ENTRY_OUTDATED,
	ENTRY_MERGED, /* a directory that shows the host's entries too */
};

/* A layer's entry is born when a command makes, changes or deletes that name.
 */
static enum entry_state
compare(int layer, int host, const char *name, uint64_t since)
{
	struct cache_entry own, real;
	bool missing = look_up(host, name, &real) < 0;

	/* A deletion shows as a change to the directory. */
	if ((missing && (errno != ENOENT || look_up(host, "", &real) < 0)) ||
	    look_up(layer, name, &own) < 0)
		return ENTRY_CURRENT;
	if (own.born == 0)
		own.born = own.changed;
	bool newer = real.changed > own.born;

	if (missing)
		return newer && (overlay_marks(layer, name) & OVERLAY_COPIED) ?
		    ENTRY_OUTDATED :
		    ENTRY_CURRENT;
	if (!own.directory || !real.directory)
		return newer ? ENTRY_OUTDATED : ENTRY_CURRENT;
	unsigned marks = overlay_marks(layer, name);
	if (marks & OVERLAY_OPAQUE)
		return newer ? ENTRY_OUTDATED : ENTRY_CURRENT;
	/*
	 * The host has deleted the one that was copied, and made another.  If
	 * the layer had the name first, it is marked only once a command has
	 * seen both, which is after a comparison.
	 */
	if ((marks & OVERLAY_COPIED) && real.born > own.born &&
	    real.born >= since)
		return ENTRY_OUTDATED;
	return ENTRY_MERGED;
}

static void
remove_outdated(int layer, int host, uint64_t since, int depth)
{
	autostrv struct strv names = { 0 }, hosts = { 0 };
	struct cache_entry dir;

	if (depth == DEPTH_MAX || dir_list(layer, ".", &names) < 0 ||
	    dir_list(host, ".", &hosts) < 0 || look_up(host, "", &dir) < 0)
		return;
	size_t next = 0; /* in hosts; both lists are sorted */
	VEC_FOREACH(name, &names) {
		while (next < hosts.n && strcmp(hosts.v[next], *name) < 0)
			next++;
		/* Most names are the layer's alone, and cost no call. */
		if (dir.changed < since &&
		    (next == hosts.n || strcmp(hosts.v[next], *name) != 0))
			continue;
		enum entry_state state = compare(layer, host, *name, since);

		if (state == ENTRY_OUTDATED)
			dir_remove(layer, *name);
		if (state != ENTRY_MERGED)
			continue;
		autoclose int own = dir_open(layer, *name);
		autoclose int real = dir_open(host, *name);
		remove_outdated(own, real, since, depth + 1);
	}
}

static void
remove_all(int layer)
{
	autostrv struct strv names = { 0 };

	dir_list(layer, ".", &names);
	VEC_FOREACH(name, &names)
		dir_remove(layer, *name);
}

static void
set_stamp(int stack, struct timespec when)
{
	autoclose int fd =
	    openat(stack, STAMP, O_WRONLY | O_CREAT | O_CLOEXEC, 0600);

	futimens(fd, (struct timespec[]){ when, when });
}

void
layer_refresh(int stack, const char *name, const char *path, bool force)
{
	autoclose int layer = dir_open(stack, name);
	autoclose int host = dir_open(AT_FDCWD, path);
	struct cache_entry top;
	struct timespec now;
	struct stat stamp;

	clock_gettime(CLOCK_REALTIME, &now);
	if (layer < 0 || fstatat(stack, STAMP, &stamp, 0) < 0 ||
	    stamp.st_mtime > now.tv_sec) {
		set_stamp(stack, now);
		return;
	}
	uint64_t since = time_of(stamp.st_mtim);
	if (look_up(host, "", &top) < 0 ||
	    (!force && top.changed < since &&
		now.tv_sec - stamp.st_mtime < STAMP_SECONDS &&
		!host_was_active(layer, host, since, 1)))
		return;
	if (top.born >= since)
		remove_all(layer);
	else
		remove_outdated(layer, host, since, 0);
	set_stamp(stack, now);
}
