#include <sys/wait.h>

#include <errno.h>
#include <limits.h>
#include <string.h>
#include <unistd.h>

#include "linux/backend/helper_client.h"
#include "util/fd.h"
#include "util/msg.h"
#include "util/signals.h"

#define REPLY_MAX (1 << 20)

struct helper {
	pid_t pid;
	int socket;
	size_t inherited;
};

struct helper *
helper_start(const struct helper_task *task, struct error *err)
{
	sigset_t all, before;
	int ends[2];

	if (fd_socketpair(ends) < 0) {
		error_sys(err, "cannot make a socket pair");
		return NULL;
	}
	autoclose int ours = ends[0], theirs = ends[1];
	/* The helper must survive any signal that ends us, to clean up. */
	sigfillset(&all);
	sigprocmask(SIG_BLOCK, &all, &before);
	pid_t pid = fork();
	if (pid == 0) {
		fd_close(&ours);
		secrets_forget(task->policy->secrets);
		helper_main(task, theirs);
	}
	if (pid < 0)
		error_sys(err, "cannot start a process");
	sigprocmask(SIG_SETMASK, &before, NULL);
	if (pid < 0)
		return NULL;

	struct helper *helper = xmalloc(sizeof(*helper));
	*helper = (struct helper){ pid, fd_take(&ours), task->fds->n };
	return helper;
}

int
helper_await(struct helper *helper, struct helper_work *work, struct error *err)
{
	automessage struct message m = { 0 };
	size_t next = 0;

	if (signals_wait(helper->socket) < 0 ||
	    ipc_receive(helper->socket, REPLY_MAX, &m) < 0)
		return error_sys(err, "cannot finish the sandbox");
	if (m.type == HELPER_CACHES) {
		strv_add_records(work->caches, buf_str(&m.body), m.body.len);
		return helper_await(helper, work, err);
	}
	if (m.type != HELPER_READY)
		return error_set(err, "%s", buf_str(&m.body));
	work->init = m.value;
	for (size_t slot = 0; slot < m.body.len; slot++) {
		int fd = m.body.data[slot] ? fd_take(&m.fds.v[next++]) : -1;

		if (slot == HELPER_SLOT_RULESET)
			work->ruleset = fd;
		else if (slot < HELPER_SLOT_INHERITED)
			VEC_PUSH(&work->notify, fd);
		else if (slot < HELPER_SLOT_INHERITED + helper->inherited)
			VEC_PUSH(&work->safer, fd);
		else
			VEC_PUSH(&work->network, fd);
	}
	return 0;
}

int
helper_socket(void *arg, int domain, int type, int protocol)
{
	const struct helper *helper = arg;
	automessage struct message request = { .type = HELPER_SOCKET },
				   reply = { 0 };
	int arguments[] = { domain, type, protocol };

	buf_add(&request.body, arguments, sizeof(arguments));
	if (ipc_send(helper->socket, &request) < 0 ||
	    ipc_receive(helper->socket, REPLY_MAX, &reply) < 0)
		return -1;
	errno = reply.value;
	return reply.fds.n == 1 ? fd_take(&reply.fds.v[0]) : -1;
}

int
helper_show(void *arg, const char *source, const char *path)
{
	const struct helper *helper = arg;
	automessage struct message request = { .type = HELPER_SHOW },
				   reply = { 0 };

	errno = ENAMETOOLONG;
	if (strlen(source) >= PATH_MAX || strlen(path) >= PATH_MAX)
		return -1;
	buf_add(&request.body, source, strlen(source) + 1);
	buf_adds(&request.body, path);
	if (ipc_send(helper->socket, &request) < 0 ||
	    ipc_receive(helper->socket, REPLY_MAX, &reply) < 0)
		return -1;
	errno = reply.value;
	return reply.value == 0 ? 0 : -1;
}

void
helper_withdraw(void *helper)
{
	helper_show(helper, "", "");
}

void
helper_refresh(const struct helper *helper, bool alone)
{
	automessage struct message reply = { 0 };

	if (ipc_send_text(helper->socket, HELPER_REFRESH, alone, NULL) == 0)
		ipc_receive(helper->socket, REPLY_MAX, &reply);
}

int
helper_fd(const struct helper *helper)
{
	return helper->socket;
}

bool
helper_finish(struct helper *helper, bool all_reaped)
{
	bool done = false,
	     alive = ipc_send_text(
			 helper->socket, HELPER_FINISH, all_reaped, NULL) == 0;

	/* After a signal, the reply to helper_await may still come first. */
	while (alive && !done) {
		automessage struct message m = { 0 };

		alive = ipc_receive(helper->socket, REPLY_MAX, &m) == 0 ||
		    errno == EMFILE;
		done = m.type == HELPER_DONE;
		if (done && m.value != 0)
			msg_error("ended the run: %s", buf_str(&m.body));
		else if (done && m.body.len > 0)
			msg_notice("discarded from /tmp: %s (keep files in "
				   "$TMPDIR, or allow: --allow-write /tmp)",
			    m.body.data);
	}
	fd_close(&helper->socket);
	/* Its exit takes the namespaces down, so do not wait for it. */
	waitpid(helper->pid, NULL, all_reaped ? WNOHANG : 0);
	free(helper);
	return done;
}
