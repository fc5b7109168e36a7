#include <sys/stat.h>

#include <inttypes.h>
#include <string.h>

#include "named/outline.h"
#include "policy/fs/git_tracked.h"
#include "policy/net/forwards.h"
#include "util/path.h"

/* Not a class: each command applies such a key itself, or sends it along. */
#define OWN ' '

struct key_class {
	char class;  /* 0 stands for LINE_FIXED, which is safe for any key */
	bool on_off; /* the line is there when the key is true */
};

static const struct key_class classes[KEY_COUNT] = {
	[KEY_ALLOW_WRITE] = { LINE_GRANT, false },
	[KEY_ALLOW_READ] = { LINE_GRANT, false },
	[KEY_ALLOW_DEVICES] = { LINE_GRANT, false },
	[KEY_UNPROTECT] = { LINE_GRANT, false },
	[KEY_ALLOW_UNIX_SOCKETS] = { LINE_GRANT, false },
	[KEY_ALLOW_MACH_LOOKUP] = { LINE_GRANT, false },
	[KEY_ALLOW_LOCAL_PORTS] = { LINE_GRANT, false },
	[KEY_ALLOW_GIT_CONFIG] = { LINE_GRANT, true },
	[KEY_ALLOW_ALL_UNIX_SOCKETS] = { LINE_GRANT, true },
	[KEY_ALLOW_LOCAL_BINDING] = { LINE_GRANT, true },
	[KEY_ALLOW_APPLE_EVENTS] = { LINE_GRANT, true },
	[KEY_WEAKER_NETWORK_ISOLATION] = { LINE_GRANT, true },
	/* One process can read another's variables from /proc. */
	[KEY_ENV_KEEP] = { LINE_GRANT, false },
	[KEY_ENV_UNSET] = { LINE_DENIAL, false },

	[KEY_DENY_WRITE] = { LINE_DENIAL, false },
	[KEY_DENY_READ] = { LINE_DENIAL, false },
	[KEY_MANAGED_READ_PATHS_ONLY] = { LINE_DENIAL, true },
	[KEY_READ_ONLY_PROJECT] = { LINE_DENIAL, true },
	[KEY_READ_ONLY_GIT] = { LINE_DENIAL, true },
	[KEY_BLOCK_READS_OUTSIDE] = { LINE_DENIAL, true },

	[KEY_FAIL_IF_UNAVAILABLE] = { OWN, false },
	[KEY_ALLOW_UNSANDBOXED_COMMANDS] = { OWN, false },
	[KEY_EXCLUDED_COMMANDS] = { OWN, false },
	[KEY_AUTO_ALLOW] = { OWN, false },
	[KEY_IGNORE_VIOLATIONS] = { OWN, false },
	[KEY_EXPLAIN] = { OWN, false },
	[KEY_REVIEWER] = { OWN, false },
	[KEY_IGNORE_DISCOVERED_GRANTS] = { OWN, false },
	[KEY_ALLOWED_DOMAINS] = { OWN, false },
	[KEY_DENIED_DOMAINS] = { OWN, false },
	[KEY_DENIED_DOMAIN_REASONS] = { OWN, false },
	[KEY_DENIED_RESOLVED_ADDRESSES] = { OWN, false },
	[KEY_STRICT_ALLOWLIST] = { OWN, false },
	[KEY_MANAGED_DOMAINS_ONLY] = { OWN, false },
	[KEY_PUBLISH] = { OWN, false },
	[KEY_ENV_SET] = { OWN, false },
	[KEY_TIMEOUT] = { OWN, false },
	[KEY_MEMORY] = { OWN, false },
	[KEY_PROCESSES] = { OWN, false },
	[KEY_FILE_SIZE] = { OWN, false },
	[KEY_FILESYSTEM_DISABLED] = { OWN, false },
	[KEY_MANAGED_RULES_ONLY] = { OWN, false },
	[KEY_COMMANDS_ALLOW] = { OWN, false },
	[KEY_COMMANDS_ASK] = { OWN, false },
	[KEY_COMMANDS_DENY] = { OWN, false },
};

