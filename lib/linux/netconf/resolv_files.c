#include <sys/socket.h>
#include <sys/utsname.h>

#include <netinet/in.h>

#include <string.h>
#include <strings.h>

#include "linux/netconf/resolv_files.h"
#include "linux/netconf/routes.h"
#include "policy/net/lookups.h"
#include "util/fd.h"
#include "util/file.h"
#include "util/text.h"

#define RESOLV_CONF "/etc/resolv.conf"
#define FILE_MAX (64 << 20)
#define SPACES " \t\r"

struct rewriting {
	const struct policy *policy;
	bool forwards;	     /* some loopback port leads to the host's */
	bool shares_network; /* with the host: there is no namespace */
	struct utsname host;
	struct buf out;
	const char *sought; /* a name to look for in /etc/hosts, or NULL */
	char *found;	    /* the first address that it keeps there */
};

/* Appends what stands for the line, and returns whether that differs. */
typedef bool rewriter(struct rewriting *, char *line);

/* The resolved path, if the command can see the file. */
static char *
visible(const struct policy *policy, const char *path)
{
	autofree char *real = realpath(path, NULL);

	if (real == NULL || !paths_read(policy->paths, path).allowed ||
	    !paths_read(policy->paths, real).allowed)
		return NULL;
	return TAKE(real);
}

static void
replace(const struct policy *policy, const char *path, const char *content,
    struct file_overrides *overrides)
{
	char *real = visible(policy, path);

	if (real != NULL)
		VEC_PUSH(overrides,
		    (struct file_override){ real, xstrdup(content) });
}

/* Fills r->out, and returns whether that differs from the file. */
static bool
rewrite_lines(struct rewriting *r, const char *path, rewriter *rewrite_line)
{
	autobuf struct buf old = { 0 };
	bool changed = false;
	struct error err;
	char *line;

	if (file_read(path, FILE_MAX, &old, &err) < 0)
		return false;
	uname(&r->host);
	for (char *rest = old.data; (line = strsep(&rest, "\n")) != NULL;) {
		line[strcspn(line, "#")] = '\0';
		if (r->sought == NULL || strcasestr(line, r->sought) != NULL)
			changed |= rewrite_line(r, line);
	}
	return changed;
}

/* Each override costs a mount, so a file that is already right gets none. */
static void
rewrite(struct rewriting *r, const char *path, rewriter *rewrite_line,
    struct file_overrides *overrides)
{
	if (rewrite_lines(r, path, rewrite_line))
		replace(r->policy, path, buf_str(&r->out), overrides);
	buf_free(&r->out);
}

/* A loopback alias may be of a server inside. */
static bool
stays_when_shared(
    const struct rewriting *r, const struct address *address, const char *name)
{
	struct verdict verdict;
	enum lookup_answer answer = lookups_judge(
	    r->policy->hosts, name, host_name_is_own(name), &verdict);

	return address_is_loopback(address) &&
	    (answer == LOOKUP_LOOPBACK || verdict.allowed ||
		verdict.rule == NULL || strcmp(verdict.rule->value, "*") == 0);
}

/* Any other name must go through our name server, to be judged by name. */
static bool
stays(const struct rewriting *r, const char *address_text, const char *word)
{
	struct address address;
	char name[HOST_MAX];

	if (text_starts(word, "ip6-") || strcmp(word, "localhost") == 0)
		return true;
	if (!address_parse(address_text, &address) ||
	    !host_name_normalise(word, strlen(word), name))
		return r->shares_network;
	if (r->shares_network)
		return stays_when_shared(r, &address, name);
	return address_is_loopback(&address) &&
	    lookups_keep_alias(
		r->policy->hosts, name, host_name_is_own(name), r->forwards);
}

/* Connecting a UDP socket sends nothing. */
static bool
has_ipv6_loopback(void)
{
	const struct sockaddr_in6 at = { AF_INET6,
		.sin6_addr = IN6ADDR_LOOPBACK_INIT };
	autoclose int fd = fd_socket(AF_INET6, SOCK_DGRAM);

	return connect(fd, (const struct sockaddr *)&at, sizeof(at)) == 0;
}

/* Outside, glibc would sort a dead ::1 last, by trying it with a UDP socket. */
static bool
is_astray(const char *address_text, const char *word)
{
	struct address address;

	return address_parse(address_text, &address) &&
	    !address_is_v4(&address) && strcmp(word, "localhost") == 0 &&
	    !has_ipv6_loopback();
}

/* Whether a line gives our own name an address where no server inside can be.
 */
static bool
names_this_machine(const struct rewriting *r, const char *line)
{
	autofree char *copy = xstrdup(line);
	char *rest;
	const char *word = strtok_r(copy, SPACES, &rest);
	struct address address;

	if (word == NULL || !address_parse(word, &address) ||
	    address_is_loopback(&address))
		return false;
	while ((word = strtok_r(NULL, SPACES, &rest)) != NULL)
		if (strcasecmp(word, r->host.nodename) == 0)
			return true;
	return false;
}

/* On a line that names this machine, the others are its full name and aliases.
 */
static bool
stays_as_own(const struct rewriting *r, const char *word)
{
	const struct hosts *hosts = r->policy->hosts;
	struct verdict verdict;
	char name[HOST_MAX];

	if (!host_name_normalise(word, strlen(word), name))
		return false;
	if (host_name_is_own(name))
		return lookups_judge(hosts, name, true, &verdict) ==
		    LOOKUP_LOOPBACK;
	return lookups_keep_alias(hosts, name, false, r->forwards);
}

