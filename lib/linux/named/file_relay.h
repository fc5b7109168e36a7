/*
 * Carries a joining command's output to a file that Landlock does not grant.
 * Landlock's rules were fixed when the sandbox started, so opening /dev/stdout
 * would fail if it led to the file itself.  Where there is no guard to open it,
 * it leads to a pipe instead.
 */
#pragma once

#include "job/inherit.h"

struct file_relays {
	VEC_OF(struct file_relay *);
};

/* Replaces item's descriptor.  Descriptors for one file share a pipe. */
int file_relay_open(
    struct file_relays *, struct event_base *, struct inherited_fd *item);
/* Once the job's leader has its copies. */
void file_relay_start_all(struct file_relays *);
/*
 * Writes what is waiting, and frees.  If a process that the command left still
 * holds a pipe, a detached child relays until that process ends.
 */
void file_relay_close_all(struct file_relays *);
