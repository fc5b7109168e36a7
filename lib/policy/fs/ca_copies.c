#include <string.h>

#include "policy/fs/ca_copies.h"
#include "policy/fs/redacted_copy.h"
#include "syntax/pem.h"
#include "syntax/redact_text.h"
#include "util/file.h"
#include "util/path.h"

#define FILE_MAX (4 << 20)

/* The file may hold a key as well. */
static void
read_certificates(const char *path, struct buf *out)
{
	autobuf struct buf text = { 0 };
	struct error ignored;
	struct view block;

	file_read(path, FILE_MAX, &text, &ignored);
	for (const char *at = buf_str(&text);
	     pem_next_certificate(&at, &block);)
		buf_printf(out, "%.*s\n", (int)block.len, block.data);
}

void
ca_copies_add(struct builder *b, const char *value)
{
	const struct context *context = b->context;
	autofree char *plain = redact_text_unquote(value);
	autofree char *named = context_expand_home(context, plain);
	autofree char *path = named ? path_clean(named) : NULL;
	autobuf struct buf copy = { 0 };
	bool hidden = false;
	struct stat st;

	if (path == NULL || !path_within(path, context->home) ||
	    stat(path, &st) < 0 || !S_ISREG(st.st_mode))
		return;
	const struct path_node *file = grants_resolve(b, b->home, path, NULL);
	if (file != NULL && !redacted_copy_is_forbidden(b, file, path)) {
		struct precedence s = builder_precedence(b, file);

		/* A private home lacks a link to a file that it does show. */
		hidden = !precedence_read(&s).allowed;
		if (hidden || strcmp(file->path, path) != 0)
			read_certificates(file->path, &copy);
	}
	if (hidden && copy.len > 0 && b->options->features.serves_copies &&
	    !layout_overrides(b->layout, file->path))
		VEC_PUSH(&b->layout->overrides,
		    (struct file_override){
			xstrdup(file->path), xstrdup(buf_str(&copy)) });
	/* With no content, an earlier run's copy goes. */
	VEC_PUSH(&b->layout->copies,
	    (struct file_copy){ xasprintf("%s%s",
				    context_private_home(context,
					b->options->features.second_home),
				    path + strlen(context->home)),
		.content = copy.len > 0 ? buf_take(&copy) : NULL });
}

void
ca_copies_add_for_variables(struct builder *b)
{
	static const char *const names[] = { "SSL_CERT_FILE",
		"NODE_EXTRA_CA_CERTS", "CURL_CA_BUNDLE", "REQUESTS_CA_BUNDLE",
		"PIP_CERT", "GIT_SSL_CAINFO", "CARGO_HTTP_CAINFO" };
	const struct paths_options *o = b->options;

	for (size_t i = 0; i < NITEMS(names); i++)
		if (getenv(names[i]) != NULL && o->fate_of != NULL &&
		    o->fate_of(o->fate_arg, names[i]) == VARIABLE_KEPT)
			ca_copies_add(b, getenv(names[i]));
}
