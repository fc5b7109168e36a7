/*
 * The coding agents that --setup knows.  Each has one file, with its row of the
 * table.
 *
 * --setup writes two scripts for an agent, and names them in its settings.  The
 * agent asks the "hook" about each tool call (cmd/agent_hook.c), and runs each
 * command through the "shell" (cmd/agent_shell.c).  What the hook learns
 * reaches the shell through conversation.h.
 */
#pragma once

#include <jansson.h>

#include "util/buf.h"
#include "util/context.h"
#include "util/vec.h"

struct conversation;
struct setup;

enum tool_kind {
	TOOL_COMMAND,
	TOOL_READ,
	TOOL_LIST,   /* shows the names under a directory */
	TOOL_SEARCH, /* shows the contents under a directory */
	TOOL_WRITE,
	TOOL_PATCH, /* writes the files that a patch names */
	TOOL_REFUSED,
};

struct agent_tool {
	const char *name;
	enum tool_kind kind;
	const char *field; /* of its input: the command, path or patch */
};

enum hook_decision {
	HOOK_PASS, /* the agent's own rules decide */
	HOOK_ALLOW,
	HOOK_ASK,
	HOOK_DENY,
};

/* One call of the hook, and its answer. */
struct hook_call {
	const struct context *context;
	const struct conversation *conversation;
	const struct agent_tool *tool;
	json_t *root, *input; /* the call, and its tool_input */
	const char *cwd;      /* where the tool runs; the model may choose it */

	enum hook_decision decision;
	struct buf reason;
	bool updated; /* input has been changed */
};

/* What the shell is asked to run.  Starts as { 0 }, and owns its strings. */
struct shell_call {
	char *conversation; /* its ID */
	char *line;	    /* as the model wrote it */
	char *ticket;	    /* the ID of a ticket that holds the line instead */
	/* The agent's own code: it puts the quoted line between these two. */
	char *before, *after;
	char *cwd_file; /* where the agent expects the final directory */
	bool exempt;	/* one of the user's hooks or MCP servers */
};

struct agent {
	const char *name, *title;
	const struct agent_tool *tools; /* ends with a NULL name */
	bool auto_allows;    /* its settings say whether sandboxed commands just
				run */
	bool always_tickets; /* its shell is given a ticket in place of each
				line */

	/* One process's conversations, as after /clear, have one sandbox. */
	bool shares_sandbox;

	/* These lists end with NULL.  Paths are under its settings directory.
	 */
	const char *const *key_variables; /* globs; unset for commands */
	const char *const *key_files;	  /* hidden if they hold a key */
	const char *const *notes; /* globs that its file tools may write */

	/* As notes, but under the project.  May be NULL. */
	const char *const *project_notes;

	/* The variable that names the project, or NULL for the hook's cwd. */
	const char *project_variable;
	/* Gives the shell the conversation's ID, or NULL for its first
	 * argument. */
	const char *id_variable;
	const char *pid_variable; /* gives a hook the agent's process ID */

	/* Its directory of user settings.  The caller frees it. */
	char *(*directory)(const struct context *);
	/* Adds our entries to its settings, or removes them. */
	int (*edit)(struct setup *, struct error *);
	/* Fails if a setting would keep commands out of the sandbox. */
	int (*check)(const struct context *, struct error *);

	/* Optional: whether a hook's input shows that the user allows no
	 * writes. */
	bool (*is_read_only)(const json_t *);
	/* Optional: whether the hook can make it ask the user. */
	bool (*can_ask)(const struct conversation *);
	/* Optional: appends the options that its own arguments call for. */
	void (*options)(
	    const struct conversation *, const struct context *, struct strv *);
	/* Optional: makes sure that the call's line will go to the shell. */
	int (*route)(struct hook_call *, const char *line, struct error *);
	json_t *(*answer)(const struct hook_call *);
	/* Reads the shell's arguments, which end with NULL. */
	int (*read_call)(char **, struct shell_call *, struct error *);
};

extern const struct agent agent_claude, agent_codex, agent_gemini,
    agent_opencode;
/* Ends with NULL. */
extern const struct agent *const agents[];
#define AGENT_NAMES "claude|codex|gemini|opencode"

/* name must be one of AGENT_NAMES. */
const struct agent *agent_find(const char *name) NEVER_NULL;

/* The path of a file that --setup keeps for it, such as "hook" or "shell". */
char *agent_file(
    const struct agent *, const struct context *, const char *name);
/* $variable if it is an absolute path, or else usual under $HOME. */
char *agent_directory(
    const struct context *, const char *variable, const char *usual);

/* Whether the whole agent runs in a sandbox, so that no other can start. */
bool agent_is_inside(const struct agent *, const struct context *);

/* Appends the options that each of a conversation's commands runs with. */
void agent_options(const struct conversation *, const struct context *,
    bool named, struct strv *);

/* The answer in Claude Code's form, which Codex and our plugin also read. */
json_t *agent_answer(const struct hook_call *);

/* Sets the call's decision, and returns 0. */
int agent_decide(struct hook_call *, enum hook_decision, const char *, ...)
    PRINTF(3, 4);
/* Replaces the command or path in the call's input. */
int agent_update(struct hook_call *, const char *value, struct error *);
/* Appends a word in quotes that every agent's parser reads: no backslashes. */
void agent_quote(struct buf *, const char *);
void agent_free_call(struct shell_call *);
