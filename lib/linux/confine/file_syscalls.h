/* The file calls that the guard traps, and where each has its arguments. */
#pragma once

#include <stddef.h>

#define NO_ARG (-1)

/* What follows the value argument is in each comment, after the value. */
enum file_op {
	FILE_OPEN,     /* mode */
	FILE_OPEN_HOW, /* struct open_how, size */
	FILE_MKDIR,    /* mode */
	FILE_MKNOD,    /* mode, device */
	FILE_SYMLINK,  /* the link's text */
	FILE_LINK,
	FILE_RENAME,
	FILE_REMOVE,
	FILE_TRUNCATE,	   /* length */
	FILE_TRUNCATE64,   /* the length, in two halves */
	FILE_CHMOD,	   /* mode */
	FILE_SET_XATTR,	   /* name, value, size, flags */
	FILE_REMOVE_XATTR, /* name */
	/* The rest need a verdict only where no mount refuses them. */
	FILE_CHOWN,    /* user, group */
	FILE_TIMES,    /* two of struct timespec; here and below, NULL is now */
	FILE_TIMEVALS, /* two of struct timeval */
	FILE_SECONDS,  /* struct utimbuf */
};

/* With no directory it is the working one; with no path, the file is dir. */
struct name_args {
	int dir, path;
};

struct file_syscall {
	const char *name;
	enum file_op op;
	struct name_args target; /* what it writes */
	struct name_args source; /* of a link or a rename */
	int flags, value;	 /* argument numbers */
	int implied;		 /* flags that the call's name stands for */
};

/* Ends with a NULL name.  No architecture has them all. */
extern const struct file_syscall file_syscalls[];
