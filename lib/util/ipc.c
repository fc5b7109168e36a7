#include <sys/socket.h>

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#include "util/fd.h"
#include "util/ipc.h"

/*
 * The most descriptors in one sendmsg(2).  The first batch travels with the
 * header, and each later batch with one byte of padding.
 */
#define BATCH 64

struct ipc_header {
	uint32_t type;
	int32_t value;
	uint32_t body_len, fd_count;
};

union ipc_control {
	struct cmsghdr align;
	char bytes[CMSG_SPACE(BATCH * sizeof(int))];
};

void
ipc_close_fds(struct fds *fds)
{
	VEC_FOREACH(fd, fds)
		fd_close(fd);
	free(fds->v);
	*fds = (struct fds){ 0 };
}

void
ipc_unlock_fds(struct fds *fds)
{
	VEC_FOREACH(fd, fds)
		fd_unlock(fd);
	ipc_close_fds(fds);
}

void
ipc_free(struct message *m)
{
	buf_free(&m->body);
	ipc_close_fds(&m->fds);
}

static int
send_part(int socket, const struct buf *part, const int *fds, size_t count)
{
	union ipc_control control = { 0 };
	struct iovec iov = { part->data, part->len };
	struct msghdr header = { .msg_iov = &iov, .msg_iovlen = 1 };
	ssize_t sent;

	if (count > 0) {
		header.msg_control = control.bytes;
		header.msg_controllen =
		    (socklen_t)CMSG_SPACE(count * sizeof(int));
		control.align.cmsg_level = SOL_SOCKET;
		control.align.cmsg_type = SCM_RIGHTS;
		control.align.cmsg_len =
		    (socklen_t)CMSG_LEN(count * sizeof(int));
		memcpy(CMSG_DATA(&control.align), fds, count * sizeof(int));
	}
	do
		sent = sendmsg(socket, &header, 0);
	while (sent < 0 && errno == EINTR);
	if (sent < 0)
		return -1;
	return fd_write_all(socket, part->data + sent, part->len - sent);
}

/* Or the peer would wait for ever for the message that was not sent. */
static int
hang_up(int socket)
{
	int code = errno;

	if (code != EPIPE && code != EAGAIN)
		shutdown(socket, SHUT_WR);
	errno = code;
	return -1;
}

int
ipc_send(int socket, const struct message *m)
{
	struct ipc_header header = { m->type, m->value, (uint32_t)m->body.len,
		(uint32_t)m->fds.n };
	autobuf struct buf part = { 0 };
	size_t done = 0;

	buf_add(&part, &header, sizeof(header));
	buf_add(&part, m->body.data, m->body.len);
	do {
		size_t left = m->fds.n - done;
		size_t count = left < BATCH ? left : BATCH;

		if (send_part(socket, &part, count ? m->fds.v + done : NULL,
			count) < 0)
			return hang_up(socket);
		done += count;
		buf_resize(&part, 1);
	} while (done < m->fds.n);
	return 0;
}

int
ipc_send_text(int socket, uint32_t type, int32_t value, const char *text)
{
	automessage struct message m = { .type = type, .value = value };

	if (text != NULL)
		buf_adds(&m.body, text);
	return ipc_send(socket, &m);
}

static void
collect_fds(struct msghdr *header, struct fds *fds)
{
	struct cmsghdr *c = CMSG_FIRSTHDR(header);
	int fd;

	if (c == NULL || c->cmsg_level != SOL_SOCKET ||
	    c->cmsg_type != SCM_RIGHTS)
		return;
	for (size_t at = 0; CMSG_LEN(at + sizeof(fd)) <= c->cmsg_len;
	     at += sizeof(fd)) {
		memcpy(&fd, CMSG_DATA(c) + at, sizeof(fd));
		fcntl(fd, F_SETFD, FD_CLOEXEC);
		VEC_PUSH(fds, fd);
	}
}

static int
fail(int code)
{
	errno = code;
	return -1;
}

/* Reads exactly len bytes, and adds any descriptors that arrive to fds. */
static int
receive_part(int socket, void *out, size_t len, struct fds *fds)
{
	for (size_t done = 0; done < len;) {
		union ipc_control control;
		struct iovec iov = { (char *)out + done, len - done };
		struct msghdr header = { .msg_iov = &iov,
			.msg_iovlen = 1,
			.msg_control = control.bytes,
			.msg_controllen = sizeof(control) };
		ssize_t n = recvmsg(socket, &header, 0);

		if (n < 0 && errno == EINTR)
			continue;
		if (n <= 0)
			return fail(
			    n == 0 || errno == ECONNRESET ? EPIPE : errno);
		collect_fds(&header, fds);
		if (header.msg_flags & MSG_CTRUNC)
			return fail(EMFILE);
		done += n;
	}
	return 0;
}

int
ipc_receive(int socket, size_t max, struct message *m)
{
	struct ipc_header header;
	char padding;

	if (receive_part(socket, &header, sizeof(header), &m->fds) < 0)
		return -1;
	if (header.body_len > max || header.fd_count > max)
		return fail(EMSGSIZE);
	m->type = header.type;
	m->value = header.value;
	if (receive_part(socket, buf_reserve(&m->body, header.body_len),
		header.body_len, &m->fds) < 0)
		return -1;
	buf_resize(&m->body, header.body_len);
	for (size_t done = BATCH; done < header.fd_count; done += BATCH)
		if (receive_part(socket, &padding, 1, &m->fds) < 0)
			return -1;
	return m->fds.n == header.fd_count ? 0 : fail(EPROTO);
}
