#include <sys/syscall.h>

#include <seccomp.h>
#include <signal.h>

#include "linux/notify/sigchld_restart.h"

/* The start of the kernel's struct sigaction, except on MIPS. */
struct action {
	unsigned long handler, flags;
};

bool
sigchld_restart_serve(
    const struct target *target, const struct seccomp_data *data)
{
	struct action action;

	if (data->nr != SYS_rt_sigaction || data->arch != seccomp_arch_native())
		return false;
	if (target_runs(target, "dash") &&
	    target_read(target, data->args[1], &action, sizeof(action)) == 0 &&
	    action.handler > (unsigned long)SIG_IGN) {
		action.flags |= SA_RESTART;
		target_write(target, data->args[1], &action, sizeof(action));
	}
	target_continue(target);
	return true;
}
