#include <sys/utsname.h>

#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "doctor/doctor.h"
#include "linux/backend/variant.h"
#include "linux/confine/landlock.h"
#include "linux/confine/seccomp_filter.h"
#include "linux/launch/diagnose.h"
#include "policy/command/programs.h"
#include "settings/merge.h"
#include "util/spawn.h"
#include "util/text.h"

char *
health_install_command(const char *package)
{
	struct host_facts host;

	host_facts_inspect(&host);
	return host_facts_install_command(&host, package);
}

static bool
kernel_is_at_least(const struct utsname *kernel, long major, long minor)
{
	char *rest;
	long first = strtol(kernel->release, &rest, 10);

	return first > major ||
	    (first == major && *rest == '.' &&
		strtol(rest + 1, NULL, 10) >= minor);
}

static void
check_system(const struct host_facts *host, const struct utsname *kernel)
{
	if (host->wsl == 1)
		doctor_print(HEALTH_FAIL, "system",
		    "WSL1, which has no Linux namespaces");
	else
		doctor_print(HEALTH_OK, "system", "Linux %s on %s",
		    kernel->release, kernel->machine);
	if (host->enclosure != ENCLOSURE_NONE)
		doctor_print(HEALTH_WARN, "nesting",
		    "already inside %s, which may forbid another",
		    host_facts_enclosure_name(host));
}

/* A Windows program is started, outside any sandbox, through this socket. */
static void
check_interop(const struct paths *paths)
{
	if (paths_socket(paths, "/run/WSL/1_interop").allowed)
		doctor_print(HEALTH_WARN, "WSL2",
		    "the settings open Windows interop, so the command can "
		    "start programs outside (fix: --deny-read /run/WSL)");
	else
		doctor_print(HEALTH_OK, "WSL2",
		    "Windows interop stays off, so .exe files do not run "
		    "inside");
}

static void
check_bubblewrap(const struct policy *policy)
{
	autobuf struct buf version = { 0 };
	autofree char *bwrap =
	    programs_find(policy->settings, KEY_BWRAP_PATH, "bwrap");
	struct error err;

	if (bwrap == NULL)
		doctor_print(HEALTH_FAIL, "bubblewrap", "not installed");
	else if (programs_check(policy, bwrap, &err) < 0 ||
	    diagnose_setuid(bwrap, &err))
		doctor_print(HEALTH_FAIL, "bubblewrap", "%s", err.text);
	else if (spawn_run(&version, bwrap, "--version", NULL) != 0 ||
	    !text_starts(buf_str(&version), "bubblewrap "))
		doctor_print(
		    HEALTH_FAIL, "bubblewrap", "%s does not run", bwrap);
	else
		doctor_print(HEALTH_OK, "bubblewrap", "%s, %.*s", bwrap,
		    (int)strcspn(version.data, "\n"), version.data);
}

/* Some bubblewraps work despite these, so the trial run names the fix. */
static void
check_namespaces(const struct host_facts *host)
{
	if (host->zero_limit != NULL)
		doctor_print(HEALTH_FAIL, "namespaces",
		    "user.max_%s_namespaces is 0", host->zero_limit);
	else if (access("/proc/self/ns/user", F_OK) < 0)
		doctor_print(HEALTH_FAIL, "namespaces",
		    "the kernel has no user namespaces, or /proc is missing");
	else if (host->userns_clone_off && !host->root)
		doctor_print(HEALTH_WARN, "namespaces",
		    "kernel.unprivileged_userns_clone is 0");
	else if (*host->usual_profile != '\0' && *host->other_profile != '\0')
		doctor_print(HEALTH_WARN, "namespaces",
		    "%s and %s in /etc/apparmor.d both attach to bubblewrap, "
		    "so AppArmor applies neither",
		    host->usual_profile, host->other_profile);
	else if (host->apparmor_restricts && !host->root)
		doctor_print(HEALTH_WARN, "namespaces",
		    "restricted by AppArmor, so bubblewrap needs a profile");
	else
		doctor_print(
		    HEALTH_OK, "namespaces", "no sysctl turns them off");
}

