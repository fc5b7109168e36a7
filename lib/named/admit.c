/*
 * Puts a joining command's policy into force, and then has its job started.
 *
 * The command runs in a compartment whose rules are its own.  Compartments with
 * narrower rules go on as they are.  The processes of those with wider rules
 * are ended first, since they could act for the command over loopback or /tmp.
 */
#include "named/outline.h"
#include "named/protocol.h"
#include "named/server.h"
#include "sandbox/init_message.h"
#include "sandbox/shared.h"
#include "util/clock.h"
#include "util/fd.h"

/* Empty compartments are kept for later commands, up to this many. */
#define SPARE_COMPARTMENTS 3

/* The command gets end of file once the sandbox has gone, and starts anew. */
static void
restart(struct visitor *v, const char *why)
{
	struct server *server = v->server;

	visitor_tell(v,
	    "restarting the sandbox %s, which ends its processes: %s",
	    server->daemon->name, why);
	server_end(server, "%s", why);
}

static void
restart_for(struct visitor *v, const char *line)
{
	autofree char *setting = outline_setting(line);
	autofree char *why = xasprintf("%s has changed", setting);

	restart(v, why);
}

static bool
is_busy(const struct server *server)
{
	const struct compartment *c;

	TAILQ_FOREACH(c, &server->compartments, link)
		if (compartment_is_busy(c))
			return true;
	return false;
}

/* Routes to the host's loopback are made when the sandbox starts. */
static bool
can_forward(struct visitor *v)
{
	if (!shared_namespaces ||
	    outline_extra(&v->join.outline, &v->server->first->outline,
		LINE_FORWARD) == NULL)
		return true;
	if (!is_busy(v->server)) {
		restart(v, "a port of localhost was allowed");
		return false;
	}
	visitor_tell(v,
	    "a newly allowed port of localhost can be reached only through "
	    "the proxy while the sandbox is busy (fix: sbx-run --stop %s)",
	    v->server->daemon->name);
	return true;
}

/* Prefers one where a server may be waiting, and then the first. */
static struct compartment *
find_compartment(const struct server *server, const struct strv *outline)
{
	const struct paths *paths = server->daemon->net->policy->paths;
	struct compartment *c, *found = NULL;

	TAILQ_FOREACH(c, &server->compartments, link) {
		if (!outline_fit(&c->outline, c == server->first ? paths : NULL,
			outline))
			continue;
		if (compartment_is_busy(c))
			return c;
		if (found == NULL || c == server->first)
			found = c;
	}
	return found;
}

static void
ask_for_compartment(struct visitor *v)
{
	const struct policy *policy = v->server->daemon->net->policy;
	automessage struct message m = { .type = NAMED_NEEDS_COMPARTMENT,
		.value = v->server->first->init };

	if (!shared_separates(policy)) {
		restart(v,
		    "the path rules have changed, and only Landlock can keep "
		    "two sets of them apart");
		return;
	}
	protocol_put_number(&m.body,
	    paths_region(policy->paths, "/tmp")->access == ACCESS_SCRATCH);
	protocol_put_number(
	    &m.body, paths_region(policy->paths, "/dev/shm")->path[1] == '\0');
	visitor_send(v, &m);
}

static int
end_processes(struct visitor *v, struct compartment *c, const char *line)
{
	autofree char *setting = outline_setting(line);
	struct visitor *other;

	TAILQ_FOREACH(other, &v->server->visitors, link)
		if (other->role == VISITOR_COMMAND && other->compartment == c)
			visitor_tell(other,
			    "ending this command: a newer one in the sandbox "
			    "%s has narrower rules (%s)",
			    v->server->daemon->name, setting);

	int count = compartment_clear(c);
	if (count > 0)
		visitor_tell(v,
		    "ended %d process%s that ran in the sandbox %s under wider "
		    "rules (%s)",
		    count, count == 1 ? "" : "es", v->server->daemon->name,
		    setting);
	return count;
}

/* Fails if a process of c might keep a right that the command lacks. */
static int
narrow(struct visitor *v, struct compartment *c, struct error *err)
{
	const struct strv *outline = &v->join.outline;
	const char *wider = outline_wider(&c->outline, outline);
	autostrv struct strv hidden = { 0 }, read_only = { 0 };

	if (wider != NULL)
		return end_processes(v, c, wider) < 0 ?
		    error_set(err, "older processes could not be ended") :
		    0;
	outline_list_extra(outline, &c->outline, LINE_HIDDEN, &hidden);
	outline_list_extra(outline, &c->outline, LINE_READ_ONLY, &read_only);
	return hidden.n + read_only.n == 0 ?
	    0 :
	    shared_restrict(c->init, &hidden, &read_only, err);
}

static void
drop_spare_compartments(struct server *server)
{
	struct compartment *c, *next;
	int spare = 0;

	TAILQ_FOREACH_SAFE(c, &server->compartments, link, next)
		if (c->keeper != NULL && !compartment_is_busy(c) &&
		    ++spare > SPARE_COMPARTMENTS)
			compartment_free(c);
}

