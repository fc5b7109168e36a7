/* Puts a resolved call to the path policy, with the facts of this sandbox. */
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <linux/fs.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "linux/notify/guard_call.h"
#include "policy/fs/git_names.h"
#include "syntax/fold.h"
#include "util/compat.h"
#include "util/fd.h"
#include "util/file.h"
#include "util/path.h"

#define MAX_DEPTH 128 /* of a directory that is searched before it moves */

/*
 * The file system as it is, or as it will be once source is renamed to near.
 * Another run can rename directories at any time, so a path is looked up from
 * the directory that the call has open, where it has one.
 */
struct move {
	const struct guard *guard;
	const struct file_name *near;
	const struct file_name *source; /* of the rename, or NULL */
};

/* A path, relative to a descriptor. */
struct place {
	int dir;
	char name[PATH_MAX];
};

static void
find_place(const struct move *move, const char *path, struct place *place)
{
	const struct file_name *near = move->near;
	char present[PATH_MAX];
	size_t shared = 0, len = 0;

	if (move->source != NULL && path_within(path, near->path)) {
		snprintf(present, PATH_MAX, "%s%s", move->source->path,
		    path + strlen(near->path));
		path = present;
		near = move->source;
	}
	place->dir = AT_FDCWD;
	strlcpy(place->name, path, PATH_MAX);
	if (near == NULL || near->dir < 0 || near->leaf[0] == '\0' ||
	    path_within(near->leaf, "."))
		return;
	for (size_t i = 0; near->path[i] != '\0'; i++) {
		if (near->path[i] == '/' && (path[i] == '/' || path[i] == '\0'))
			shared = i;
		if (near->path[i] != path[i])
			break;
	}
	for (const char *at = near->path + shared + 1; *at != '\0'; at++)
		len += *at == '/' ? strlen("../") : 0;
	if (shared == 0 || len + strlen(path + shared) + 2 > PATH_MAX)
		return;
	for (size_t i = 0; i < len; i++)
		place->name[i] = "../"[i % 3];
	snprintf(place->name + len, PATH_MAX - len, ".%s", path + shared);
	place->dir = near->dir;
}

static mode_t
type_of(void *arg, const char *path)
{
	struct place place;
	struct stat st;

	find_place(arg, path, &place);
	if (fstatat(place.dir, place.name, &st, AT_SYMLINK_NOFOLLOW) == 0)
		return st.st_mode & S_IFMT;
	return errno == ENOENT || errno == ENOTDIR ? 0 : PATH_TYPE_UNKNOWN;
}

static bool
is_made(void *arg, const char *path)
{
	const struct move *move = arg;
	struct place place;

	find_place(move, path, &place);
	return made_files_has(move->guard->made, place.dir, place.name);
}

static int
read_file(void *arg, const char *path, size_t max, struct buf *out)
{
	char handle[FILE_NAME_HANDLE];
	struct place place;
	struct error err;

	find_place(arg, path, &place);
	autoclose int file = openat(place.dir, place.name, O_PATH | O_CLOEXEC);
	if (file < 0)
		return errno;
	return file_read(file_name_handle(file, handle), max, out, &err) < 0 ?
	    err.code :
	    0;
}

static struct path_facts
facts_of(struct move *move, mode_t type)
{
	return (struct path_facts){ type_of, is_made, move, S_ISDIR(type),
		read_file };
}

/* The verdict on putting a file of this type at path. */
static struct verdict
judge_place(struct move *move, const char *path, mode_t type)
{
	const struct paths *paths = move->guard->policy->paths;
	struct path_facts facts = facts_of(move, type);

	return S_ISLNK(type) ? paths_symlink_as(paths, path, &facts) :
			       paths_write_as(paths, path, &facts);
}

/*
 * The verdict on giving from another name.  names_lock does not hold up another
 * run, which could fill from or swap it for a link.  So it is judged as a link,
 * except that no run can make one in a git directory.
 */
static struct verdict
judge_arrival(const struct guard *guard, const struct file_name *from,
    const struct file_name *to)
{
	const struct paths *paths = guard->policy->paths;
	struct move here = { guard, from, NULL }, there = { guard, to, NULL };
	struct path_facts old = facts_of(&here, 0), new = facts_of(&there, 0);
	struct verdict v = paths_symlink_as(paths, to->path, &new);

	if (v.allowed || (from->exists && S_ISLNK(from->st.st_mode)))
		return v;

	/* For a directory, ask about what it holds. */
	autofree char *source = xasprintf("%s%s", from->path,
	    from->exists && S_ISDIR(from->st.st_mode) ? "/x" : "");
	return paths_in_git_directory(paths, source, &old) ?
	    paths_redirect_as(paths, to->path, &new) :
	    v;
}

