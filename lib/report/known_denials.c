#include <fnmatch.h>
#include <string.h>

#include "report/known_denials.h"
#include "util/text.h"

#define HEX_8 "[0-9a-f][0-9a-f][0-9a-f][0-9a-f][0-9a-f][0-9a-f][0-9a-f][0-9a-f]"

static const struct known_denial table[] = {
	/* Programs try these paths, and work without them. */
	{ DENIAL_WRITE, "*/__pycache__/", .when = TELL_NEVER },
	{ DENIAL_WRITE, "/tmp/hsperfdata_*/", .when = TELL_NEVER },
	{ DENIAL_WRITE, "/var/cache/fontconfig/", .when = TELL_NEVER },
	{ DENIAL_WRITE, "*/.cache/fontconfig/", .when = TELL_NEVER },
	{ DENIAL_WRITE, "*/go/telemetry/local/*", .when = TELL_NEVER },
	{ DENIAL_WRITE, "*/go/telemetry/upload/*", .when = TELL_NEVER },
	{ DENIAL_WRITE, "*/.local/state/gh/*", .when = TELL_NEVER },
	{ DENIAL_WRITE, "/run/user/*/gnupg/", .when = TELL_NEVER },
	{ DENIAL_SOCKET, "*/run/nscd/socket", .when = TELL_NEVER },
	{ DENIAL_SOCKET, "*/run/systemd/userdb/*", .when = TELL_NEVER },
	{ DENIAL_SOCKET, "*/run/systemd/resolve/*", .when = TELL_NEVER },
	{ DENIAL_SOCKET, "/var/lib/sss/pipes/nss", .when = TELL_NEVER },
	/* pnpm looks for a place for its store, with a pid and a hash. */
	{ DENIAL_WRITE, "*/_tmp_[1-9]*_" HEX_8 HEX_8 HEX_8 HEX_8 "/",
	    .when = TELL_NEVER },

	/*
	 * In a fresh home, a program first makes the parents of those paths. It
	 * may want them for something else.
	 */
	{ DENIAL_WRITE, "*/.config", .when = TELL_AFTER_FAILURE },
	{ DENIAL_WRITE, "*/.config/go", .when = TELL_AFTER_FAILURE },
	{ DENIAL_WRITE, "*/go/telemetry", .when = TELL_AFTER_FAILURE },
	{ DENIAL_WRITE, "*/go/telemetry/local", .when = TELL_AFTER_FAILURE },
	{ DENIAL_WRITE, "*/go/telemetry/upload", .when = TELL_AFTER_FAILURE },
	{ DENIAL_WRITE, "*/.local/state/gh", .when = TELL_AFTER_FAILURE },
	{ DENIAL_WRITE, "*/.mamba", .when = TELL_AFTER_FAILURE },
	/* git status only refreshes the index if it can. */
	{ DENIAL_WRITE, "*/index.lock", .when = TELL_AFTER_FAILURE },
	/* Pagers and interpreters save their history as they exit. */
	{ DENIAL_WRITE, "*/.lesshs?", .when = TELL_NEVER },
	{ DENIAL_WRITE, "*/.local/s*/lesshs?", .when = TELL_NEVER },
	{ DENIAL_WRITE, "*/.python_history", .when = TELL_AFTER_FAILURE },
	{ DENIAL_WRITE, "*/.python_history-?????.tmp",
	    .when = TELL_AFTER_FAILURE },
	{ DENIAL_WRITE, "*/.node_repl_history", .when = TELL_AFTER_FAILURE },
	{ DENIAL_WRITE, "*/.sqlite_history", .when = TELL_AFTER_FAILURE },
	{ DENIAL_WRITE, "*/.sqlite_history-?????.tmp",
	    .when = TELL_AFTER_FAILURE },
	/* gpg starts a keyboxd of its own if another run's is closed to it. */
	{ DENIAL_SOCKET, "*/gnupg/S.keyboxd", .when = TELL_AFTER_FAILURE },
	/* ssh goes on if it cannot record a host's key. */
	{ DENIAL_WRITE, "*/.ssh/known_hosts*", .when = TELL_AFTER_FAILURE },

	{ DENIAL_WRITE, "*/chromium-headless/", .profile = "browser" },
	{ DENIAL_WRITE, "*/google-chrome*-headless/", .profile = "browser" },
	{ DENIAL_WRITE, "*/.viminf?.tmp", .futile = true,
	    .advice = "Vim cannot save its history; vim -i NONE does not try" },
	{ DENIAL_WRITE, "*/.local/bin/",
	    .advice = "to install a program, allow the installer's directory "
		      "too, as in: -w ~/.local/bin/ -w ~/.local/share/uv/" },
};

static bool
matches(const char *pattern, const char *target)
{
	bool below = text_ends(pattern, "/");
	autofree char *plain = xstrndup(pattern, strlen(pattern) - below);

	return fnmatch(plain, target, below ? FNM_LEADING_DIR : 0) == 0;
}

const struct known_denial *
known_denials_find(enum denial kind, const char *target)
{
	static const struct known_denial other = { .when = TELL_AT_ONCE };

	for (size_t i = 0; i < NITEMS(table); i++)
		if (table[i].kind == kind && matches(table[i].pattern, target))
			return &table[i];
	return &other;
}
