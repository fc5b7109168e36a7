#include <sys/file.h>
#include <sys/stat.h>

#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include "review/held_removed.h"
#include "review/shown.h"
#include "run/saved_patches.h"
#include "run/storage.h"
#include "settings/tool_caches.h"
#include "util/dir.h"
#include "util/fd.h"
#include "util/file.h"
#include "util/msg.h"
#include "util/path.h"

#define RECORDS "projects-v1"
#define TEMP_LOCKS "locks"
#define KEY_LEN 20
#define RECORD_MAX 65536
#define GRACE_DAYS 30
#define DAY ((time_t)24 * 60 * 60)

/* The directories that have an entry for each key. */
static void
list_bases(const struct context *c, struct strv *bases)
{
	strv_add_all(bases, c->temp_base, c->cache_base, NULL);
	strv_push(bases, path_join(c->state_dir, TOOL_CACHES_LAYERS));
	strv_push(bases, path_join(c->state_dir, HELD_REMOVED_DIR));
	strv_push(bases, path_join(c->state_dir, SHOWN_DIR));
	strv_push(bases, path_join(c->temp_base, TEMP_LOCKS));
	strv_push(bases, path_join(c->state_dir, RECORDS));
}

static char *
record_path(const struct context *c, const char *key)
{
	return xasprintf("%s/" RECORDS "/%s", c->state_dir, key);
}

/* Makes the file if it is missing.  storage_free may remove it meanwhile. */
static int
lock_file(const char *path, int how)
{
	autofree char *dir = path_parent(path);
	int flags = O_RDWR | O_CREAT | O_NOFOLLOW | O_CLOEXEC;
	struct error ignored;
	struct stat st;

	for (;;) {
		autoclose int fd = open(path, flags, 0600);

		if (fd < 0 && errno == ENOENT &&
		    file_make_dirs(dir, 0700, &ignored) == 0)
			fd = open(path, flags, 0600);
		if (fd < 0 || flock(fd, how) < 0 || fstat(fd, &st) < 0)
			return -1;
		if (st.st_nlink > 0)
			return fd_take(&fd);
	}
}

static int
lock_record(const struct context *c, const char *key, int how)
{
	autofree char *path = record_path(c, key);

	return lock_file(path, how);
}

/* A run with another home has another record, but the same TMPDIR. */
static int
lock_temp(const struct context *c, const char *key, int how)
{
	autofree char *path =
	    xasprintf("%s/" TEMP_LOCKS "/%s", c->temp_base, key);
	struct stat st;

	/* Anyone may have made the one in /var/tmp. */
	mkdir(c->temp_base, 0700);
	if (lstat(c->temp_base, &st) == 0 && st.st_uid == c->uid)
		return lock_file(path, how);
	errno = EACCES;
	return -1;
}

void
storage_keys(const struct context *c, struct strv *keys)
{
	autostrv struct strv bases = { 0 }, names = { 0 };

	list_bases(c, &bases);
	VEC_FOREACH(base, &bases)
		dir_list(AT_FDCWD, *base, &names);
	VEC_FOREACH(name, &names)
		if (strlen(*name) == KEY_LEN &&
		    strspn(*name, "0123456789abcdef") == KEY_LEN)
			strv_add(keys, *name);
}

/*
 * A project on a disk that is not mounted is missing too.  But then what is
 * left of its path lies on another device than the project did.
 */
static bool
is_deleted(const char *project, unsigned long long device)
{
	autofree char *at = xstrdup(project);
	struct stat st;

	while (lstat(at, &st) < 0) {
		if (errno != ENOENT)
			return false;
		autofree char *child = at;
		at = path_parent(child);
	}
	return strcmp(at, project) != 0 &&
	    (unsigned long long)st.st_dev == device;
}

