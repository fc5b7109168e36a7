#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/socket.h>

#include <netinet/in.h>

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <linux/netlink.h>
#include <poll.h>
#include <string.h>
#include <unistd.h>

#include "linux/confine/landlock.h"
#include "linux/fds/reopen.h"
#include "linux/mount/cache_layers.h"
#include "linux/mount/helper.h"
#include "linux/mount/helper_privileges.h"
#include "linux/mount/mount_show.h"
#include "linux/mount/mount_source.h"
#include "linux/mount/mount_watch.h"
#include "linux/mount/placeholders.h"
#include "linux/netconf/listeners.h"
#include "linux/os/mount_fd.h"
#include "util/fd.h"

struct helper_state {
	const struct helper_task *task;
	int monitor;
	struct plan plan;
	struct namespaces namespaces;
	struct mounts mounts;
	struct placeholder_claim *claim;
	struct mount_watch *watch;
	struct shown_mounts shown; /* in a named sandbox */
	bool policy_lost;	   /* err says how */
	struct error err;
};

/* The sockets that the monitor may ask for: domain, type and protocol. */
static const int socket_kinds[][3] = {
	{ AF_INET, SOCK_STREAM, 0 },
	{ AF_INET6, SOCK_STREAM, 0 },
	{ AF_INET, SOCK_RAW, IPPROTO_TCP },
	{ AF_INET6, SOCK_RAW, IPPROTO_TCP },
	{ AF_NETLINK, SOCK_RAW, NETLINK_ROUTE },
	{ AF_NETLINK, SOCK_RAW, NETLINK_SOCK_DIAG },
};

static void
add_slot(struct message *m, int fd)
{
	buf_addc(&m->body, (char)(fd >= 0));
	if (fd >= 0)
		VEC_PUSH(&m->fds, fd);
}

static int
prepare_descriptors(struct helper_state *state, const struct inherited_fds *fds,
    struct message *ready)
{
	VEC_FOREACH(item, fds) {
		int safer = -1;

		if (item->fd >= 0 &&
		    reopen_safely(
			item, state->mounts.ruleset, &safer, &state->err) < 0)
			return -1;
		add_slot(ready, safer);
	}
	return 0;
}

/*
 * The host's /proc goes as a detached mount, from which ".." leads nowhere.  It
 * is copied before the staging tmpfs is mounted in it.
 */
static int
add_notify_slots(struct helper_state *state, int *net, struct message *ready)
{
	if (!state->task->for_notify) {
		for (int i = HELPER_SLOT_NET; i <= HELPER_SLOT_PROC; i++)
			add_slot(ready, -1);
		return 0;
	}

	autoclose int mounts =
	    fcntl(state->namespaces.inside, F_DUPFD_CLOEXEC, 0);
	autoclose int proc = mounts < 0 ? -1 : mount_fd_copy_path("/proc", 0);
	if (proc < 0 ||
	    (mount_fd_restrict(proc, MOUNT_FD_READ_ONLY) < 0 &&
		errno != ENOSYS))
		return error_sys(
		    &state->err, "cannot copy /proc for sbx-notify");
	add_slot(ready, fd_take(net));
	add_slot(ready, fd_take(&mounts));
	/* Keep a copy: the last close unmounts it, and nobody waits for ours.
	 */
	fcntl(proc, F_DUPFD_CLOEXEC, 0);
	add_slot(ready, fd_take(&proc));
	return 0;
}

static int
build(struct helper_state *state, const struct bwrap *bwrap,
    const struct inherited_fds *fds, struct message *ready)
{
	const struct policy *policy = state->task->policy;
	struct error *err = &state->err;
	struct fds network = { 0 };
	autoclose int net = -1;

	state->claim = placeholders_claim(
	    policy->context, paths_layout(policy->paths), err);
	if (state->claim == NULL)
		return -1;
	/* The guard needs none, so this removes what a crashed run has left. */
	if (paths_layout(policy->paths)->guarded)
		placeholders_release(TAKE(state->claim));
	plan_build(policy, &state->plan);
	state->mounts = (struct mounts){ policy, state->task->layers,
		&state->plan, &state->namespaces, .first = state->task->first,
		.named = state->task->named };
	if (namespaces_find(&state->namespaces, bwrap, &net, err) < 0 ||
	    namespaces_join(&state->namespaces, net, err) < 0 ||
	    landlock_new(policy, &state->mounts.ruleset, err) < 0)
		return -1;
	/* Else sbx-notify's CAP_SYS_PTRACE would reach us, and our children. */
	if (prctl(PR_SET_DUMPABLE, 0) < 0)
		return error_sys(err, "cannot shield the mount helper");
	add_slot(ready, state->mounts.ruleset);
	if (add_notify_slots(state, &net, ready) < 0 ||
	    mounts_prepare(&state->mounts, err) < 0 ||
	    prepare_descriptors(state, fds, ready) < 0 ||
	    (state->task->first == NULL &&
		listeners_open(policy, &network, err) < 0))
		return -1;
	VEC_FOREACH(fd, &network)
		add_slot(ready, *fd);
	free(network.v);
	if (state->task->first == NULL)
		namespaces_spread_pids(&state->namespaces);
	/* Wait until bubblewrap has finished its own mounts. */
	if (!bwrap_wait_ready(bwrap, state->monitor))
		return error_set(err, "the sandbox did not start");
	return mounts_attach(&state->mounts, err);
}

