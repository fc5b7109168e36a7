#include <sys/wait.h>

#include <string.h>

#include "linux/launch/diagnose.h"
#include "util/spawn.h"
#include "util/text.h"

/* Parts of error messages from bubblewrap, libc, the loader and spawn_run. */
static const char *const shortages[] = { "annot allocate", "ut of memory",
	"temporarily unavailable", "open files", "No file descriptors",
	"Error 23", "Error 24", "failed to map", "cannot map", "No space left",
	"ENOSPC", "Too many users", "quota", "No buffer space", "cannot run ",
	NULL };
static const char *const refusals[] = { "new namespace", "uid map", "gid map",
	"setgroups", "loopback: ", "make / slave", "pivot_root", "mount tmpfs",
	"capset", NULL };
static const char *const defects[] = { "Unknown option", "setuid", NULL };

static bool
mentions(const struct bwrap_result *result, const char *const *phrases)
{
	for (; *phrases != NULL; phrases++)
		if (strstr(result->output, *phrases) != NULL)
			return true;
	return false;
}

static bool
says(const struct bwrap_result *result, const char *phrase)
{
	return strstr(result->output, phrase) != NULL;
}

/* A signal may be the out-of-memory killer's, or come from a small rlimit. */
static bool
lacked_resources(const struct bwrap_result *result)
{
	return result->status < 0 || !WIFEXITED(result->status) ||
	    mentions(result, shortages);
}

static char *
summary(const struct bwrap_result *result)
{
	const char *text = result->output;

	if (text_starts(text, "bwrap: "))
		text += strlen("bwrap: ");
	if (*text != '\0' && *text != '\n')
		return xstrndup(text, strcspn(text, "\n"));
	if (result->status > 0 && WIFSIGNALED(result->status))
		return xasprintf(
		    "killed by signal %d", WTERMSIG(result->status));
	return xasprintf("exit status %d", WEXITSTATUS(result->status));
}

static enum readiness
wsl1(struct error *err)
{
	error_set(err,
	    "WSL1 has no Linux namespaces (fix: in Windows, "
	    "wsl --set-version DISTRIBUTION 2)");
	return BACKEND_UNAVAILABLE;
}

static enum readiness
broken(const struct host_facts *host, const char *bwrap,
    const struct bwrap_result *result, struct error *err)
{
	autofree char *install = host_facts_install_command(host, "bubblewrap");
	autofree char *what = summary(result);

	error_set(err,
	    "bubblewrap at %s is broken: %s (fix: remove it, then %s)", bwrap,
	    what, install);
	return BACKEND_UNAVAILABLE;
}

static enum readiness
nested(const struct host_facts *host, struct error *err)
{
	static const char *const fixes[] = {
		[ENCLOSURE_SBX_RUN] = "leave out the inner sbx-run; the outer "
				      "one still confines the command",
		[ENCLOSURE_BUBBLEWRAP] = "start sbx-run outside it",
		[ENCLOSURE_CONTAINER] =
		    "docker run --security-opt seccomp=unconfined "
		    "--security-opt "
		    "apparmor=unconfined --security-opt systempaths=unconfined",
		[ENCLOSURE_FILTER] = "start sbx-run outside it, or let it "
				     "allow namespaces and mounts",
	};

	error_set(err,
	    "already inside %s, which forbids a nested one (fix: %s)",
	    host_facts_enclosure_name(host), fixes[host->enclosure]);
	return BACKEND_UNAVAILABLE;
}

/* AppArmor lets the namespace be made, and withholds its capabilities. */
static bool
blames_apparmor(const struct host_facts *host, const struct bwrap_result *trial)
{
	if (!host->apparmor_restricts)
		return false;
	if (host->enclosure == ENCLOSURE_NONE)
		return !host->root;
	return says(trial, "uid map") || says(trial, "loopback: ");
}

static void
blame_apparmor(const struct host_facts *host, struct error *err)
{
	const char *sudo = host_facts_sudo(host);
	const char *usual = host->usual_profile, *other = host->other_profile;
	autofree char *ours = host_facts_apparmor_profile();

	if (*usual != '\0' && *other != '\0')
		error_set(err,
		    "AppArmor has two profiles for bubblewrap, in %s and %s, "
		    "and "
		    "applies neither (fix: %sapparmor_parser -R "
		    "/etc/apparmor.d/%s && %srm /etc/apparmor.d/%s)",
		    usual, other, sudo, other, sudo, other);
	else if (*usual != '\0' || *other != '\0')
		error_set(err,
		    "AppArmor restricts user namespaces, and its profile for "
		    "bubblewrap is not in force (fix: %sapparmor_parser -r "
		    "/etc/apparmor.d/%s)",
		    sudo, *usual ? usual : other);
	else
		error_set(err,
		    "AppArmor restricts user namespaces, and has no profile "
		    "for bubblewrap (fix: %s%scp %s /etc/apparmor.d/ && "
		    "%sapparmor_parser -r /etc/apparmor.d/" APPARMOR_PROFILE
		    ")",
		    host->enclosure == ENCLOSURE_CONTAINER ?
			"outside this container, " :
			"",
		    sudo, ours, sudo);
}

