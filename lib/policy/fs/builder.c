#include <string.h>

#include "policy/fs/builder.h"
#include "settings/notices.h"
#include "util/msg.h"

void
builder_fail(struct builder *b, const char *format, ...)
{
	va_list ap;

	va_start(ap, format);
	autofree char *text = xvasprintf(format, ap);
	va_end(ap);
	if (!b->failed)
		error_set(b->err, "%s", text);
	b->failed = true;
}

void
builder_free(struct builder *b)
{
	VEC_FOREACH(pending, &b->pending_grants)
		free(pending->path);
	free(b->pending_grants.v);
	free(b->checkouts.v);
	path_tree_free_list(&b->roots);
	path_tree_free_list(&b->dropped);
	path_tree_free_list(&b->to_create);
	path_tree_free_list(&b->denied);
	path_tree_free_list(&b->placeholders);
}

struct path_node *
builder_resolve(struct builder *b, const char *path)
{
	return path_tree_resolve(b->tree, b->cwd, path, NULL);
}

struct path_node *
builder_node(struct builder *b, const char *path)
{
	return path_tree_look(b->tree, path_tree_at(b->tree->root, path));
}

void
builder_apply(struct rule_ref *old, struct rule_ref rule)
{
	if (rule.priority > old->priority)
		*old = rule;
}

struct rule_ref
builder_rule_of(const struct entry *entry, const char *reason)
{
	struct rule_ref rule = { PRIORITY_USER, entry, reason };

	if (entry != NULL && entry->origin.source == SOURCE_BUILTIN)
		rule.priority = PRIORITY_BUILTIN;
	if (entry != NULL && entry->origin.source == SOURCE_MANAGED)
		rule.priority = PRIORITY_MANAGED;
	return rule;
}

struct precedence
builder_precedence(const struct builder *b, const struct path_node *node)
{
	return precedence_of(node, b->options->features.rules_by_name);
}

void
builder_notice(const struct entry *entry, const char *format, ...)
{
	autofree char *origin = settings_origin(&entry->origin);
	va_list ap;

	va_start(ap, format);
	autofree char *text = xvasprintf(format, ap);
	va_end(ap);
	notices_add(
	    entry->origin.file, "%s: %s: %s", origin, entry->text, text);
}

void
builder_tell_once(char *text)
{
	static struct strv told;

	if (!strv_has(&told, text)) {
		msg_notice("%s", text);
		strv_add(&told, text);
	}
	free(text);
}

bool
builder_is_projects(const struct builder *b, enum key key)
{
	const struct entries *all = settings_list(b->settings, key);

	for (size_t i = all->n; i-- > 0;)
		if (all->v[i].origin.source != SOURCE_PROJECT)
			return strcmp(all->v[i].value, "true") != 0;
	return true;
}
