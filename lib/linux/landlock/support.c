#include <sys/uio.h>

#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#include "linux/confine/landlock.h"
#include "linux/confine/seccomp_filter.h"
#include "linux/landlock/support.h"
#include "util/fd.h"
#include "util/path.h"
#include "util/text.h"

static const char *
find_obstacle(void)
{
	autoclose int yama =
	    open("/proc/sys/kernel/yama/ptrace_scope", O_RDONLY | O_CLOEXEC);
	char scope = '0';

	if (sizeof(long) < 8)
		return "the landlock back end needs a 64-bit system";
	if (landlock_abi() < 2 || !seccomp_filter_waits_killably())
		return "the landlock back end needs Linux 5.19 or later, with "
		       "Landlock enabled";
	/* At scope 1, it is enough that sbx-notify is the command's ancestor.
	 */
	if ((yama >= 0 && read(yama, &scope, 1) == 1 && scope >= '2') ||
	    process_vm_readv(0, NULL, 0, NULL, 0, 0) != 0)
		return "this host does not let us read the command's calls";
	if (!seccomp_filter_can_listen())
		return "this host gives no seccomp notifications";
	return NULL;
}

const char *
support_obstacle(void)
{
	static const char *obstacle;
	static bool known;

	if (!known)
		obstacle = find_obstacle();
	known = true;
	return obstacle;
}

static const char *
refused_option(const struct settings *settings, const struct options *options)
{
	if (options->review || options->discard)
		return "--review and --discard need an overlay";
	if (options->name != NULL)
		return "--name needs namespaces for its commands to share";
	if (settings_list(settings, KEY_PUBLISH)->n > 0)
		return "--publish needs a private network";
	if (settings_bool(settings, KEY_ALLOW_NESTED_USER_NAMESPACES))
		return "allowNestedUserNamespaces needs mounts";
	if (strcmp(settings_string(settings, KEY_GUARD), "mounts") == 0)
		return "filesystem.guard=mounts needs mounts";
	if (settings_number(settings, KEY_PROCESSES) > 0)
		return "limits.processes needs a user namespace to count in";
	return NULL;
}

/* Landlock grants all of an unguarded tree, and each device to everyone. */
static bool
is_beyond_landlock(const struct paths *paths, const struct region *region)
{
	autofree char *parent = path_parent(region->path);

	/* These are writable only because a mount takes their place. */
	if (region->source != NULL || region->access == ACCESS_SCRATCH)
		return true;
	if (region->access == ACCESS_WRITE)
		return false;
	return paths_region(paths, parent)->unguarded ||
	    (region->access == ACCESS_NONE &&
		(paths_is_common_device(region->path) ||
		    strcmp(region->path, "/dev") == 0));
}

int
support_check(const struct policy *policy, const struct options *options,
    struct error *err)
{
	const char *reason = refused_option(policy->settings, options);

	if (reason != NULL)
		return error_set(err,
		    "%s, which the landlock back end lacks (fix: %s)", reason,
		    text_starts(reason, "allowNested") ?
			"--set sandbox.allowNestedUserNamespaces=false, and "
			"turn the program's own sandbox off" :
			"--backend bubblewrap");
	VEC_FOREACH(region, &paths_layout(policy->paths)->regions)
		if (is_beyond_landlock(policy->paths, region))
			return error_set(err,
			    "the rule on %s needs a mount, which the landlock "
			    "back end lacks",
			    region->path);
	return 0;
}
