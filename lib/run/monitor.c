#include <sys/stat.h>

#include <errno.h>
#include <event2/event.h>
#include <string.h>
#include <unistd.h>

#include "job/inherit.h"
#include "net/monitor/ca_files.h"
#include "net/monitor/children.h"
#include "net/monitor/tool_cas.h"
#include "policy/command/environment.h"
#include "policy/command/own_proxy.h"
#include "run/file_copies.h"
#include "run/group_watch.h"
#include "run/monitor.h"
#include "sandbox/init_message.h"
#include "sandbox/shared.h"
#include "sandbox/start.h"
#include "tty/terminal.h"
#include "util/clock.h"
#include "util/fd.h"
#include "util/msg.h"

#define FILTER_IDLE_MS 2000
/* A command that ends sooner does not pay for another process. */
#define WATCH_GROUP_AFTER_US 100000

struct monitor {
	struct sandbox *sandbox;
	struct job *job;
	ino_t input;	   /* of the command's stdin, which a server may keep */
	uint64_t progress; /* at the last look */
	int64_t first_look, last_change; /* by clock_ms */
	int keyboxds; /* among the processes that were ended */
	bool told_of_wait;
	bool started;
	bool asked_to_stop; /* we were sent TSTP, and passed it on */
	struct group_watch group;
	int result;
	struct error *err;
};

static void
send_signal(const struct monitor *s, enum init_message whom, int number)
{
	/* If the init has gone, its end of file will say so. */
	ipc_send_text(s->sandbox->handle.control, whom, number, NULL);
}

static void
on_signal(UNUSED int fd, UNUSED short what, void *arg)
{
	struct monitor *s = arg;
	struct terminal *terminal = s->job->terminal;
	struct caught caught;
	int groups = 0; /* the last signal that our whole group had */

	while (signals_next(&caught)) {
		int number = caught.number;
		bool typed =
		    number == SIGINT || number == SIGQUIT || number == SIGTSTP;

		if (terminal != NULL &&
		    terminal_handle_signal(terminal, &caught))
			continue;
		/* timeout(1) signals its child, and then the group. */
		if (number == groups)
			continue;
		s->asked_to_stop |= number == SIGTSTP;
		/* An agent means all the processes, which it cannot reach. */
		if (typed || number == SIGCONT ||
		    s->job->options->launch != NULL ||
		    (number == SIGHUP && terminal != NULL)) {
			send_signal(s, INIT_SIGNAL_JOB, number);
		} else if (group_watch_saw(&s->group, number)) {
			send_signal(s, INIT_SIGNAL_JOB, number);
			groups = number;
		} else {
			send_signal(s, INIT_SIGNAL_COMMAND, number);
		}
	}
}

static void
watch_group(UNUSED int fd, UNUSED short what, void *arg)
{
	struct monitor *s = arg;

	if (s->job->options->launch == NULL)
		group_watch_start(
		    &s->group, children_self(s->sandbox->policy->context));
}

/* Stops when the command does, so that the user's shell takes over. */
static void
follow_stop(struct monitor *s)
{
	struct terminal *terminal = s->job->terminal;
	bool asked = s->asked_to_stop;

	/* With no terminal, no shell is waiting to continue us. */
	if (!asked && terminal == NULL)
		return;
	s->asked_to_stop = false;
	bool typed = terminal != NULL && terminal_suspend(terminal);
	signals_stop(SIGTSTP, !asked && typed);
	if (terminal != NULL)
		terminal_resume(terminal);
	send_signal(s, INIT_SIGNAL_JOB, SIGCONT);
}

static void
signal_job(int number, void *arg)
{
	send_signal(arg, INIT_SIGNAL_JOB, number);
}

static int
on_started(struct monitor *s, struct fds *fds)
{
	size_t at = 0;

	s->started = s->job->outcome.started = true;
	if (s->job->terminal != NULL) {
		struct terminal_link link = { fd_take(&fds->v[0]),
			fd_take(&fds->v[1]), s->sandbox->handle.init,
			s->sandbox->backend->may_poll, signal_job, s };

		terminal_attach(s->job->terminal, &link);
		at = 2;
	}
	return s->sandbox->backend->started(
	    s->sandbox, at < fds->n ? fd_take(&fds->v[at]) : -1, s->err);
}

static void
on_lost_init(struct monitor *s)
{
	if (!s->started) {
		s->result = error_sys(
		    s->err, "the sandbox ended before the command started");
		return;
	}
	msg_error("the sandbox ended under the command, which was killed");
	s->job->outcome.wait_status = SIGKILL;
}

static void
on_lingering(struct monitor *s)
{
	const struct sandbox *sandbox = s->sandbox;
	int64_t now = clock_ms();
	uint64_t progress = sandbox->backend->filter_progress != NULL ?
	    sandbox->backend->filter_progress(sandbox->handle.init, s->input) :
	    0;

	if (s->first_look == 0)
		s->first_look = now;
	if (progress != s->progress)
		s->last_change = now;
	s->progress = progress;
	if (progress == 0 || now - s->last_change >= FILTER_IDLE_MS) {
		if (settings_bool(sandbox->policy->settings, KEY_GPG_AGENT))
			s->keyboxds =
			    shared_count_named(sandbox->handle.init, "keyboxd");
		ipc_send_text(sandbox->handle.control, INIT_KILL_REST, 0, NULL);
	} else if (!s->told_of_wait && now - s->first_look >= FILTER_IDLE_MS) {
		msg_notice("the command has exited; waiting for a background "
			   "process to finish with its input");
		s->told_of_wait = true;
	}
}

