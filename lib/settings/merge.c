#include <string.h>

#include "settings/keys.h"
#include "settings/merge.h"
#include "settings/path_expand.h"
#include "settings/sources.h"
#include "settings/toolchains.h"
#include "settings/trust.h"
#include "util/msg.h"
#include "util/path.h"
#include "util/text.h"

/*
 * Whether it is a grant from a user or project file that sbx-run found itself.
 */
static bool
is_discovered_grant(const struct entry *entry)
{
	enum source source = entry->origin.source;

	return (source == SOURCE_USER || source == SOURCE_PROJECT) &&
	    keys_is_grant(entry);
}

static bool
is_request_grant(const struct entry *entry)
{
	return entry->key == KEY_REQUEST_ALLOW_READ ||
	    entry->key == KEY_REQUEST_ALLOW_WRITE;
}

/* Whether a source that is not ignored has an allow rule on requests. */
static bool
has_own_request_grant(const struct loader *ld)
{
	VEC_FOREACH(entry, &ld->entries)
		if (is_request_grant(entry) && !is_discovered_grant(entry))
			return true;
	return false;
}

/*
 * Whether a user's entry survives ignoreDiscoveredGrants.  A limit, a reviewer
 * or a parent proxy grants no access, and a project must not be able to remove
 * the user's by setting that key.  Nor do a mask and an allow rule on requests,
 * once the host that they imply is dropped, unless the rule adds to another.
 */
static bool
survives_ignore(
    const struct entry *entry, const struct entry *ignore, bool adds)
{
	const struct key_spec *spec = &keys_table[entry->key];

	if (entry->origin.source != SOURCE_USER)
		return false;
	if (spec->section == SECTION_LIMITS ||
	    (is_request_grant(entry) && !adds))
		return true;
	return ignore->origin.source < SOURCE_COMMAND_LINE &&
	    (entry->key == KEY_ENV_SET || entry->key == KEY_NPM_TOKENS ||
		spec->section == SECTION_TLS || spec->type == TYPE_MASKS ||
		is_request_grant(entry) ||
		(spec->type != TYPE_BOOL && !keys_is_list(spec)));
}

static void
apply_ignore_discovered(struct loader *ld, struct settings *s)
{
	struct entry ignore = { .value = "false" };
	size_t kept = 0;

	VEC_FOREACH(entry, &ld->entries)
		if (entry->key == KEY_IGNORE_DISCOVERED_GRANTS &&
		    !is_discovered_grant(entry))
			ignore = *entry;
	if (strcmp(ignore.value, "false") == 0)
		return;
	bool adds = has_own_request_grant(ld);
	VEC_FOREACH(entry, &ld->entries) {
		if (!is_discovered_grant(entry) ||
		    survives_ignore(entry, &ignore, adds)) {
			ld->entries.v[kept++] = *entry;
			continue;
		}
		if (entry->origin.source == SOURCE_USER &&
		    ignore.origin.source == SOURCE_PROJECT)
			VEC_PUSH(&s->dropped, *entry);
		msg_verbose("%s: ignoring %s %s: ignoreDiscoveredGrants",
		    entry->origin.file, settings_key_name(entry->key),
		    entry->text);
	}
	ld->entries.n = kept;
}

/*
 * Reports that one entry is overruled by another.  A flag gets a notice.  A
 * file's entry is shown only under --verbose and --print-policy, or it would be
 * repeated on every run.
 */
static void
report_overruled(
    struct loader *ld, const struct entry *lost, const struct entry *to)
{
	if (lost->origin.source == SOURCE_BUILTIN)
		return;

	autofree char *where = settings_origin(&lost->origin);
	autofree char *winner = settings_origin(&to->origin);
	autofree char *text =
	    xasprintf("%s: ignoring %s %s: overruled by %s in %s", where,
		settings_key_name(lost->key), lost->text,
		settings_key_name(to->key), winner);

	if (lost->origin.source == SOURCE_COMMAND_LINE || ld->request->notes)
		loader_notice(ld, lost->origin.file, "%s", text);
	else
		msg_verbose("%s", text);
}

/*
 * If the boolean lock has its stricter value, from the source least or a higher
 * one, drops the entries of grants that come from sources below the lock's.
 */
static void
apply_lock(struct loader *ld, struct settings *s, enum key lock,
    enum key grants, enum source least)
{
	const struct entry *by = settings_scalar(s, lock);
	struct entries *list = &s->lists[grants];
	size_t kept = 0;

	if (by == NULL || keys_is_grant(by) || by->origin.source < least)
		return;
	VEC_FOREACH(entry, list) {
		if (entry->origin.source >= by->origin.source)
			list->v[kept++] = *entry;
		else
			report_overruled(ld, entry, by);
	}
	list->n = kept;
}

typedef bool entry_test(const struct entry *, const struct entry *by);

