#include <sys/syscall.h>
#include <sys/uio.h>

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#include "linux/backend/variant.h"
#include "linux/confine/landlock.h"
#include "linux/confine/seccomp_filter.h"
#include "linux/confine/seccomp_rules.h"
#include "policy/fs/git_tracked.h"
#include "policy/net/forwards.h"
#include "review/held_store.h"
#include "util/fd.h"
#include "util/path.h"

/* Whether sbx-notify could copy the command's memory and descriptors. */
static bool
can_reach_targets(void)
{
	autoclose int yama =
	    open("/proc/sys/kernel/yama/ptrace_scope", O_RDONLY | O_CLOEXEC);
	char scope = '0';

	/* Below scope 3, CAP_SYS_PTRACE in the sandbox is enough. */
	if (yama >= 0 && read(yama, &scope, 1) == 1 && scope >= '3')
		return false;
	return process_vm_readv(0, NULL, 0, NULL, 0, 0) == 0 &&
	    syscall(SYS_pidfd_getfd, -1, 0, 0) < 0 && errno == EBADF;
}

static bool
has_openat2(void)
{
	return syscall(SYS_openat2, -1, NULL, NULL, 0) < 0 && errno == EINVAL;
}

static enum socket_guard
socket_guard(const struct settings *settings)
{
	if (settings_bool(settings, KEY_ALLOW_ALL_UNIX_SOCKETS))
		return SOCKETS_OPEN;
	if (landlock_guards_sockets(settings))
		return SOCKETS_LANDLOCK;
	return can_reach_targets() && has_openat2() ? SOCKETS_BROKER :
						      SOCKETS_REFUSED;
}

enum socket_guard
variant_probe_guard(const struct settings *settings)
{
	enum socket_guard guard = socket_guard(settings);

	return guard == SOCKETS_BROKER && !seccomp_filter_can_listen() ?
	    SOCKETS_REFUSED :
	    guard;
}

const char *
variant_guard_obstacle(const struct settings *settings)
{
	if (settings_bool(settings, KEY_ALLOW_NESTED_USER_NAMESPACES))
		return "allowNestedUserNamespaces lets the command make mounts";
	if (!landlock_usable(settings) || !seccomp_filter_waits_killably())
		return "it needs Linux 5.19 or later, with Landlock";
	if (!can_reach_targets() || !has_openat2())
		return "this host does not let us read the command's calls";
	if (!seccomp_filter_can_listen())
		return "this host gives no seccomp notifications";
	return NULL;
}

int
variant_guards(const struct settings *settings, struct error *err)
{
	const char *wanted = settings_string(settings, KEY_GUARD), *obstacle;

	if (strcmp(wanted, "mounts") == 0)
		return 0;
	if ((obstacle = variant_guard_obstacle(settings)) == NULL)
		return 1;
	if (strcmp(wanted, "calls") != 0)
		return 0;
	return error_set(err,
	    "filesystem.guard is \"calls\", and the guard cannot run: %s",
	    obstacle);
}

static bool
may_hide_tracked_file(const struct policy *policy)
{
	autoindex struct index_copy index = { 0 };

	VEC_FOREACH(region, &paths_layout(policy->paths)->regions)
		if (region->access == ACCESS_NONE &&
		    region->kind != KIND_MISSING &&
		    path_within(region->path, policy->context->project) &&
		    git_tracked_maybe(&index, region->path))
			return true;
	VEC_FOREACH(copy, &paths_layout(policy->paths)->overrides)
		if (git_tracked_maybe(&index, copy->path))
			return true;
	return false;
}

/* An overlay can hide an entry of a protected directory, but no other file. */
static bool
has_deletion_in_view(const struct policy *policy)
{
	autoclose int lock = held_store_lock(policy->context);
	struct held_files held = { 0 };
	bool found = false;

	held_store_load(policy->context, &held);
	VEC_FOREACH(file, &held) {
		const struct region *region =
		    paths_region(policy->paths, file->path);

		found |= file->state == HELD_DELETION &&
		    !S_ISDIR(file->before.mode) &&
		    (region->access != ACCESS_READ || region->unmounted ||
			region->kind != KIND_DIRECTORY);
	}
	held_store_free(&held);
	return found;
}

static unsigned
choose_for_git(const struct policy *policy)
{
	if (held_store_exists(policy->context))
		return FILTER_GIT_INDEX | FILTER_HELD |
		    (has_deletion_in_view(policy) ? FILTER_GIT_STAT : 0);
	if (git_tracked_has_other_owners(policy->context->project))
		return FILTER_GIT_INDEX;
	return may_hide_tracked_file(policy) ? FILTER_GIT_INDEX : 0;
}

unsigned
variant_choose(const struct policy *policy, bool explain)
{
	const struct settings *settings = policy->settings;
	enum socket_guard guard = socket_guard(settings);
	unsigned variant = 0;

	if (settings_bool(settings, KEY_ALLOW_NESTED_USER_NAMESPACES))
		variant |= FILTER_USER_NAMESPACES;
	if (explain)
		variant |= FILTER_EXPLAIN;
	if (paths_layout(policy->paths)->guarded)
		variant |= FILTER_GUARD | choose_for_git(policy);
	if (forwards_of(policy->hosts).n > 0)
		variant |= FILTER_BIND;
	if (guard == SOCKETS_BROKER)
		return variant | FILTER_BROKER;
	if (guard == SOCKETS_REFUSED)
		variant |= FILTER_NO_UNIX;
	if ((variant & FILTER_TRAPS) && !(variant & FILTER_GUARD) &&
	    !can_reach_targets())
		return seccomp_filter_without_traps(variant);
	return variant;
}
