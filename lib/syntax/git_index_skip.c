#include <sys/types.h>

#include <limits.h>
#include <sha1.h>
#include <sha2.h>
#include <string.h>

#include "syntax/git_index_skip.h"

#define HEADER_SIZE 12
#define STAT_SIZE 40 /* ten numbers, of which the last is the file's size */
#define SIZE_AT 36
#define NAME_LENGTH 0xfff    /* of the flags */
#define FLAG_EXTENDED 0x4000 /* a second word of flags follows */
#define FLAG_SKIP_WORKTREE 0x4000

struct index_editor {
	struct view in;
	size_t hash_size;
	uint32_t version;
	git_index_skip_fn *fn;
	void *arg;
	struct buf *out;
	char path[PATH_MAX];
	bool any_extended;
};

static void
add_u16(struct buf *out, unsigned n)
{
	buf_addc(out, (char)(n >> 8));
	buf_addc(out, (char)n);
}

/* Version 4 first says how many bytes to cut from the previous path. */
static bool
read_path(struct index_editor *e)
{
	size_t kept = 0, cut = 0;

	if (e->version == 4) {
		for (uint8_t byte = 0x80; byte & 0x80; cut += byte >> 7) {
			if (cut > PATH_MAX || !view_u8(&e->in, &byte))
				return false;
			cut = cut << 7 | (byte & 0x7f);
		}
		if (cut > strlen(e->path))
			return false;
		kept = strlen(e->path) - cut;
	}
	const uint8_t *end = memchr(e->in.data, '\0', e->in.len);
	size_t len = end ? (size_t)(end - e->in.data) + 1 : SIZE_MAX;
	return len <= sizeof(e->path) - kept &&
	    view_copy(&e->in, e->path + kept, len);
}

static bool
edit_entry(struct index_editor *e)
{
	size_t in_start = e->in.len, out_start = e->out->len;
	struct index_entry entry = { .path = e->path };
	uint32_t *first[] = { &entry.ctime, &entry.ctime_ns, &entry.mtime,
		&entry.mtime_ns, &entry.device, &entry.inode };
	uint16_t flags, more = 0;
	struct view fixed;

	if (!view_take(&e->in, STAT_SIZE + e->hash_size, &fixed) ||
	    !view_u16(&e->in, &flags) ||
	    ((flags & FLAG_EXTENDED) && !view_u16(&e->in, &more)))
		return false;
	struct view name = e->in, size = view_of(fixed.data + SIZE_AT, 4);
	if (!read_path(e))
		return false;
	/* git goes by the length in the flags, and we by the NUL. */
	size_t len = strlen(e->path);
	if ((flags & NAME_LENGTH) != (len < NAME_LENGTH ? len : NAME_LENGTH))
		return false;
	name.len -= e->in.len;
	for (size_t i = 0; i < NITEMS(first); i++)
		view_u32(&fixed, first[i]);
	view_u32(&size, &entry.size);
	entry.skipped = more & FLAG_SKIP_WORKTREE;
	if (e->fn != NULL)
		e->fn(e->arg, &entry);

	unsigned second = (more & ~FLAG_SKIP_WORKTREE) |
	    (entry.skipped ? FLAG_SKIP_WORKTREE : 0);
	for (size_t i = 0; i < NITEMS(first); i++) {
		add_u16(e->out, *first[i] >> 16);
		add_u16(e->out, *first[i]);
	}
	buf_add(e->out, fixed.data, fixed.len);
	if (entry.doubted)
		memset(e->out->data + out_start + SIZE_AT, 0, 4);
	add_u16(
	    e->out, (flags & ~FLAG_EXTENDED) | (second ? FLAG_EXTENDED : 0));
	if (second != 0)
		add_u16(e->out, second);
	e->any_extended |= second != 0;
	buf_add(e->out, name.data, name.len);
	if (e->version == 4)
		return true;
	/* Earlier versions pad each entry to a multiple of 8 bytes. */
	while ((e->out->len - out_start) % 8 != 0)
		buf_addc(e->out, '\0');
	return view_take(&e->in, (e->in.len - in_start) % 8, NULL);
}

/*
 * EOIE and IEOT are optional, and hold offsets that may have moved.  "link"
 * says that most entries are in another file.
 */
static bool
copy_extension(struct index_editor *e)
{
	const uint8_t *start = e->in.data;
	uint32_t len;

	if (!view_take(&e->in, 4, NULL) || !view_u32(&e->in, &len) ||
	    !view_take(&e->in, len, NULL) || memcmp(start, "link", 4) == 0)
		return false;
	if (memcmp(start, "EOIE", 4) != 0 && memcmp(start, "IEOT", 4) != 0)
		buf_add(e->out, start, e->in.data - start);
	return true;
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

static bool
edit(struct index_editor *e)
{
	size_t start = e->out->len;
	struct view header;
	uint32_t count;

	if (!view_take(&e->in, HEADER_SIZE, &header) ||
	    memcmp(header.data, "DIRC", 4) != 0)
		return false;
	buf_add(e->out, header.data, header.len);
	view_take(&header, 4, NULL);
	if (!view_u32(&header, &e->version) || !view_u32(&header, &count) ||
	    e->version < 2 || e->version > 4)
		return false;
	for (; count > 0; count--)
		if (!edit_entry(e))
			return false;
	while (e->in.len > e->hash_size)
		if (!copy_extension(e))
			return false;
	/* As git does: version 3 is version 2 with a second word of flags. */
	if (e->version < 4)
		e->out->data[start + 7] = e->any_extended ? 3 : 2;
	return e->in.len == e->hash_size;
}

/* The index does not say which hash its repository uses, so try each. */
bool
git_index_skip_edit(
    struct view index, git_index_skip_fn *fn, void *arg, struct buf *out)
{
	static const size_t sizes[] = { SHA1_DIGEST_LENGTH,
		SHA256_DIGEST_LENGTH };
	size_t start = out->len;

	for (size_t i = 0; i < NITEMS(sizes); i++) {
		autobuf struct buf unused = { 0 };

		if (!edit(&(struct index_editor){
			.in = index, .hash_size = sizes[i], .out = &unused }))
			continue;
		edit(&(struct index_editor){ .in = index,
		    .hash_size = sizes[i],
		    .fn = fn,
		    .arg = arg,
		    .out = out });
		add_checksum(out, start, sizes[i]);
		return true;
	}
	return false;
}
