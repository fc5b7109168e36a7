#include <sys/uio.h>

#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#include "linux/confine/landlock.h"
#include "linux/confine/seccomp_filter.h"
#include "linux/landlock/support.h"
#include "util/fd.h"
#include "util/path.h"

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

static int
lacks(struct error *err, const char *reason, const char *fix)
{
	return error_set(err, "%s, which the landlock back end lacks (fix: %s)",
	    reason, fix != NULL ? fix : "--backend bubblewrap");
}

static int
check_options(const struct settings *settings, const struct options *options,
    struct error *err)
{
	if (options->review || options->discard)
		return lacks(
		    err, "--review and --discard need an overlay", NULL);
	if (options->name != NULL)
		return lacks(err,
		    "--name needs namespaces for its commands to share", NULL);
	VEC_FOREACH(pair, settings_list(settings, KEY_PUBLISH))
		if (strtoul(pair->value, NULL, 10) !=
		    strtoul(strchr(pair->value, ':') + 1, NULL, 10))
			return lacks(err,
			    "--publish on another port needs a private network",
			    "have the server listen on that port");
	if (settings_bool(settings, KEY_ALLOW_NESTED_USER_NAMESPACES))
		return lacks(err, "allowNestedUserNamespaces needs mounts",
		    "--set sandbox.allowNestedUserNamespaces=false, and "
		    "turn the program's own sandbox off");
	if (strcmp(settings_string(settings, KEY_GUARD), "mounts") == 0)
		return lacks(err, "filesystem.guard=mounts needs mounts", NULL);
	if (settings_number(settings, KEY_PROCESSES) > 0)
		return lacks(err,
		    "limits.processes needs a user namespace to count in",
		    NULL);
	return 0;
}

/*
 * Landlock grants all of an unguarded tree, and each device to everyone.  Rules
 * that went round a path in /proc would leave out every new process.
 */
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
		    strcmp(region->path, "/dev") == 0 ||
		    path_within(parent, "/proc")));
}

int
support_check(const struct policy *policy, const struct options *options,
    struct error *err)
{
	if (check_options(policy->settings, options, err) < 0)
		return -1;
	VEC_FOREACH(region, &paths_layout(policy->paths)->regions)
		if (is_beyond_landlock(policy->paths, region))
			return error_set(err,
			    "the rule on %s needs a mount, which the landlock "
			    "back end lacks",
			    region->path);
	return 0;
}