/* What a command adds to the sandbox for the rest of its life. */
static int
add_lasting(struct server *server, const struct join *join, struct error *err)
{
	struct sandbox *sandbox = &server->daemon->sandbox;
	autostrv struct strv ports = { 0 };

	if (join->idle_ms > 0)
		server->idle_ms = join->idle_ms;
	if (join->owner > 0 && server_add_owner(server, join->owner, err) < 0)
		return -1;
	outline_list_extra(
	    &join->outline, &(struct strv){ 0 }, LINE_PUBLISH, &ports);
	VEC_FOREACH(port, &ports) {
		if (strv_has(&server->published, *port) ||
		    sandbox->backend->publish == NULL)
			continue;
		if (sandbox->backend->publish(sandbox, *port, err) < 0)
			return -1;
		strv_add(&server->published, *port);
	}
	return 0;
}

static void
catch_up(struct server *server, struct compartment *c)
{
	const struct message m = { .type = NAMED_BEGIN,
		.value = !compartment_is_busy(c) };

	if (c->keeper != NULL)
		compartment_call_keeper(c, &m);
	else
		daemon_before_command(server->daemon, m.value);
}

static int
enforce(struct visitor *v, struct compartment *chosen, struct error *err)
{
	struct server *server = v->server;
	struct compartment *c;

	catch_up(server, chosen);
	TAILQ_FOREACH(c, &server->compartments, link) {
		if (c != chosen && !compartment_is_busy(c))
			continue;
		if (narrow(v, c, err) < 0)
			return -1;
		if (c != chosen)
			compartment_rest(c);
	}
	return host_grants_admit(v, err);
}

static size_t
count_compartments(const struct server *server)
{
	const struct compartment *c;
	size_t count = 0;

	TAILQ_FOREACH(c, &server->compartments, link)
		count++;
	return count;
}

static int
start_job(struct visitor *v, struct compartment *c, int leader_fd)
{
	struct server *server = v->server;
	automessage struct message job = { .type = INIT_JOIN },
				   reply = { .type = NAMED_JOINED };

	if (v->join.limits_processes)
		v->join.attributes.guards =
		    shared_count_guards(count_compartments(server));
	buf_add(&job.body, &v->join.attributes, sizeof(v->join.attributes));
	VEC_PUSH(&job.fds, leader_fd);
	if (ipc_send(c->control, &job) < 0)
		return -1;
	c->joined = (int32_t)((uint32_t)c->joined + 1);
	TAILQ_REMOVE(&server->compartments, c, link);
	TAILQ_INSERT_HEAD(&server->compartments, c, link);
	TAILQ_REMOVE(&server->visitors, v, link);
	TAILQ_INSERT_HEAD(&server->visitors, v, link);
	v->role = VISITOR_COMMAND;
	v->compartment = c;
	v->number = ++server->commands;
	v->turn = c->joined;
	v->began = clock_ms();
	v->connections_before =
	    proxy_connections(server->daemon->sandbox.proxy);
	server_check_terminals(server);

	reply.value = c->init;
	protocol_put_list(
	    &reply.body, shared_namespaces ? &server->first->env : &c->env);
	protocol_put_list(&reply.body, &c->caches);
	ipc_send(v->fd, &reply);
	return 0;
}

/* If the cause is a killed init, end of file has the command try again. */
static void
give_up(struct visitor *v, const char *why)
{
	if (compartment_drop_lost(v->server))
		shutdown(v->fd, SHUT_WR);
	else
		restart(v, why);
}

static void
admit_to(struct visitor *v, struct compartment *c, int *leader_fd)
{
	struct error err;

	if (add_lasting(v->server, &v->join, &err) < 0)
		protocol_send_text(
		    v->fd, NAMED_FAILED, BACKEND_FAILED, err.text);
	else if (enforce(v, c, &err) < 0)
		give_up(v, err.text);
	else if (start_job(v, c, fd_take(leader_fd)) < 0)
		give_up(v, "its init does not answer");
	drop_spare_compartments(v->server);
	server_check_idle(v->server);
}

void
admit_command(struct visitor *v, struct message *m)
{
	struct server *server = v->server;
	struct view in = protocol_body(m);
	const char *build = protocol_get(&in), *changed;
	struct compartment *c;

	if (build == NULL || strcmp(build, server->build) != 0 ||
	    m->fds.n != 2 || !join_decode(in, &v->join))
		restart(v, "another version of sbx-run started it");
	else if ((changed = outline_difference(&server->first->outline,
		      &v->join.outline, LINE_FIXED)) != NULL)
		restart_for(v, changed);
	else if (!can_forward(v))
		return;
	else if ((c = find_compartment(server, &v->join.outline)) == NULL)
		ask_for_compartment(v);
	else
		admit_to(v, c, &m->fds.v[1]);
}