static void
add_key(const struct settings *settings, enum key key, struct strv *lines)
{
	const struct entries *entries = settings_list(settings, key);
	int class = classes[key].class ? classes[key].class : LINE_FIXED;
	const char *name = settings_key_name(key);

	if (class == OWN)
		return;
	if (classes[key].on_off) {
		if (settings_bool(settings, key))
			strv_push(lines, xasprintf("%c%s", class, name));
		return;
	}
	/* A rule's source decides its precedence, and a scalar's order too. */
	for (size_t i = 0; i < entries->n; i++) {
		const struct entry *entry = &entries->v[i];

		strv_push(lines,
		    xasprintf("%c%s %zu %d%s %zu:%s %s", class, name,
			class == LINE_FIXED ? i : 0, entry->origin.source,
			entry->once ? " once" : "", strlen(entry->value),
			entry->value, entry->detail ? entry->detail : ""));
	}
}

static void
add_network(const struct policy *policy, struct strv *lines)
{
	struct forwards forwards = forwards_of(policy->hosts);

	for (size_t i = 0; i < forwards.n; i++)
		strv_push(
		    lines, xasprintf("%c%u", LINE_FORWARD, forwards.v[i]));
	VEC_FOREACH(entry, settings_list(policy->settings, KEY_PUBLISH))
		strv_push(lines, xasprintf("%c%s", LINE_PUBLISH, entry->value));
}

/* A mount stays with its inode, so a directory made anew needs a new one. */
static void
add_opening(
    struct strv *lines, int access, const char *path, const char *source)
{
	struct stat st = { 0 };

	lstat(source ? source : path, &st);
	strv_push(lines,
	    xasprintf("%c%d %ju %ju %s", LINE_OPENING, access,
		(uintmax_t)st.st_dev, (uintmax_t)st.st_ino, path));
}

static void
add_region(const struct policy *policy, const struct region *region,
    bool by_name, struct strv *lines)
{
	autofree char *parent = path_parent(region->path);
	enum access outer = paths_region(policy->paths, parent)->access;
	int class =
	    region->access == ACCESS_NONE ? LINE_HIDDEN : LINE_READ_ONLY;
	bool restricts =
	    region->access < outer && region->access <= ACCESS_READ;
	bool unmounted = region->unmounted || region->kind == KIND_MISSING;

	/* An overlay of held files would cover a mount that came later. */
	if (restricts && !unmounted && outer == ACCESS_READ &&
	    paths_in_writable_tree(policy->paths, parent))
		strv_push(lines,
		    xasprintf("%cdenyRead %s", LINE_NESTED, region->path));
	if (unmounted && !by_name) {
		if (outer == ACCESS_WRITE && restricts &&
		    paths_layout(policy->paths)->guarded)
			strv_push(lines,
			    xasprintf("%c%s", LINE_GUARDED, region->path));
	} else if (!restricts)
		add_opening(
		    lines, region->access, region->path, region->source);
	else if (by_name)
		strv_push(lines,
		    xasprintf("%c%c%s", LINE_NEEDED, class, region->path));
	else
		strv_push(lines, xasprintf("%c%s", class, region->path));
}

static void
add_tracked(const struct policy *policy, struct strv *lines)
{
	autoindex struct index_copy index = { 0 };

	VEC_FOREACH(region, &paths_layout(policy->paths)->regions)
		if (region->access == ACCESS_NONE &&
		    region->kind != KIND_MISSING &&
		    path_within(region->path, policy->context->project) &&
		    git_tracked_file_in(&index, region->path) != GIT_UNTRACKED)
			strv_push(lines,
			    xasprintf("%c%s", LINE_TRACKED, region->path));
}

