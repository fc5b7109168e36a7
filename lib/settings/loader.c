#include <sys/stat.h>

#include <string.h>
#include <unistd.h>

#include "settings/loader.h"
#include "settings/notices.h"
#include "util/path.h"

#define NOTICES_MAX 20

void
loader_free(struct loader *ld)
{
	free(ld->entries.v);
	strv_free(&ld->strings);
	strv_free(&ld->files);
	strv_free(&ld->profiles);
	strv_free(&ld->notices);
	strv_free(&ld->notice_files);
}

const char *
loader_own(struct loader *ld, char *s)
{
	strv_push(&ld->strings, s);
	return s;
}

int
loader_check_searchable(struct loader *ld, const char *path)
{
	autofree char *dir = path_resolve(path);
	struct stat st;

	while (lstat(dir, &st) < 0) {
		autofree char *child = dir;

		if (child[1] == '\0')
			return 0;
		dir = path_parent(child);
	}
	if (st.st_uid != ld->context->uid || access(dir, X_OK) == 0)
		return 0;
	return error_set(ld->err,
	    "cannot look for %s: your directory %s is closed (fix: chmod u+x)",
	    path, dir);
}

void
loader_notice(struct loader *ld, const char *file, const char *format, ...)
{
	va_list ap;

	va_start(ap, format);
	autofree char *text = xvasprintf(format, ap);
	va_end(ap);
	if (strv_has(&ld->notices, text))
		return;
	/* For each file, or a project could crowd out those on later ones. */
	size_t count = 0;
	VEC_FOREACH(each, &ld->notice_files)
		count += strcmp(*each, file) == 0;
	if (count == NOTICES_MAX) {
		ld->cut_file = ld->notices.n - 1;
		ld->notices_cut++;
		return;
	}
	strv_push(&ld->notices, TAKE(text));
	strv_add(&ld->notice_files, file);
}

void
loader_print_notices(const struct loader *ld)
{
	for (size_t i = 0; i < ld->notices.n; i++)
		notices_add(ld->notice_files.v[i], "%s", ld->notices.v[i]);
	if (ld->notices_cut > 0)
		notices_add(ld->notice_files.v[ld->cut_file],
		    "and %zu more notices about settings", ld->notices_cut);
}
