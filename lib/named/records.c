#include "named/records.h"
#include "named/host_lists.h"
#include "named/protocol.h"

/* Each record starts with its culprit. */
static void
put_culprit(struct buf *out)
{
	struct culprit culprit = culprit_get();

	protocol_put_number(out, culprit.thread);
	protocol_put_number(out, culprit.type);
	protocol_put_number(out, culprit.port);
	protocol_put_number(out, (int64_t)culprit.command);
}

static struct culprit
get_culprit(struct view *in)
{
	struct culprit culprit = { .thread = (pid_t)protocol_get_number(in) };

	culprit.type = (int)protocol_get_number(in);
	culprit.port = (uint16_t)protocol_get_number(in);
	culprit.command = protocol_get_number(in);
	return culprit;
}

struct culprit
records_culprit(const struct message *m)
{
	struct view in = protocol_body(m);

	return get_culprit(&in);
}

static void
on_denial(enum denial kind, const char *target, const struct verdict *verdict,
    const char *grant, void *arg)
{
	const struct record_sink *sink = arg;
	automessage struct message m = { .type = NAMED_REFUSAL, .value = kind };

	put_culprit(&m.body);
	protocol_put(&m.body, target);
	protocol_put(&m.body, grant);
	protocol_put(&m.body, verdict->reason);
	protocol_put(&m.body, verdict->flag);
	protocol_put_number(&m.body, verdict->sensitive);
	protocol_put_number(&m.body, verdict->protection);
	protocol_put_number(&m.body, verdict->often_harmless);
	if (verdict->rule != NULL)
		host_lists_put_entry(&m.body, verdict->rule);
	sink->send(&m, sink->arg);
}

static void
on_hint(const char *line, void *arg)
{
	const struct record_sink *sink = arg;
	automessage struct message m = { .type = NAMED_HINT };

	put_culprit(&m.body);
	protocol_put(&m.body, line);
	sink->send(&m, sink->arg);
}

static void
on_hint_until(const char *line, const char *path, int64_t time, void *arg)
{
	const struct record_sink *sink = arg;
	automessage struct message m = { .type = NAMED_HINT };

	put_culprit(&m.body);
	protocol_put(&m.body, line);
	protocol_put(&m.body, path);
	protocol_put_number(&m.body, time);
	sink->send(&m, sink->arg);
}

static void
on_connection(const char *target, uint64_t in, uint64_t out, void *arg)
{
	const struct record_sink *sink = arg;
	automessage struct message m = { .type = NAMED_CONNECTION };

	put_culprit(&m.body);
	protocol_put(&m.body, target);
	protocol_put_number(&m.body, (int64_t)in);
	protocol_put_number(&m.body, (int64_t)out);
	sink->send(&m, sink->arg);
}

static void
on_connected(const char *target, void *arg)
{
	const struct record_sink *sink = arg;
	automessage struct message m = { .type = NAMED_CONNECTION, .value = 1 };

	put_culprit(&m.body);
	protocol_put(&m.body, target);
	sink->send(&m, sink->arg);
}

void
records_forward(struct denial_log *log, struct record_sink *sink)
{
	sink->forward = (struct denial_forward){ on_denial, on_hint,
		on_hint_until, on_connected, on_connection, sink };
	denial_log_forward(log, &sink->forward);
}

static void
log_refusal(struct denial_log *log, enum denial kind, const char *target,
    struct view *in)
{
	const char *grant = protocol_get(in);
	struct verdict verdict = { .reason = protocol_get(in) };
	struct entry rule;

	verdict.flag = protocol_get(in);
	verdict.sensitive = protocol_get_number(in) != 0;
	verdict.protection = (enum protection)protocol_get_number(in);
	verdict.often_harmless = protocol_get_number(in) != 0;
	if (host_lists_get_entry(in, &rule))
		verdict.rule = &rule;
	denial_log_deny_as(log, kind, target, &verdict, grant);
}

void
records_log(struct denial_log *log, const struct message *m)
{
	struct view in = protocol_body(m);

	get_culprit(&in);
	const char *target = protocol_get(&in);
	if (target == NULL || m->value < 0 || m->value >= DENIAL_KINDS)
		return;
	if (m->type == NAMED_HINT) {
		const char *path = protocol_get(&in);

		if (path != NULL)
			denial_log_hint_until(
			    log, target, path, protocol_get_number(&in));
		else
			denial_log_hint(log, target);
	} else if (m->type == NAMED_CONNECTION && m->value != 0) {
		denial_log_connected(log, target);
	} else if (m->type == NAMED_CONNECTION) {
		uint64_t received = protocol_get_number(&in);

		denial_log_connection(
		    log, target, received, protocol_get_number(&in));
	} else {
		log_refusal(log, m->value, target, &in);
	}
}
