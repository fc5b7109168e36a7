/* The body of NAMED_JOIN: what a command tells the server about itself. */
#pragma once

#include "init/serve.h"
#include "util/buf.h"
#include "util/vec.h"

struct join {
	pid_t owner;	   /* or 0 */
	int64_t idle_ms;   /* or 0 */
	bool can_ask;	   /* about a host that no rule lists */
	bool counts_bytes; /* for a report */
	bool logs;	   /* has --log */
	bool on_terminal;  /* its stderr is one */
	bool limits_processes;
	struct strv outline;
	struct strv grants; /* hosts that are for this command alone */
	struct job_attributes attributes;
	struct buf hosts; /* as host_lists_encode makes them */
};

void join_encode(const struct join *, const char *build, struct buf *);
/* The input starts after the build. */
bool join_decode(struct view, struct join *);
void join_free(struct join *);
