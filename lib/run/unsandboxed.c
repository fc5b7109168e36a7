#include <sys/wait.h>

#include <errno.h>
#include <event2/event.h>
#include <string.h>
#include <unistd.h>

#include "policy/command/environment.h"
#include "run/unsandboxed.h"
#include "sandbox/init_message.h"
#include "sandbox/start.h"
#include "tty/prompt.h"
#include "util/deadline.h"
#include "util/fd.h"

struct child {
	struct job *job;
	const struct policy *policy;
	struct event_base *events;
	pid_t pid;
	bool leads_group;
	struct deadline deadline;
	struct event *timer;
};

static void
on_timer(UNUSED int fd, UNUSED short what, void *arg)
{
	struct child *child = arg;
	pid_t target = child->leads_group ? -child->pid : child->pid;
	int due = deadline_signal(&child->deadline);
	int ms = deadline_wait_ms(&child->deadline);
	struct timeval span = { ms / 1000, (suseconds_t)(ms % 1000) * 1000 };

	if (ms >= 0)
		evtimer_add(child->timer, &span);
	if (due != 0)
		kill(target, due);
	if (due == SIGTERM) {
		kill(target, SIGCONT);
		job_time_out(child->job, child->policy->settings);
	}
}

static void
on_signal(UNUSED int fd, UNUSED short what, void *arg)
{
	const struct child *child = arg;
	struct caught caught;

	while (signals_next(&caught)) {
		/* A child in our group got the terminal's signal itself. */
		if (!caught.from_terminal || child->leads_group)
			kill(child->pid, caught.number);
		if (caught.number == SIGTSTP)
			signals_stop(SIGTSTP, false);
	}
}

static void
on_child(UNUSED int fd, UNUSED short what, void *arg)
{
	const struct child *child = arg;
	struct outcome *outcome = &child->job->outcome;
	int status;

	if (waitpid(child->pid, &status, WNOHANG) != child->pid)
		return;
	if (outcome->timed_out && child->leads_group)
		kill(-child->pid, SIGKILL);
	outcome->wait_status = status;
	event_base_loopbreak(child->events);
}

/* Forwards signals and enforces the timeout until the child exits. */
static void
wait_for_child(struct child *child)
{
	struct event_base *base = child->events;
	struct event *events[] = {
		event_new(
		    base, signals_fd(), EV_READ | EV_PERSIST, on_signal, child),
		evsignal_new(base, SIGCHLD, on_child, child),
		child->timer = evtimer_new(base, on_timer, child),
	};

	for (size_t i = 0; i < NITEMS(events); i++)
		if (events[i] == NULL || event_add(events[i], NULL) < 0)
			alloc_failed();
	/* The child may have exited before the SIGCHLD event was added. */
	event_active(events[1], EV_SIGNAL, 1);
	child->deadline = deadline_after(
	    settings_number(child->policy->settings, KEY_TIMEOUT));
	on_timer(-1, 0, child);
	event_base_dispatch(base);
	for (size_t i = 0; i < NITEMS(events); i++)
		event_free(events[i]);
}

/*
 * In the child: receives its rlimits, which the parent can work out only once
 * it has the pid, and executes the command.
 */
static _Noreturn void
exec_child(const struct job *job, const struct policy *policy,
    struct start *start, int control)
{
	automessage struct message m = { 0 };
	struct resource_limits *limits = &start->fixed.limits;
	const struct context *context = policy->context;
	struct view body;
	struct error err;

	if (ipc_receive(control, sizeof(*limits), &m) < 0)
		_exit(1);
	body = view_of(m.body.data, m.body.len);
	view_copy(&body, limits, sizeof(*limits));
	if (strcmp(context->start_dir, context->cwd) != 0 &&
	    chdir(context->start_dir) < 0) {
		error_sys(&err, "cannot enter %s", context->start_dir);
		init_fail(control, &err);
	}
	start->argv = job->argv;
	environment_build(policy->context, policy->settings, NULL, &start->env);
	/* Outside, an empty XDG_CONFIG_HOME could lead a tool into the project.
	 */
	if (job->nested)
		environment_add_missing(
		    &paths_layout(policy->paths)->referenced, &start->env);
	start_exec(start, control);
}

/*
 * Sends the child its rlimits, and waits for the result of execve(2).  The
 * child's end of control is close-on-exec, so EOF means success.
 */
static int
start_child(struct child *child, int control, struct error *err)
{
	automessage struct message go = { .type = INIT_START }, reply = { 0 };
	struct resource_limits limits = { 0 };

	if (child->leads_group)
		setpgid(child->pid, child->pid);
	if (limits_attach(child->job->limits, child->pid, &limits, err) < 0)
		return -1;
	buf_add(&go.body, &limits, sizeof(limits));
	if (ipc_send(control, &go) < 0)
		return error_sys(err, "cannot start the command");
	if (ipc_receive(control, INIT_MESSAGE_MAX, &reply) < 0)
		return 0;
	if (reply.type == INIT_FAILED)
		return error_set(err, "%s", buf_str(&reply.body));
	child->job->outcome.exec_errno = reply.value;
	return 0;
}

int
unsandboxed_run(struct job *job, const struct policy *policy,
    struct event_base *events, struct error *err)
{
	struct start start = { .fixed.signals = job->signals };
	/*
	 * A process group lets a timeout kill descendants too.  On a terminal
	 * it would put the command in the background, so there it gets none.
	 */
	struct child child = { job, policy, events,
		.leads_group =
		    settings_number(policy->settings, KEY_TIMEOUT) > 0 &&
		    !prompt_possible() };
	int ends[2];

	if (fd_socketpair(ends) < 0)
		return error_sys(err, "cannot make a socket pair");
	autoclose int ours = ends[0], theirs = ends[1];
	if ((child.pid = fork()) < 0)
		return error_sys(err, "cannot start a process");
	if (child.pid == 0) {
		fd_close(&ours);
		exec_child(job, policy, &start, theirs);
	}
	fd_close(&theirs);

	int result = start_child(&child, ours, err);
	fd_close(&ours);
	if (result < 0 || job->outcome.exec_errno != 0) {
		waitpid(child.pid, NULL, 0);
		return result;
	}
	job->outcome.started = true;
	wait_for_child(&child);
	return 0;
}
