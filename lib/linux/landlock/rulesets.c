#include <sys/stat.h>

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#include "linux/confine/landlock.h"
#include "linux/landlock/rulesets.h"
#include "linux/os/mount_fd.h"
#include "util/dir.h"
#include "util/fd.h"
#include "util/path.h"

/* /dev/pts and /dev/shm are the host's, so the guard opens what is in them. */
static const char *const devices[] = { "/dev/null", "/dev/zero", "/dev/full",
	"/dev/random", "/dev/urandom", "/dev/tty", "/dev/ptmx",
	"/dev/pts/ptmx" };

/* What has gone, is a link or is closed to us needs no rule. */
static int
grant(
    int ruleset, const char *path, enum landlock_right right, struct error *err)
{
	autoclose int fd = mount_fd_open(AT_FDCWD, path);

	if (fd < 0 ? errno == ENOENT || errno == ELOOP || errno == EACCES :
		     landlock_grant(ruleset, fd, right) == 0)
		return 0;
	return error_sys(err, "cannot make a Landlock rule for %s", path);
}

static bool
is_hidden(const struct region *region)
{
	return region->access == ACCESS_NONE && region->kind != KIND_MISSING;
}

struct inode {
	dev_t device;
	ino_t number;
};

/* Each hidden path, and each directory above one. */
struct hidden {
	const struct paths *paths;
	VEC_OF(struct inode);
};

static bool
has_inode(const struct hidden *hidden, const struct stat *st)
{
	VEC_FOREACH(known, hidden)
		if (known->device == st->st_dev && known->number == st->st_ino)
			return true;
	return false;
}

static struct hidden
find_hidden(const struct paths *paths)
{
	struct hidden hidden = { .paths = paths };
	const char *previous = "";

	VEC_FOREACH(region, &paths_layout(paths)->regions) {
		if (!is_hidden(region))
			continue;
		autofree char *path = xstrdup(region->path);
		struct stat st;

		/* The regions are sorted, so the one before shares the most. */
		for (char *slash = path; slash != NULL &&
		     !path_within(previous, *path ? path : "/");) {
			if (lstat(*path ? path : "/", &st) == 0)
				VEC_PUSH(&hidden,
				    (struct inode){ st.st_dev, st.st_ino });
			if ((slash = strrchr(path, '/')) != NULL)
				*slash = '\0';
		}
		previous = region->path;
	}
	return hidden;
}

/* A rule is on an inode, which a bind mount or a hard link gives more names. */
static bool
holds_hidden(const struct hidden *hidden, const char *path)
{
	struct stat st;

	VEC_FOREACH(region, &paths_layout(hidden->paths)->regions)
		if (is_hidden(region) && path_within(region->path, path))
			return true;
	return lstat(path, &st) == 0 && has_inode(hidden, &st);
}

bool
rulesets_expose_hidden(const struct paths *paths)
{
	struct hidden hidden = find_hidden(paths);
	bool exposed = false;

	VEC_FOREACH(region, &paths_layout(paths)->regions)
		exposed |= region->access == ACCESS_WRITE &&
		    holds_hidden(&hidden, region->path);
	free(hidden.v);
	return exposed;
}

/* A rule covers all that is below it, so go round the hidden paths and /dev. */
static int
grant_reading(int ruleset, const struct hidden *hidden, const char *path,
    struct error *err)
{
	const struct paths *paths = hidden->paths;
	enum access access = paths_region(paths, path)->access;
	autostrv struct strv names = { 0 };

	if (access == ACCESS_NONE || strcmp(path, "/dev") == 0)
		return 0;
	if (access == ACCESS_WRITE ||
	    (path[1] != '\0' && !holds_hidden(hidden, path)))
		return grant(ruleset, path, LANDLOCK_READ, err);
	dir_list(AT_FDCWD, path, &names);
	/* A directory that cannot be listed may still be passed through. */
	VEC_FOREACH(region, &paths_layout(paths)->regions) {
		const char *rest = region->path + strlen(path);

		if (!path_within(region->path, path) || *rest == '\0')
			continue;
		rest += *rest == '/';
		strv_push(&names, xstrndup(rest, strcspn(rest, "/")));
	}
	strv_sort(&names);
	VEC_FOREACH(name, &names) {
		autofree char *child = path_join(path, *name);

		if (grant_reading(ruleset, hidden, child, err) < 0)
			return -1;
	}
	return 0;
}

static bool
is_there(const struct region *region)
{
	return region->kind != KIND_LINK && region->kind != KIND_MISSING;
}

