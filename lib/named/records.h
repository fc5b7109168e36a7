/*
 * Refusals and connections, on their way from the process that saw them to the
 * log of a command.
 */
#pragma once

#include "report/culprit.h"
#include "report/denial_log.h"
#include "util/ipc.h"

/* Takes each record as a NAMED_REFUSAL, NAMED_HINT or NAMED_CONNECTION. */
struct record_sink {
	struct denial_forward forward;
	void (*send)(const struct message *, void *arg);
	void *arg;
};

/* From now on the log keeps nothing.  Fill in send and arg first. */
void records_forward(struct denial_log *, struct record_sink *);
/* Adds such a message to a log. */
void records_log(struct denial_log *, const struct message *);
struct culprit records_culprit(const struct message *);