/* gpg starts keyboxd by itself, and nobody misses it. */
static void
tell_of_ended(const struct monitor *s, int count)
{
	count -= s->keyboxds;
	if (count > 0 && !s->job->outcome.timed_out)
		msg_notice("ended %d background process%s with the command%s",
		    count, count == 1 ? "" : "es",
		    s->sandbox->backend == backend_find(NULL) ?
			" (to keep a server running: --name NAME)" :
			"");
}

/* Returns whether the run goes on. */
static bool
handle_init_message(struct monitor *s)
{
	automessage struct message m = { 0 };
	struct outcome *outcome = &s->job->outcome;

	if (ipc_receive(s->sandbox->handle.control, INIT_MESSAGE_MAX, &m) < 0 ||
	    !init_message_valid(&m, s->started, s->job->terminal != NULL)) {
		on_lost_init(s);
		return false;
	}
	switch (m.type) {
	case INIT_STARTED:
		return (s->result = on_started(s, &m.fds)) == 0;
	case INIT_STOPPED:
		follow_stop(s);
		return true;
	case INIT_TIMED_OUT:
		job_time_out(s->job, s->sandbox->policy->settings);
		return true;
	case INIT_LINGERING:
		on_lingering(s);
		return true;
	case INIT_KILLED_REST:
		tell_of_ended(s, m.value);
		return true;
	case INIT_EXITED:
		outcome->wait_status = m.value;
		s->sandbox->all_reaped = true;
		return false;
	case INIT_NOT_EXECUTED:
		outcome->exec_errno = m.value;
		break;
	default:
		s->result = error_set(s->err, "%s", buf_str(&m.body));
	}
	outcome->started = false;
	return false;
}

static void
on_control(UNUSED int fd, UNUSED short what, void *arg)
{
	struct monitor *s = arg;

	if (!handle_init_message(s))
		event_base_loopbreak(s->sandbox->net.events);
}

static int
send_start(struct monitor *s)
{
	struct job *job = s->job;
	const struct policy *policy = s->sandbox->policy;
	struct sandbox_handle *handle = &s->sandbox->handle;
	struct start start = { .fixed.signals = job->signals,
		.fixed.timeout_ms =
		    settings_number(policy->settings, KEY_TIMEOUT),
		.cwd = policy->context->start_dir,
		.argv = job->argv,
		.fds = job->fds,
		.lockdown = handle->lockdown,
		.lockdown_fd = handle->lockdown_fd };
	struct message m = { 0 };

	if (limits_attach(
		job->limits, handle->init, &start.fixed.limits, s->err) < 0)
		return -1;
	if ((start.fixed.terminal = job->terminal != NULL))
		terminal_initial_state(
		    job->terminal, &start.fixed.modes, &start.fixed.size);
	if (file_copies_write_moved(policy, &handle->caches, s->err) < 0)
		return -1;
	environment_build_layered(policy->context, policy->settings,
	    &handle->env, &handle->caches, &start.env);
	own_proxy_environment(policy, &start.env);
	ca_files_environment(&handle->env, &start.env);
	tool_cas_environment(policy, &handle->env, &start.env);
	secrets_mask_environment(policy->secrets, &start.env);
	environment_add_missing(
	    &paths_layout(policy->paths)->referenced, &start.env);
	/* The caller's shell may have expanded a masked variable. */
	VEC_FOREACH(word, &job->argv)
		secrets_hide(policy->secrets, *word);
	secrets_hide(policy->secrets, job->line);
	start_encode(&start, &m);

	/* After EPIPE, the event loop reads why the init ended. */
	int result = ipc_send(handle->control, &m) < 0 && errno != EPIPE ?
	    error_sys(s->err, "cannot send the command into the sandbox") :
	    0;
	strv_free(&start.env);
	buf_free(&m.body);
	free(m.fds.v);
	return result;
}

static ino_t
identify_input(const struct inherited_fds *fds)
{
	struct stat st;

	VEC_FOREACH(item, fds)
		if (item->number == STDIN_FILENO && fstat(item->fd, &st) == 0)
			return st.st_ino;
	return 0;
}

int
monitor_run(struct sandbox *sandbox, struct job *job, struct error *err)
{
	struct monitor s = { sandbox, job, identify_input(&job->fds),
		.err = err };
	struct event_base *base = sandbox->net.events;
	int control = sandbox->handle.control;
	const short reading = EV_READ | EV_PERSIST;

	if (send_start(&s) < 0)
		return -1;
	inherit_release(&job->fds);
	/* For the proxy.  The sandbox keeps the caller's limit. */
	fd_raise_limit();
	/* Half a message must not hold up the loop. */
	fd_set_nonblocking(control);

	struct event *events[] = {
		event_new(base, control, reading, on_control, &s),
		event_new(base, signals_fd(), reading, on_signal, &s),
		evtimer_new(base, watch_group, &s),
	};
	const struct timeval *after[] = { NULL, NULL,
		&(struct timeval){ 0, WATCH_GROUP_AFTER_US } };
	for (size_t i = 0; i < NITEMS(events); i++)
		if (events[i] == NULL || event_add(events[i], after[i]) < 0)
			alloc_failed();
	if (event_base_dispatch(base) < 0)
		s.result = error_sys(err, "the event loop failed");
	for (size_t i = 0; i < NITEMS(events); i++)
		event_free(events[i]);
	group_watch_stop(&s.group);
	return s.result;
}
