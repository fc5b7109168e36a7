#include <sys/resource.h>

#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "linux/notify/processes_inside.h"
#include "linux/notify/socket_copies.h"
#include "util/dir.h"
#include "util/fd.h"
#include "util/text.h"

#define MAX_COPIES 16384
/* No process has a socket that is on its way to another, so these are kept. */
#define NEWEST 256
#define LINK_BYTES 32 /* "socket:[INODE]" */

/* The guard needs descriptors too. */
void
socket_copies_init(struct socket_copies *all)
{
	struct rlimit files = { 0 };

	getrlimit(RLIMIT_NOFILE, &files);
	*all = (struct socket_copies){ .limit = MAX_COPIES };
	if (files.rlim_max / 2 < MAX_COPIES)
		all->limit = files.rlim_max / 2;
	all->next_search = 2 * NEWEST;
}

static bool
add_sockets(int process, void *links)
{
	autoclose int dir = dir_open(process, "fd");
	autostrv struct strv numbers = { 0 };

	if (dir >= 0)
		dir_list(dir, ".", &numbers);
	VEC_FOREACH(number, &numbers) {
		char link[LINK_BYTES] = "";

		if (readlinkat(dir, *number, link, sizeof(link) - 1) > 0 &&
		    text_starts(link, "socket:"))
			strv_add(links, link);
	}
	return false;
}

/* Twice, since a socket can move to a new child or number as we pass. */
static void
list_open_sockets(struct strv *links)
{
	processes_inside_find(add_sockets, links);
	processes_inside_find(add_sockets, links);
	strv_sort(links);
}

static void
drop_if_closed(struct socket_copy *copy, const struct strv *links)
{
	char link[LINK_BYTES];

	snprintf(link, sizeof(link), "socket:[%ju]", (uintmax_t)copy->inode);
	if (!strv_sorted_has(links, link))
		fd_close(&copy->fd);
}

static void
close_gaps(struct socket_copies *all)
{
	size_t kept = 0;

	VEC_FOREACH(copy, all)
		if (copy->fd >= 0)
			all->v[kept++] = *copy;
		else
			free(copy->file);
	all->n = kept;
}

bool
socket_copies_make_room(struct socket_copies *all)
{
	autostrv struct strv links = { 0 };

	close_gaps(all);
	if (all->n < all->next_search && all->n < all->limit)
		return true;
	list_open_sockets(&links);
	for (size_t i = 0; i + NEWEST < all->n; i++)
		drop_if_closed(&all->v[i], &links);
	close_gaps(all);
	if (all->n >= all->limit) {
		VEC_FOREACH(copy, all)
			drop_if_closed(copy, &links);
		close_gaps(all);
	}
	all->next_search = all->n + NEWEST;
	return all->n < all->limit;
}

struct socket_copy *
socket_copies_find(const struct socket_copies *all, const struct stat *st)
{
	VEC_FOREACH(copy, all)
		if (copy->fd >= 0 && copy->inode == st->st_ino &&
		    copy->device == st->st_dev)
			return copy;
	return NULL;
}

void
socket_copies_drop(struct socket_copies *all, int socket)
{
	struct socket_copy *copy;
	struct stat st;

	if (fstat(socket, &st) == 0 &&
	    (copy = socket_copies_find(all, &st)) != NULL)
		fd_close(&copy->fd);
}

bool
socket_copies_have_file(const struct socket_copies *all, const char *path)
{
	VEC_FOREACH(copy, all)
		if (copy->fd >= 0 && copy->file != NULL &&
		    strcmp(copy->file, path) == 0)
			return true;
	return false;
}

void
socket_copies_release_name(struct socket_copies *all,
    const struct sockaddr_storage *address, socklen_t len)
{
	/* With no name, bind(2) picks one that is free. */
	if (len <= sizeof(sa_family_t))
		return;
	VEC_FOREACH(copy, all) {
		autostrv struct strv links = { 0 };
		struct sockaddr_storage own;
		socklen_t size = sizeof(own);

		if (copy->fd < 0 || copy->family != AF_UNIX ||
		    getsockname(copy->fd, (struct sockaddr *)&own, &size) < 0 ||
		    size != len || memcmp(&own, address, len) != 0)
			continue;
		list_open_sockets(&links);
		drop_if_closed(copy, &links);
	}
}