static void
check_proc(const struct host_facts *host, const struct settings *settings)
{
	if (settings_bool(settings, KEY_WEAKER_NESTED_SANDBOX))
		doctor_print(HEALTH_WARN, "/proc",
		    "enableWeakerNestedSandbox is set, so the command sees "
		    "the processes outside");
	else if (host->proc_masked)
		doctor_print(HEALTH_WARN, "/proc",
		    "partly masked, so the kernel may refuse a new one");
	else
		doctor_print(HEALTH_OK, "/proc", "not masked");
}

static void
check_filters(void)
{
	int abi = landlock_abi();

	if (access("/proc/sys/kernel/seccomp", F_OK) == 0)
		doctor_print(HEALTH_OK, "seccomp", "filters are supported");
	else
		doctor_print(HEALTH_WARN, "seccomp",
		    "no sign of it, and no command starts without it (fix: a "
		    "kernel with CONFIG_SECCOMP_FILTER)");
	if (abi >= 2)
		doctor_print(HEALTH_OK, "Landlock", "ABI %d", abi);
	else
		doctor_print(HEALTH_WARN, "Landlock",
		    "%s, so read-only mounts are the only wall for writes "
		    "(fix: Linux 5.19 or later, with landlock in lsm=)",
		    abi == 1 ? "ABI 1 is too old" : "absent");
}

static void
check_guard(const struct policy *policy)
{
	const char *obstacle = variant_guard_obstacle(policy->settings);

	if (paths_layout(policy->paths)->guarded)
		doctor_print(HEALTH_OK, "guard",
		    "calls: each write is judged by name when it is made");
	else
		doctor_print(HEALTH_WARN, "guard",
		    "mounts, which protect fewer paths and put placeholders in "
		    "the project: %s",
		    obstacle ? obstacle : "filesystem.guard asks for them");
}

static void
check_sockets(const struct settings *settings)
{
	static const struct {
		enum health health;
		const char *text;
	} guards[] = {
		[SOCKETS_OPEN] = { HEALTH_WARN,
		    "allowAllUnixSockets is set, so the command reaches "
		    "Docker, D-Bus and agents" },
		[SOCKETS_LANDLOCK] = { HEALTH_OK,
		    "Landlock keeps the command from the host's" },
		[SOCKETS_BROKER] = { HEALTH_OK,
		    "sbx-run connects on the command's behalf; datagram "
		    "sockets are refused" },
		[SOCKETS_REFUSED] = { HEALTH_WARN,
		    "new Unix sockets are refused, which breaks Python's "
		    "multiprocessing and --allow-socket (fix: Linux 5.6 or "
		    "later, kernel.yama.ptrace_scope below 3, and no outer "
		    "seccomp listener)" },
	};
	enum socket_guard guard = variant_probe_guard(settings);

	doctor_print(
	    guards[guard].health, "Unix sockets", "%s", guards[guard].text);
}

static void
check_overlay(const struct utsname *kernel)
{
	if (kernel_is_at_least(kernel, 5, 11))
		doctor_print(HEALTH_OK, "overlay",
		    "the kernel is new enough for --review");
	else
		doctor_print(HEALTH_WARN, "overlay",
		    "--review and --discard are refused, and /tmp is "
		    "read-only (fix: Linux 5.11 or later)");
}

void
health_check(const struct policy *policy)
{
	struct utsname kernel = { 0 };
	struct host_facts host;

	uname(&kernel);
	host_facts_inspect(&host);
	check_system(&host, &kernel);
	if (host.wsl == 2)
		check_interop(policy->paths);
	check_bubblewrap(policy);
	check_namespaces(&host);
	check_proc(&host, policy->settings);
	check_filters();
	check_guard(policy);
	check_sockets(policy->settings);
	if (policy->settings->features.overrides)
		check_overlay(&kernel);
}
