/* Tells a file from any later one that gets its inode number. */
#pragma once

#include <stdint.h>

struct file_id {
	uint64_t device, inode;
	uint64_t birth; /* 0 if the file system does not record it */
};

/* Follows no last link; an empty name is dir itself.  Fails with errno. */
int file_id_of(int dir, const char *name, struct file_id *);
