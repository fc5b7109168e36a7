#include <errno.h>
#include <fcntl.h>
#include <linux/openat2.h>
#include <string.h>
#include <unistd.h>

#include "linux/notify/domains.h"
#include "linux/notify/git_step.h"
#include "util/compat.h"
#include "util/fd.h"

#define MAX_COPIED (32 << 20) /* a larger file is kept open instead */

struct old_file {
	int fd; /* O_PATH */
	struct git_step *step;
};

static int
read_old_file(void *arg)
{
	const struct old_file *old = arg;
	struct git_step *step = old->step;
	char text[PATH_MAX];
	struct stat st;

	if (fstat(old->fd, &st) < 0)
		return errno;
	step->mode = st.st_mode & 0777;
	if (S_ISDIR(st.st_mode)) {
		step->op = FILE_MKDIR;
		return 0;
	}
	if (S_ISLNK(st.st_mode)) {
		ssize_t len = readlinkat(old->fd, "", text, sizeof(text));

		step->op = FILE_SYMLINK;
		step->data = xstrndup(text, len < 0 ? 0 : (size_t)len);
		return len < 0 ? EIO : 0;
	}
	step->op = FILE_OPEN;
	step->flags = O_WRONLY | O_CREAT | O_EXCL;
	autoclose int fd = S_ISREG(st.st_mode) ?
	    open(file_name_handle(old->fd, text), O_RDONLY | O_CLOEXEC) :
	    -1;
	if (fd < 0)
		return EIO;
	if (st.st_size > MAX_COPIED) {
		step->file = fd_take(&fd);
		return 0;
	}
	step->len = (size_t)st.st_size;
	step->data = xmalloc(step->len + 1);
	return read(fd, step->data, step->len + 1) == st.st_size ? 0 : EIO;
}

/* The caller may have given up its right to read the file. */
int
git_step_copy(const struct guard_call *cause, int fd, struct git_step *step)
{
	return domains_run(cause->guard->domains, &cause->target, read_old_file,
	    &(struct old_file){ fd, step });
}

static int
write_old_file(const struct git_step *step, int to)
{
	char chunk[16384];
	ssize_t n;

	if (step->file < 0)
		return fd_write_all(to, step->data, step->len);
	while ((n = read(step->file, chunk, sizeof(chunk))) > 0)
		if (fd_write_all(to, chunk, (size_t)n) < 0)
			return -1;
	return (int)n;
}

static void
resolve(struct guard_call *call, struct file_name *name,
    const struct name_request *wanted)
{
	file_name_resolve(name, &call->target, &call->thread->mounts, wanted);
}

static int
finish_file(const struct guard_call *call, const struct git_step *step)
{
	if (call->fd < 0)
		return call->name.exists ? EEXIST : EIO;
	if (write_old_file(step, call->fd) < 0)
		return EIO;
	fchmod(call->fd, step->mode);
	return 0;
}

int
git_step_take(const struct guard_call *cause, const struct git_step *step)
{
	autofree struct guard_call *call = xmalloc(sizeof(*call));

	*call = (struct guard_call){ cause->guard, cause->thread, cause->target,
		.op = step->op, .flags = step->flags, .mode = step->mode,
		.wanted = { AT_FDCWD, step->path, LAST_ENTRY,
		    RESOLVE_NO_SYMLINKS },
		.wanted_source = { AT_FDCWD, step->data, LAST_ENTRY,
		    RESOLVE_NO_SYMLINKS },
		.source.dir = -1, .fd = -1, .fifo = -1 };
	if (step->op == FILE_SYMLINK)
		strlcpy(call->text, step->data, sizeof(call->text));
	resolve(call, &call->name, &call->wanted);
	if (step->op == FILE_RENAME)
		resolve(call, &call->source, &call->wanted_source);

	int result = guard_decide(call);
	/* There is no call of git's own for the kernel to continue. */
	if (result == GUARD_CONTINUE && !call->name.foreign &&
	    !call->source.foreign && guard_judge(call).error == 0)
		result = guard_perform_for_caller(call);
	if (step->op == FILE_OPEN)
		result = finish_file(call, step);
	fd_close(&call->fd);
	fd_close(&call->name.dir);
	fd_close(&call->source.dir);
	return result < 0 ? EROFS : result;
}

void
git_step_free(struct git_step *step)
{
	free(step->path);
	free(step->data);
	fd_close(&step->file);
}
