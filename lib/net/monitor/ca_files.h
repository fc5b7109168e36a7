/*
 * The files that make the command's clients trust the run's CA, beside all that
 * the host trusts.  They hold only certificates, and lie in its $TMPDIR.
 */
#pragma once

#include "net/ipc/tls_setup.h"
#include "util/context.h"

/* Names their directory. */
#define CA_FILES_VARIABLE "SBX_RUN_CA_DIR"
/* In TLS_ROOTS, the line before the system's own certificates. */
#define CA_FILES_SYSTEM_MARK "# The system's bundle\n"

/* Each names a PEM file that some client trusts.  Ends with NULL. */
extern const char *const ca_files_variables[];

/* Makes a directory of them, and returns its path for the caller to free. */
char *ca_files_write(
    const struct context *, const struct tls_setup *, struct error *);
/*
 * Adds a file to that directory, with the bundle and the certificates in the
 * PEM text more.  Returns its path for the caller to free, or NULL.
 */
char *ca_files_extend(const char *dir, const char *more, bool for_java);
/* Points clients at the directory in ours, the sandbox's variables, if any. */
void ca_files_environment(const struct strv *ours, struct strv *env);
void ca_files_remove(const char *dir);
