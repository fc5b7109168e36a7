#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "client/local.h"
#include "doctor/probe.h"
#include "init/init.h"
#include "net/ipc/message.h"
#include "net/worker/worker.h"
#include "options.h"
#include "run/group_watch.h"
#include "util/msg.h"
#include "util/signals.h"
#include "util/status.h"

/* Under --hook, any other status would let the agent run its command. */
#define HOOK_BLOCKS 2

/*
 * Keeps our own files off a closed standard descriptor.  The filler is
 * close-on-exec, so the command still finds that descriptor closed.
 */
static int
fill_standard_descriptors(struct error *err)
{
	for (int fd = 0; fd <= STDERR_FILENO; fd++)
		if (fcntl(fd, F_GETFD) < 0 &&
		    open("/dev/null", O_RDONLY | O_CLOEXEC) != fd)
			return error_sys(err, "cannot open /dev/null");
	return 0;
}

/* Whatever error came before, this is its cause. */
static void
explain_agent_sandbox(void)
{
	if (getenv("SANDBOX_RUNTIME") != NULL ||
	    getenv("CODEX_SANDBOX_NETWORK_DISABLED") != NULL)
		msg_error("the agent's own sandbox is on too, and one sandbox "
			  "cannot start inside another; turn it off, or use "
			  "sbx-run --setup");
}

static int
dispatch(int argc, char **argv, mode_fn **mode)
{
	struct options options = { 0 };
	struct context context = { 0 };
	struct error err;
	int status = STATUS_ERROR;

	if (options_parse(argc, argv, &options, mode, &err) < 0)
		msg_error("%s", err.text);
	else if (*mode == mode_help || *mode == mode_version)
		status = (*mode)(NULL, &options);
	else if (fill_standard_descriptors(&err) < 0 ||
	    context_load(&context, &err) < 0 ||
	    options_enter_project(&options, &context, &err) < 0)
		msg_error("%s", err.text);
	else
		status = (*mode ? *mode : run_command)(&context, &options);
	context_free(&context);
	options_free(&options);
	return status;
}

int
main(int argc, char **argv)
{
	mode_fn *mode = NULL;

	if (argc >= 3 && strcmp(argv[1], INIT_FLAG) == 0 &&
	    backend_find(argv[3]) != NULL)
		init_main(backend_find(argv[3]), argv[2]);
	if (argc == 3 && strcmp(argv[1], NET_WORKER_FLAG) == 0)
		worker_main(argv[2]);
	if (argc == 2 && strcmp(argv[1], GROUP_WATCH_FLAG) == 0)
		group_watch_main();
	if (argc > 1 && strcmp(argv[1], PROBE_FLAG) == 0)
		return mode_probe(argc - 2, argv + 2);
	if (argc == 4 && strcmp(argv[1], TUNNEL_FLAG) == 0)
		return mode_tunnel(argv[2], argv[3]);

	int status = dispatch(argc, argv, &mode);
	if (mode != NULL && (fflush(stdout) != 0 || ferror(stdout))) {
		msg_error("cannot write to standard output");
		status = STATUS_ERROR;
	}
	if (status == STATUS_ERROR || status == STATUS_UNAVAILABLE)
		explain_agent_sandbox();
	if (status < 0)
		signals_die_of(-status);
	return mode == mode_hook && status != 0 ? HOOK_BLOCKS : status;
}
