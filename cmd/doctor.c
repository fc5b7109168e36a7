/* --doctor: checks this host, and that a sandbox can start on it. */
#include <unistd.h>

#include "doctor/agents.h"
#include "doctor/doctor.h"
#include "doctor/probe_run.h"
#include "modes.h"
#include "settings/sources.h"
#include "util/path.h"
#include "util/status.h"

static void
check_socat(const struct run *run)
{
	autofree char *install = health_install_command("socat");

	if (run->job.options->request.features.no_socat)
		return;
	if (run->socat != NULL)
		doctor_print(HEALTH_OK, "socat", "%s", run->socat);
	else
		doctor_print(HEALTH_WARN, "socat",
		    "none that is safe to run, so the built-in relay carries "
		    "every connection (fix: %s)",
		    install);
}

/* Claude Code's policy can also come from its server, or from an MDM profile.
 */
static void
check_unread_policy(const struct context *context)
{
	autofree char *claude = sources_claude_dir(context);
	autofree char *cached = path_join(claude, "remote-settings.json");
	const char *files[] = { cached,
		"/Library/Managed Preferences/com.anthropic.claudecode.plist" };

	for (size_t i = 0; i < NITEMS(files); i++)
		if (access(files[i], F_OK) == 0)
			doctor_print(HEALTH_WARN, "settings",
			    "Claude Code's policy in %s is not read (fix: copy "
			    "its rules to /etc/sbx-run/settings.json)",
			    files[i]);
}

static int
run_checks(struct probe_run *probe, const struct context *context)
{
	const struct fds no_servers = { 0 };
	struct error err;

	if (probe_run_load(probe, context, &err) < 0) {
		doctor_print(HEALTH_FAIL, "settings", "%s", err.text);
		return STATUS_ERROR;
	}
	health_check(&probe->run.policy);
	check_socat(&probe->run);
	check_unread_policy(context);
	if (probe_run_execute(probe, &no_servers, &err) < 0) {
		doctor_print(HEALTH_FAIL, "sandbox", "%s", err.text);
		return EXIT_FAILURE;
	}
	doctor_print(HEALTH_OK, "sandbox",
	    "starts, with %s; sbx-run --verify tests what it allows and "
	    "refuses",
	    probe->run.backend->name);
	agents_check(context);
	return EXIT_SUCCESS;
}

int
mode_doctor(const struct context *context, const struct options *options)
{
	struct probe_run probe;

	probe_run_init(&probe, options);
	int status = run_checks(&probe, context);
	probe_run_free(&probe);
	return status;
}
