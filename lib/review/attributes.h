/*
 * The "user." extended attributes of open files, other than the overlay's own.
 * Each platform has its own attributes.c.
 */
#pragma once

#include <stdbool.h>

bool attributes_differ(int a, int b);
/* Gives "to" just those of "from".  Sets errno. */
int attributes_replace(int from, int to);
