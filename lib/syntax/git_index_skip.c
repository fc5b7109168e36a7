#include <sys/types.h>

#include <sha1.h>
#include <sha2.h>
#include <string.h>

#include "syntax/git_index.h"
#include "syntax/git_index_skip.h"
#include "util/compat.h"

#define HEADER_SIZE 12
#define VERSION_AT 7 /* its last byte */
#define FLAG_ASSUME_UNCHANGED 0x8000

static void
add_u16(struct buf *out, unsigned n)
{
	buf_addc(out, (char)(n >> 8));
	buf_addc(out, (char)n);
}

/* Returns whether the entry now has a second word of flags. */
static bool
edit_entry(const struct git_index *index, git_index_skip_fn *fn, void *arg,
    struct buf *out)
{
	struct index_entry entry = { .path = index->path,
		.hash = index->hash,
		.skipped = index->more_flags & GIT_INDEX_SKIP_WORKTREE,
		.assumed = index->flags & FLAG_ASSUME_UNCHANGED };
	uint32_t *numbers[] = { &entry.ctime, &entry.ctime_ns, &entry.mtime,
		&entry.mtime_ns, &entry.device, &entry.inode, &entry.mode,
		&entry.uid, &entry.gid, &entry.size };
	struct view stat = index->stat;
	size_t start = out->len;

	for (size_t i = 0; i < NITEMS(numbers); i++)
		view_u32(&stat, numbers[i]);
	if (fn != NULL)
		fn(arg, &entry);

	unsigned second = (index->more_flags & ~GIT_INDEX_SKIP_WORKTREE) |
	    (entry.skipped ? GIT_INDEX_SKIP_WORKTREE : 0);
	for (size_t i = 0; i < NITEMS(numbers); i++) {
		add_u16(out, *numbers[i] >> 16);
		add_u16(out, *numbers[i]);
	}
	buf_add(out, index->hash.data, index->hash.len);
	add_u16(out,
	    (index->flags & ~(GIT_INDEX_EXTENDED | FLAG_ASSUME_UNCHANGED)) |
		(entry.assumed ? FLAG_ASSUME_UNCHANGED : 0) |
		(second ? GIT_INDEX_EXTENDED : 0));
	if (second != 0)
		add_u16(out, second);
	buf_add(out, index->name.data, index->name.len);
	while (index->version < 4 && (out->len - start) % 8 != 0)
		buf_addc(out, '\0');
	return second != 0;
}

static void
add_checksum(struct buf *out, size_t start, size_t hash_size)
{
	const uint8_t *data = (const uint8_t *)out->data + start;
	uint8_t sum[SHA256_DIGEST_LENGTH];
	SHA1_CTX sha1;
	SHA2_CTX sha2;

	if (hash_size == SHA1_DIGEST_LENGTH) {
		SHA1Init(&sha1);
		SHA1Update(&sha1, data, out->len - start);
		SHA1Final(sum, &sha1);
	} else {
		SHA256Init(&sha2);
		SHA256Update(&sha2, data, out->len - start);
		SHA256Final(sum, &sha2);
	}
	buf_add(out, sum, hash_size);
}

bool
git_index_skip_edit(
    struct view bytes, git_index_skip_fn *fn, void *arg, struct buf *out)
{
	size_t start = out->len;
	bool extended = false;
	struct git_index index;
	struct view extension;

	if (!git_index_open(&index, bytes) || index.split)
		return false;
	buf_add(out, bytes.data, HEADER_SIZE);
	while (git_index_next_entry(&index))
		extended |= edit_entry(&index, fn, arg, out);
	/* EOIE and IEOT are optional, and hold offsets that may have moved. */
	while (git_index_next_extension(&index, &extension))
		if (memcmp(extension.data, "EOIE", 4) != 0 &&
		    memcmp(extension.data, "IEOT", 4) != 0)
			buf_add(out, extension.data, extension.len);
	/* As git does: version 3 is version 2 with a second word of flags. */
	if (index.version < 4)
		out->data[start + VERSION_AT] = extended ? 3 : 2;
	add_checksum(out, start, index.hash_size);
	return true;
}

void
git_index_skip_set_stat(struct index_entry *entry, const struct stat *st)
{
	entry->ctime = (uint32_t)st->st_ctim.tv_sec;
	entry->ctime_ns = (uint32_t)st->st_ctim.tv_nsec;
	entry->mtime = (uint32_t)st->st_mtim.tv_sec;
	entry->mtime_ns = (uint32_t)st->st_mtim.tv_nsec;
	entry->device = (uint32_t)st->st_dev;
	entry->inode = (uint32_t)st->st_ino;
	entry->uid = st->st_uid;
	entry->gid = st->st_gid;
	entry->size = (uint32_t)st->st_size;
}

bool
git_index_skip_set_owner(struct index_entry *entry, const struct stat *st)
{
	if (entry->inode != (uint32_t)st->st_ino ||
	    entry->ctime != (uint32_t)st->st_ctim.tv_sec ||
	    (entry->uid == st->st_uid && entry->gid == st->st_gid))
		return false;
	entry->uid = st->st_uid;
	entry->gid = st->st_gid;
	return true;
}

bool
git_index_skip_is_blob(struct view hash, struct view contents)
{
	autobuf struct buf object = { 0 };

	buf_printf(&object, "blob %zu", contents.len);
	buf_addc(&object, '\0');
	buf_add(&object, contents.data, contents.len);
	add_checksum(&object, 0, hash.len);
	return memcmp(object.data + object.len - hash.len, hash.data,
		   hash.len) == 0;
}
