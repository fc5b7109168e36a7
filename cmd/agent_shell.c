/* --agent-shell: runs an agent's line in its conversation's sandbox. */
#include <fcntl.h>
#include <limits.h>
#include <string.h>
#include <unistd.h>

#include "agent_run.h"
#include "options.h"
#include "policy/command/programs.h"
#include "util/compat.h"
#include "util/fd.h"
#include "util/msg.h"
#include "util/path.h"
#include "util/status.h"

struct shell_state {
	struct shell_call call;
	struct conversation conversation;
	struct ticket ticket;
	struct agent_run command;
	struct strv launch;
	char *cwd_file; /* in TMPDIR, where the command can write */
	struct error err;
};

/* The model has been told which shell the user has, and writes for that. */
static char *
find_shell(const struct agent *agent)
{
	const char *shell = getenv("SHELL");

	if (shell != NULL && shell[0] == '/' && agent != &agent_gemini &&
	    (strcmp(path_name(shell), "zsh") == 0 ||
		strcmp(path_name(shell), "bash") == 0))
		return xstrdup(shell);
	return programs_shell();
}

/* The shell and its text: the agent's own code, around the line. */
static void
make_launch(struct shell_state *s, const char *line, const char *cwd_file)
{
	autobuf struct buf text = { 0 };

	if (s->call.before == NULL) {
		buf_adds(&text, line);
	} else {
		buf_adds(&text, s->call.before);
		agent_quote(&text, line);
		buf_adds(&text, s->call.after);
		agent_quote(&text, cwd_file);
	}
	strv_push(&s->launch,
	    s->call.exempt ? xstrdup("/bin/sh") :
			     find_shell(s->conversation.agent));
	strv_add_all(&s->launch, "-c", "--", buf_str(&text), NULL);
}

/* The agent looks for the final directory in /tmp, which is private inside. */
static void
copy_cwd_out(const struct shell_state *s)
{
	autoclose int from =
	    open(s->cwd_file, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
	char bytes[PATH_MAX + 1];
	ssize_t len = from < 0 ? -1 : read(from, bytes, sizeof(bytes));

	unlink(s->cwd_file);
	if (len <= 0)
		return;
	autoclose int to = open(s->call.cwd_file,
	    O_WRONLY | O_CREAT | O_TRUNC | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC,
	    0600);
	if (to >= 0)
		fd_write_all(to, bytes, len);
}

static int
find_ticket(struct shell_state *s)
{
	autofree char *id =
	    s->call.ticket ? xstrdup(s->call.ticket) : ticket_id(s->call.line);
	int found = ticket_take(&s->conversation, id, &s->ticket, &s->err);

	if (found == 0 && s->call.line == NULL)
		return error_set(&s->err, "the hook has not judged this line");
	if (found == 0)
		s->ticket.line = xstrdup(s->call.line);
	return found;
}

static int
prepare(struct shell_state *s, const struct context *context,
    const struct options *options)
{
	const struct agent *agent = s->conversation.agent;

	if (agent->read_call(
		options->command ? options->command : (char *[]){ NULL },
		&s->call, &s->err) < 0)
		return -1;
	if (s->call.line != NULL &&
	    (s->call.exempt || agent_is_inside(agent, context))) {
		make_launch(s, s->call.line, s->call.cwd_file);
		execv(s->launch.v[0], s->launch.v);
		return error_sys(&s->err, "cannot run %s", s->launch.v[0]);
	}

	int found = conversation_load(
	    &s->conversation, context, s->call.conversation, &s->err);
	if (found == 0)
		return error_set(&s->err,
		    "%s has not run our hook in this conversation (see sbx-run "
		    "--doctor)",
		    agent->title);
	if (found < 0 || find_ticket(s) < 0 ||
	    agent_run_init(&s->command, context, options, &s->conversation,
		context->cwd, &s->ticket, &s->err) < 0)
		return -1;
	/* A line that runs outside would follow a link left at a known name. */
	if (s->call.cwd_file != NULL)
		s->cwd_file = xasprintf("%s/.cwd-%08x%08x",
		    s->command.context.tmpdir, arc4random(), arc4random());
	make_launch(s, s->ticket.line, s->cwd_file);
	s->command.options.request.for_agent = true;
	s->command.options.launch = s->launch.v;
	return 0;
}

int
mode_agent_shell(const struct context *context, const struct options *options)
{
	struct shell_state s = { .conversation.agent =
				     agent_find(options->operand) };
	int status = STATUS_ERROR;

	if (prepare(&s, context, options) < 0)
		msg_error("%s", s.err.text);
	else
		status = run_command(&s.command.context, &s.command.options);
	if (s.cwd_file != NULL)
		copy_cwd_out(&s);
	free(s.cwd_file);
	strv_free(&s.launch);
	agent_run_free(&s.command);
	ticket_free(&s.ticket);
	conversation_free(&s.conversation);
	agent_free_call(&s.call);
	return status;
}