/* Two paths that grow and shrink together while a directory is searched. */
struct move_search {
	struct move before, after;
	char from[PATH_MAX], to[PATH_MAX];
};

static int search_directory(struct move_search *, int depth);

/* EXDEV makes mv(1) copy, and each file of the copy is then judged. */
static int
search_entry(struct move_search *s, const char *name, int depth)
{
	size_t from = strlen(s->from), to = strlen(s->to);

	if (snprintf(s->from + from, PATH_MAX - from, "/%s", name) >=
		(int)(PATH_MAX - from) ||
	    snprintf(s->to + to, PATH_MAX - to, "/%s", name) >=
		(int)(PATH_MAX - to))
		return EXDEV;

	mode_t type = type_of(&s->before, s->from);
	struct path_facts facts = facts_of(&s->before, type);
	int error = 0;
	if (!paths_write_as(s->before.guard->policy->paths, s->from, &facts)
		 .allowed)
		error = EBUSY;
	else if (type == PATH_TYPE_UNKNOWN ||
	    !judge_place(&s->after, s->to, type).allowed)
		error = EXDEV;
	else if (S_ISDIR(type))
		error = search_directory(s, depth + 1);
	s->from[from] = s->to[to] = '\0';
	return error;
}

static int
search_directory(struct move_search *s, int depth)
{
	struct path_facts facts = facts_of(&s->after, S_IFDIR);
	const struct dirent *entry;
	int error = 0;

	if (paths_move_is_plain(
		s->before.guard->policy->paths, s->from, s->to, &facts))
		return 0;
	DIR *dir = depth < MAX_DEPTH ? opendir(s->from) : NULL;
	if (dir == NULL)
		return EXDEV;
	while (error == 0 && (errno = 0, entry = readdir(dir)) != NULL)
		if (strcmp(entry->d_name, ".") != 0 &&
		    strcmp(entry->d_name, "..") != 0)
			error = search_entry(s, entry->d_name, depth);
	if (error == 0 && errno != 0)
		error = EXDEV;
	closedir(dir);
	return error;
}

static struct guard_refusal
refusal(const struct file_name *name, enum file_effect effect,
    struct verdict verdict, int error)
{
	return (struct guard_refusal){ verdict.allowed ? 0 : error, name,
		effect, verdict, false };
}

static struct guard_refusal
judge_contents(const struct guard *guard, const struct file_name *from,
    const struct file_name *to)
{
	struct move_search s = { .before = { .guard = guard, .near = from },
		.after = { guard, to, from } };
	struct path_facts facts = facts_of(&s.after, S_IFDIR);

	strlcpy(s.from, from->path, sizeof(s.from));
	strlcpy(s.to, to->path, sizeof(s.to));
	/* It would be a repository that nobody knows the command to have made.
	 */
	int error = git_names_is_old_dot_git(to->path, &facts) ?
	    EXDEV :
	    search_directory(&s, 0);
	return refusal(error == EBUSY ? from : to,
	    error == EBUSY ? MOVES_PROTECTED : FILLS_PROTECTED,
	    (struct verdict){ .allowed = error == 0 }, error);
}

static struct guard_refusal
judge_move(const struct guard *guard, const struct file_name *from,
    const struct file_name *to)
{
	struct move now = { .guard = guard, .near = from };
	mode_t type = from->exists ? from->st.st_mode : 0;
	struct path_facts facts = facts_of(&now, type);
	struct verdict v =
	    paths_remove_as(guard->policy->paths, from->path, &facts);

	if (!v.allowed)
		return refusal(from, REMOVES, v, EBUSY);
	now.near = to;
	v = judge_place(&now, to->path, type);
	struct guard_refusal r = refusal(to, S_ISLNK(type) ? LINKS : REPLACES,
	    v, to->exists ? EBUSY : EROFS);
	if (r.error != 0 || !guard->enforces)
		return r;
	if (S_ISDIR(type) && (r = judge_contents(guard, from, to)).error != 0)
		return r;
	/* The name itself may be written, so the user is told nothing. */
	if (!from->exists)
		return r;
	r = refusal(to, READS, judge_arrival(guard, from, to), EXDEV);
	r.by_entries = r.error != 0 && S_ISDIR(type) && !to->exists;
	return r;
}

/*
 * Whether only a built-in name protects it, and bubblewrap would have no mount
 * there.  Such a path may go, or no nested clone or worktree could be removed.
 */
