/* What we use of struct statx, which musl lacks and linux/stat.h defines
 * against sys/stat.h. */
#pragma once

#include <stdint.h>

struct statx_result {
	uint32_t mask;
	char modes[28];
	uint64_t inode;
	char sizes[40];
	uint64_t birth_seconds;
	uint32_t birth_nanoseconds;
	char times[44];
	uint64_t device, mount_id;
	char after[104];
};

_Static_assert(sizeof(struct statx_result) == 256, "the kernel's size");
