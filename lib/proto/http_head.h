/* What HTTP/1 requests and responses share: lines, fields and framing. */
#pragma once

#include "proto/http_body.h"

#define HTTP_HEAD_MAX 65536
#define HTTP_OPTIONS_MAX 16

/* The views point into the input. */
struct http_head {
	size_t len; /* with the blank line */
	struct view line, fields;
	struct view options[HTTP_OPTIONS_MAX]; /* of Connection */
	size_t option_count;

	struct view host, credentials, upgrade;
	bool malformed; /* some field is, so a request must be refused */
	bool framed;	/* a length or a coding was given */
	bool squid_error;
	/* INVALID where two readers could disagree about its end. */
	struct http_body body;
};

/*
 * *scanned starts at 0 and is kept between calls, so that a head that trickles
 * in is searched once.  Only a head that is too long is invalid.
 */
enum parsed http_head_parse(struct view, size_t *scanned, struct http_head *);
/* Whether Connection has this option. */
bool http_head_has(const struct http_head *, const char *option);
bool http_head_keeps_alive(const struct http_head *, int minor_version);
/* Appends the fields that are not about this hop, and never Host. */
void http_head_write_fields(
    struct buf *, const struct http_head *, bool upgrade);

/* Ignores case. */
bool http_is(struct view, const char *);
/* Also takes "-", "_" and "." for one another, as CGI servers do in names. */
bool http_is_alike(struct view, const char *name, size_t len);
/* Takes what comes before the separator, or all, and drops the separator. */
struct view http_cut(struct view *, char separator);
