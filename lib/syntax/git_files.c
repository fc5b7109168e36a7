#include <string.h>

#include "syntax/git_files.h"
#include "util/text.h"

/* To git, a newline before the last character is part of the path. */
const char *
git_files_pointer(struct buf *text, const char *prefix)
{
	while (
	    text->len > 0 && strchr("\r\n", text->data[text->len - 1]) != NULL)
		buf_resize(text, text->len - 1);
	if (text->len <= strlen(prefix) || !text_starts(text->data, prefix))
		return NULL;
	return text->data + strlen(prefix);
}

void
git_files_add_exclusion(struct buf *text, const char *path)
{
	buf_addc(text, '\n');
	for (; *path != '\0'; path++) {
		if (strchr("\\*?[ ", *path) != NULL)
			buf_addc(text, '\\');
		buf_addc(text, strchr("\r\n", *path) ? '?' : *path);
	}
}
