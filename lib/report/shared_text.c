#include <sys/file.h>

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <string.h>
#include <unistd.h>

#include "report/shared_text.h"
#include "util/fd.h"
#include "util/file.h"
#include "util/path.h"

#define MAX_COPY ((size_t)8 << 20)

struct shared_text {
	int dir;
	int copy; /* each run holds a shared lock on it */
	char *name;
	/* The copy is the version and path, a NUL, the text and another NUL. */
	char *header;
};

static char *
name_for(const char *path)
{
	uint64_t hash = 0xcbf29ce484222325U; /* FNV-1a */

	while (*path != '\0')
		hash = (hash ^ (uint8_t)*path++) * 0x100000001b3U;
	return xasprintf("%016" PRIx64, hash);
}

struct shared_text *
shared_text_open(const struct context *context, const char *path)
{
	autofree char *dir = path_join(context->state_dir, "learning");
	struct shared_text *s = xmalloc(sizeof(*s));
	struct error ignored;

	file_make_dirs(dir, 0700, &ignored);
	s->dir = open(dir, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	s->name = name_for(path);
	s->header = xasprintf("1 %s", path);
	shared_text_lock(s);
	s->copy = openat(
	    s->dir, s->name, O_RDWR | O_CREAT | O_NOFOLLOW | O_CLOEXEC, 0600);
	if (s->copy < 0 || flock(s->copy, LOCK_SH) < 0)
		shared_text_close(TAKE(s));
	return s;
}

void
shared_text_lock(struct shared_text *s)
{
	while (s != NULL && flock(s->dir, LOCK_EX) < 0 && errno == EINTR)
		continue;
}

void
shared_text_unlock(struct shared_text *s)
{
	if (s != NULL)
		flock(s->dir, LOCK_UN);
}

char *
shared_text_get(struct shared_text *s)
{
	autobuf struct buf copy = { 0 };

	if (s == NULL || lseek(s->copy, 0, SEEK_SET) < 0 ||
	    fd_read_all(s->copy, MAX_COPY, &copy) < 0)
		return NULL;
	size_t at = strlen(s->header) + 1;
	if (copy.len <= at || copy.data[copy.len - 1] != '\0' ||
	    strcmp(copy.data, s->header) != 0)
		return NULL;
	return xstrdup(copy.data + at);
}

/* A write that fails leaves no last NUL, and so no copy. */
void
shared_text_set(struct shared_text *s, const char *text)
{
	if (s != NULL && ftruncate(s->copy, 0) == 0 &&
	    lseek(s->copy, 0, SEEK_SET) == 0 &&
	    fd_write_all(s->copy, s->header, strlen(s->header) + 1) == 0)
		fd_write_all(s->copy, text, strlen(text) + 1);
}

bool
shared_text_is_last(struct shared_text *s)
{
	return s == NULL || flock(s->copy, LOCK_EX | LOCK_NB) == 0;
}

void
shared_text_close(struct shared_text *s)
{
	if (s == NULL)
		return;
	if (shared_text_is_last(s))
		unlinkat(s->dir, s->name, 0);
	fd_unlock(&s->copy);
	fd_unlock(&s->dir);
	free(s->name);
	free(s->header);
	free(s);
}