static enum readiness
refused(const struct host_facts *host, const struct bwrap_result *trial,
    struct error *err)
{
	autofree char *what = summary(trial);

	if (host->enclosure == ENCLOSURE_SBX_RUN ||
	    host->enclosure == ENCLOSURE_BUBBLEWRAP)
		return nested(host, err);
	if (host->userns_clone_off && !host->root &&
	    says(trial, "new namespace"))
		error_set(err,
		    "user namespaces are disabled for ordinary users (fix: "
		    "sudo sysctl -w kernel.unprivileged_userns_clone=1)");
	else if (blames_apparmor(host, trial))
		blame_apparmor(host, err);
	else if (host->enclosure != ENCLOSURE_NONE)
		return nested(host, err);
	else
		error_set(err,
		    "the kernel refuses namespaces: %s (fix: run outside any "
		    "chroot, on a kernel that allows user namespaces)",
		    what);
	return BACKEND_UNAVAILABLE;
}

static enum readiness
over_limit(const struct host_facts *host, struct error *err)
{
	if (host->zero_limit == NULL) {
		error_set(err,
		    "no more namespaces can be made%s%s (fix: end other "
		    "sandboxes, or raise the user.max_*_namespaces sysctls)",
		    host->enclosure ? " inside " : "",
		    host->enclosure ? host_facts_enclosure_name(host) : "");
		return BACKEND_FAILED;
	}
	error_set(err,
	    "%s namespaces are disabled (fix: %ssysctl -w "
	    "user.max_%s_namespaces=15000)",
	    host->zero_limit, host_facts_sudo(host), host->zero_limit);
	return BACKEND_UNAVAILABLE;
}

/*
 * A masked /proc is no reason to fall back: a sandbox can be had there, and
 * a project may turn off the key that gives it.
 */
static enum readiness
failed(const struct bwrap_result *real, struct error *err)
{
	autofree char *what = summary(real);

	if (text_starts(what, "Can't mount proc") && !lacked_resources(real))
		error_set(err,
		    "cannot mount a new /proc, because this container masks "
		    "parts of its own (fix: --set "
		    "sandbox.enableWeakerNestedSandbox=true)");
	else
		error_set(err, "bubblewrap failed: %s", what);
	return BACKEND_FAILED;
}

enum readiness
diagnose_judge(
    const struct host_facts *host, const struct evidence *e, struct error *err)
{
	autofree char *real = summary(&e->real), *trial = summary(&e->trial);

	if (host->wsl == 1)
		return wsl1(err);
	if (e->version.status != 0 || !says(&e->version, "bubblewrap"))
		return lacked_resources(&e->version) ?
		    failed(&e->real, err) :
		    broken(host, e->bwrap, &e->version, err);
	/* Blame the host only if a bare bubblewrap fails in the same way. */
	if (e->trial.status == 0 || strcmp(real, trial) != 0)
		return failed(&e->real, err);
	if (says(&e->trial, "new namespace") &&
	    (says(&e->trial, "ENOSPC") || says(&e->trial, "No space left")))
		return over_limit(host, err);
	if (lacked_resources(&e->trial))
		return failed(&e->real, err);
	if (mentions(&e->trial, defects))
		return broken(host, e->bwrap, &e->trial, err);
	if (mentions(&e->trial, refusals))
		return refused(host, &e->trial, err);
	return failed(&e->real, err);
}

enum readiness
diagnose_failure(
    const char *bwrap, int wait_status, const char *output, struct error *err)
{
	autobuf struct buf version = { 0 }, trial = { 0 };
	struct evidence e = { .bwrap = bwrap, .real = { wait_status, output } };
	struct host_facts host;

	if (diagnose_setuid(bwrap, err))
		return BACKEND_UNAVAILABLE;
	e.version.status = spawn_run(&version, bwrap, "--version", NULL);
	e.version.output = buf_str(&version);
	e.trial.status =
	    spawn_run(&trial, bwrap, "--unshare-user", "--unshare-pid",
		"--unshare-net", "--unshare-ipc", "--unshare-uts", "--as-pid-1",
		"--ro-bind", "/", "/", "--", "/bin/sh", "-c", ":", NULL);
	e.trial.output = buf_str(&trial);
	host_facts_inspect(&host);
	return diagnose_judge(&host, &e, err);
}

void
diagnose_missing(struct error *err)
{
	struct host_facts host;

	host_facts_inspect(&host);
	autofree char *install =
	    host_facts_install_command(&host, "bubblewrap");
	if (host.wsl == 1)
		wsl1(err);
	else
		error_set(
		    err, "bubblewrap is not installed (fix: %s)", install);
}

bool
diagnose_setuid(const char *bwrap, struct error *err)
{
	if (!host_facts_runs_setuid(bwrap))
		return false;
	error_set(err,
	    "bubblewrap at %s is setuid, and sbx-run can join only namespaces "
	    "that belong to you (fix: sudo chmod u-s %s, and allow user "
	    "namespaces)",
	    bwrap, bwrap);
	return true;
}
