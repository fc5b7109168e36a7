/* The functions of struct backend that run in the Landlock sandbox's init. */
#pragma once

#include "util/buf.h"
#include "util/error.h"

#include <sys/types.h>

int inside_shield_init(struct error *);
/* lockdown is a bool, for filter_install, and then seccomp_filter_load's. */
int inside_lock_down(
    struct view lockdown, int ruleset, int *listener, struct error *);
int inside_enter_command(int ruleset);
int inside_signal(pid_t, int number);
int inside_kill_all(pid_t command);
