/* The files that Unix sockets are bound to. */
#pragma once

#include <stdbool.h>

/* Whether no socket is bound to this one any more. */
bool socket_file_is_stale(const char *path);
