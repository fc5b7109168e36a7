#include <string.h>

#include "syntax/git_index.h"

#define SIGNATURE 0x44495243 /* "DIRC" */
#define MODE_AT 24
#define UID_AT 28	  /* the gid follows */
#define NAME_LENGTH 0xfff /* of the flags */
#define SHA1_SIZE 20
#define SHA256_SIZE 32

/* Version 4 first says how many bytes to cut from the previous path. */
static bool
read_path(struct git_index *index)
{
	struct view *in = &index->rest;
	size_t kept = 0, cut = 0;

	if (index->version == 4) {
		for (uint8_t byte = 0x80; byte & 0x80; cut += byte >> 7) {
			if (cut > PATH_MAX || !view_u8(in, &byte))
				return false;
			cut = cut << 7 | (byte & 0x7f);
		}
		if (cut > strlen(index->path))
			return false;
		kept = strlen(index->path) - cut;
	}
	const uint8_t *end = memchr(in->data, '\0', in->len);
	size_t len = end ? (size_t)(end - in->data) + 1 : SIZE_MAX;
	return len <= sizeof(index->path) - kept &&
	    view_copy(in, index->path + kept, len);
}

bool
git_index_next_entry(struct git_index *index)
{
	struct view *in = &index->rest;
	size_t start = in->len;

	index->more_flags = 0;
	if (index->count == 0 ||
	    !view_take(in, GIT_INDEX_STAT_SIZE, &index->stat) ||
	    !view_take(in, index->hash_size, &index->hash) ||
	    !view_u16(in, &index->flags) ||
	    ((index->flags & GIT_INDEX_EXTENDED) &&
		!view_u16(in, &index->more_flags)))
		return false;
	index->name = *in;
	if (!read_path(index))
		return false;
	index->name.len -= in->len;

	/* git goes by the length in the flags, and we by the NUL. */
	size_t len = strlen(index->path);
	if ((index->flags & NAME_LENGTH) !=
	    (len < NAME_LENGTH ? len : NAME_LENGTH))
		return false;
	/* Before version 4, an entry is padded to a multiple of 8 bytes. */
	if (index->version < 4 && !view_take(in, (in->len - start) % 8, NULL))
		return false;
	index->count--;
	return true;
}

bool
git_index_has_other_owner(
    const struct git_index *index, uint32_t uid, uint32_t gid)
{
	struct view in = index->stat;
	uint32_t ctime, user, group;

	/* git leaves all zeros if it has seen no file, as in a conflict. */
	return view_u32(&in, &ctime) && ctime != 0 &&
	    view_take(&in, UID_AT - sizeof(ctime), NULL) &&
	    view_u32(&in, &user) && view_u32(&in, &group) &&
	    (user != uid || group != gid);
}

bool
git_index_next_extension(struct git_index *index, struct view *whole)
{
	struct view in = index->rest;
	uint32_t len;

	return view_take(&in, 4, NULL) && view_u32(&in, &len) &&
	    len <= in.len && view_take(&index->rest, (size_t)len + 8, whole);
}

static bool
open_as(struct git_index *index, struct view in, size_t hash_size)
{
	struct view extension;
	uint32_t signature;

	*index = (struct git_index){ .hash_size = hash_size };
	if (!view_u32(&in, &signature) || signature != SIGNATURE ||
	    !view_u32(&in, &index->version) || index->version < 2 ||
	    index->version > 4 || !view_u32(&in, &index->count) ||
	    in.len < hash_size)
		return false;
	/* A checksum ends it. */
	index->rest = view_of(in.data, in.len - hash_size);

	struct git_index trial = *index;
	while (git_index_next_entry(&trial))
		continue;
	while (trial.count == 0 && git_index_next_extension(&trial, &extension))
		index->split |= memcmp(extension.data, "link", 4) == 0;
	return trial.count == 0 && trial.rest.len == 0;
}

/* The index does not say which hash its repository uses. */
bool
git_index_open(struct git_index *index, struct view bytes)
{
	return open_as(index, bytes, SHA1_SIZE) ||
	    open_as(index, bytes, SHA256_SIZE);
}

bool
git_index_staged(struct view bytes, struct buf *out)
{
	struct git_index index;
	struct view extension;

	if (!git_index_open(&index, bytes))
		return false;
	while (git_index_next_entry(&index)) {
		/* From the object name to the path's end, it is all kept. */
		buf_add(out, index.stat.data + MODE_AT, 4);
		buf_add(out, index.hash.data,
		    (size_t)(index.name.data - index.hash.data) +
			index.name.len);
	}
	/* An extension whose name starts with a capital is only a cache. */
	while (git_index_next_extension(&index, &extension))
		if (extension.data[0] < 'A' || extension.data[0] > 'Z')
			buf_add(out, extension.data, extension.len);
	return true;
}
