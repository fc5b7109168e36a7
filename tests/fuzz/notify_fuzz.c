/* What the monitor takes from sbx-notify. */
#include <assert.h>
#include <string.h>

#include "linux/notify/notify_message.h"
#include "util/text.h"

int LLVMFuzzerTestOneInput(const uint8_t *, size_t);

int
LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct notify_message m;

	/* As recv(2) with MSG_TRUNC leaves it: the rest has no NUL. */
	memset(&m, 'x', sizeof(m));
	memcpy(&m, data, size < sizeof(m) ? size : sizeof(m));
	if (!notify_message_valid(&m, size))
		return 0;
	assert(
	    offsetof(struct notify_message, path) + strlen(m.path) + 1 == size);
	if (m.type == NOTIFY_TEXT)
		return 0;
	if (m.type == NOTIFY_TUNNEL) {
		struct notify_tunnel tunnel;

		assert(notify_message_read_tunnel(&m, &tunnel));
		assert(address_is_loopback(&tunnel.meeting));
		assert(strpbrk(tunnel.host, "/ \r\n") == NULL);
		return 0;
	}
	if (m.type == NOTIFY_LOOKUP || m.type == NOTIFY_CONNECT) {
		assert(m.value <= UINT16_MAX && m.path[0] != '\0');
		assert(strpbrk(m.path, "/ \r\n") == NULL);
		return 0;
	}
	if (m.type != NOTIFY_FILE && m.type != NOTIFY_SOCKET &&
	    m.type != NOTIFY_GIT) {
		assert(m.type < NOTIFY_FILE ||
		    m.type == NOTIFY_USER_NAMESPACE ||
		    m.type == NOTIFY_LISTENS || m.type == NOTIFY_UNPUBLISHED ||
		    m.type == NOTIFY_UDP);
		assert(m.value <= UINT16_MAX);
		assert(m.path[0] == '\0');
		return 0;
	}
	/* The policy judges by prefix, which these would get round. */
	assert(
	    (m.type == NOTIFY_GIT || m.value <= REPLACES) && m.path[0] == '/');
	assert(!strstr(m.path, "//") && !strstr(m.path, "/./") &&
	    !strstr(m.path, "/../"));
	assert(!text_ends(m.path, "/.") && !text_ends(m.path, "/.."));
	assert(m.path[1] == '\0' || !text_ends(m.path, "/"));
	return 0;
}
