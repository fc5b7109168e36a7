#include <sys/stat.h>
#include <sys/wait.h>

#include <fcntl.h>
#include <glob.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include "run/saved_patches.h"
#include "settings/tool_caches.h"
#include "util/dir.h"
#include "util/fd.h"
#include "util/file.h"
#include "util/msg.h"
#include "util/path.h"
#include "util/text.h"

#define PATCH "patch[0-9]*-[0-9]*" /* the time, and a process id */
#define MAX_FILES 64 /* each time, since a command can make any number */
#define MAX_BYTES (64 << 20)
#define SHELL_SIGNALLED(status) ((status) > 128 && (status) <= 128 + 64)

/* Adds the matches of BASE/KEY/PLACE/PATCH. */
static void
find_in(const char *base, const char *key, const char *place, struct strv *to)
{
	autobuf struct buf pattern = { 0 };
	glob_t found = { 0 };

	for (const char *at = base; *at != '\0'; at++)
		buf_printf(&pattern, strchr("*?[\\", *at) ? "\\%c" : "%c", *at);
	buf_printf(&pattern, "/%s/%s/" PATCH, key, place);
	if (glob(pattern.data, 0, NULL, &found) == 0)
		for (size_t i = 0; i < found.gl_pathc; i++)
			strv_add(to, found.gl_pathv[i]);
	globfree(&found);
}

static void
find_patches(const struct context *c, const char *key, struct strv *to)
{
	autofree char *layers = path_join(c->state_dir, TOOL_CACHES_LAYERS);

	/* In each layer of each cache, which PRE_COMMIT_HOME may be or lie in.
	 */
	find_in(layers, key, "*/*", to);
	find_in(layers, key, "*/*/*", to);
	find_in(c->cache_base, key, "cache/pre-commit", to);
	find_in(c->cache_base, key, "*/.cache/pre-commit", to);
}

/* A command wrote there, so no link is followed. */
static int
open_patch(const char *path, struct stat *st)
{
	autofree char *parent = path_parent(path);
	autoclose int dir = dir_open(AT_FDCWD, parent);
	autoclose int fd = openat(dir, path_name(path),
	    O_RDONLY | O_NONBLOCK | O_NOFOLLOW | O_CLOEXEC);

	return fstat(fd, st) == 0 && S_ISREG(st->st_mode) ? fd_take(&fd) : -1;
}

static int
newest_first(const void *a, const void *b)
{
	return strcmp(
	    path_name(*(char *const *)b), path_name(*(char *const *)a));
}

/* Adds to saved the copies of the newest patches that are no older than since.
 */
static int
save(const struct context *c, const char *key, time_t since, struct strv *saved,
    struct error *err)
{
	autostrv struct strv patches = { 0 };
	off_t room = MAX_BYTES;
	size_t left_out = 0;

	find_patches(c, key, &patches);
	if (patches.n > 0)
		qsort(patches.v, patches.n, sizeof(*patches.v), newest_first);
	VEC_FOREACH(path, &patches) {
		struct stat st;
		autoclose int fd = open_patch(*path, &st);
		autobuf struct buf text = { 0 };

		if (fd < 0 || st.st_mtime < since)
			continue;
		if (saved->n == MAX_FILES || st.st_size > room ||
		    fd_read_all(fd, (size_t)room, &text) < 0) {
			left_out++;
			continue;
		}
		room -= (off_t)text.len;
		autofree char *copy = xasprintf(
		    "%s/patches-v1/%s/%s", c->state_dir, key, path_name(*path));
		if (access(copy, F_OK) < 0 &&
		    file_replace(copy, buf_str(&text), text.len, 0600, err) < 0)
			return error_prefix(err, "cannot save %s", *path);
		strv_push(saved, TAKE(copy));
	}
	if (left_out > 0)
		msg_warn("did not save %zu of pre-commit's patches, being past "
			 "the newest %d or %d MiB",
		    left_out, MAX_FILES, MAX_BYTES >> 20);
	return 0;
}

int
saved_patches_save_all(
    const struct context *c, const char *key, struct error *err)
{
	autostrv struct strv saved = { 0 };
	int result = save(c, key, 0, &saved, err);

	if (saved.n > 0)
		msg_warn("pre-commit's patches of unstaged changes are kept in "
			 "%s/patches-v1/%s (remove them if you miss no change)",
		    c->state_dir, key);
	return result;
}

void
saved_patches_after_run(const struct context *c, const struct outcome *outcome)
{
	int status = outcome->wait_status;
	time_t began = time(NULL) - (time_t)(outcome->duration_ms / 1000) - 1;
	autostrv struct strv saved = { 0 };
	struct error err;

	if (!outcome->started ||
	    (!outcome->timed_out && WIFEXITED(status) &&
		!SHELL_SIGNALLED(WEXITSTATUS(status))))
		return;
	if (save(c, c->key, began, &saved, &err) < 0)
		msg_warn("%s", err.text);
	if (saved.n == 0)
		return;

	/* Applied outside, a command's patch could change a protected file. */
	autofree char *word = text_word(saved.v[0]);
	msg_warn("pre-commit may not have put your unstaged changes back (if "
		 "they are missing: sbx-run git apply <%s)",
	    word);
}