static void
add_layout(const struct policy *policy, bool by_name, struct strv *lines)
{
	const struct layout *layout = paths_layout(policy->paths);

	VEC_FOREACH(region, &layout->regions)
		add_region(policy, region, by_name, lines);
	if (layout->guarded)
		add_tracked(policy, lines);
	VEC_FOREACH(socket, &layout->sockets)
		add_opening(lines, -1, *socket, NULL);
	VEC_FOREACH(device, &layout->devices)
		add_opening(lines, -2, *device, NULL);
	VEC_FOREACH(pin, &layout->pins)
		if (!layout->guarded)
			strv_push(
			    lines, xasprintf("%cpin %s", LINE_NEEDED, *pin));
	VEC_FOREACH(placeholder, &layout->placeholders)
		strv_push(lines,
		    xasprintf("%cfree %s", LINE_NEEDED, placeholder->path));
	VEC_FOREACH(override, &layout->overrides)
		strv_push(lines,
		    xasprintf("%cfile %s %s", LINE_NEEDED, override->path,
			override->content));
}

void
outline_describe(const struct sandbox *sandbox, struct strv *lines)
{
	const struct policy *policy = sandbox->policy;
	const struct features *features = sandbox->backend->features;

	if (sandbox->explain && features->explains)
		strv_push(lines, xasprintf("%cexplain", LINE_NEEDED));
	for (enum key key = 0; key < KEY_COUNT; key++)
		add_key(policy->settings, key, lines);
	strv_push(lines,
	    xasprintf("%c--project %s", LINE_GRANT, policy->context->cwd));
	strv_push(
	    lines, xasprintf("%cHOME %s", LINE_FIXED, policy->context->home));
	secrets_describe(policy->secrets, LINE_FIXED, lines);
	VEC_FOREACH(copy, &policy->masked_files)
		strv_push(lines,
		    xasprintf("%cfile %s %s", LINE_NEEDED, copy->path,
			copy->content));
	add_network(policy, lines);
	add_layout(policy, features->rules_by_name, lines);
	strv_sort(lines);
}

/* Steps through both sets, which are sorted, from a->v[*i] and b->v[*j]. */
static const char *
next_extra(const struct strv *a, const struct strv *b, enum line_class class,
    size_t *i, size_t *j)
{
	while (*i < a->n) {
		const char *line = a->v[(*i)++];
		int order = 1;

		if (line[0] != (char)class)
			continue;
		while (*j < b->n && (order = strcmp(b->v[*j], line)) < 0)
			++*j;
		if (order != 0)
			return line;
	}
	return NULL;
}

const char *
outline_extra(const struct strv *a, const struct strv *b, enum line_class class)
{
	size_t i = 0, j = 0;

	return next_extra(a, b, class, &i, &j);
}

void
outline_list_extra(const struct strv *a, const struct strv *b,
    enum line_class class, struct strv *out)
{
	size_t i = 0, j = 0;
	const char *line;

	while ((line = next_extra(a, b, class, &i, &j)) != NULL)
		strv_add(out, line + 1);
}

const char *
outline_difference(
    const struct strv *a, const struct strv *b, enum line_class class)
{
	const char *line = outline_extra(a, b, class);

	return line ? line : outline_extra(b, a, class);
}

const char *
outline_wider(const struct strv *old, const struct strv *new)
{
	const char *line = outline_extra(old, new, LINE_GRANT);

	if (line == NULL)
		line = outline_extra(new, old, LINE_DENIAL);
	return line ? line : outline_extra(new, old, LINE_NESTED);
}

bool
outline_fit(
    const struct strv *old, const struct paths *paths, const struct strv *new)
{
	autostrv struct strv guarded = { 0 };

	outline_list_extra(new, old, LINE_GUARDED, &guarded);
	VEC_FOREACH(path, &guarded)
		if (paths == NULL || paths_write(paths, *path).allowed)
			return false;
	return outline_difference(old, new, LINE_GRANT) == NULL &&
	    outline_difference(old, new, LINE_DENIAL) == NULL &&
	    outline_difference(old, new, LINE_OPENING) == NULL &&
	    outline_extra(old, new, LINE_TRACKED) == NULL &&
	    outline_extra(new, old, LINE_NESTED) == NULL &&
	    outline_extra(new, old, LINE_NEEDED) == NULL;
}

char *
outline_setting(const char *line)
{
	return xstrndup(line + 1, strcspn(line + 1, " "));
}
