#include <sys/socket.h>

#include <errno.h>
#include <pthread.h>
#include <string.h>

#include "linux/notify/git_request.h"
#include "linux/notify/notify_message.h"
#include "util/alloc.h"
#include "util/compat.h"

#define HEADER_BYTES offsetof(struct notify_message, path)
#define ERRNO_MAX 4095

/* One byte, with room for a descriptor. */
struct notify_answer {
	uint8_t byte;
	struct iovec part;
	struct msghdr header;
	_Alignas(struct cmsghdr) char control[CMSG_SPACE(sizeof(int))];
};

/* Held from a question to its answer. */
static pthread_mutex_t asking = PTHREAD_MUTEX_INITIALIZER;

/* Absolute, with no empty component, no "." and no "..". */
static bool
is_resolved(const char *path)
{
	if (strcmp(path, "/") == 0)
		return true;
	if (*path != '/')
		return false;
	while (*path++ == '/') {
		size_t len = strcspn(path, "/");

		if (len <= 2 && strspn(path, ".") == len)
			return false;
		path += len;
	}
	return true;
}

static bool
is_host_name(const char *text)
{
	char normal[HOST_MAX];

	return host_name_normalise(text, strlen(text), normal) &&
	    strcmp(text, normal) == 0;
}

bool
notify_message_read_tunnel(
    const struct notify_message *m, struct notify_tunnel *tunnel)
{
	size_t len = strcspn(m->path, " ");
	autofree char *meeting = xstrndup(m->path, len);

	tunnel->port = (uint16_t)m->value;
	tunnel->client_port = (uint16_t)(m->value >> 16);
	return m->path[len] == ' ' &&
	    address_parse(meeting, &tunnel->meeting) &&
	    address_is_v4(&tunnel->meeting) &&
	    address_is_loopback(&tunnel->meeting) &&
	    host_name_normalise(
		m->path + len + 1, strlen(m->path + len + 1), tunnel->host);
}

bool
notify_message_valid(const struct notify_message *m, size_t len)
{
	if (len <= HEADER_BYTES || len > sizeof(*m) ||
	    strnlen(m->path, len - HEADER_BYTES) != len - HEADER_BYTES - 1)
		return false;
	switch (m->type) {
	case NOTIFY_READY:
		return m->value <= ERRNO_MAX && m->path[0] == '\0';
	case NOTIFY_BLIND:
	case NOTIFY_USER_NAMESPACE:
		return m->value == 0 && m->path[0] == '\0';
	case NOTIFY_PORT:
	case NOTIFY_LISTENS:
	case NOTIFY_UNPUBLISHED:
	case NOTIFY_UDP:
		return m->value <= UINT16_MAX && m->path[0] == '\0';
	case NOTIFY_LOOKUP:
		return m->value <= 1 && is_host_name(m->path);
	case NOTIFY_CONNECT:
		return m->value <= UINT16_MAX &&
		    address_parse(m->path, &(struct address){ 0 });
	case NOTIFY_TUNNEL:
		return notify_message_read_tunnel(
		    m, &(struct notify_tunnel){ 0 });
	case NOTIFY_FILE:
		return m->value <= REPLACES && is_resolved(m->path);
	case NOTIFY_SOCKET:
		return m->value == 0 && is_resolved(m->path);
	case NOTIFY_TEXT:
		return m->value == 0;
	case NOTIFY_GIT:
		return m->value % (1 << GIT_REQUEST_BITS) <= GIT_WAIT_FOR_END &&
		    m->value >> GIT_REQUEST_BITS <= 0777 &&
		    is_resolved(m->path);
	default:
		return false;
	}
}

