/*
 * The trust file maps each directory that --trust was run in to the grants seen
 * from there, since files in the working directory add to the repository's.  A
 * grant is identified by a hash that includes its resolved path, so changing a
 * symlink revokes the trust.
 */
#include <sha2.h>
#include <string.h>

#include "settings/key_lookup.h"
#include "settings/state_file.h"
#include "settings/trust.h"
#include "util/msg.h"
#include "util/path.h"
#include "util/text.h"

static bool
needs_trust(const struct entry *entry)
{
	return entry->origin.source == SOURCE_PROJECT && keys_is_grant(entry);
}

static char *
resolved_value(const struct entry *entry)
{
	enum type type = keys_table[entry->key].type;

	return type == TYPE_PATHS || type == TYPE_PROGRAM ?
	    path_resolve(entry->value) :
	    xstrdup(entry->value);
}

static void
hash_grant(const struct entry *entry, char id[SHA256_DIGEST_STRING_LENGTH])
{
	autofree char *key = key_lookup_dotted(&keys_table[entry->key]);
	autofree char *resolved = resolved_value(entry);
	const char *detail = entry->literal ? "literal" : entry->detail;
	const char *fields[] = { key, entry->value, resolved,
		detail ? detail : "" };
	autobuf struct buf all = { 0 };

	for (size_t i = 0; i < NITEMS(fields); i++)
		buf_add(&all, fields[i], strlen(fields[i]) + 1);
	SHA256Data((const uint8_t *)all.data, all.len, id);
}

static char *
describe(const struct entry *entry)
{
	const struct key_spec *spec = &keys_table[entry->key];
	autofree char *key = key_lookup_dotted(spec);
	autofree char *resolved = resolved_value(entry);

	if (spec->type == TYPE_VIOLATIONS)
		return xasprintf(
		    "%s = %s=%s", key, entry->detail, entry->value);
	if (keys_is_map(spec))
		return xasprintf(
		    "%s = %s=%s", key, entry->value, entry->detail);
	if (strcmp(resolved, entry->value) != 0)
		return xasprintf(
		    "%s = %s, which leads to %s", key, entry->value, resolved);
	return xasprintf("%s = %s", key,
	    spec->type == TYPE_PATHS ? entry->value : entry->text);
}

static bool
is_trusted(json_t *trusted, const struct entry *entry)
{
	char id[SHA256_DIGEST_STRING_LENGTH];
	const char *dir;
	json_t *grants;

	if (trusted == NULL)
		return false;
	hash_grant(entry, id);
	json_object_foreach(trusted, dir, grants)
		if (json_object_get(grants, id) != NULL)
			return true;
	return false;
}

static void
report_untrusted(const struct entry *first, size_t count)
{
	autofree char *where = settings_origin(&first->origin);
	autofree char *what = describe(first);
	autofree char *more =
	    count > 1 ? xasprintf(" and %zu more", count - 1) : xstrdup("");

	/* Not loader_notice, which drops notices when there are too many. */
	msg_notice(
	    "%s: ignoring the project's grant%s (%.200s%s) until you run "
	    "sbx-run --trust",
	    where, count > 1 ? "s" : "", what, more);
}

int
trust_filter(struct loader *ld)
{
	struct entry first = { 0 };
	size_t kept = 0, untrusted = 0;
	json_t *trusted = NULL;
	bool any = false;

	VEC_FOREACH(entry, &ld->entries)
		any |= needs_trust(entry);
	if (!any)
		return 0;
	if (state_file_read(ld->context, STATE_FILE_TRUST, &trusted, ld->err) <
	    0)
		return -1;
	VEC_FOREACH(entry, &ld->entries) {
		if (!needs_trust(entry) || is_trusted(trusted, entry))
			ld->entries.v[kept++] = *entry;
		else if (!(ld->request->for_agent &&
			     entry->key == KEY_COMMANDS_ALLOW) &&
		    untrusted++ == 0)
			first = *entry;
	}
	ld->entries.n = kept;
	json_decref(trusted);
	if (untrusted > 0)
		report_untrusted(&first, untrusted);
	return 0;
}

int
trust_accept(struct loader *ld, struct strv *shown)
{
	json_t *grants = json_object();

	VEC_FOREACH(entry, &ld->entries) {
		char id[SHA256_DIGEST_STRING_LENGTH];

		if (!needs_trust(entry))
			continue;
		autofree char *what = describe(entry);
		autofree char *where = settings_origin(&entry->origin);
		hash_grant(entry, id);
		if (json_object_set_new(grants, id, text_json(what)) < 0)
			alloc_failed();
		strv_push(shown, xasprintf("%s  (%s)", what, where));
	}
	return state_file_set(
	    ld->context, STATE_FILE_TRUST, ld->context->cwd, grants, ld->err);
}
