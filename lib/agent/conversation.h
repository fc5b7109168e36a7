/*
 * What the hook knows of one conversation, stored for the shell in our state
 * directory, which commands can neither read nor write.
 */
#pragma once

#include "agent/agent.h"

/* Starts as { 0 } but for agent. */
struct conversation {
	const struct agent *agent;
	char *id;
	char *store; /* its directory */
	char *project;
	pid_t owner; /* the agent's process */
	bool read_only;
	struct strv directories; /* that the user has added as it went on */
};

/* Returns 1, 0 if nothing is stored under that ID yet, or -1. */
int conversation_load(struct conversation *, const struct context *,
    const char *id, struct error *);
int conversation_save(const struct conversation *, struct error *);
void conversation_free(struct conversation *);
bool conversation_can_ask(const struct conversation *);
/* Removes what is stored of conversations whose agent has ended. */
void conversation_sweep(const struct context *);

/*
 * The worktree under .claude that holds cwd, or NULL.  Only the agent can have
 * made it, and it is a project of its own.  The caller frees it.
 */
char *conversation_worktree(const struct conversation *, const char *cwd);

/*
 * Appends --add-dir for each directory after flag in the agent's arguments.
 * With many, it takes all up to the next option.  Any of the separators
 * divides one argument.
 */
void conversation_add_dirs(const struct conversation *, const char *flag,
    bool many, const char *separators, struct strv *);

/*
 * Appends, for each conversation of the same process and project, its ID and
 * the directories that the user added.  Either list may be NULL.
 */
void conversation_list_shared(
    const struct conversation *, struct strv *ids, struct strv *directories);

/*
 * A ticket tells the shell what to run for a line that the hook has judged.  It
 * has options only if the hook asks the user about that line whenever it sees
 * it, so that the line's arrival at the shell means that the answer was yes.
 */
struct ticket {
	char *line;
	struct strv options;
};

/* The ID of the ticket for a line.  The caller frees it. */
char *ticket_id(const char *line);
int ticket_write(const struct conversation *, const char *id,
    const struct ticket *, struct error *);
/* Returns 1, 0 if there is none, or -1.  One with options is used up. */
int ticket_take(const struct conversation *, const char *id, struct ticket *,
    struct error *);
int ticket_void_all(const struct conversation *, struct error *);
void ticket_free(struct ticket *);
