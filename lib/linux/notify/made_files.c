#include <fcntl.h>
#include <pthread.h>
#include <stdint.h>

#include "linux/notify/made_files.h"
#include "linux/os/file_id.h"
#include "util/alloc.h"

#define FIRST_SLOTS 256
#define MAX_SLOTS (1 << 22) /* 64 MiB */

/* An inode of 0 marks an empty slot. */
struct made_file {
	uint64_t inode, rest;
};

struct made_files {
	pthread_mutex_t lock;
	struct made_file *slots;
	size_t count, size;
};

struct made_files *
made_files_new(void)
{
	struct made_files *made = xcalloc(1, sizeof(*made));

	pthread_mutex_init(&made->lock, NULL);
	made->slots = xcalloc(made->size = FIRST_SLOTS, sizeof(*made->slots));
	return made;
}

/*
 * Deletions are not trapped, and ext4 gives a freed inode's number to the next
 * directory, which may be the host's.  A file handle holds the generation too.
 * Before Linux 6.6 an overlay gives no handle, so there the birth time serves.
 */
static bool
identify(int dir, const char *name, struct made_file *file)
{
	_Alignas(struct file_handle) char
	    bytes[sizeof(struct file_handle) + MAX_HANDLE_SZ];
	struct file_handle *handle = (void *)bytes;
	const int identity_only = 0x200; /* AT_HANDLE_FID, from Linux 6.5 */
	struct file_id id;
	int mount;

	if (file_id_of(dir, name, &id) < 0)
		return false;
	*file = (struct made_file){ id.inode, id.device };
	for (int flags = 0; flags <= identity_only; flags += identity_only) {
		handle->handle_bytes = MAX_HANDLE_SZ;
		if (name_to_handle_at(
			dir, name, handle, &mount, flags | AT_EMPTY_PATH) < 0)
			continue;
		for (size_t i = 0; i < handle->handle_bytes; i++)
			file->rest =
			    (file->rest ^ handle->f_handle[i]) * 0x100000001b3;
		return file->inode != 0;
	}
	file->rest ^= id.birth;
	return file->inode != 0;
}

/* The slot that has this inode, or else the one that would. */
static struct made_file *
slot_of(const struct made_files *made, const struct made_file *file)
{
	size_t i =
	    (size_t)((file->inode ^ file->rest) * 0x9e3779b97f4a7c15 >> 40);

	for (;; i++) {
		struct made_file *slot = &made->slots[i % made->size];

		if (slot->inode == 0 ||
		    (slot->inode == file->inode && slot->rest == file->rest))
			return slot;
	}
}

static void
grow(struct made_files *made)
{
	autofree struct made_file *old = made->slots;
	size_t size = made->size;

	made->slots = xcalloc(made->size *= 2, sizeof(*made->slots));
	for (size_t i = 0; i < size; i++)
		if (old[i].inode != 0)
			*slot_of(made, &old[i]) = old[i];
}

void
made_files_add(struct made_files *made, int dir, const char *name)
{
	struct made_file file;

	if (!identify(dir, name, &file))
		return;
	pthread_mutex_lock(&made->lock);
	if (made->count >= made->size / 2 && made->size < MAX_SLOTS)
		grow(made);
	if (made->count < made->size / 2) {
		*slot_of(made, &file) = file;
		made->count++;
	}
	pthread_mutex_unlock(&made->lock);
}

bool
made_files_has(struct made_files *made, int dir, const char *name)
{
	struct made_file file;

	if (!identify(dir, name, &file))
		return false;
	pthread_mutex_lock(&made->lock);
	bool found = slot_of(made, &file)->inode != 0;
	pthread_mutex_unlock(&made->lock);
	return found;
}
