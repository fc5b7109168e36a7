/*
 * Keeps git's changes to a project's protected files from one run to the next.
 * They are one ordinary changeset, which the symlink STATE/held/KEY names.
 */
#pragma once

#include "review/changeset.h"

enum held_state {
	HELD_NOTHING, /* the real path is right, whatever was held before */
	HELD_FILE,    /* or symlink */
	HELD_DELETION,
};

struct held_file {
	char *path;
	enum held_state state;
	struct file_state before; /* of the real path */
	char *source;		  /* where the contents are */
	bool by_this_run;	  /* and not stored yet */
	off_t stored_size;	  /* of source */
	bool edited; /* as CHANGE_EDITED, so it is never really deleted */
	bool covered, sparse, warned; /* see held_gone.c */
};

struct held_files {
	VEC_OF(struct held_file);
};

void held_store_free(struct held_files *);
struct held_file *held_store_find(const struct held_files *, const char *path);

/* Whether anything may be held.  This is all that most runs pay. */
bool held_store_exists(const struct context *);
/* A descriptor that keeps other runs from saving, or -1. */
int held_store_lock(const struct context *);
/*
 * Under that lock, adds the stored files that the list lacks, and that nothing
 * on the host has overtaken.
 */
void held_store_load(const struct context *, struct held_files *);
/* Under that lock, replaces what is stored, and says so in one line. */
int held_store_save(
    const struct context *, const struct held_files *, struct error *);

/* Whether the host's file is still as it was. */
bool held_store_is_current(const char *path, const struct file_state *was);
/* Before an apply of any set, leaves out the files that were overtaken. */
void held_store_settle(struct changeset *);
/*
 * Before any set is shown, takes those files out of it, and says so.  They go
 * for good: a command can edit the index, and so make one count again unseen.
 */
int held_store_drop_overtaken(
    const struct context *, struct changeset *, struct error *);
/* Records that git in a sandbox has tracked or untracked a stored file. */
void held_store_set_tracked(const struct context *, const char *path, bool);

/* Copies a file or a symlink to a new name, following no link.  Sets errno. */
int held_store_copy(const char *from, const char *to);
/* Whether git would record the same for two files or symlinks. */
bool held_store_same(const char *a, const char *b);
