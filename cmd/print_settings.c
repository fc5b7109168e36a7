/* --print-policy, --print-schema and --list-profiles. */
#include <stdio.h>
#include <string.h>

#include "modes.h"
#include "policy/fs/tool_settings.h"
#include "settings/export.h"
#include "settings/merge.h"
#include "settings/profiles.h"
#include "syntax/glob.h"
#include "util/msg.h"
#include "util/path.h"
#include "util/status.h"
#include "util/text.h"

static int
print_json(json_t *value)
{
	int result = json_dumpf(value, stdout, JSON_INDENT(2) | JSON_SORT_KEYS);

	json_decref(value);
	if (result == 0 && putchar('\n') != EOF && fflush(stdout) == 0)
		return 0;
	msg_error("cannot write to standard output");
	return STATUS_ERROR;
}

static void
note_unanchored(const struct settings *settings)
{
	static const enum key lists[] = { KEY_ALLOW_WRITE, KEY_DENY_WRITE,
		KEY_ALLOW_READ, KEY_DENY_READ };

	for (size_t i = 0; i < NITEMS(lists); i++)
		VEC_FOREACH(entry, settings_list(settings, lists[i]))
			if (glob_is_unanchored(
				entry->value, entry->literal_len))
				msg_notice(
				    "%s %s has no literal start, so it is "
				    "matched under the writable "
				    "directories only",
				    settings_key_name(lists[i]), entry->value);
}

static bool
hides_tool_settings(const struct context *context, const struct entry *denial)
{
	for (const struct tool_settings *tool = tool_settings_table;
	     tool->path != NULL; tool++) {
		autofree char *path = path_join(context->home, tool->path);

		if (path_within(path, denial->value))
			return true;
	}
	return false;
}

/*
 * Loaded as the user's own, a built-in denial of a tool's settings would keep
 * the copy from being shown.  Every run adds it again anyway.
 */
static void
leave_out_copies(const struct context *context, struct settings *settings)
{
	struct entries *denials = &settings->lists[KEY_DENY_READ];
	size_t kept = 0;

	VEC_FOREACH(entry, denials)
		if (entry->origin.source != SOURCE_BUILTIN ||
		    !hides_tool_settings(context, entry))
			denials->v[kept++] = *entry;
	denials->n = kept;
}

int
mode_print_policy(const struct context *context, const struct options *options)
{
	struct request request = options->request;
	struct error err;

	request.notes = true;
	struct settings *settings = settings_load(context, &request, &err);
	if (settings == NULL) {
		msg_error("%s", err.text);
		return STATUS_ERROR;
	}
	if (!request.features.macos_keys)
		note_unanchored(settings);
	leave_out_copies(context, settings);
	int status = print_json(export_policy(settings));
	settings_free(settings);
	return status;
}

int
mode_print_schema(
    UNUSED const struct context *context, UNUSED const struct options *options)
{
	return print_json(export_schema());
}

static void
print_profile(struct loader *loader, const char *name, int width)
{
	struct reader r = { loader,
		{ SOURCE_COMMAND_LINE, "--list-profiles", 0 }, .column = 0 };
	autobuf struct buf line = { 0 }, shown = { 0 };

	buf_printf(&line, "%-*s", width, name);
	if (profiles_read(&r, name) < 0)
		buf_printf(&line, "  cannot be used: %s", loader->err->text);
	else if (r.origin.file[0] == '/')
		buf_printf(&line, "  %s%s(%s)",
		    r.description ? r.description : "",
		    r.description ? " " : "", r.origin.file);
	else if (r.description != NULL)
		buf_printf(&line, "  %s", r.description);
	text_escape(&shown, line.data, line.len);
	puts(buf_str(&shown));
	reader_free(&r);
}

int
mode_list_profiles(const struct context *context, const struct options *options)
{
	struct error err;
	struct loader loader = { context, &options->request, .err = &err };
	autostrv struct strv names = { 0 };
	size_t width = 0;

	profiles_names(context, &names);
	for (size_t i = 0; i < names.n; i++)
		if (strlen(names.v[i]) > width)
			width = strlen(names.v[i]);
	for (size_t i = 0; i < names.n; i++)
		print_profile(&loader, names.v[i], (int)width);
	loader_free(&loader);
	return 0;
}
