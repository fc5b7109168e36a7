/* After a failure, names a hidden file that the command may have needed. */
#pragma once

#include "job/job.h"
#include "policy/policy.h"

/*
 * This can only guess.  Only --explain and the options that imply it trap
 * reads, and even they miss a program that gives up after stat(2).  Where there
 * is no likely file, a script's output is left alone and only a person is told.
 */
void hidden_advice_print(
    const struct policy *, const struct job *, bool told_denial);
