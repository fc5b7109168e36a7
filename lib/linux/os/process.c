#include <sys/prctl.h>

#include <string.h>

#include "util/file.h"
#include "util/process.h"
#include "util/text.h"

enum {
	MAX_ARGUMENT_BYTES = 16 * 1024 * 1024
};

void
process_arguments(pid_t pid, struct strv *arguments)
{
	autofree char *path = xasprintf("/proc/%d/cmdline", (int)pid);
	autobuf struct buf bytes = { 0 };
	struct error ignored;

	if (file_read(path, MAX_ARGUMENT_BYTES, &bytes, &ignored) < 0)
		return;
	strv_add_records(arguments, buf_str(&bytes), bytes.len);
}

char *
process_program(pid_t pid)
{
	autofree char *path = xasprintf("/proc/%d/exe", (int)pid);

	return realpath(path, NULL);
}

static bool
is_terminal(pid_t pid, int fd)
{
	autofree char *link = xasprintf("/proc/%d/fd/%d", (int)pid, fd);
	autofree char *path = realpath(link, NULL);

	return path != NULL &&
	    (text_starts(path, "/dev/pts/") || text_starts(path, "/dev/tty"));
}

bool
process_on_terminal(pid_t pid)
{
	return is_terminal(pid, 0) && is_terminal(pid, 1);
}

void
process_set_name(const char *name)
{
	prctl(PR_SET_NAME, name);
}
