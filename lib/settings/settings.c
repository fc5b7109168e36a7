#include <string.h>

#include "settings/keys.h"
#include "settings/merge.h"
#include "settings/sources.h"

struct settings *
settings_load(const struct context *context, const struct request *request,
    struct error *err)
{
	struct loader ld = { context, request, .err = err };
	struct settings *s = xcalloc(1, sizeof(*s));

	if (sources_load(&ld) < 0 || merge_loader(&ld, s) < 0) {
		settings_free(TAKE(s));
	} else {
		loader_print_notices(&ld);
		s->strings = ld.strings;
		s->files = ld.files;
		ld.strings = ld.files = (struct strv){ 0 };
	}
	loader_free(&ld);
	return s;
}

void
settings_free(struct settings *s)
{
	if (s == NULL)
		return;
	for (size_t i = 0; i < NITEMS(s->lists); i++)
		free(s->lists[i].v);
	free(s->dropped.v);
	strv_free(&s->strings);
	strv_free(&s->files);
	free(s);
}

const struct entries *
settings_dropped(const struct settings *s)
{
	return &s->dropped;
}

bool
settings_was_wanted(const struct settings *s, enum key key)
{
	const struct entry *by = settings_scalar(s, key);
	bool wanted = false;

	if (by != NULL && by->origin.source != SOURCE_PROJECT &&
	    by->origin.source != SOURCE_BUILTIN)
		return settings_bool(s, key);
	VEC_FOREACH(entry, &s->lists[key])
		wanted |= strcmp(entry->value, "true") == 0;
	VEC_FOREACH(entry, &s->dropped)
		wanted |= entry->key == key;
	return wanted;
}

const struct entries *
settings_list(const struct settings *s, enum key key)
{
	return &s->lists[key];
}

const struct entry *
settings_scalar(const struct settings *s, enum key key)
{
	const struct entries *list = &s->lists[key];

	return list->n > 0 ? &list->v[list->n - 1] : NULL;
}

const char *
settings_string(const struct settings *s, enum key key)
{
	const struct entry *entry = settings_scalar(s, key);

	return entry ? entry->value : keys_table[key].default_value;
}

bool
settings_bool(const struct settings *s, enum key key)
{
	const char *value = settings_string(s, key);

	return value != NULL && strcmp(value, "true") == 0;
}

int64_t
settings_number(const struct settings *s, enum key key)
{
	const char *value = settings_string(s, key);

	return value ? strtoll(value, NULL, 10) : 0;
}

const struct strv *
settings_files(const struct settings *s)
{
	return &s->files;
}

const char *
settings_key_name(enum key key)
{
	return keys_table[key].name;
}

char *
settings_origin(const struct origin *origin)
{
	return origin->line > 0 ?
	    xasprintf("%s:%d", origin->file, origin->line) :
	    xstrdup(origin->file);
}

void
settings_set_features(struct settings *s, const struct features *features)
{
	s->features = *features;
}
