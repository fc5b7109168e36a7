#include <string.h>

#include "syntax/redact.h"

/* Whatever comes before it, a token on a line of its own is never copied. */
int
LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	autofree char *start = xstrndup((const char *)data, size);
	autofree char *text = xasprintf("%s\n\nt=hunter2\n", start);

	for (int syntax = 0; syntax <= REDACT_BUNDLER; syntax++) {
		struct redaction r = { syntax, "a *.a",
			.keeps_references = true, .conda = size % 2 };

		redact(&r, text);
		if (syntax == REDACT_NPMRC &&
		    strstr(start, "hunter2") == NULL &&
		    strstr(buf_str(&r.copy), "hunter2") != NULL)
			abort();
		buf_free(&r.copy);
	}
	return 0;
}
