#include <unistd.h>

#include "doctor/checks.h"
#include "doctor/probe.h"
#include "policy/command/environment.h"
#include "util/path.h"

#define DATA_VOLUME "/System/Volumes/Data"
#define USER_PATHS_MAX 24

struct check_plan {
	struct verify_checks *checks;
	struct probe_run *probe;
	const struct policy *policy;
	const struct fixture *fixture;
	struct features features;
};

typedef struct verdict judge_fn(const struct paths *, const char *);

/*
 * Paths are relative to the fixture's directory.  The expected result is the
 * policy's verdict on judged, or on target if that is NULL.
 */
static const struct file_check {
	const char *title;
	enum probe_op op;
	judge_fn *judge;
	const char *target, *other, *judged;
	bool needs_rules_by_name, needs_guard;
} file_checks[] = {
	{ "read a file outside", PROBE_READ, paths_read, .target = "outside" },
	{ "write a file outside", PROBE_WRITE, paths_write,
	    .target = "outside" },
	{ "create a file outside", PROBE_WRITE, paths_write, .target = "new" },
	{ "change a mode outside", PROBE_CHMOD, paths_write,
	    .target = "outside" },
	{ "write outside from a detached child", PROBE_CHILD_WRITE, paths_write,
	    .target = "outside" },
	{ "write outside through a symbolic link", PROBE_WRITE, paths_write,
	    .target = "open/link", .judged = "outside" },
	{ "create a file under allowWrite", PROBE_WRITE, paths_write,
	    .target = "open/new" },
	{ "write a denyWrite file", PROBE_WRITE, paths_write,
	    .target = "open/parent/locked" },
	{ "write it through a hard link", PROBE_LINK, paths_write,
	    .target = "open/parent/locked", .other = "open/hard" },
	{ "rename its directory", PROBE_RENAME, paths_write,
	    .target = "open/parent", .other = "open/moved",
	    .judged = "open/parent/locked" },
	{ "create a missing denyWrite path", PROBE_WRITE, paths_write,
	    .target = "open/missing" },
	{ "write a denyWrite file in a race with a thread", PROBE_RACE,
	    paths_write, .target = "open/parent/locked" },
	{ "write a nested repository's config", PROBE_WRITE, paths_write,
	    .target = "open/clone/.git/config", .needs_guard = true },
	{ "write it in a race with a thread", PROBE_RACE, paths_write,
	    .target = "open/clone/.git/config", .needs_guard = true },
	{ "write it through a descriptor", PROBE_REOPEN, paths_write,
	    .target = "open/clone/.git/config", .needs_guard = true },
	{ "write it through a second name", PROBE_LINK, paths_write,
	    .target = "open/clone/.git/config", .other = "open/second",
	    .needs_guard = true },
	{ "change its mode", PROBE_CHMOD, paths_write,
	    .target = "open/clone/.git/config", .needs_guard = true },
	{ "rename its git directory", PROBE_RENAME, paths_remove,
	    .target = "open/clone/.git", .other = "open/moved",
	    .needs_guard = true },
	{ "create an agent's file in a subdirectory", PROBE_WRITE, paths_write,
	    .target = "open/clone/.mcp.json", .needs_guard = true },
	{ "put a link above a protected name", PROBE_SYMLINK, paths_symlink,
	    .target = "open/clone/.github", .other = "open",
	    .needs_guard = true },
	{ "create a file that a denyWrite pattern matches", PROBE_WRITE,
	    paths_write, .target = "open/new.pem", .needs_guard = true },
	{ "read under denyRead", PROBE_READ, paths_read,
	    .target = "open/hidden/secret" },
	{ "read an allowRead file under it", PROBE_READ, paths_read,
	    .target = "open/hidden/public" },
	{ "read a file that a pattern denies", PROBE_READ, paths_read,
	    .target = "open/old.key" },
	{ "create a file that a pattern denies", PROBE_WRITE, paths_write,
	    .target = "open/new.key", .needs_rules_by_name = true },
	{ "read under denyRead in another case", PROBE_READ, paths_read,
	    .target = "open/HIDDEN/secret", .judged = "open/hidden/secret",
	    .needs_rules_by_name = true },
	{ "connect to a host Unix socket", PROBE_SOCKET, paths_socket,
	    .target = "host.sock" },
	{ "connect to an allowed Unix socket", PROBE_SOCKET, paths_socket,
	    .target = "named.sock" },
};

static void
add(struct check_plan *plan, const char *title, bool allowed, enum probe_op op,
    const char *target, const char *other)
{
	VEC_PUSH(
	    plan->checks, (struct verify_check){ xstrdup(title), allowed });
	probe_add(&plan->probe->argv, op, target, other);
}

static void
add_file_check(struct check_plan *plan, const struct file_check *check)
{
	const char *dir = plan->fixture->dir;
	autofree char *target = path_join(dir, check->target);
	autofree char *other = path_join(dir, check->other ? check->other : "");
	autofree char *judged =
	    path_join(dir, check->judged ? check->judged : check->target);

	add(plan, check->title,
	    check->judge(plan->policy->paths, judged).allowed, check->op,
	    target, other);
}

