#include <sys/prctl.h>
#include <sys/wait.h>

#include <errno.h>
#include <signal.h>
#include <unistd.h>

#include "linux/confine/landlock.h"
#include "linux/confine/lockdown.h"
#include "linux/confine/privileges.h"
#include "linux/confine/seccomp_filter.h"

int
lockdown_shield_init(struct error *err)
{
	/* A further compartment's init has its parent outside, too. */
	if (getpid() != 1 && getppid() != 0)
		return error_set(err, "the init is not process 1");
	if (prctl(PR_SET_DUMPABLE, 0) < 0)
		return error_sys(err, "cannot shield the init");
	return 0;
}

int
lockdown_apply(
    struct view filter, int ruleset, int *listener, struct error *err)
{
	/* Bubblewrap has dropped them already; do not depend on that. */
	if (privileges_keep_capabilities(0) < 0)
		return error_set(err, "cannot give up every capability");
	if (landlock_enforce(ruleset) < 0)
		return error_sys(err, "cannot enforce the Landlock ruleset");
	return seccomp_filter_load(filter, listener, err);
}

int
lockdown_kill_all(UNUSED pid_t command)
{
	int killed = 0, status;
	pid_t pid;

	/* We are process 1, so this stays within the sandbox. */
	if (getpid() != 1 || kill(-1, SIGKILL) < 0)
		return 0;
	while ((pid = waitpid(-1, &status, __WALL)) > 0 || errno == EINTR)
		killed += pid > 0 && WIFSIGNALED(status) &&
		    WTERMSIG(status) == SIGKILL;
	return killed;
}
