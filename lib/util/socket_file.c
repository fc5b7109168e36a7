#include <sys/socket.h>
#include <sys/un.h>

#include <errno.h>
#include <stdio.h>

#include "util/fd.h"
#include "util/socket_file.h"

/* Connecting a datagram socket finds that out, and no server notices. */
bool
socket_file_is_stale(const char *path)
{
	autoclose int probe = fd_socket(AF_UNIX, SOCK_DGRAM);
	struct sockaddr_un to = { .sun_family = AF_UNIX };

	snprintf(to.sun_path, sizeof(to.sun_path), "%s", path);
	return connect(probe, (struct sockaddr *)&to, sizeof(to)) < 0 &&
	    errno == ECONNREFUSED;
}
