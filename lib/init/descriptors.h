/* Puts the command's descriptors at their numbers, just before it is executed.
 */
#pragma once

#include "job/inherit.h"

/*
 * tty stands for INHERIT_PTY.  *control stays open, but may move.  Returns -1
 * with errno set.
 */
int descriptors_place(struct inherited_fds *, int tty, int *control);
