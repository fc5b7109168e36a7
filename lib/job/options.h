/*
 * The parsed command line, as the library sees it.  cmd/options.c fills it in.
 */
#pragma once

#include "settings/settings.h"

/* Flags that stand for a settings key are in request. */
struct options {
	struct request request;

	char **words;	     /* as main() got them, and /proc shows them */
	char **command;	     /* COMMAND and its arguments, or NULL */
	const char *script;  /* -c STRING, or NULL */
	const char *operand; /* of the mode: --why's question, --apply's ID */
	/*
	 * Each option except -c and the mode, as one word, for --hook to reuse.
	 */
	struct strv repeat;

	const char *project;	      /* --project DIR, or NULL */
	struct strv exclude, include; /* paths, for --apply */
	const char *name;	      /* of a named sandbox, or NULL */
	pid_t owner;		      /* or 0 */
	int64_t idle_ms;	      /* or 0 */
	const char *report, *learn, *backend;
	struct {
		VEC_OF(int);
	} keep_fds;
	int control_fd; /* 0 if there is none */
	bool no_sandbox, preserve_status, yes, no_ask, review, discard;

	const char *log; /* --log FILE, or NULL */
	bool dry_run;	 /* with --setup or --unsetup */

	/* For an agent's line: what is executed, while rules judge script. */
	char **launch;
	bool agent_asks; /* about a line that regular mode would ask about */
	struct strv granted_hosts; /* that the user approved for this line */

	struct strv strings; /* what the assignments point into */
};
