#include <errno.h>
#include <linux/capability.h>
#include <unistd.h>

#include "linux/confine/privileges.h"
#include "linux/notify/root_writes.h"

#define OVERRIDING (CAPABILITY(CAP_DAC_OVERRIDE) | CAPABILITY(CAP_FOWNER))

static bool
is_anothers(const char *dir)
{
	struct stat st;

	return stat(dir, &st) == 0 && st.st_uid != 0 && access(dir, W_OK) == 0;
}

uint64_t
root_writes_capabilities(const struct policy *policy, unsigned variant)
{
	const struct context *context = policy->context;

	return (variant & FILTER_BARE) && context->uid == 0 &&
		(is_anothers(context->cwd) || is_anothers(context->project)) ?
	    OVERRIDING :
	    0;
}

bool
root_writes_cover(const struct guard *guard, const char *path)
{
	return guard->reserve != 0 && path[0] == '/' &&
	    paths_in_writable_tree(guard->policy->paths, path);
}

void
root_writes_begin(const struct guard *guard, const char *path)
{
	int saved = errno;

	if (root_writes_cover(guard, path))
		privileges_use_capabilities(guard->reserve);
	errno = saved;
}

void
root_writes_end(const struct guard *guard)
{
	int saved = errno;

	if (guard->reserve != 0 && privileges_use_capabilities(0) < 0)
		_exit(1);
	errno = saved;
}
