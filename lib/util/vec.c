#include <string.h>

#include "util/vec.h"

void *
vec_grow(void *v, size_t n, size_t *cap, size_t size)
{
	if (v != NULL && n + 2 <= *cap)
		return v;
	*cap = n < 4 ? 8 : 2 * n;
	return xreallocarray(v, *cap, size);
}

void
strv_free(struct strv *list)
{
	for (size_t i = 0; i < list->n; i++)
		free(list->v[i]);
	free(list->v);
	*list = (struct strv){ 0 };
}

void
strv_push(struct strv *list, char *s)
{
	VEC_PUSH(list, s);
	list->v[list->n] = NULL;
}

void
strv_add(struct strv *list, const char *s)
{
	strv_push(list, xstrdup(s));
}

void
strv_add_all(struct strv *list, ...)
{
	const char *s;
	va_list ap;

	va_start(ap, list);
	while ((s = va_arg(ap, const char *)) != NULL)
		strv_add(list, s);
	va_end(ap);
}

void
strv_add_records(struct strv *list, const char *bytes, size_t len)
{
	for (size_t at = 0; at < len; at += strlen(bytes + at) + 1)
		strv_add(list, bytes + at);
}

bool
strv_has(const struct strv *list, const char *s)
{
	for (size_t i = 0; i < list->n; i++)
		if (strcmp(list->v[i], s) == 0)
			return true;
	return false;
}

static int
by_text(const void *a, const void *b)
{
	return strcmp(*(char *const *)a, *(char *const *)b);
}

bool
strv_sorted_has(const struct strv *list, const char *text)
{
	return list->n > 0 &&
	    bsearch(&text, list->v, list->n, sizeof(text), by_text) != NULL;
}

void
strv_sort(struct strv *list)
{
	size_t kept = 1;

	if (list->n == 0)
		return;
	qsort(list->v, list->n, sizeof(char *), by_text);
	for (size_t i = 1; i < list->n; i++) {
		if (strcmp(list->v[kept - 1], list->v[i]) == 0)
			free(list->v[i]);
		else
			list->v[kept++] = list->v[i];
	}
	list->n = kept;
	list->v[kept] = NULL;
}

static const char *
value_if_named(const char *variable, const char *name)
{
	size_t len = strlen(name);

	if (strncmp(variable, name, len) != 0 || variable[len] != '=')
		return NULL;
	return variable + len + 1;
}

const char *
strv_getenv(const struct strv *env, const char *name)
{
	const char *value = NULL;

	for (size_t i = 0; i < env->n && value == NULL; i++)
		value = value_if_named(env->v[i], name);
	return value;
}

void
strv_unsetenv(struct strv *env, const char *name)
{
	size_t kept = 0;

	if (env->n == 0)
		return;
	for (size_t i = 0; i < env->n; i++) {
		if (value_if_named(env->v[i], name) != NULL)
			free(env->v[i]);
		else
			env->v[kept++] = env->v[i];
	}
	env->n = kept;
	env->v[kept] = NULL;
}

void
strv_setenv(struct strv *env, const char *name, const char *value)
{
	/* Made first, since value may point into the old variable. */
	char *variable = xasprintf("%s=%s", name, value);

	strv_unsetenv(env, name);
	strv_push(env, variable);
}
