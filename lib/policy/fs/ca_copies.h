/*
 * A company's certificate authority is often a file in the home directory.  A
 * private home keeps the settings that name it, so it gets the certificates
 * too.
 */
#pragma once

#include "policy/fs/builder.h"

/* Does nothing unless the setting's value is the path of such a file. */
void ca_copies_add(struct builder *, const char *value);
/* The same for each variable that the command keeps. */
void ca_copies_add_for_variables(struct builder *);
