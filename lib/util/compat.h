/*
 * Declares strlcpy, strtonum, closefrom and other BSD calls on every platform.
 */
#pragma once

#include <bsd/stdlib.h>
#include <bsd/sys/queue.h>
#include <bsd/sys/tree.h>
#include <bsd/unistd.h>

/* macOS defines strlcpy as a macro, which breaks libbsd's prototype of it. */
#ifdef __APPLE__
#include <string.h>
extern char **environ;
void explicit_bzero(void *, size_t);
#else
#include <bsd/string.h>
#endif

#ifdef __APPLE__
#define st_atim st_atimespec
#define st_ctim st_ctimespec
#define st_mtim st_mtimespec
#endif
