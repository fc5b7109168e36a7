/*
 * The secrets of a run: the stand-in that the command sees for each, and the
 * hosts that may be sent the real value.
 */
#pragma once

#include "policy/net/requests.h"
#include "util/buf.h"

struct secrets;

/* Takes the masked variables from our environment.  Prints notices. */
struct secrets *secrets_build(
    const struct context *, const struct settings *, struct error *);
void secrets_free(struct secrets *);
/* Overwrites the real values, in a fork that has no use for them. */
void secrets_forget(const struct secrets *);

/* Why this text cannot be a secret, or NULL. */
const char *secrets_fault(const char *value);
/*
 * Whether a rule withholds even a stand-in for this variable.  A pattern such
 * as *_TOKEN asks only that the real value be withheld.
 */
bool secrets_is_denied(const struct settings *, const char *name);
/*
 * Returns the stand-in.  hosts holds patterns, as in allowedDomains.  A value
 * that is already a stand-in is returned, and adds nothing.
 */
const char *secrets_add(
    struct secrets *, const char *value, const struct strv *hosts);
/*
 * Adds the secrets that a masking entry finds in text, and overwrites them with
 * their stand-ins.  Returns 1, or 0 after a notice that the entry cannot be
 * masked, or -1 if the run must not start.
 */
int secrets_mask(
    struct secrets *, const struct entry *, char *text, struct error *);
/*
 * For an entry that another rule denies, which may be a project's: its secrets
 * go to no host, but their copies in other variables and files are still
 * hidden.
 */
void secrets_withhold(struct secrets *, const struct entry *, const char *text);
/* Gives that notice, and returns 0. */
int secrets_deny(const struct entry *, const char *cause);

/* Overwrites each secret in the text with its stand-in. */
void secrets_hide(const struct secrets *, char *text);
/* Sets the masked variables, and hides the secrets in all the others. */
void secrets_mask_environment(const struct secrets *, struct strv *env);

/* Appends a line for each secret and host, which names the secret by its
 * stand-in. */
void secrets_describe(const struct secrets *, char prefix, struct strv *);

/* Whether some secret is for this host. */
bool secrets_cover(const struct secrets *, const char *host, uint16_t port);
/* Appends those that it may be sent, as a table for proto/swap.h. */
void secrets_for(const struct secrets *, const char *host, uint16_t port,
    bool secure, struct buf *table);
/* As requests_add_names does. */
void secrets_add_names(const struct secrets *, struct strv *);

/* Whether one has no injectHosts, so that --allow-domain sends it there too. */
bool secrets_follow_hosts(const struct secrets *);
