#include <errno.h>

#include "policy/masked_files.h"
#include "settings/merge.h"
#include "settings/path_expand.h"
#include "util/base64.h"
#include "util/compat.h"
#include "util/file.h"
#include "util/msg.h"
#include "util/path.h"
#include "util/text.h"

#define MASKED_FILE_MAX (1 << 20)

/* The default profile's denials yield, as they do to allowRead. */
static bool
is_denied(const struct settings *settings, const char *path, const char *real)
{
	VEC_FOREACH(entry, settings_list(settings, KEY_DENY_READ))
		if (!entry->implied && entry->origin.source != SOURCE_BUILTIN &&
		    (path_expand_covers(entry, path) ||
			path_expand_covers(entry, real)))
			return true;
	return false;
}

/* Such a link could lead to any hidden file, and have the rest of it shown. */
static bool
has_planted_link(const struct paths *paths, const char *path)
{
	autofree char *step = xstrdup(path);
	struct stat st;

	for (char *slash; (slash = strrchr(step, '/')) != NULL;) {
		bool link = lstat(step, &st) == 0 && S_ISLNK(st.st_mode);

		*slash = '\0';
		autofree char *parent = path_resolve(*step ? step : "/");
		if (link && paths_ever_writable(paths, parent))
			return true;
	}
	return false;
}

static const char *
find_fault(
    const struct policy *policy, const struct entry *entry, const char *real)
{
	const struct features *features = &policy->settings->features;

	/* A served copy misses some opens, which must then fail. */
	if (!features->overrides &&
	    (!features->serves_copies ||
		paths_read(policy->paths, real).allowed))
		return "this sandbox cannot show a copy in place of a file";
	if (is_denied(policy->settings, entry->value, real))
		return "another rule hides it";
	if (has_planted_link(policy->paths, entry->value))
		return "it is reached by a link that a command could have made";
	return NULL;
}

/* A second entry for a file works on the copy that the first made. */
static struct file_override *
find_copy(const struct policy *policy, const char *path)
{
	VEC_FOREACH(copy, &policy->masked_files)
		if (strcmp(copy->path, path) == 0)
			return copy;
	return NULL;
}

/* Returns as secrets_mask does.  text then holds the copy. */
static int
mask_file(struct policy *policy, const struct entry *entry, const char *real,
    struct buf *text, struct error *err)
{
	const char *fault = find_fault(policy, entry, real);

	/* Room for all of it, so that realloc(3) leaves no secret behind. */
	buf_reserve(text, 2 * MASKED_FILE_MAX);
	if (fault != NULL && !has_planted_link(policy->paths, entry->value) &&
	    file_read(real, MASKED_FILE_MAX, text, err) == 0)
		secrets_withhold(policy->secrets, entry, buf_str(text));
	if (fault != NULL)
		return secrets_deny(entry, fault);
	if (file_read(real, MASKED_FILE_MAX, text, err) < 0)
		return secrets_deny(entry, err->text);
	if (text->len == 0 || strlen(text->data) != text->len)
		return secrets_deny(entry, "it is empty, or is not text");
	return secrets_mask(policy->secrets, entry, text->data, err);
}

static int
load_one(struct policy *policy, const struct entry *entry, struct strv *denied,
    struct error *err)
{
	autofree char *real = realpath(entry->value, NULL);
	autobuf struct buf text = { 0 };

	if (real == NULL && strpbrk(entry->value + entry->literal_len, "*?["))
		return secrets_deny(entry, "it is a pattern, and not one file");
	if (real == NULL)
		return 0;

	int masked = mask_file(policy, entry, real, &text, err);
	if (masked <= 0)
		strv_add(denied, real);
	else if (find_copy(policy, real) == NULL)
		VEC_PUSH(&policy->masked_files,
		    (struct file_override){ TAKE(real), xstrdup(text.data) });
	explicit_bzero(text.data, text.len);
	return masked;
}

static void
free_copy(struct file_override *copy)
{
	explicit_bzero(copy->content, strlen(copy->content));
	free(copy->content);
	free(copy->path);
}

/* A file may have several entries: it is shown only if all could be masked. */
int
masked_files_load(struct policy *policy, struct error *err)
{
	struct file_overrides *copies = &policy->masked_files;
	autostrv struct strv denied = { 0 };
	size_t kept = 0;

	VEC_FOREACH(entry, settings_list(policy->settings, KEY_MASKED_FILES))
		if (load_one(policy, entry, &denied, err) < 0)
			return -1;
	VEC_FOREACH(copy, copies) {
		secrets_hide(policy->secrets, copy->content);
		if (strv_has(&denied, copy->path))
			free_copy(copy);
		else
			copies->v[kept++] = *copy;
	}
	copies->n = kept;
	VEC_FOREACH(path, &denied)
		if (paths_read(policy->paths, *path).allowed)
			return error_set(err,
			    "%s cannot be masked, and an allowRead would "
			    "show its secret (fix: remove that rule, or the "
			    "mask)",
			    *path);
	return 0;
}

void
masked_files_free(struct policy *policy)
{
	VEC_FOREACH(copy, &policy->masked_files)
		free_copy(copy);
	free(policy->masked_files.v);
}

bool
masked_files_has(const struct policy *policy, const char *path)
{
	return find_copy(policy, path) != NULL;
}

/* npm decodes _password, and sends it inside Basic authentication. */
const char *
masked_files_npm_token(void *secrets, const char *key, const char *value)
{
	static struct buf encoded;
	autobuf struct buf password = { 0 };
	autostrv struct strv hosts = { 0 };
	bool is_password = text_ends(key, ":_password");

	if (text_ends(key, ":username"))
		return value;
	if (!text_starts(key, "//") ||
	    !(is_password || text_ends(key, ":_authToken") ||
		text_ends(key, ":_auth")))
		return NULL;
	if (is_password &&
	    base64_decode(&password, view_of(value, strlen(value))))
		value = buf_str(&password);
	if (secrets_fault(value) != NULL) {
		msg_notice("~/.npmrc: denying %s, which cannot be masked: %s",
		    key, secrets_fault(value));
		return NULL;
	}
	const char *host = key + 2, *last = strrchr(key, ':');
	const char *end = memchr(host, '/', last - host);
	strv_push(&hosts, xstrndup(host, (end ? end : last) - host));

	const char *stand_in = secrets_add(secrets, value, &hosts);
	if (password.len == 0)
		return stand_in;
	explicit_bzero(password.data, password.len);
	buf_free(&encoded);
	base64_encode(&encoded, view_of(stand_in, strlen(stand_in)));
	return encoded.data;
}