int
rulesets_add_reading(int inner, const struct paths *paths, struct error *err)
{
	struct hidden hidden = find_hidden(paths);
	int result = 0;

	VEC_FOREACH(region, &paths_layout(paths)->regions) {
		autofree char *parent = path_parent(region->path);

		if (result == 0 && is_there(region) &&
		    (region->path[1] == '\0' || path_within(parent, "/dev") ||
			paths_region(paths, parent)->access == ACCESS_NONE))
			result =
			    grant_reading(inner, &hidden, region->path, err);
	}
	free(hidden.v);
	return result;
}

static int
grant_writing(
    const struct rulesets *r, const struct region *region, struct error *err)
{
	const char *path = region->path;

	if (!is_there(region) || region->access != ACCESS_WRITE)
		return 0;
	if (grant(r->outer, path, LANDLOCK_CHANGE, err) < 0)
		return -1;
	if (region->unguarded)
		return grant(r->inner, path, LANDLOCK_CHANGE, err);
	return region->kind == KIND_DIRECTORY ?
	    grant(r->inner, path, LANDLOCK_BIND, err) :
	    0;
}

static int
grant_device(const struct rulesets *r, const char *path, struct error *err)
{
	if (grant(r->outer, path, LANDLOCK_WRITE, err) < 0 ||
	    grant(r->inner, path, LANDLOCK_WRITE, err) < 0)
		return -1;
	return grant(r->inner, path, LANDLOCK_READ, err);
}

/* A rule on a directory would also cover its files, and what is hidden in it.
 */
static int
grant_listed_device(const struct rulesets *r, const struct paths *paths,
    const char *path, struct error *err)
{
	autostrv struct strv names = { 0 };
	struct stat st;

	if (lstat(path, &st) < 0 ||
	    paths_region(paths, path)->access == ACCESS_NONE)
		return 0;
	if (S_ISCHR(st.st_mode) || S_ISBLK(st.st_mode))
		return grant_device(r, path, err);
	/* The guard opens these, since they are the host's. */
	if (S_ISDIR(st.st_mode) && strcmp(path, "/dev/pts") != 0)
		dir_list(AT_FDCWD, path, &names);
	VEC_FOREACH(name, &names) {
		autofree char *child = path_join(path, *name);

		if (grant_listed_device(r, paths, child, err) < 0)
			return -1;
	}
	return 0;
}

static int
grant_devices(
    const struct rulesets *r, const struct paths *paths, struct error *err)
{
	const struct layout *layout = paths_layout(paths);

	for (size_t i = 0; i < NITEMS(devices); i++)
		if (grant_device(r, devices[i], err) < 0)
			return -1;
	VEC_FOREACH(path, &layout->devices) {
		if (access(*path, F_OK) < 0)
			return error_sys(
			    err, "cannot allow the device %s", *path);
		if (grant_listed_device(r, paths, *path, err) < 0)
			return -1;
	}
	if ((layout->jobserver != NULL &&
		grant_device(r, layout->jobserver, err) < 0) ||
	    grant(r->outer, "/dev/pts", LANDLOCK_WRITE, err) < 0)
		return -1;
	return grant(r->outer, "/dev/shm", LANDLOCK_CHANGE, err);
}

/* So that /dev/stdin and /dev/stdout open, the way that each is open already.
 */
static int
grant_inherited(const struct rulesets *r, int fd)
{
	int flags = fcntl(fd, F_GETFL), mode = flags & O_ACCMODE;
	struct stat st;

	if (flags < 0 || (flags & O_PATH) || fstat(fd, &st) < 0 ||
	    S_ISDIR(st.st_mode))
		return 0;
	if (mode != O_WRONLY && landlock_grant(r->inner, fd, LANDLOCK_READ) < 0)
		return -1;
	if (mode == O_RDONLY)
		return 0;
	return landlock_grant(r->outer, fd, LANDLOCK_WRITE) < 0 ?
	    -1 :
	    landlock_grant(r->inner, fd, LANDLOCK_WRITE);
}

int
rulesets_make(struct rulesets *r, const struct policy *policy,
    const struct inherited_fds *fds, struct error *err)
{
	const struct layout *layout = paths_layout(policy->paths);

	r->inner = -1;
	if ((r->outer = landlock_new_scoped(false)) < 0 ||
	    (r->inner = landlock_new_scoped(true)) < 0)
		return error_sys(err, "cannot make a Landlock ruleset");
	VEC_FOREACH(region, &layout->regions)
		if (grant_writing(r, region, err) < 0)
			return -1;
	VEC_FOREACH(item, fds)
		if (grant_inherited(r, item->fd) < 0)
			return error_sys(
			    err, "cannot pass on descriptor %d", item->number);
	return grant_devices(r, policy->paths, err);
}