static bool
is_deletable(const struct paths *paths, const char *path, struct verdict v)
{
	const struct region *region = paths_region(paths, path);
	bool is_region = strcmp(region->path, path) == 0;

	if (v.rule != NULL || !paths_in_writable_tree(paths, path))
		return false;
	if (region->unmounted)
		return !is_region || region->renewable ||
		    strcmp(path_name(path), "config") != 0;
	return region->access == ACCESS_WRITE && !is_region;
}

bool
guard_mount_keeps(const struct region *region)
{
	return region->access < ACCESS_WRITE && !region->unmounted &&
	    region->kind != KIND_MISSING;
}

/* Where there are mounts, deleting is left to the kernel and to them. */
static struct guard_refusal
judge_removal(const struct guard_call *call)
{
	const struct paths *paths = call->guard->policy->paths;
	const struct region *region = paths_region(paths, call->name.path);
	struct verdict v = { .allowed = true };
	struct move now = { .guard = call->guard, .near = &call->name };
	struct path_facts facts =
	    facts_of(&now, call->name.exists ? call->name.st.st_mode : 0);

	if (call->guard->bare) {
		v = paths_remove_as(paths, call->name.path, &facts);
		v.allowed =
		    v.allowed || is_deletable(paths, call->name.path, v);
	} else if (!call->guard->enforces || guard_mount_keeps(region)) {
		v = paths_remove(paths, call->name.path);
	}
	return refusal(&call->name, REMOVES, v, EBUSY);
}

static enum file_effect
effect_of(const struct guard_call *call)
{
	switch (call->op) {
	case FILE_OPEN:
		if ((call->flags & O_CREAT) && (call->flags & O_EXCL))
			return CREATES;
		if ((call->flags & O_CREAT) && !call->name.exists)
			return WRITES;
		if (!(call->flags & (O_ACCMODE | O_TRUNC)))
			return READS;
		return call->flags & O_CREAT ? WRITES : MODIFIES;
	case FILE_MKDIR:
		return MAKES_DIRECTORY;
	case FILE_SYMLINK:
		return LINKS;
	case FILE_MKNOD:
	case FILE_LINK:
		return CREATES;
	default:
		return MODIFIES;
	}
}

static mode_t
type_written(const struct guard_call *call)
{
	if (call->op == FILE_MKDIR || call->op == FILE_SYMLINK)
		return call->op == FILE_MKDIR ? S_IFDIR : S_IFLNK;
	return call->name.exists && S_ISDIR(call->name.st.st_mode) ? S_IFDIR :
								     S_IFREG;
}

/* A new submodule's git makes this link, to see whether it can. */
static bool
probes_for_links(const struct guard_call *call)
{
	return call->op == FILE_SYMLINK && strcmp(call->text, "testing") == 0 &&
	    call->name.leaf[0] == 't' &&
	    strlen(call->name.leaf) == strlen("tXXXXXX");
}

static struct verdict
judge_written(const struct guard_call *call)
{
	struct move now = { .guard = call->guard, .near = &call->name };
	struct path_facts facts = facts_of(&now, S_IFLNK);

	if (call->op == FILE_LINK || probes_for_links(call))
		return paths_redirect_as(
		    call->guard->policy->paths, call->name.path, &facts);
	return judge_place(&now, call->name.path, type_written(call));
}

struct guard_refusal
guard_judge(const struct guard_call *call)
{
	const struct file_name *name = &call->name, *source = &call->source;
	struct move now = { .guard = call->guard, .near = source };
	enum file_effect effect = effect_of(call);
	struct guard_refusal r;

	if (call->op == FILE_REMOVE)
		return judge_removal(call);
	if (call->op == FILE_RENAME) {
		r = judge_move(call->guard, source, name);
		return r.error == 0 && (call->flags & RENAME_EXCHANGE) ?
		    judge_move(call->guard, name, source) :
		    r;
	}
	if (effect == READS)
		return refusal(name, READS,
		    paths_read(call->guard->policy->paths, name->path), EACCES);
	r = refusal(name, effect, judge_written(call), EROFS);
	if (r.error != 0 || call->op != FILE_LINK)
		return r;
	/* A second name would be writable.  Programs copy after EXDEV. */
	r = refusal(
	    name, READS, judge_arrival(call->guard, source, name), EXDEV);
	return r.error != 0 ?
	    r :
	    refusal(
		source, READS, judge_place(&now, source->path, S_IFREG), EXDEV);
}

struct verdict
guard_judge_file(const struct guard *guard, const char *path)
{
	return judge_place(&(struct move){ .guard = guard }, path, S_IFREG);
}