static bool
rewrite_hosts(struct rewriting *r, char *line)
{
	bool own = names_this_machine(r, line), changed = own;
	const char *address = strtok_r(line, SPACES, &line), *word;
	autobuf struct buf moved = { 0 };
	size_t kept = 0;

	if (own)
		address = "127.0.0.1";
	while (address && (word = strtok_r(NULL, SPACES, &line)) != NULL) {
		if (own ? !stays_as_own(r, word) : !stays(r, address, word)) {
			changed = true;
			continue;
		}
		if (r->sought != NULL && r->found == NULL &&
		    strcasecmp(word, r->sought) == 0)
			r->found = xstrdup(address);
		if (r->shares_network && is_astray(address, word))
			buf_printf(&moved, "127.0.0.1 %s\n", word);
		else
			buf_printf(
			    &r->out, "%s %s", kept++ ? "" : address, word);
	}
	buf_printf(&r->out, "%s%s", kept > 0 ? "\n" : "", buf_str(&moved));
	changed |= moved.len > 0;
	return changed;
}

/* Keeps only files and dns: other sources ask the host's daemons, or stop. */
static bool
rewrite_nsswitch(struct rewriting *r, char *line)
{
	bool dns = false, others = false, after_files = false, stops = false;
	const char *word;

	line += strspn(line, SPACES);
	if (strncmp(line, "hosts", 5) != 0 || !strchr(":" SPACES, line[5])) {
		buf_printf(&r->out, "%s\n", line);
		return false;
	}
	buf_adds(&r->out, "hosts: files dns\n");
	strtok_r(line, ":" SPACES, &line);
	while ((word = strtok_r(NULL, ":" SPACES, &line)) != NULL) {
		stops |= after_files && *word == '[';
		after_files = strcmp(word, "files") == 0;
		if (strcmp(word, "dns") == 0)
			dns = true;
		else if (!after_files)
			others = true;
	}
	/* Without a namespace, only another source may know our name. */
	return (r->shares_network ? stops : others) || !dns;
}

/* With no search line, a resolver also tries the host name's own domain. */
static const char *
resolv_conf(void)
{
	struct utsname host;

	return uname(&host) == 0 && strchr(host.nodename, '.') != NULL ?
	    "nameserver " ROUTES_EXTRA_V4 "\nsearch .\n" :
	    "nameserver " ROUTES_EXTRA_V4 "\n";
}

void
resolv_files_overrides(
    const struct policy *policy, struct file_overrides *overrides)
{
	const struct settings *settings = policy->settings;
	struct rewriting r = { policy,
		.forwards = forwards_of(policy->hosts).n > 0 };

	replace(policy, RESOLV_CONF, resolv_conf(), overrides);
	rewrite(&r, "/etc/hosts", rewrite_hosts, overrides);
	rewrite(&r, "/etc/nsswitch.conf", rewrite_nsswitch, overrides);
	/* The C library asks nscd first, unless its socket is out of reach. */
	if (settings_bool(settings, KEY_ALLOW_ALL_UNIX_SOCKETS))
		replace(policy, "/var/run/nscd/socket", "", overrides);
}

void
resolv_files_for_shared(
    const struct policy *policy, struct file_overrides *overrides)
{
	struct rewriting r = { policy, .shares_network = true };

	rewrite(&r, "/etc/hosts", rewrite_hosts, overrides);
	rewrite(&r, "/etc/nsswitch.conf", rewrite_nsswitch, overrides);
}

/* Whether the command's own /etc/hosts would give the name a loopback address.
 */
static bool
find_alias(struct rewriting *r, const char *name, struct address *address)
{
	/* Most names are ruled out before the file is read. */
	if (!stays(r, "127.0.0.1", name))
		return false;
	r->sought = name;
	rewrite_lines(r, "/etc/hosts", rewrite_hosts);
	buf_free(&r->out);

	autofree char *found = TAKE(r->found);
	return found != NULL && address_parse(found, address) &&
	    address_is_loopback(address);
}

bool
resolv_files_leads_inside(const struct policy *policy, bool shares_network,
    const char *host, struct address *address)
{
	struct rewriting r = { policy, .shares_network = shares_network };
	struct verdict verdict;

	*address =
	    strcmp(host, "::") == 0 ? address_loopback_v6 : address_loopback_v4;
	if (strcmp(host, "::") == 0 || strcmp(host, "0.0.0.0") == 0 ||
	    host_name_is_localhost(host))
		return true;
	if (address_parse(host, address))
		return address_is_loopback(address);
	r.forwards = !shares_network && forwards_of(policy->hosts).n > 0;
	if (find_alias(&r, host, address))
		return true;
	*address = address_loopback_v4;
	return lookups_judge(policy->hosts, host, host_name_is_own(host),
		   &verdict) == LOOKUP_LOOPBACK;
}

/* Resolvers use 127.0.0.1 if there is no resolv.conf for us to replace. */
const char *
resolv_files_address(const struct policy *policy)
{
	autofree char *real = visible(policy, RESOLV_CONF);

	return real != NULL ? ROUTES_EXTRA_V4 : "127.0.0.1";
}
