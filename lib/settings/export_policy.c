#include <inttypes.h>
#include <string.h>
#include <unistd.h>

#include "settings/export.h"
#include "settings/keys.h"
#include "settings/masks.h"
#include "settings/merge.h"
#include "settings/request_rules.h"
#include "settings/tool_caches.h"
#include "settings/trim.h"
#include "util/text.h"

static json_t *
checked(json_t *value)
{
	if (value == NULL)
		alloc_failed();
	return value;
}

/* Sets a member of object, and takes ownership of value. */
static void
put(json_t *object, const char *name, json_t *value)
{
	json_t *key = text_json(name);

	if (json_object_set_new(object, json_string_value(key), value) < 0)
		alloc_failed();
	json_decref(key);
}

/* Returns the items as a sorted JSON array, and frees them. */
static json_t *
sorted_array(struct strv *items)
{
	json_t *array = checked(json_array());

	strv_sort(items);
	for (size_t i = 0; i < items->n; i++)
		if (json_array_append_new(array, text_json(items->v[i])) < 0)
			alloc_failed();
	strv_free(items);
	return array;
}

/*
 * Leaves out a built-in denyRead of a settings file or of an allowWrite path.
 * Loaded from the exported file, it would count as the user's own rule and
 * override the allowWrite.  Every run adds it again anyway.
 */
static bool
is_left_out(const struct settings *s, const struct entry *entry)
{
	/* The user's own cache would be named when it is missing. */
	if (entry->key == KEY_CACHES)
		return entry->origin.source == SOURCE_BUILTIN;
	if (entry->key != KEY_DENY_READ ||
	    entry->origin.source != SOURCE_BUILTIN)
		return false;
	VEC_FOREACH(grant, settings_list(s, KEY_ALLOW_WRITE))
		if (strcmp(grant->value, entry->value) == 0)
			return true;
	return strv_has(settings_files(s), entry->value);
}

/* The text that would load as this entry. */
static char *
format_entry(const struct entry *entry)
{
	enum type type = keys_table[entry->key].type;
	autofree char *trimmed = trim_string(entry->value);

	if (type == TYPE_RULES)
		return xasprintf("Bash(%s)", trimmed);
	if (type != TYPE_PATHS)
		return TAKE(trimmed);
	/*
	 * A final slash protects a final space from trimming, and tells
	 * allowWrite to create a missing directory.
	 */
	if (strcmp(trimmed, entry->value) != 0 ||
	    (entry->key == KEY_ALLOW_WRITE && entry->directory &&
		!strpbrk(entry->value + entry->literal_len, "*?[") &&
		access(entry->value, F_OK) < 0))
		return xasprintf("%s/", entry->value);
	return TAKE(trimmed);
}

static json_t *
export_list(const struct settings *s, enum key key)
{
	autostrv struct strv literals = { 0 };
	struct strv items = { 0 };

	VEC_FOREACH(entry, settings_list(s, key))
		if (!is_left_out(s, entry) && !masks_imply(s, entry) &&
		    !(entry->implied && key == KEY_ALLOWED_DOMAINS))
			strv_push(entry->literal ? &literals : &items,
			    entry->literal ? xstrdup(entry->value) :
					     format_entry(entry));

	json_t *array = sorted_array(&items);
	strv_sort(&literals);
	VEC_FOREACH(path, &literals)
		if (json_array_append_new(array,
			json_pack("{so sb}", "path", text_json(*path),
			    "literal", true)) < 0)
			alloc_failed();
	return array;
}

static json_t *
export_each(const struct entries *list, json_t *export(const struct entry *))
{
	json_t *array = checked(json_array());

	VEC_FOREACH(entry, list)
		if (json_array_append_new(array, export(entry)) < 0)
			alloc_failed();
	return array;
}

static json_t *
export_map(const struct entries *list)
{
	json_t *map = checked(json_object());

	/* As the user's own, it would move a cache that has a layer. */
	VEC_FOREACH(entry, list)
		if (entry->origin.source != SOURCE_BUILTIN ||
		    tool_caches_find(entry) == NULL)
			put(map, entry->value, text_json(entry->detail));
	return map;
}

