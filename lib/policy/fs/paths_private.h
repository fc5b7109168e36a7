/* The inside of struct paths, for the files that give its verdicts. */
#pragma once

#include "policy/fs/name_rules.h"
#include "policy/fs/precedence.h"

struct paths {
	const struct context *context;
	const struct settings *settings;
	struct features features;
	bool holds_writes;
	struct path_tree tree;
	struct layout layout;
	struct path_nodes roots;
	struct name_rules names;
	struct git_recent *recent;
};

/* by_name.c: the facts as they are on the host, where nothing is made yet. */
extern const struct path_facts by_name_host_facts;
/* Amends a verdict that allows writing by the rules that go by name. */
struct verdict by_name_judge(const struct paths *, const struct precedence *,
    const char *path, const struct path_facts *, struct verdict);
/*
 * Where a directory ignores case, a path can reach a rule's name in another
 * spelling.  Returns the path as the rules spell it, or NULL if it is the same.
 */
char *by_name_respell(const struct paths *, const char *path);