static int
make_socket(const struct helper_state *state, const struct message *request)
{
	automessage struct message reply = { .type = HELPER_SOCKET };
	int fd = -1;

	errno = EPERM;
	for (size_t i = 0; i < NITEMS(socket_kinds); i++) {
		const int *kind = socket_kinds[i];

		if (request->body.len == sizeof(socket_kinds[i]) &&
		    memcmp(request->body.data, kind, request->body.len) == 0)
			fd = socket(kind[0],
			    kind[1] | SOCK_NONBLOCK | SOCK_CLOEXEC, kind[2]);
	}
	if (fd < 0)
		reply.value = errno;
	else
		VEC_PUSH(&reply.fds, fd);
	return ipc_send(state->monitor, &reply);
}

static int
show_held(struct helper_state *state, const struct message *request)
{
	const char *source = buf_str(&request->body);
	const char *path = source + strlen(source) + 1;
	const struct namespaces *ns = &state->namespaces;
	int code = EINVAL;

	if (strlen(source) < request->body.len)
		code = *source == '\0' ?
		    mount_show_withdraw(ns, &state->shown) :
		    mount_show(ns, state->task->named ? &state->shown : NULL,
			source, path);
	return ipc_send_text(state->monitor, HELPER_SHOW, code, NULL);
}

static int
answer(struct helper_state *state, const struct message *request)
{
	if (request->type == HELPER_SHOW)
		return show_held(state, request);
	if (request->type == HELPER_SOCKET)
		return make_socket(state, request);
	mounts_refresh(&state->mounts, request->value);
	return ipc_send(state->monitor, request);
}

/* state->err says why. */
static void
end_run(struct helper_state *state)
{
	state->policy_lost = true;
	namespaces_end(&state->namespaces);
}

/* Until the monitor finishes or dies.  Returns whether the sandbox is empty. */
static bool
serve(struct helper_state *state)
{
	for (;;) {
		automessage struct message m = { 0 };
		bool watching = state->watch != NULL && !state->policy_lost;
		struct pollfd ready[] = { { state->monitor, POLLIN, 0 },
			{ watching ? mount_watch_fd(state->watch) : -1, POLLIN,
			    0 } };

		if (poll(ready, NITEMS(ready),
			watching ? mount_watch_timeout_ms(state->watch) : -1) <
			0 &&
		    errno != EINTR)
			return false;
		if (ready[0].revents != 0) {
			if (ipc_receive(
				state->monitor, (size_t)2 * PATH_MAX, &m) < 0)
				return false;
			if (m.type == HELPER_FINISH)
				return m.value != 0;
			if (answer(state, &m) < 0)
				return false;
		}
		if (watching &&
		    mount_watch_check(state->watch, &state->err) < 0)
			end_run(state);
	}
}

static void
clean_up(struct helper_state *state, bool all_reaped)
{
	autobuf struct buf left = { 0 };
	struct error ignored;

	if (!all_reaped)
		namespaces_end(&state->namespaces);
	cache_layers_release();
	if (state->namespaces.host >= 0)
		namespaces_enter(state->namespaces.host, &ignored);
	if (state->watch != NULL) {
		mount_source_list_tmp(&left);
		mount_watch_free(state->watch);
	}
	if (state->claim != NULL)
		placeholders_release(state->claim);
	if (placeholders_remove_forbidden(
		paths_layout(state->task->policy->paths), &state->err) < 0)
		state->policy_lost = true;
	ipc_send_text(state->monitor, HELPER_DONE, state->policy_lost,
	    state->policy_lost ? state->err.text : buf_str(&left));
}

/* Whoever reads our caller's pipes must not have to wait for this process. */
static void
close_caller_fds(const struct bwrap *bwrap, const struct inherited_fds *fds)
{
	close(bwrap->control);
	VEC_FOREACH(item, fds)
		if (dup3(bwrap->info, item->number, O_CLOEXEC) < 0)
			close(item->number);
}

static int
send_caches(int monitor)
{
	automessage struct message m = { .type = HELPER_CACHES };

	cache_layers_list(&m.body);
	return m.body.len > 0 ? ipc_send(monitor, &m) : 0;
}

_Noreturn void
helper_main(const struct helper_task *task, int monitor)
{
	struct helper_state state = { task, monitor,
		.namespaces = { -1, -1, -1, -1 } };
	struct message ready = { .type = HELPER_READY };
	struct rlimit files;

	/* Out of reach of signals for our group, and of "killall sbx-run". */
	setsid();
	prctl(PR_SET_NAME, "sbx-mount");
	if (getrlimit(RLIMIT_NOFILE, &files) == 0) {
		files.rlim_cur = files.rlim_max;
		setrlimit(RLIMIT_NOFILE, &files);
	}

	/*
	 * After a failure, leave the init alive: the monitor would take its
	 * death for a host that cannot sandbox, and might run the command
	 * without one.
	 */
	int told;
	if (build(&state, task->bwrap, task->fds, &ready) < 0) {
		told = ipc_send_text(monitor, HELPER_FAILED, 0, state.err.text);
	} else {
		ready.value = state.namespaces.pid;
		told =
		    send_caches(monitor) < 0 ? -1 : ipc_send(monitor, &ready);
		state.watch = mount_watch_new(&state.mounts);
	}
	if (told < 0)
		shutdown(monitor, SHUT_WR);
	ipc_free(&ready);
	close_caller_fds(task->bwrap, task->fds);
	/* Only now, so that the command does not wait for it. */
	if (state.watch != NULL && helper_privileges_drop(&state.err) < 0)
		end_run(&state);
	clean_up(&state, serve(&state));
	_exit(0);
}