static int
by_detail(const void *a, const void *b)
{
	return strcmp(((const struct entry *)a)->detail,
	    ((const struct entry *)b)->detail);
}

static json_t *
export_violations(const struct entries *list)
{
	json_t *map = checked(json_object());
	struct strv targets = { 0 };

	if (list->n == 0)
		return map;
	autofree struct entry *all = xcalloc(list->n, sizeof(*all));
	memcpy(all, list->v, list->n * sizeof(*all));
	qsort(all, list->n, sizeof(*all), by_detail);
	for (size_t i = 0; i < list->n; i++) {
		strv_add(&targets, all[i].value);
		if (i + 1 == list->n || by_detail(&all[i], &all[i + 1]) != 0)
			put(map, all[i].detail, sorted_array(&targets));
	}
	return map;
}

static json_t *
export_duration(int64_t ms)
{
	autofree char *text = ms % 1000 ? xasprintf("%" PRId64 "ms", ms) :
					  xasprintf("%" PRId64 "s", ms / 1000);

	return text_json(text);
}

/* Returns NULL for a scalar that is not set. */
static json_t *
export_key(const struct settings *s, const struct key_spec *spec)
{
	enum key key = spec->key;

	if (spec->type == TYPE_VIOLATIONS)
		return export_violations(settings_list(s, key));
	if (spec->type == TYPE_REQUESTS)
		return export_each(settings_list(s, key), request_rules_export);
	if (spec->type == TYPE_MASKS)
		return export_each(settings_list(s, key), masks_export);
	/* Left out, so that the result can serve as a project's file. */
	if (spec->section == SECTION_CREDENTIALS && !settings_scalar(s, key))
		return NULL;
	if (keys_is_map(spec))
		return export_map(settings_list(s, key));
	if (keys_is_list(spec))
		return export_list(s, key);
	if (spec->type == TYPE_BOOL)
		return json_boolean(settings_bool(s, key));
	if (settings_string(s, key) == NULL)
		return NULL;
	if (spec->type == TYPE_DURATION)
		return export_duration(settings_number(s, key));
	if (spec->type >= TYPE_PORT)
		return checked(json_integer(settings_number(s, key)));
	return text_json(settings_string(s, key));
}

static bool
is_used(const struct settings *s, enum section section)
{
	for (enum key key = 0; key < KEY_COUNT; key++)
		if (keys_table[key].section == section &&
		    settings_scalar(s, key))
			return true;
	return false;
}

/* Returns NULL if the section would be empty. */
static json_t *
export_section(const struct settings *s, enum section section)
{
	json_t *object = checked(json_object());

	for (const struct key_spec *spec = keys_table; spec->name; spec++) {
		json_t *value = NULL;

		/* That section means something by being there. */
		if (spec->opens == SECTION_TLS && !is_used(s, SECTION_TLS))
			continue;
		if (spec->section != section || (spec->flags & KEY_ALIAS) ||
		    ((spec->flags & KEY_MACOS) && !s->features.macos_keys))
			continue;
		if (spec->type == TYPE_SECTION)
			value = export_section(s, spec->opens);
		else if (spec->key != KEY_COUNT)
			value = export_key(s, spec);
		if (value != NULL)
			put(object, spec->name, value);
	}
	if (json_object_size(object) == 0)
		json_decref(TAKE(object));
	return object;
}

/* filesystem.disabled lifts a plain denyRead, but not a credential's. */
static void
add_credential_files(const struct settings *s, json_t *sandbox)
{
	struct strv files = { 0 };

	VEC_FOREACH(entry, settings_list(s, KEY_DENY_READ))
		if (entry->credential &&
		    entry->origin.source != SOURCE_BUILTIN &&
		    !masks_imply(s, entry))
			strv_push(&files, format_entry(entry));
	if (files.n > 0)
		put(json_object_get(sandbox, "credentials"), "files",
		    sorted_array(&files));
}

json_t *
export_policy(const struct settings *s)
{
	json_t *all = export_section(s, SECTION_TOP);

	if (settings_bool(s, KEY_FILESYSTEM_DISABLED))
		add_credential_files(s, json_object_get(all, "sandbox"));
	return all;
}
