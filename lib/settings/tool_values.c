#include <string.h>
#include <unistd.h>

#include "settings/tool_caches.h"
#include "settings/tool_values.h"
#include "syntax/redact_text.h"
#include "util/file.h"
#include "util/path.h"
#include "util/text.h"

#define FILE_MAX (256 << 10)

static void
add_place(struct strv *paths, const char *path)
{
	if (access(path, R_OK) == 0 && !strv_has(paths, path))
		strv_add(paths, path);
}

void
tool_values_places(
    const struct context *context, const char *name, struct strv *paths)
{
	bool one_place = *name == '/' || text_skip(&name, "~/");
	autofree char *dir = xstrdup(one_place ? "" : context->start_dir);
	autofree char *own = tool_caches_follow(context, name);

	for (char *slash; (slash = strrchr(dir, '/')) != NULL; *slash = '\0') {
		autofree char *path = path_join(dir, name);

		if (strcmp(dir, context->home) != 0)
			add_place(paths, path);
	}
	add_place(paths, own);
}

void
tool_values_text(const char *path, struct buf *text)
{
	struct error ignored;

	file_read(path, FILE_MAX, text, &ignored);
}

void
tool_values_read(const char *path, enum redact_syntax syntax, const char *keys,
    struct strv *values)
{
	autostrv struct strv written = { 0 };
	struct redaction r = { syntax, keys, .values = &written };
	autobuf struct buf text = { 0 };

	tool_values_text(path, &text);
	if (text.len > 0)
		redact(&r, buf_str(&text));
	buf_free(&r.copy);
	VEC_FOREACH(value, &written) {
		autofree char *quoted =
		    redact_text_trim(*value, strlen(*value));

		strv_push(values, redact_text_unquote(quoted));
	}
}
