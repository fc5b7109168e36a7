#include <string.h>

#include "report/key_advice.h"
#include "util/path.h"
#include "util/text.h"

/* Relative names are under the home directory. */
static const char *const without_agent[] = { ".config/sops/age",
	"/etc/ssl/private", "/etc/krb5.keytab" };

static bool
is_under(const struct policy *policy, const char *path, const char *dir)
{
	if (dir == NULL || *dir == '\0')
		return false;

	autofree char *joined = path_join(policy->context->home, dir);
	autofree char *resolved = path_resolve(joined);
	return path_within(path, resolved);
}

static const char *
unless_set(const struct policy *policy, enum key key, const char *flag)
{
	return settings_bool(policy->settings, key) ? NULL : flag;
}

bool
key_advice_for(const struct policy *policy, const char *path, const char **flag)
{
	const char *name = path_name(path);

	*flag = NULL;
	if (is_under(policy, path, ".gnupg") ||
	    is_under(policy, path, getenv("GNUPGHOME")) ||
	    text_starts(name, "S.gpg-agent")) {
		*flag = unless_set(policy, KEY_GPG_AGENT, "--gpg-agent");
		return true;
	}
	if (is_under(policy, path, ".ssh") ||
	    is_under(policy, path, getenv("SSH_AUTH_SOCK"))) {
		if (!text_starts(name, "known_hosts") &&
		    strcmp(name, "authorized_keys") != 0 &&
		    strcmp(name, "config") != 0)
			*flag =
			    unless_set(policy, KEY_SSH_AGENT, "--ssh-agent");
		return true;
	}
	for (size_t i = 0; i < NITEMS(without_agent); i++)
		if (is_under(policy, path, without_agent[i]))
			return true;
	return text_starts(path, "/etc/ssh/ssh_host_");
}

bool
key_advice_looks_like_ssh(const char *target)
{
	/* Also 2222, 8022 and the like, and those of Bitbucket and Gerrit. */
	return text_ends(target, "22") || text_ends(target, ":7999") ||
	    text_ends(target, ":29418") || text_starts(target, "ssh.");
}
