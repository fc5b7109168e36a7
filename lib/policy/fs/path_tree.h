/*
 * The part of the file system that the rules mention, with each name looked
 * up at most once, and the rules that are attached to each name.
 */
#pragma once

#include <sys/stat.h>

#include "policy/fs/paths.h"
#include "util/compat.h"

/* Whose rule it is.  Where two rules of a kind meet, the higher one wins. */
enum priority {
	PRIORITY_NONE,
	PRIORITY_BUILTIN,
	PRIORITY_IMPLICIT, /* the working directory and its git directory */
	PRIORITY_USER,
	PRIORITY_MANAGED_SCOPE, /* a managed hiding of all but the working
				   directories */
	PRIORITY_MANAGED,
	PRIORITY_INTERNAL, /* what sbx-run itself depends on */
};

/* A rule on a node.  PRIORITY_NONE means that there is none. */
struct rule_ref {
	enum priority priority;
	const struct entry *entry; /* or NULL */
	const char *reason;
};

struct path_node {
	RB_ENTRY(path_node) siblings;
	RB_HEAD(nodes, path_node) children;
	struct path_node *parent;
	const char *name;
	size_t name_len;

	/* Set by path_tree_look. */
	enum kind kind;
	bool looked;
	bool unknown; /* lstat was refused; it counts as missing */
	bool refused; /* a lookup got EACCES, whatever the reason */
	struct {
		mode_t mode;
		uid_t uid;
		nlink_t nlink;
		dev_t dev;
		ino_t ino;
		off_t size;
		time_t ctime;
	} st;

	struct rule_ref allow_write, allow_read, deny_write, deny_read;
	struct rule_ref
	    protection; /* unprotect lifts all but PRIORITY_INTERNAL */
	const char
	    *placeholder_text; /* a placeholder's text; NULL for a directory */
	bool unprotected;      /* lifts protections here and below */
	bool exempt;	       /* from the protections above it */
	bool sensitive;	     /* not protected here, but never to be proposed */
	bool closed;	     /* file modes keep this user out already */
	bool scratch;	     /* /tmp */
	bool bind_from_host; /* the host's own file, though under /tmp */
	bool system;	     /* /dev, /proc and /sys: the back end's */
	bool private_home;   /* the real one, which is hidden */
	bool covered;	     /* by a mount of the private one */
	bool exposed;	     /* a write grant, valid or not, leads here */
	bool offered;	/* for writing, even if a restriction takes that back */
	bool withdrawn; /* offered, but a project took the grant away */
	bool hidden_by_project; /* a private home that it asked for */
	bool pinned;		/* a rule leads through it: no rename */
	bool needed; /* must be there inside, even in a hidden directory */
	bool placeholder, overridden;
	bool no_placeholder; /* one would change what the host's programs do */
	bool unmounted;	     /* a permitted act may replace or remove it */
	bool renewable; /* git may make it anew, once it has been removed */
	bool holds_unprotected;
	bool unborn_git; /* an empty .git, which git init may fill */
	enum protection
	    protects;  /* what its protection is for, if it is known */
	bool redacted; /* shown as a copy without its secrets */
	const struct entry *cache; /* makes its scratch space last */
	/* Visited flags, so that forged files cannot cause a loop. */
	bool scanned_worktree, scanned_gitdir, copied;
	unsigned reading;

	char path[];
};

struct path_nodes {
	VEC_OF(struct path_node *);
};

#define autonodes __attribute__((cleanup(path_tree_free_list)))

struct path_tree {
	struct path_node *root;
	bool macos; /* names ignore case, and the data volume shows in / */
	size_t bytes;
	/* The first lookup that failed for a reason that says nothing. */
	const struct path_node *failed;
	int error;
};

void path_tree_init(struct path_tree *, bool macos);
void path_tree_free(struct path_tree *);
void path_tree_free_list(struct path_nodes *);

/* These look nothing up.  path_tree_find makes no node, and may return NULL. */
struct path_node *path_tree_child(struct path_node *, const char *name);
struct path_node *path_tree_at(struct path_node *, const char *relative);
struct path_node *path_tree_find(
    const struct path_node *, const char *name, size_t len);
struct path_node *path_tree_first(const struct path_node *parent);
struct path_node *path_tree_next(struct path_node *);

/* Fills in the node's kind, and returns it. */
struct path_node *path_tree_look(struct path_tree *, struct path_node *);

/*
 * Follows path from a node, as the kernel would, to one that is no link and
 * may be missing.  NULL for a loop.  The trail, if one is wanted, gets what
 * else the result depends on: each link, and each directory left by "..".
 */
struct path_node *path_tree_resolve(struct path_tree *, struct path_node *from,
    const char *path, struct path_nodes *trail);
