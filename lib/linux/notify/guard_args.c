/* Copies a trapped call's arguments out of the caller, which may be 32-bit. */
#include <endian.h>
#include <errno.h>
#include <fcntl.h>
#include <linux/audit.h>
#include <linux/limits.h>
#include <linux/openat2.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "linux/notify/guard_call.h"
#include "util/fd.h"

#define KNOWN_RESOLVE 0x3f /* up to RESOLVE_CACHED */

static int
read_name(struct guard_call *call, struct name_args where, const __u64 *args,
    struct name_request *request, char path[PATH_MAX])
{
	request->dir = where.dir == NO_ARG ? AT_FDCWD : (int)args[where.dir];
	if (where.path == NO_ARG ||
	    (call->op == FILE_TIMES && args[where.path] == 0))
		return request->dir < 0 ? EBADF : 0;
	request->path = path;
	return target_read_string(
		   &call->target, args[where.path], path, PATH_MAX) < 0 ?
	    errno :
	    0;
}

static int
read_how(struct guard_call *call, const __u64 *value)
{
	struct open_how how;
	char more[64];
	size_t extra = (size_t)value[1] - sizeof(how);

	call->op = FILE_OPEN;
	call->flags_in_memory = true;
	if (value[1] < sizeof(how) || extra > sizeof(more))
		return value[1] < sizeof(how) ? EINVAL : E2BIG;
	if (target_read(&call->target, value[0], &how, sizeof(how)) < 0 ||
	    target_read(&call->target, value[0] + sizeof(how), more, extra) < 0)
		return errno;
	while (extra > 0)
		if (more[--extra] != 0)
			return E2BIG;
	if (how.flags > INT_MAX || how.mode > 07777 ||
	    (how.resolve & ~(uint64_t)KNOWN_RESOLVE))
		return EINVAL;
	call->flags = (int)how.flags;
	call->mode = (mode_t)how.mode;
	call->wanted.resolve = how.resolve;
	return 0;
}

/* Arm and PowerPC start a pair of registers at an even one. */
static int64_t
join_halves(uint32_t arch, const __u64 *value)
{
	const __u64 *pair =
	    value + (arch == AUDIT_ARCH_ARM || arch == AUDIT_ARCH_PPC);
	bool little = BYTE_ORDER == LITTLE_ENDIAN;

	return (int64_t)(pair[little] << 32 | (uint32_t)pair[!little]);
}

static int
read_attribute(struct guard_call *call, const __u64 *value)
{
	if (target_read_string(
		&call->target, value[0], call->text, XATTR_NAME_MAX + 1) < 0)
		return errno == ENAMETOOLONG ? ERANGE : errno;
	if (call->op == FILE_REMOVE_XATTR)
		return 0;
	if (value[2] > XATTR_SIZE_MAX)
		return E2BIG;
	call->size = (size_t)value[2];
	call->value = xmalloc(call->size + 1);
	call->number = (int)value[3];
	return target_read(&call->target, value[1], call->value, call->size) <
		0 ?
	    errno :
	    0;
}

/* Only 64-bit programs get here.  The older calls are made as utimensat. */
static int
read_times(struct guard_call *call, uint64_t at)
{
	enum file_op op = call->op;
	size_t words = op == FILE_SECONDS ? 1 : 2;
	int64_t given[4];

	call->op = FILE_TIMES;
	if (at == 0)
		return 0;
	if (target_read(&call->target, at, given, 2 * words * sizeof(*given)) <
	    0)
		return errno;
	call->size = 2 * sizeof(struct timespec);

	struct timespec *times = xmalloc(call->size);
	call->value = (char *)times;
	for (size_t i = 0; i < 2; i++) {
		int64_t part = op == FILE_SECONDS ? 0 : given[2 * i + 1];

		if (op == FILE_TIMEVALS && (part < 0 || part >= 1000000))
			return EINVAL;
		times[i] = (struct timespec){ (time_t)given[words * i],
			(long)(op == FILE_TIMEVALS ? part * 1000 : part) };
	}
	return 0;
}

