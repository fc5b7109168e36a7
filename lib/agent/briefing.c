#include "agent/briefing.h"

enum {
	MAX_LISTED = 12
};

static void
add_list(struct buf *text, const struct entries *list)
{
	for (size_t i = 0; i < list->n && i < MAX_LISTED; i++)
		buf_printf(text, ", %s", list->v[i].value);
	if (list->n > MAX_LISTED)
		buf_printf(text, " and %zu more", list->n - MAX_LISTED);
}

char *
briefing_text(const struct conversation *c, const struct policy *policy)
{
	const struct context *context = policy->context;
	struct buf text = { 0 };

	buf_printf(&text,
	    "Your commands run in an sbx-run sandbox, and your file tools obey "
	    "its rules. "
	    "Credentials are hidden, and settings files are "
	    "read-only.\nWritable: $TMPDIR (%s)",
	    context->tmpdir);
	if (paths_write(policy->paths, context->cwd).allowed)
		buf_printf(&text, ", %s", context->cwd);
	add_list(&text, settings_list(policy->settings, KEY_ALLOW_WRITE));
	buf_adds(&text,
	    ". Prefer $TMPDIR to /tmp, which file tools cannot "
	    "write.\nReachable: servers that your commands start");
	add_list(&text, settings_list(policy->settings, KEY_ALLOWED_DOMAINS));
	if (conversation_can_ask(c))
		buf_adds(&text,
		    ".\nIf a command needs more, start its line with `sbx-run "
		    "-d HOST` or `sbx-run -w PATH`, "
		    "as in `sbx-run -d example.org curl https://example.org`. "
		    "The user is asked, and only that line gets the grant. "
		    "For --unprotect, --allow-git-config or --review, tell the "
		    "user instead.");
	else
		buf_adds(&text,
		    ".\nIf a command needs another host or path, tell the "
		    "user, who can add it to sbx-run's settings.");
	buf_adds(&text, " Do not work around a refusal.");
	return buf_take(&text);
}
