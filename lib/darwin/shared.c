/*
 * A named sandbox on macOS.  Loopback and /tmp are the host's, so there is
 * nothing to enter.  No process adopts orphans, so each job's leader stays
 * while its session has members, to end them with the sandbox.
 */
#include <signal.h>
#include <unistd.h>

#include "darwin/processes.h"
#include "darwin/sweep.h"
#include "sandbox/init_message.h"
#include "sandbox/shared.h"
#include "util/compat.h"

struct shared_streams {
	char unused;
};

const bool shared_namespaces = false;

/* The server's other test tells a sandboxed peer: see named/protocol.h. */
bool
shared_trusts_peer(int socket)
{
	uid_t uid;
	gid_t gid;

	return getpeereid(socket, &uid, &gid) == 0 && uid == geteuid();
}

int
shared_watch_process(pid_t pid)
{
	return processes_watch(pid);
}

void
shared_ancestry(UNUSED pid_t init, UNUSED const struct culprit *culprit,
    UNUSED struct pids *out)
{
}

size_t
shared_count_guards(UNUSED size_t compartments)
{
	return 0;
}

bool
shared_separates(UNUSED const struct policy *policy)
{
	return true;
}

/* The profile's patterns cover later files by themselves. */
int
shared_restrict(UNUSED pid_t init, UNUSED const struct strv *hidden,
    UNUSED const struct strv *read_only, struct error *err)
{
	return error_set(err, "a Seatbelt profile cannot be changed");
}

void
shared_index_find(UNUSED struct shared_index **index,
    UNUSED struct event_base *events, struct name_search *search)
{
	strv_add(&search->unknown, search->root);
}

/* Seatbelt judges paths, so every descriptor is passed as it is. */
struct shared_streams *
shared_streams_open(UNUSED const struct sandbox *sandbox,
    UNUSED struct inherited_fds *fds, UNUSED struct error *err)
{
	static struct shared_streams none;

	return &none;
}

void
shared_streams_start(UNUSED struct shared_streams *streams)
{
}

void
shared_streams_close(UNUSED struct shared_streams *streams)
{
}

bool
shared_job_may_poll(UNUSED pid_t leader)
{
	return true;
}

void
shared_expect_sender(UNUSED int socket)
{
}

pid_t
shared_await_sender(int socket)
{
	automessage struct message m = { 0 };

	if (signals_wait(socket) < 0 || ipc_receive(socket, 0, &m) < 0)
		return -1;
	return m.type == INIT_HELLO ? m.value : -1;
}

void
shared_adopt_orphans(void)
{
}

/* Counts the members of a session but its leader, and signals each. */
static size_t
signal_session(pid_t session, int number)
{
	struct processes all = { 0 };
	size_t count = 0;

	processes_list(&all);
	VEC_FOREACH(process, &all)
		count += process->pid != session &&
		    getsid(process->pid) == session &&
		    kill(process->pid, number) == 0;
	free(all.v);
	return count;
}

void
shared_signal_descendants(int number)
{
	if (number == SIGKILL)
		sweep_session(getpid());
	else
		signal_session(getpid(), number);
}

void
shared_kill_session(pid_t session)
{
	sweep_session(session);
}

int
shared_count_named(UNUSED pid_t ancestor, UNUSED const char *name)
{
	return 0;
}

size_t
shared_count_processes(const struct pids *leaders)
{
	size_t count = 0;

	VEC_FOREACH(leader, leaders)
		count += signal_session(*leader, 0);
	return count;
}

/* The joining command has counted all of the user's, but for its leader. */
size_t
shared_count_threads(void)
{
	return 0;
}

bool
shared_leader_is_needed(void)
{
	return signal_session(getpid(), 0) > 0;
}