static int
send_for(int monitor, int32_t pid, enum notify_type type, uint32_t value,
    const char *path)
{
	struct notify_message m = { .type = type, .value = value, .pid = pid };
	size_t len = HEADER_BYTES + strlcpy(m.path, path, sizeof(m.path)) + 1;

	/* The monitor would take an odd name for a sign of a takeover. */
	if (!notify_message_valid(&m, len))
		return -1;
	return send(monitor, &m, len, MSG_NOSIGNAL) < 0 ? -1 : 0;
}

int
notify_message_send(
    int monitor, enum notify_type type, uint32_t value, const char *path)
{
	return send_for(monitor, 0, type, value, path);
}

int
notify_message_ask_for(int monitor, int32_t pid, enum notify_type type,
    uint32_t value, const char *path)
{
	uint8_t answer = 0;

	pthread_mutex_lock(&asking);
	if (send_for(monitor, pid, type, value, path) == 0)
		recv(monitor, &answer, 1, 0);
	pthread_mutex_unlock(&asking);
	return answer;
}

bool
notify_message_ask(
    int monitor, enum notify_type type, uint32_t value, const char *path)
{
	return notify_message_ask_for(monitor, 0, type, value, path);
}

static void
prepare_answer(struct notify_answer *a, bool with_fd)
{
	*a = (struct notify_answer){ .part = { &a->byte, 1 },
		.header = { .msg_iov = &a->part,
		    .msg_iovlen = 1,
		    .msg_control = with_fd ? a->control : NULL,
		    .msg_controllen = with_fd ? sizeof(a->control) : 0 } };
}

static int
receive_errno(int monitor, int *fd)
{
	struct notify_answer a;

	prepare_answer(&a, true);
	if (recvmsg(monitor, &a.header, MSG_CMSG_CLOEXEC) != 1 ||
	    (a.header.msg_flags & MSG_CTRUNC))
		return EIO;
	const struct cmsghdr *rights = CMSG_FIRSTHDR(&a.header);
	if (rights != NULL)
		memcpy(fd, CMSG_DATA(rights), sizeof(*fd));
	return a.byte;
}

int
notify_message_ask_git(
    int monitor, uint32_t value, const char *path, const char *text, int *fd)
{
	char cut[PATH_MAX];
	int error = EIO;

	strlcpy(cut, text ? text : "", sizeof(cut));
	pthread_mutex_lock(&asking);
	if (text != NULL && send_for(monitor, 0, NOTIFY_TEXT, 0, cut) == 0)
		receive_errno(monitor, fd);
	if (send_for(monitor, 0, NOTIFY_GIT, value, path) == 0)
		error = receive_errno(monitor, fd);
	pthread_mutex_unlock(&asking);
	return error;
}

int
notify_message_ask_tunnel(
    int monitor, int32_t pid, const struct notify_tunnel *tunnel, int *fd)
{
	char meeting[ADDRESS_TEXT_MAX];
	int error = ECONNREFUSED;

	address_format(&tunnel->meeting, meeting);
	autofree char *text = xasprintf("%s %s", meeting, tunnel->host);
	pthread_mutex_lock(&asking);
	if (send_for(monitor, pid, NOTIFY_TUNNEL,
		(uint32_t)tunnel->client_port << 16 | tunnel->port, text) == 0)
		error = receive_errno(monitor, fd);
	pthread_mutex_unlock(&asking);
	return error;
}

int
notify_message_answer(int socket, int answer, int fd)
{
	struct notify_answer a;

	prepare_answer(&a, fd >= 0);
	a.byte = (uint8_t)answer;
	struct cmsghdr *rights = CMSG_FIRSTHDR(&a.header);
	if (rights != NULL) {
		rights->cmsg_level = SOL_SOCKET;
		rights->cmsg_type = SCM_RIGHTS;
		rights->cmsg_len = CMSG_LEN(sizeof(fd));
		memcpy(CMSG_DATA(rights), &fd, sizeof(fd));
	}
	return sendmsg(socket, &a.header, MSG_DONTWAIT | MSG_NOSIGNAL) == 1 ?
	    0 :
	    -1;
}
