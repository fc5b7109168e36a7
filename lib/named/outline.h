/*
 * A policy as a sorted set of lines, so that the server can compare a joining
 * command's policy with those that are in force.  The first character of a line
 * says what a difference in that line means.
 */
#pragma once

#include "sandbox/sandbox.h"

enum line_class {
	/* From the settings. */
	LINE_FIXED = '=',   /* holds for the sandbox's life */
	LINE_GRANT = '+',   /* rules with more of these are wider */
	LINE_DENIAL = '-',  /* rules with fewer of these are wider */
	LINE_FORWARD = 'f', /* a route to a port of the host's loopback */
	LINE_PUBLISH = 'p', /* "HOSTPORT:PORT" */

	/* From how the rules fall on the files that exist now. */
	LINE_OPENING = 'o',   /* a region that allows more than its parent */
	LINE_HIDDEN = 'h',    /* a path, which a later mount can hide */
	LINE_READ_ONLY = 'r', /* the same, to protect it */
	LINE_GUARDED = 'g',   /* a path that the guard alone protects */
	LINE_TRACKED = 't',   /* a hidden path that git may remove and create */
	LINE_NESTED = 'm',    /* a hidden path in a protected directory */
	LINE_NEEDED = 'n',    /* a restriction that cannot be added later */
};

/* Describes what the sandbox would be, from its policy and explain. */
void outline_describe(const struct sandbox *, struct strv *lines);

/* The first line of the class that is in a and not in b, or NULL. */
const char *outline_extra(
    const struct strv *a, const struct strv *b, enum line_class);
/* Adds every such line to out, without its first character. */
void outline_list_extra(const struct strv *a, const struct strv *b,
    enum line_class, struct strv *out);
/* A line of the class that only one of the two has, or NULL. */
const char *outline_difference(
    const struct strv *a, const struct strv *b, enum line_class);

/* A line that makes old wider than new in some respect, or NULL. */
const char *outline_wider(const struct strv *old, const struct strv *new);
/*
 * Whether old enforces new, once it has new's hidden and read-only paths.  It
 * must not hide a tracked file that has gone, or git could not create it.  With
 * old's paths, which may be NULL, it also tells what old protects by name.
 */
bool outline_fit(
    const struct strv *old, const struct paths *, const struct strv *new);
/* The setting that a line from the settings is about.  The caller frees it. */
char *outline_setting(const char *line);