/* A record is "DEVICE PATH" and a NUL, which shows that it is complete. */
char *
storage_project(const struct context *c, const char *key, bool *deleted)
{
	autofree char *path = record_path(c, key);
	autobuf struct buf text = { 0 };
	struct error ignored;
	char *end;

	*deleted = false;
	if (file_read(path, RECORD_MAX, &text, &ignored) < 0 ||
	    strlen(buf_str(&text)) == text.len)
		return NULL;
	unsigned long long device = strtoull(text.data, &end, 10);
	if (end[0] != ' ' || end[1] != '/')
		return NULL;
	*deleted = is_deleted(end + 1, device);
	return xstrdup(end + 1);
}

/* nftw(3) passes no argument to its function. */
static uint64_t counted;

static int
count(UNUSED const char *path, const struct stat *st, int type,
    UNUSED struct FTW *at)
{
	if (type != FTW_NS)
		counted += (uint64_t)st->st_blocks * 512;
	return 0;
}

uint64_t
storage_bytes(const struct context *c, const char *key)
{
	autostrv struct strv bases = { 0 };

	counted = 0;
	list_bases(c, &bases);
	VEC_FOREACH(base, &bases) {
		autofree char *path = path_join(*base, key);

		nftw(path, count, 32, FTW_PHYS);
	}
	return counted;
}

int
storage_free(const struct context *c, const char *key, struct error *err)
{
	autostrv struct strv bases = { 0 };
	struct stat st;
	autoclose int record = lock_record(c, key, LOCK_EX | LOCK_NB);
	bool used = record < 0 && errno == EWOULDBLOCK;
	autoclose int temp = used ? -1 : lock_temp(c, key, LOCK_EX | LOCK_NB);

	if (temp < 0 && errno == EWOULDBLOCK)
		return error_sys(err, "a sandbox is using it");
	if (saved_patches_save_all(c, key, err) < 0)
		return -1;
	list_bases(c, &bases);
	VEC_FOREACH(base, &bases) {
		autoclose int dir = dir_open(AT_FDCWD, *base);

		/* Anyone may have made the one in /var/tmp. */
		if (dir < 0 || fstat(dir, &st) < 0 || st.st_uid != c->uid)
			continue;
		if (dir_remove(dir, key) < 0)
			return error_sys(
			    err, "cannot remove %s/%s", *base, key);
	}
	return 0;
}

/* A private home may hold a login, and its project may only have moved. */
static bool
deserves_grace(const struct context *c, const char *key)
{
	autofree char *record = record_path(c, key);
	autostrv struct strv names = { 0 };
	struct stat st;

	for (int second = 0; second <= 1; second++) {
		autofree char *home = xasprintf("%s/%s/%s", c->cache_base, key,
		    path_name(context_private_home(c, second)));

		dir_list(AT_FDCWD, home, &names);
	}
	return names.n > 0 && stat(record, &st) == 0 &&
	    time(NULL) - st.st_mtime < GRACE_DAYS * DAY;
}

static void
free_deleted(const struct context *c)
{
	autofree char *records = path_join(c->state_dir, RECORDS);
	autostrv struct strv keys = { 0 };
	struct error err;
	bool deleted;

	dir_list(AT_FDCWD, records, &keys);
	VEC_FOREACH(key, &keys) {
		autofree char *project = storage_project(c, *key, &deleted);

		if (!deleted || deserves_grace(c, *key))
			continue;
		msg_verbose("freeing what was kept for %s", project);
		if (storage_free(c, *key, &err) < 0)
			msg_verbose("%s", err.text);
	}
}

void
storage_use(const struct context *c, struct fds *locks)
{
	int lock = lock_record(c, c->key, LOCK_SH);
	struct stat st;

	VEC_PUSH(locks, lock);
	VEC_PUSH(locks, lock_temp(c, c->key, LOCK_SH));
	if (lock < 0 || fstat(lock, &st) < 0 ||
	    (st.st_size > 0 && time(NULL) - st.st_mtime < DAY) ||
	    stat(c->project, &st) < 0)
		return;

	autofree char *record =
	    xasprintf("%llu %s", (unsigned long long)st.st_dev, c->project);
	if (fd_write_all(lock, record, strlen(record) + 1) == 0)
		free_deleted(c);
}