/* Drops every entry, of any key, that the entry by overrules. */
static void
drop_overruled(struct loader *ld, struct settings *s, struct entry by,
    entry_test *overruled)
{
	for (enum key key = 0; key < KEY_COUNT; key++) {
		struct entries *list = &s->lists[key];
		size_t kept = 0;

		VEC_FOREACH(entry, list) {
			if (overruled(entry, &by))
				report_overruled(ld, entry, &by);
			else
				list->v[kept++] = *entry;
		}
		list->n = kept;
	}
}

static bool
is_lower_allow_rule(const struct entry *entry, const struct entry *by)
{
	return entry->from_rule && keys_is_grant(entry) &&
	    entry->origin.source < by->origin.source;
}

static bool
is_project_grant(const struct entry *entry, UNUSED const struct entry *by)
{
	return entry->origin.source == SOURCE_PROJECT && keys_is_grant(entry) &&
	    entry->key != KEY_COMMANDS_ALLOW &&
	    keys_table[entry->key].section != SECTION_LIMITS;
}

/*
 * In Claude Code's managed files, either of these keys also stops a project
 * from loosening the sandbox, trusted or not.
 */
static void
lock_projects(struct loader *ld, struct settings *s, enum key key)
{
	const struct entry *by = settings_scalar(s, key);

	if (by != NULL && by->origin.source == SOURCE_MANAGED &&
	    !keys_is_grant(by) &&
	    text_starts(by->origin.file, SOURCES_CLAUDE_MANAGED))
		drop_overruled(ld, s, *by, is_project_grant);
}

static void
apply_managed_locks(struct loader *ld, struct settings *s)
{
	static const enum key network[] = { KEY_ALLOWED_DOMAINS,
		KEY_REQUEST_ALLOW_READ, KEY_REQUEST_ALLOW_WRITE,
		KEY_HTTP_PROXY_PORT, KEY_SOCKS_PROXY_PORT };

	for (size_t i = 0; i < NITEMS(network); i++)
		apply_lock(ld, s, KEY_MANAGED_DOMAINS_ONLY, network[i],
		    SOURCE_MANAGED);
	apply_lock(
	    ld, s, KEY_MANAGED_READ_PATHS_ONLY, KEY_ALLOW_READ, SOURCE_MANAGED);
	if (settings_bool(s, KEY_MANAGED_RULES_ONLY))
		drop_overruled(ld, s,
		    *settings_scalar(s, KEY_MANAGED_RULES_ONLY),
		    is_lower_allow_rule);
	lock_projects(ld, s, KEY_MANAGED_DOMAINS_ONLY);
	lock_projects(ld, s, KEY_ALLOW_UNSANDBOXED_COMMANDS);
}

static bool
is_lower_disabled(const struct entry *entry, const struct entry *by)
{
	return entry->key == KEY_FILESYSTEM_DISABLED && keys_is_grant(entry) &&
	    entry->origin.source < by->origin.source;
}

static bool
is_lifted_denial(const struct entry *entry, const struct entry *by)
{
	return (entry->key == KEY_DENY_READ || entry->key == KEY_DENY_WRITE) &&
	    !entry->credential && entry->origin.source <= by->origin.source;
}

/* Adds an entry for "/", in its place among the sources. */
static void
grant_root(struct entries *list, enum key key, struct origin origin)
{
	struct entry root = { key, "filesystem.disabled", "/", .literal_len = 1,
		.origin = origin };
	size_t at = list->n;

	VEC_PUSH(list, root);
	for (; at > 0 && list->v[at - 1].origin.source > origin.source; at--)
		list->v[at] = list->v[at - 1];
	list->v[at] = root;
}

/*
 * Opens every file, except for credentials and what a higher source denies.
 * Once a managed file has any rule on files, only a managed file can do this.
 */
static void
disable_filesystem(struct loader *ld, struct settings *s)
{
	VEC_FOREACH(entry, &ld->entries) {
		if (entry->origin.source == SOURCE_MANAGED &&
		    keys_table[entry->key].section == SECTION_FILESYSTEM) {
			drop_overruled(ld, s, *entry, is_lower_disabled);
			break;
		}
	}
	if (!settings_bool(s, KEY_FILESYSTEM_DISABLED))
		return;

	struct entry by = *settings_scalar(s, KEY_FILESYSTEM_DISABLED);
	drop_overruled(ld, s, by, is_lifted_denial);
	grant_root(&s->lists[KEY_ALLOW_WRITE], KEY_ALLOW_WRITE, by.origin);
	grant_root(&s->lists[KEY_UNPROTECT], KEY_UNPROTECT, by.origin);
}

/* A denial that covers path, from the source least or a higher one, or NULL. */
static const struct entry *
find_denial(const struct entries *denials, enum source least, const char *path)
{
	for (size_t i = denials->n; i-- > 0;) {
		if (denials->v[i].origin.source < least)
			break;
		if (path_expand_covers(&denials->v[i], path))
			return &denials->v[i];
	}
	return NULL;
}

/*
 * Drops a grant that lies under a managed denyRead, unless it is managed too,
 * and a built-in grant under anyone else's denyRead.  Only names are compared:
 * the path policy deals with symlinks.
 */
