/* The value of a variable that names package registries, such as GOPROXY. */
#pragma once

/*
 * Returns the value without its logins and queries, for the caller to free.
 * Returns NULL if a secret could remain, as in a URL's path.  separators are
 * those between its URLs.
 */
char *registry_urls_redact(const char *value, const char *separators);
