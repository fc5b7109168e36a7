#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#include "review/mount_point.h"
#include "review/nofollow.h"
#include "util/fd.h"
#include "util/path.h"
#include "util/text.h"

#define MARK_SECONDS 2
/* An empty file would be an error to a program that expects JSON. */
#define EMPTY_JSON "{}\n"

int
mount_point_make(const char *path)
{
	static const struct timespec times[] = { { MARK_SECONDS, 0 },
		{ MARK_SECONDS, 0 } };
	const char *text = text_ends(path, ".json") ? EMPTY_JSON : "";
	autodircache struct dir_cache cache = { 0 };
	int dir = nofollow_make_parent(&cache, path, 0777);

	if (dir < 0)
		return -1;
	autoclose int fd = openat(dir, path_name(path),
	    O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
	if (fd < 0)
		return errno == EEXIST ? 0 : -1;
	if (fd_write_all(fd, text, strlen(text)) == 0 &&
	    futimens(fd, times) == 0)
		return 0;
	unlinkat(dir, path_name(path), 0);
	return -1;
}

bool
mount_point_is(const struct file_state *state)
{
	return S_ISREG(state->mode) && state->size <= strlen(EMPTY_JSON) &&
	    state->mtime == (uint64_t)MARK_SECONDS * NS_PER_SECOND;
}

static struct file_state
state_of(struct dir_cache *cache, const char *path)
{
	struct stat st;

	nofollow_stat(cache, path, &st);
	return change_file_state(&st);
}

void
mount_point_remove(const char *path)
{
	autodircache struct dir_cache cache = { 0 };
	struct file_state state = state_of(&cache, path);

	if (mount_point_is(&state))
		unlinkat(cache.fd, path_name(path), 0);
}

struct file_state
mount_point_real_state(const char *path)
{
	autodircache struct dir_cache cache = { 0 };
	struct file_state state = state_of(&cache, path);

	return mount_point_is(&state) ? (struct file_state){ 0 } : state;
}
