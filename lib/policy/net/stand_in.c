#include <sha2.h>

#include "policy/net/stand_in.h"
#include "util/compat.h"
#include "util/file.h"
#include "util/path.h"
#include "util/text.h"

#define HASHED_MIN 16

static const char alphabet[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZ"
			       "abcdefghijklmnopqrstuvwxyz0123456789";

/* Clients tell the kind of a token by these, so a stand-in keeps them. */
static const char *const public_prefixes[] = { "github_pat_", "ghp_", "gho_",
	"ghs_", "ghu_", "glpat-", "hf_", "npm_", "pypi-", "sk-ant-api03-",
	"sk-ant-oat01-", "sk-proj-", "sk-", "xoxb-", "xoxp-" };

/*
 * It is kept as the target of a link, since symlink(2) writes all or nothing
 * and fails if another run came first.  If none can be kept, this run has its
 * own.
 */
static void
load_salt(struct stand_in_salt *salt)
{
	const char *dir = salt->context->state_dir;
	autofree char *path = path_join(dir, "stand-in-salt-v1");
	size_t len = sizeof(salt->text) - 1;
	char kept[sizeof(salt->text)];
	struct error ignored;

	for (size_t i = 0; i < len; i++)
		salt->text[i] =
		    alphabet[arc4random_uniform(sizeof(alphabet) - 1)];
	if (file_make_dirs(dir, 0700, &ignored) == 0 &&
	    symlink(salt->text, path) < 0 &&
	    readlink(path, kept, sizeof(kept)) == (ssize_t)len)
		memcpy(salt->text, kept, len);
}

static size_t
public_len(const char *secret)
{
	for (size_t i = 0; i < NITEMS(public_prefixes); i++)
		if (text_starts(secret, public_prefixes[i]) &&
		    strlen(secret) >= strlen(public_prefixes[i]) + HASHED_MIN)
			return strlen(public_prefixes[i]);
	return 0;
}

char *
stand_in_make(struct stand_in_salt *salt, const char *secret)
{
	size_t len = strlen(secret), kept = public_len(secret);
	char *text = xcalloc(len + 1, 1);
	uint8_t digest[SHA256_DIGEST_LENGTH];
	SHA2_CTX hash;

	if (salt->text[0] == '\0')
		load_salt(salt);
	for (size_t i = 0; i < len; i++) {
		if (i % sizeof(digest) == 0) {
			SHA256Init(&hash);
			SHA256Update(&hash, (const uint8_t *)salt->text,
			    sizeof(salt->text));
			SHA256Update(&hash, (const uint8_t *)&i, sizeof(i));
			SHA256Update(&hash, (const uint8_t *)secret, len);
			SHA256Final(digest, &hash);
		}
		text[i] = alphabet[digest[i % sizeof(digest)] %
		    (sizeof(alphabet) - 1)];
	}
	memcpy(text, secret, kept);
	/* A client splits "user:password" there, and joins it again. */
	if (strchr(secret, ':') != NULL)
		text[strcspn(secret, ":")] = ':';
	return text;
}
