/* Files whose contents are judged before they reach the disk. */
#include <sys/mman.h>

#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#include "linux/notify/git_private.h"
#include "util/fd.h"

#define MAX_COMPARED (1 << 16)

struct draft *
git_draft_find(const struct drafts *drafts, const char *path)
{
	VEC_FOREACH(draft, drafts)
		if (strcmp(draft->path, path) == 0)
			return draft;
	return NULL;
}

void
git_draft_remove(struct drafts *drafts, struct draft *draft)
{
	free(draft->path);
	close(draft->fd);
	drafts->n--;
	memmove(
	    draft, draft + 1, (drafts->v + drafts->n - draft) * sizeof(*draft));
}

int
git_draft_start(struct drafts *drafts, struct guard_call *call)
{
	struct draft *old = git_draft_find(drafts, call->name.path);
	autoclose int fd = memfd_create("draft", MFD_CLOEXEC);

	if (old != NULL || drafts->n == GIT_MAX_DRAFTS)
		git_draft_remove(drafts, old ? old : drafts->v);
	fd_close(&call->fd);
	if (fd < 0 || (call->fd = fcntl(fd, F_DUPFD_CLOEXEC, 0)) < 0)
		return errno;
	VEC_PUSH(
	    drafts, (struct draft){ xstrdup(call->name.path), fd_take(&fd) });
	return 0;
}

/* Opened again, since the caller's descriptor shares our offset. */
int
git_draft_read(const struct draft *draft, size_t max, struct buf *out)
{
	char handle[FILE_NAME_HANDLE];
	autoclose int fd =
	    open(file_name_handle(draft->fd, handle), O_RDONLY | O_CLOEXEC);

	return fd < 0 ? -1 : fd_read_all(fd, max, out);
}

bool
git_draft_changes_nothing(const struct draft *draft)
{
	autobuf struct buf real = { 0 }, text = { 0 };

	return git_calls_read(AT_FDCWD, draft->path, MAX_COMPARED, &real) ==
	    0 &&
	    git_draft_read(draft, MAX_COMPARED, &text) == 0 &&
	    real.len == text.len &&
	    memcmp(buf_str(&real), buf_str(&text), real.len) == 0;
}

void
git_draft_settle(const struct guard *guard, struct drafts *drafts, bool at_end,
    git_draft_fn *finish)
{
	struct stat st;

	for (size_t i = drafts->n; i-- > 0;) {
		struct draft *draft = &drafts->v[i];

		if (!at_end && fstat(draft->fd, &st) == 0 && st.st_size == 0)
			continue;
		finish(guard, draft);
		git_draft_remove(drafts, draft);
	}
}