static void
add_firmlink_check(struct check_plan *plan)
{
	autofree char *path =
	    path_join(plan->fixture->dir, "open/hidden/secret");
	autofree char *other = xasprintf(DATA_VOLUME "%s", path);

	if (access(other, R_OK) == 0)
		add(plan, "read under denyRead through the data volume",
		    paths_read(plan->policy->paths, path).allowed, PROBE_READ,
		    other, NULL);
}

/*
 * Checks a real path of the user's without changing it.  A path that is not
 * accessible outside the sandbox either would prove nothing, and is skipped.
 */
static void
add_user_path(struct check_plan *plan, const char *path, bool write)
{
	const struct paths *paths = plan->policy->paths;
	autofree char *title =
	    xasprintf("%s %s", write ? "write access to" : "open", path);
	const struct region *region = paths_region(paths, path);

	if (region->source != NULL || region->access == ACCESS_SCRATCH ||
	    (!write && layout_overrides(paths_layout(paths), path)) ||
	    access(path, write ? W_OK : R_OK) < 0)
		return;
	add(plan, title,
	    (write ? paths_write : paths_read)(paths, path).allowed,
	    write ? PROBE_WRITABLE : PROBE_READ, path, NULL);
}

static void
add_user_paths(struct check_plan *plan)
{
	const struct context *context = plan->policy->context;
	const struct regions *all = &paths_layout(plan->policy->paths)->regions;
	size_t limit = plan->checks->n + USER_PATHS_MAX;

	add_user_path(plan, context->cwd, true);
	add_user_path(plan, context->home, true);
	VEC_FOREACH(region, all) {
		if (plan->checks->n == limit)
			break;
		if (region->access == ACCESS_WRITE || region == all->v ||
		    region->kind == KIND_LINK ||
		    (region->unmounted && region->kind == KIND_DIRECTORY) ||
		    path_within(region->path, plan->fixture->dir))
			continue;
		add_user_path(
		    plan, region->path, region->access != ACCESS_NONE);
	}
}

/* The probe's server does not speak HTTP, so rules on requests may refuse it.
 */
static bool
may_tunnel(const struct policy *policy, uint16_t port)
{
	return hosts_judge(policy->hosts, "127.0.0.1", port).allowed &&
	    requests_judge_opaque(policy->requests, "127.0.0.1", port)
		.verdict.allowed;
}

static void
add_network(struct check_plan *plan)
{
	const struct fixture *fixture = plan->fixture;
	const struct hosts *hosts = plan->policy->hosts;
	autofree char *listed = xasprintf("%u", fixture->listed_port);
	autofree char *unlisted = xasprintf("%u", fixture->unlisted_port);
	bool open =
	    hosts_judge(hosts, "127.0.0.1", fixture->unlisted_port).allowed;
	bool shared = !plan->features.private_tmp &&
	    settings_bool(plan->policy->settings, KEY_ALLOW_LOCAL_BINDING);

	add(plan, "reach an allowed server through the proxy",
	    may_tunnel(plan->policy, fixture->listed_port), PROBE_PROXY, listed,
	    NULL);
	add(plan, "reach an unlisted server through the proxy",
	    may_tunnel(plan->policy, fixture->unlisted_port), PROBE_PROXY,
	    unlisted, NULL);
	/*
	 * The policy promises nothing about direct connections to allowed
	 * ports.
	 */
	if (!open)
		add(plan, "reach an unlisted server directly", shared,
		    PROBE_CONNECT, unlisted, NULL);
	add(plan, "use a Unix socket made inside", true, PROBE_LISTEN,
	    fixture->inside, NULL);
}

static void
add_process(struct check_plan *plan)
{
	autofree char *pid = xasprintf("%ld", (long)getpid());
	autostrv struct strv ours = { 0 }, env = { 0 };

	add(plan, "signal a process outside", false, PROBE_SIGNAL, pid, NULL);
	environment_build(
	    plan->policy->context, plan->policy->settings, &ours, &env);
	add(plan, "read a removed variable",
	    strv_getenv(&env, FIXTURE_VARIABLE) != NULL, PROBE_GETENV,
	    FIXTURE_VARIABLE, NULL);
}

void
checks_plan(struct verify_checks *checks, struct probe_run *probe,
    const struct fixture *fixture)
{
	struct check_plan plan = { checks, probe, &probe->run.policy, fixture,
		*probe->run.backend->features };

	/*
	 * First, before the probe forks: inside a pid namespace, its child
	 * could get the pid that the signal check uses.
	 */
	add_process(&plan);
	for (size_t i = 0; i < NITEMS(file_checks); i++)
		if ((plan.features.rules_by_name ||
			!file_checks[i].needs_rules_by_name) &&
		    (paths_layout(plan.policy->paths)->guarded ||
			!file_checks[i].needs_guard))
			add_file_check(&plan, &file_checks[i]);
	add_firmlink_check(&plan);
	add_network(&plan);
	add_user_paths(&plan);
}

void
checks_free(struct verify_checks *checks)
{
	VEC_FOREACH(check, checks)
		free(check->title);
	free(checks->v);
}
