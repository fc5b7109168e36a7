/* Files whose contents are judged before they reach the disk. */
#include <sys/mman.h>

#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#include "linux/notify/git_private.h"
#include "util/fd.h"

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

void
git_draft_settle(const struct guard *guard, struct drafts *drafts, bool at_end,
    git_draft_fn *finish)
{
	for (size_t i = drafts->n; i-- > 0;) {
		autobuf struct buf text = { 0 };

		if (git_draft_read(&drafts->v[i], PATH_MAX - 1, &text) == 0 &&
		    text.len == 0 && !at_end)
			continue;
		finish(guard, drafts->v[i].path, buf_str(&text));
		git_draft_remove(drafts, &drafts->v[i]);
	}
}