static void
drop_denied_grants(struct loader *ld, struct settings *s, enum key grants)
{
	struct entries *list = &s->lists[grants];
	size_t kept = 0;

	VEC_FOREACH(entry, list) {
		enum source source = entry->origin.source;
		const struct entry *denial = source == SOURCE_MANAGED ?
		    NULL :
		    find_denial(&s->lists[KEY_DENY_READ],
			source == SOURCE_BUILTIN ? SOURCE_USER : SOURCE_MANAGED,
			entry->value);

		if (denial == NULL)
			list->v[kept++] = *entry;
		else
			report_overruled(ld, entry, denial);
	}
	list->n = kept;
}

static void
report_overruled_flags(struct loader *ld, const struct settings *s)
{
	for (enum key key = 0; key < KEY_COUNT; key++) {
		const struct entry *winner = settings_scalar(s, key);

		if (keys_is_list(&keys_table[key]) || winner == NULL ||
		    winner->origin.source != SOURCE_MANAGED)
			continue;
		VEC_FOREACH(entry, &s->lists[key])
			if (entry->origin.source == SOURCE_COMMAND_LINE &&
			    strcmp(entry->value, winner->value) != 0)
				report_overruled(ld, entry, winner);
	}
}

static void
push_front(struct entries *list, struct entry entry)
{
	VEC_PUSH(list, entry);
	memmove(list->v + 1, list->v, (list->n - 1) * sizeof(entry));
	list->v[0] = entry;
}

/*
 * Adds a denyRead for each settings file that holds a parent proxy's password.
 */
static void
hide_passwords(struct loader *ld, struct settings *s, enum key key)
{
	const char *done = NULL;

	VEC_FOREACH(entry, &s->lists[key]) {
		if (strchr(entry->value, '@') == NULL ||
		    entry->origin.file == done)
			continue;
		done = entry->origin.file;
		autofree char *joined = path_join(ld->context->cwd, done);
		const char *path = loader_own(ld, path_clean(joined));
		const char *real = loader_own(ld, path_resolve(joined));

		if (strv_has(&ld->files, real))
			path = real;
		if (strv_has(&ld->files, path))
			push_front(&s->lists[KEY_DENY_READ],
			    (struct entry){ KEY_DENY_READ, path, path,
				.literal_len = strlen(path),
				.origin.file = "a parentProxy password" });
	}
}

/*
 * When the whole home directory is hidden, drops the default profile's
 * allowRead entries, such as the public SSH files.  Under privateHome, the
 * toolchains on PATH take their place.
 */
static void
adjust_builtin_reads(struct loader *ld, struct settings *s)
{
	struct entries *list = &s->lists[KEY_ALLOW_READ], wanted = { 0 };

	if (!settings_bool(s, KEY_BLOCK_READS_OUTSIDE)) {
		if (!settings_bool(s, KEY_PRIVATE_HOME))
			return;
		toolchains_add(ld, &s->lists[KEY_DENY_READ], &wanted);
	}
	VEC_FOREACH(entry, list)
		if (entry->origin.source != SOURCE_BUILTIN)
			VEC_PUSH(&wanted, *entry);
	free(list->v);
	*list = wanted;
}

/*
 * A managed allowUnsandboxedCommands = false also forbids running without a
 * sandbox where none is available.
 */
static void
imply_fail_if_unavailable(struct settings *s)
{
	const struct entry *by =
	    settings_scalar(s, KEY_ALLOW_UNSANDBOXED_COMMANDS);

	if (by != NULL && by->origin.source == SOURCE_MANAGED &&
	    !keys_is_grant(by))
		VEC_PUSH(&s->lists[KEY_FAIL_IF_UNAVAILABLE],
		    (struct entry){ KEY_FAIL_IF_UNAVAILABLE, "true", "true",
			.origin = by->origin });
}

int
merge_loader(struct loader *ld, struct settings *s)
{
	s->features = ld->request->features;
	apply_ignore_discovered(ld, s);
	if (trust_filter(ld) < 0)
		return -1;
	VEC_FOREACH(entry, &ld->entries)
		VEC_PUSH(&s->lists[entry->key], *entry);

	imply_fail_if_unavailable(s);
	disable_filesystem(ld, s);
	hide_passwords(ld, s, KEY_PARENT_PROXY_HTTP);
	hide_passwords(ld, s, KEY_PARENT_PROXY_HTTPS);
	adjust_builtin_reads(ld, s);

	apply_lock(ld, s, KEY_ALLOW_UNSANDBOXED_COMMANDS, KEY_EXCLUDED_COMMANDS,
	    SOURCE_COMMAND_LINE);
	apply_lock(
	    ld, s, KEY_READ_ONLY_PROJECT, KEY_ALLOW_WRITE, SOURCE_COMMAND_LINE);
	apply_managed_locks(ld, s);
	drop_denied_grants(ld, s, KEY_ALLOW_READ);
	drop_denied_grants(ld, s, KEY_ALLOW_WRITE);
	report_overruled_flags(ld, s);
	return 0;
}
