#include "named/join.h"
#include "named/protocol.h"

void
join_encode(const struct join *join, const char *build, struct buf *out)
{
	protocol_put(out, build);
	protocol_put_number(out, join->owner);
	protocol_put_number(out, join->idle_ms);
	protocol_put_number(out, join->can_ask);
	protocol_put_number(out, join->counts_bytes);
	protocol_put_number(out, join->logs);
	protocol_put_number(out, join->on_terminal);
	protocol_put_number(out, join->limits_processes);
	protocol_put_list(out, &join->outline);
	protocol_put_list(out, &join->grants);
	buf_add(out, &join->attributes, sizeof(join->attributes));
	buf_add(out, join->hosts.data, join->hosts.len);
}

bool
join_decode(struct view in, struct join *join)
{
	join->owner = (pid_t)protocol_get_number(&in);
	join->idle_ms = protocol_get_number(&in);
	join->can_ask = protocol_get_number(&in) != 0;
	join->counts_bytes = protocol_get_number(&in) != 0;
	join->logs = protocol_get_number(&in) != 0;
	join->on_terminal = protocol_get_number(&in) != 0;
	join->limits_processes = protocol_get_number(&in) != 0;
	protocol_get_list(&in, &join->outline);
	protocol_get_list(&in, &join->grants);
	if (!view_copy(&in, &join->attributes, sizeof(join->attributes)))
		return false;
	buf_add(&join->hosts, in.data, in.len);
	return true;
}

void
join_free(struct join *join)
{
	strv_free(&join->outline);
	strv_free(&join->grants);
	buf_free(&join->hosts);
}
