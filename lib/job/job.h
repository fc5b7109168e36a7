/*
 * A job is one command: its arguments, descriptors, terminal and outcome.  It
 * runs in a sandbox (sandbox/sandbox.h), or outside one.
 */
#pragma once

#include "job/inherit.h"
#include "job/options.h"
#include "util/signals.h"

struct outcome {
	bool started;
	bool timed_out;
	int exec_errno;	 /* why it could not be executed, or 0 */
	int wait_status; /* from waitpid(2); -1 if the command has none */
	int64_t duration_ms;
};

/*
 * The members are set in this order as the job proceeds, and are 0 until then.
 */
struct job {
	const struct options *options;
	/* What is executed: for -c, the shell and its string. */
	struct strv argv;
	char *line; /* what rules judge: the -c string, or argv quoted */

	struct dispositions signals;
	struct limits *limits;
	struct terminal *terminal; /* only on a terminal */
	struct inherited_fds fds;

	const char *backend; /* the back end's name, once sandboxed */
	char *unsandboxed;   /* why the command runs, or would run, outside */
	bool nested;	     /* only an outer sbx-run's sandbox confines it */
	struct outcome outcome;
};

/* Sets the options, argv and line.  The options must outlive the job. */
void job_init(struct job *, const struct options *);
void job_free(struct job *);
/* Makes argv run the -c string itself, and not options->launch. */
void job_use_script(struct job *);

/* Records and says that limits.timeout has expired. */
void job_time_out(struct job *, const struct settings *);
/* Our exit status for the outcome, or a negated signal number to die of. */
int job_status(const struct job *);
