#include <sys/syscall.h>

#include <seccomp.h>
#include <signal.h>

#include "linux/notify/sigchld_restart.h"

/* The start of the kernel's struct sigaction, except on MIPS. */
struct action {
	unsigned long handler, flags;
};

static void
add_flag(const struct target *target, uint64_t at)
{
	struct action action;

	if (target_read(target, at, &action, sizeof(action)) == 0 &&
	    action.handler > (unsigned long)SIG_IGN &&
	    !(action.flags & SA_RESTART)) {
		action.flags |= SA_RESTART;
		target_write(target, at, &action, sizeof(action));
	}
}

bool
sigchld_restart_serve(
    const struct target *target, const struct seccomp_data *data)
{
	if (data->nr != SYS_rt_sigaction || data->arch != seccomp_arch_native())
		return false;
	if (target_runs(target, "dash") || target_runs(target, "busybox") ||
	    target_runs(target, "ruby*"))
		add_flag(target, data->args[1]);
	target_continue(target);
	return true;
}
