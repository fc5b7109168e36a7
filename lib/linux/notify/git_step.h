/*
 * A call that the guard makes up on git's behalf.  It is judged, and held if
 * need be, as if git had made it, so it can do nothing that git could not.
 */
#pragma once

#include "linux/notify/guard_call.h"

struct git_step {
	enum file_op op;
	int flags;
	mode_t mode;
	char *path;
	char *data; /* a file's contents, a link's target, or what is renamed */
	size_t len;
	int file; /* in place of data; or -1 */
};

/*
 * Fills in all but the path of the step that makes a file, link or directory
 * like the one that an O_PATH descriptor has.  Returns 0 or an errno.
 */
int git_step_copy(const struct guard_call *cause, int fd, struct git_step *);
/* Returns 0 or an errno, which is EEXIST if a file could not be replaced. */
int git_step_take(const struct guard_call *cause, const struct git_step *);
void git_step_free(struct git_step *);
