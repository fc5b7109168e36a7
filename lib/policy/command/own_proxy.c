#include <string.h>

#include "policy/command/own_proxy.h"
#include "settings/tool_caches.h"
#include "util/file.h"

#define FILE_MAX (256 << 10)

bool
own_proxy_is_parent(const struct context *context)
{
	static const char *const files[] = { ".gitconfig", ".config/git/config",
		".cargo/config.toml" };
	const char *url = getenv("https_proxy") ? getenv("https_proxy") :
						  getenv("HTTPS_PROXY");
	autobuf struct buf text = { 0 };
	struct error ignored;

	if (url == NULL)
		return false;
	if (strrchr(url, '@') != NULL)
		url = strrchr(url, '@') + 1;
	else if (strstr(url, "://") != NULL)
		url = strstr(url, "://") + strlen("://");
	autofree char *host = xstrndup(url, strcspn(url, "/"));
	for (size_t i = 0; i < NITEMS(files); i++) {
		autofree char *path = tool_caches_follow(context, files[i]);

		file_read(path, FILE_MAX, &text, &ignored);
	}
	return *host != '\0' && strstr(buf_str(&text), host) != NULL;
}