static int
read_value(struct guard_call *call, uint32_t arch, const __u64 *value)
{
	switch (call->op) {
	case FILE_OPEN_HOW:
		return read_how(call, value);
	case FILE_SYMLINK:
		return target_read_string(
			   &call->target, value[0], call->text, PATH_MAX) < 0 ?
		    errno :
		    0;
	case FILE_TRUNCATE:
		call->number = arch & __AUDIT_ARCH_64BIT ? (int64_t)value[0] :
							   (int32_t)value[0];
		return 0;
	case FILE_CHOWN:
		call->user = (uid_t)value[0];
		call->group = (gid_t)value[1];
		return 0;
	case FILE_TIMES:
	case FILE_TIMEVALS:
	case FILE_SECONDS:
		return read_times(call, value[0]);
	case FILE_TRUNCATE64:
		call->op = FILE_TRUNCATE;
		call->number = join_halves(arch, value);
		return 0;
	case FILE_SET_XATTR:
	case FILE_REMOVE_XATTR:
		return read_attribute(call, value);
	default:
		call->mode = (uint16_t)value[0];
		call->number = (uint32_t)value[1];
		return 0;
	}
}

static enum last_link
last_link_of(const struct guard_call *call)
{
	switch (call->op) {
	case FILE_OPEN:
		if ((call->flags & O_CREAT) && (call->flags & O_EXCL))
			return LAST_ENTRY;
		return call->flags & O_NOFOLLOW ? LAST_NOFOLLOW : LAST_FOLLOW;
	case FILE_TRUNCATE:
	case FILE_CHMOD:
	case FILE_CHOWN:
	case FILE_TIMES:
	case FILE_SET_XATTR:
	case FILE_REMOVE_XATTR:
		return call->flags & AT_SYMLINK_NOFOLLOW ? LAST_NOFOLLOW :
							   LAST_FOLLOW;
	default:
		return LAST_ENTRY;
	}
}

static int
read_source(struct guard_call *call, struct name_args where, const __u64 *args)
{
	struct name_request *source = &call->wanted_source;
	int error =
	    read_name(call, where, args, source, call->wanted_source_path);

	source->last = call->op == FILE_RENAME ? LAST_ENTRY :
	    call->flags & AT_SYMLINK_FOLLOW    ? LAST_FOLLOW :
						 LAST_NOFOLLOW;
	if (error != 0 || call->op == FILE_RENAME)
		return error;
	if ((call->flags & AT_EMPTY_PATH) &&
	    call->wanted_source_path[0] == '\0')
		source->path = NULL;
	return call->flags & ~(AT_SYMLINK_FOLLOW | AT_EMPTY_PATH) ? EINVAL : 0;
}

int
guard_args_read(struct guard_call *call, const struct file_syscall *row,
    const struct seccomp_data *data)
{
	__u64 args[NITEMS(data->args)];
	int error = 0;

	/* A 64-bit program can make a 32-bit call, and fill the upper halves.
	 */
	for (size_t i = 0; i < NITEMS(args); i++)
		args[i] = data->arch & __AUDIT_ARCH_64BIT ?
		    data->args[i] :
		    (uint32_t)data->args[i];
	call->op = row->op;
	call->flags_in_memory = false;
	call->flags =
	    row->flags == NO_ARG ? row->implied : (int)args[row->flags];
	call->wanted = call->wanted_source = (struct name_request){ 0 };
	if (row->value != NO_ARG)
		error = read_value(call, data->arch, args + row->value);
	call->wanted.last = last_link_of(call);
	if (error == 0 && row->source.path != NO_ARG)
		error = read_source(call, row->source, args);
	if (error == 0)
		error = read_name(
		    call, row->target, args, &call->wanted, call->wanted_path);
	if (error == 0 && (call->op == FILE_TIMES || call->op == FILE_CHOWN) &&
	    call->wanted.path != NULL && (call->flags & AT_EMPTY_PATH) &&
	    call->wanted_path[0] == '\0')
		call->wanted.path = NULL;
	return error;
}

/* The status file of a thread that has ended cannot be read, so none is stale.
 */
int
guard_args_read_umask(struct guard_call *call)
{
	struct guard_thread *thread = call->thread;
	char status[160]; /* only the thread's name comes before it */
	ssize_t len = -1;

	if (thread->caller == call->target.thread)
		len = pread(thread->status, status, sizeof(status) - 1, 0);
	if (len < 0) {
		fd_close(&thread->status);
		thread->caller = call->target.thread;
		thread->status = target_open(&call->target, "status", O_RDONLY);
		len = pread(thread->status, status, sizeof(status) - 1, 0);
	}
	status[len > 0 ? len : 0] = '\0';
	const char *line = strstr(status, "\nUmask:\t");
	if (line == NULL)
		return EIO;
	call->umask = (mode_t)strtoul(line + strlen("\nUmask:\t"), NULL, 8);
	return 0;
}
