#include <sys/stat.h>
#include <sys/syscall.h>

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#include "linux/confine/landlock.h"
#include "linux/os/mount_fd.h"
#include "util/fd.h"

/* The kernel's values.  Distributions' headers lag years behind. */
#define GET_VERSION 1
#define PATH_BENEATH 1
#define WRITE_FILE (1ULL << 1)
#define READ_FILE (1ULL << 2)
#define READ_DIR (1ULL << 3)
#define MAKE_AND_REMOVE (0x1ffULL << 4)
#define REMOVE (3ULL << 4)
#define MAKE_SOCKET (1ULL << 9)
#define REFER (1ULL << 13)
#define TRUNCATE (1ULL << 14)
#define RESOLVE_UNIX (1ULL << 16)
#define SCOPE_ABSTRACT_SOCKETS 1ULL
#define SCOPE_SIGNALS 2ULL
#define BIND_AND_CONNECT_TCP 3ULL

/* The first ABI with each. */
#define ABI_REFER 2
#define ABI_TRUNCATE 3
#define ABI_TCP 4
#define ABI_SCOPES 6
#define ABI_RESOLVE_UNIX 9

struct ruleset_attr {
	uint64_t files, network, scopes;
};

struct path_beneath_attr {
	uint64_t rights;
	int32_t fd;
} __attribute__((packed));

int
landlock_abi(void)
{
	static int abi = -1;

	if (abi < 0) {
		long version =
		    syscall(SYS_landlock_create_ruleset, NULL, 0, GET_VERSION);

		abi = version < 0 ? 0 : (int)version;
	}
	return abi;
}

/* A ruleset forbids mount(2), and before REFER, renames across directories. */
bool
landlock_usable(const struct settings *settings)
{
	return landlock_abi() >= ABI_REFER &&
	    !settings_bool(settings, KEY_ALLOW_NESTED_USER_NAMESPACES);
}

bool
landlock_covers_truncate(void)
{
	return landlock_abi() >= ABI_TRUNCATE;
}

bool
landlock_has_scopes(void)
{
	return landlock_abi() >= ABI_SCOPES;
}

/* This call needs that right, and changes nothing. */
bool
landlock_lets_trace(pid_t thread)
{
	void *head;
	size_t len;

	return syscall(SYS_get_robust_list, thread, &head, &len) == 0;
}

bool
landlock_guards_sockets(const struct settings *settings)
{
	return landlock_usable(settings) &&
	    landlock_abi() >= ABI_RESOLVE_UNIX &&
	    !settings_bool(settings, KEY_ALLOW_ALL_UNIX_SOCKETS);
}

static uint64_t
rights_of(enum landlock_right right, bool directory)
{
	uint64_t write =
	    WRITE_FILE | (landlock_covers_truncate() ? TRUNCATE : 0);

	if (right == LANDLOCK_CONNECT)
		return RESOLVE_UNIX;
	if (right == LANDLOCK_READ)
		return directory ? READ_FILE | READ_DIR : READ_FILE;
	if (right == LANDLOCK_BIND)
		return MAKE_SOCKET;
	if (right == LANDLOCK_UNTRAPPED)
		return REMOVE | MAKE_SOCKET;
	if (right == LANDLOCK_CHANGE && directory)
		return write | MAKE_AND_REMOVE | REFER;
	return write;
}

int
landlock_grant(int ruleset, int fd, enum landlock_right right)
{
	bool by_type = right == LANDLOCK_CHANGE || right == LANDLOCK_READ;
	struct stat st;

	if (ruleset < 0)
		return 0;
	if (by_type && fstat(fd, &st) < 0)
		return -1;

	struct path_beneath_attr rule = {
		rights_of(right, by_type && S_ISDIR(st.st_mode)), fd
	};
	/* EBADFD: a pipe or a memory file, which Landlock never restricts. */
	if (syscall(SYS_landlock_add_rule, ruleset, PATH_BENEATH, &rule, 0) < 0)
		return errno == EBADFD ? 0 : -1;
	return 0;
}

static int
grant_sockets(int ruleset, const struct strv *sockets, struct error *err)
{
	VEC_FOREACH(path, sockets) {
		autoclose int fd = mount_fd_open(AT_FDCWD, *path);

		if (fd < 0 ? errno != ENOENT :
			     landlock_grant(ruleset, fd, LANDLOCK_CONNECT) < 0)
			return error_sys(
			    err, "cannot allow the socket %s", *path);
	}
	return 0;
}

int
landlock_new(const struct policy *policy, int *ruleset, struct error *err)
{
	bool sockets = landlock_guards_sockets(policy->settings);
	struct ruleset_attr handled = { .files =
					    rights_of(LANDLOCK_CHANGE, true) |
		    (sockets ? RESOLVE_UNIX : 0) };

	*ruleset = -1;
	if (!landlock_usable(policy->settings))
		return 0;
	/* An inherited socket could reach the host's abstract sockets. */
	if (landlock_abi() >= ABI_SCOPES)
		handled.scopes = SCOPE_ABSTRACT_SOCKETS;
	*ruleset = (int)syscall(
	    SYS_landlock_create_ruleset, &handled, sizeof(handled), 0);
	if (*ruleset < 0)
		return error_sys(err, "cannot make a Landlock ruleset");
	if (!sockets)
		return 0;
	return grant_sockets(
	    *ruleset, &paths_layout(policy->paths)->sockets, err);
}

int
landlock_new_scoped(bool strict)
{
	struct ruleset_attr handled = { rights_of(LANDLOCK_CHANGE, true) |
		    (strict ? rights_of(LANDLOCK_READ, true) : 0),
		strict && landlock_abi() >= ABI_TCP ? BIND_AND_CONNECT_TCP : 0,
		landlock_has_scopes() ? SCOPE_ABSTRACT_SOCKETS | SCOPE_SIGNALS :
					0 };

	return (int)syscall(
	    SYS_landlock_create_ruleset, &handled, sizeof(handled), 0);
}

int
landlock_enforce(int ruleset)
{
	return ruleset < 0 ?
	    0 :
	    (int)syscall(SYS_landlock_restrict_self, ruleset, 0);
}
