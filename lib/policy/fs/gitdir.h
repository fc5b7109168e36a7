/* Reading a repository's files, which may be hostile, without running git. */
#pragma once

#include "policy/fs/builder.h"
#include "util/buf.h"

/* A name in a directory, looked up but not followed. */
struct path_node *gitdir_entry(
    struct builder *, struct path_node *dir, const char *name);
/* Whether it is there, or may be. */
bool gitdir_has(struct builder *, struct path_node *dir, const char *name);
/* Whether git would take it for a repository's own directory. */
bool gitdir_is_complete(struct builder *, struct path_node *);

/*
 * Appends a regular file.  Anything else holds nothing.  Where a file is too
 * large, or closed in a way that a command could undo, the build fails.
 */
void gitdir_read(struct builder *, const struct path_node *, struct buf *);
/* The path in a .git, gitdir or commondir file, or NULL.  Caller frees. */
char *gitdir_read_path(struct builder *, struct path_node *dir,
    const char *name, const char *prefix);
/* Adds each value of a key in one file, without what that includes. */
void gitdir_read_values(struct builder *, struct path_node *dir,
    const char *name, const char *key, struct strv *);
/* Adds the entries of one DT_ type, and links, but not the sample hooks. */
void gitdir_list(struct builder *, struct path_node *dir, unsigned char type,
    struct path_nodes *);
/* Fails the build if a command could have closed the way to a node. */
void gitdir_require_open(struct builder *, const struct path_node *);
