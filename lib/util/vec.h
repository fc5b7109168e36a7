/* Growing arrays of any type, and of owned strings.  Both start as { 0 }. */
#pragma once

#include "util/alloc.h"

/* The members of an array: struct things { VEC_OF(struct thing); }. */
#define VEC_OF(type) \
	type *v;     \
	size_t n, cap

/* Appends a value.  Pointers to earlier items may move. */
#define VEC_PUSH(vec, ...)                                    \
	((vec)->v = vec_grow((vec)->v, (vec)->n, &(vec)->cap, \
	     sizeof(__typeof__((vec)->v[0]))),                \
	    (vec)->v[(vec)->n] = (__VA_ARGS__), (void)(vec)->n++)

/* Declares item, a pointer to each element in turn. */
#define VEC_FOREACH(item, vec)                         \
	for (__typeof__((vec)->v[0]) *item = (vec)->v; \
	     (item) != NULL && (item) < (vec)->v + (vec)->n; (item)++)

/* Makes room for item n and for one after it. */
void *vec_grow(void *, size_t n, size_t *cap, size_t size) NEVER_NULL;

/* Once anything is added, v ends with NULL, as argv and envp do. */
struct strv {
	VEC_OF(char *);
};

#define autostrv __attribute__((cleanup(strv_free)))

void strv_free(struct strv *);
void strv_add(struct strv *, const char *);
/* Takes ownership of the string. */
void strv_push(struct strv *, char *);
/* Adds each argument, up to a NULL. */
void strv_add_all(struct strv *, ...) __attribute__((sentinel));
/* Adds each of the strings that lie one after another.  bytes[len] is a NUL. */
void strv_add_records(struct strv *, const char *bytes, size_t len);
bool strv_has(const struct strv *, const char *);
/* Sorts by strcmp, and drops duplicates. */
void strv_sort(struct strv *);
bool strv_sorted_has(const struct strv *, const char *);

/* The same array as an environment of NAME=VALUE strings. */
const char *strv_getenv(const struct strv *, const char *name);
void strv_setenv(struct strv *, const char *name, const char *value);
void strv_unsetenv(struct strv *, const char *name);
