/* The form that the path and host policies both answer in. */
#pragma once

#include <string.h>

#include "settings/settings.h"

/* Which built-in protection refuses a write. */
enum protection {
	PROTECTION_NONE,
	PROTECTION_GIT_CONFIG,
	PROTECTION_GIT_HOOK,
	PROTECTION_GIT_POINTER, /* .git, gitdir, commondir, a bare HEAD */
	PROTECTION_PROJECT,	/* an agent's or an editor's name */
	PROTECTION_OTHER,
};

#define VERDICT_ALLOW_GIT_CONFIG "--allow-git-config"

/* The policy's answer about a path or a host.  It owns nothing. */
struct verdict {
	bool allowed;
	const char *reason;	  /* "outside the writable paths" */
	const struct entry *rule; /* NULL when a default decided */
	/* The flag that would allow it, "--allow-write"; NULL if none would. */
	const char *flag;
	/* A built-in protection or a credential store: never to be proposed. */
	bool sensitive;
	enum protection protection;
	/* Programs often get round this refusal, so tell only of a failure. */
	bool often_harmless;
};

/* Whether it has a flag, and the flag takes no argument. */
static inline bool
verdict_flag_stands_alone(const struct verdict *v)
{
	return v->flag != NULL &&
	    (v->protection == PROTECTION_GIT_CONFIG ||
		strcmp(v->flag, "--yes") == 0);
}
