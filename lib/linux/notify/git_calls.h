/*
 * The guard's exceptions for git.  Any program can pose as git, so none of them
 * relies on who calls: a program's name only decides whether a write to a
 * protected path is held for the user, or simply fails.
 */
#pragma once

#include <stdbool.h>

struct git_calls;
struct guard;
struct guard_call;

struct git_calls *git_calls_new(bool something_is_held);
/* Sees each resolved call first.  Returns an errno, or GUARD_UNDECIDED. */
int git_undo_decide(struct guard_call *);
/* Sees each call last, with the result of guard_decide.  Returns the answer. */
int git_undo_if_refused(struct guard_call *, int result);
/* Whether it has dealt with the call.  result is as for guard_perform. */
bool git_calls_decide(struct guard_call *, int *result);
/* The same, for a call that has been judged, and may be one to hold. */
bool git_calls_hold(struct guard_call *, bool refused, int *result);
/* After a call that succeeded: held files move or go with their directory. */
void git_calls_after(const struct guard_call *);
/* Readable when the monitor wants a report.  Call with every signal blocked. */
int git_calls_report_fd(void);
void git_calls_report(struct guard *, int fd);
/* Once the command has ended, tells the monitor what it left. */
void git_calls_finish(struct guard *);
