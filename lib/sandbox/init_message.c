#include <sys/wait.h>

#include <errno.h>
#include <signal.h>
#include <unistd.h>

#include "sandbox/init_message.h"
#include "util/signals.h"
#include "util/status.h"

int
init_await_hello(int control)
{
	automessage struct message m = { 0 };

	if (signals_wait(control) < 0 || ipc_receive(control, 0, &m) < 0)
		return -1;
	errno = EPROTO;
	return m.type == INIT_HELLO ? 0 : -1;
}

_Noreturn void
init_fail(int control, const struct error *err)
{
	ipc_send_text(control, INIT_FAILED, 0, err->text);
	_exit(STATUS_ERROR);
}

static bool
stops(int number)
{
	return number == SIGSTOP || number == SIGTSTP || number == SIGTTIN ||
	    number == SIGTTOU;
}

bool
init_message_valid(const struct message *m, bool started, bool terminal)
{
	size_t ends = terminal ? 2 : 0;
	int status = m->value;

	if (m->type == INIT_STARTED)
		return !started && m->fds.n >= ends && m->fds.n <= ends + 1;
	if (m->fds.n > 0)
		return false;
	switch (m->type) {
	case INIT_FAILED:
		return true;
	case INIT_KILLED_REST:
	case INIT_NOT_EXECUTED:
		return started && m->value > 0;
	case INIT_LINGERING:
	case INIT_TIMED_OUT:
		return started;
	case INIT_STOPPED:
		return started && stops(m->value);
	case INIT_EXITED:
		return started && status >= 0 && status <= 0xffff &&
		    (WIFEXITED(status) ||
			(WIFSIGNALED(status) && WTERMSIG(status) < NSIG &&
			    !stops(WTERMSIG(status))));
	default:
		return false;
	}
}
