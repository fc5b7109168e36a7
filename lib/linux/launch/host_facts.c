#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/statvfs.h>

#include <dirent.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#include "linux/launch/host_facts.h"
#include "sandbox/backend.h"
#include "util/compat.h"
#include "util/fd.h"
#include "util/path.h"
#include "util/text.h"

#define INSTALLED_PROFILE DATADIR "/sbx-run/apparmor/" APPARMOR_PROFILE
#define TEXT_MAX (4 << 20)

static const struct {
	const char *id, *install;
} families[] = {
	[FAMILY_DEBIAN] = { "debian", "apt install " },
	[FAMILY_FEDORA] = { "fedora", "dnf install " },
	[FAMILY_ARCH] = { "arch", "pacman -S " },
	[FAMILY_SUSE] = { "suse", "zypper install " },
	[FAMILY_ALPINE] = { "alpine", "apk add " },
	[FAMILY_GENTOO] = { "gentoo", "emerge " },
	[FAMILY_VOID] = { "void", "xbps-install " },
	[FAMILY_NIXOS] = { "nixos", "nix-env -iA nixos." },
};

/* What cannot be read is empty. */
static const char *
read_text(struct buf *text, const char *path)
{
	autoclose int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);

	buf_free(text);
	if (fd >= 0)
		fd_read_all(fd, TEXT_MAX, text);
	return buf_str(text);
}

static bool
file_equals(const char *path, const char *value)
{
	autobuf struct buf text = { 0 };

	return strcmp(read_text(&text, path), value) == 0;
}

static enum family
family_named(const char *id)
{
	if (strcmp(id, "ubuntu") == 0)
		return FAMILY_DEBIAN;
	if (strcmp(id, "rhel") == 0)
		return FAMILY_FEDORA;
	for (size_t i = FAMILY_UNKNOWN + 1; i < NITEMS(families); i++)
		if (strcmp(id, families[i].id) == 0)
			return (enum family)i;
	return FAMILY_UNKNOWN;
}

enum family
host_facts_family(const char *os_release)
{
	autofree char *copy = xstrdup(os_release);
	enum family family = FAMILY_UNKNOWN;

	for (char *rest = copy, *line; (line = strsep(&rest, "\n")) != NULL;) {
		if (!text_starts(line, "ID=") && !text_starts(line, "ID_LIKE="))
			continue;
		while (family == FAMILY_UNKNOWN && line != NULL)
			family = family_named(strsep(&line, "=\"' "));
	}
	return family;
}

int
host_facts_wsl(const char *release)
{
	if (strstr(release, "-Microsoft") != NULL)
		return 1;
	return strstr(release, "microsoft") || strstr(release, "WSL2") ? 2 : 0;
}

/* The kernel gives a new /proc only while nothing covers part of the old. */
bool
host_facts_masks_proc(const char *mountinfo)
{
	autofree char *copy = xstrdup(mountinfo);

	for (char *rest = copy, *line; (line = strsep(&rest, "\n")) != NULL;) {
		for (int field = 1; field < 5 && line != NULL; field++)
			strsep(&line, " ");
		if (line != NULL && text_starts(line, "/proc/") &&
		    !text_starts(line, "/proc/sys/fs/binfmt_misc ") &&
		    !text_starts(line, "/proc/fs/nfsd "))
			return true;
	}
	return false;
}

static enum enclosure
find_enclosure(void)
{
	autobuf struct buf first = { 0 };
	size_t program = strlen(read_text(&first, "/proc/1/cmdline"));

	if (program < first.len &&
	    strcmp(first.data + program + 1, INIT_FLAG) == 0)
		return ENCLOSURE_SBX_RUN;
	if (file_equals("/proc/1/comm", "bwrap\n") ||
	    access("/.flatpak-info", F_OK) == 0)
		return ENCLOSURE_BUBBLEWRAP;
	if (access("/.dockerenv", F_OK) == 0 ||
	    access("/run/.containerenv", F_OK) == 0 ||
	    access("/run/systemd/container", F_OK) == 0 ||
	    access("/run/secrets/kubernetes.io", F_OK) == 0)
		return ENCLOSURE_CONTAINER;
	return prctl(PR_GET_SECCOMP) > 0 ? ENCLOSURE_FILTER : ENCLOSURE_NONE;
}

static const char *
find_zero_limit(void)
{
	static const char *const kinds[] = { "user", "mnt", "pid", "net", "ipc",
		"uts" };

	for (size_t i = 0; i < NITEMS(kinds); i++) {
		autofree char *path =
		    xasprintf("/proc/sys/user/max_%s_namespaces", kinds[i]);

		if (file_equals(path, "0\n"))
			return kinds[i];
	}
	return NULL;
}

/* Looks for a line such as "profile NAME /usr/bin/bwrap flags=(...) {". */
static void
note_profile(struct host_facts *host, const char *name)
{
	autofree char *path = path_join("/etc/apparmor.d", name);
	autofree char *disabled = path_join("/etc/apparmor.d/disable", name);
	autobuf struct buf text = { 0 };

	if (access(disabled, F_OK) == 0 || *read_text(&text, path) == '\0')
		return;
	for (char *rest = text.data, *line; (line = strsep(&rest, "\n"));) {
		if ((text_starts(line, "profile ") || line[0] == '/') &&
		    strstr(line, "bin/bwrap ") != NULL)
			strlcpy(text_starts(line, "profile bwrap ") ?
				host->usual_profile :
				host->other_profile,
			    name, NAME_MAX + 1);
	}
}

static void
find_profiles(struct host_facts *host)
{
	DIR *dir = opendir("/etc/apparmor.d");

	if (dir == NULL)
		return;
	for (const struct dirent *e; (e = readdir(dir)) != NULL;)
		if (strstr(e->d_name, ".dpkg-") == NULL)
			note_profile(host, e->d_name);
	closedir(dir);
}

bool
host_facts_runs_setuid(const char *path)
{
	struct statvfs mount;
	struct stat st;

	return stat(path, &st) == 0 && (st.st_mode & S_ISUID) &&
	    st.st_uid == 0 && geteuid() != 0 && statvfs(path, &mount) == 0 &&
	    !(mount.f_flag & ST_NOSUID) &&
	    prctl(PR_GET_NO_NEW_PRIVS, 0, 0, 0, 0) == 0;
}

void
host_facts_inspect(struct host_facts *host)
{
	autobuf struct buf text = { 0 };

	if (*read_text(&text, "/etc/os-release") == '\0')
		read_text(&text, "/usr/lib/os-release");
	*host = (struct host_facts){
		.family = host_facts_family(buf_str(&text)),
		.enclosure = find_enclosure(),
		.root = geteuid() == 0,
		.zero_limit = find_zero_limit(),
		.userns_clone_off = file_equals(
		    "/proc/sys/kernel/unprivileged_userns_clone", "0\n"),
		.apparmor_restricts = file_equals(
		    "/proc/sys/kernel/apparmor_restrict_unprivileged_userns",
		    "1\n"),
	};
	if (host->apparmor_restricts)
		find_profiles(host);
	host->wsl =
	    host_facts_wsl(read_text(&text, "/proc/sys/kernel/osrelease"));
	host->proc_masked =
	    host_facts_masks_proc(read_text(&text, "/proc/self/mountinfo"));
}

char *
host_facts_apparmor_profile(void)
{
	autofree char *self = context_self();
	autofree char *guess = xasprintf(
	    "%s/../../packaging/apparmor/" APPARMOR_PROFILE, self ? self : "");
	autofree char *source = path_clean(guess);
	struct buf word = { 0 };

	text_quote_visibly(
	    &word, access(source, F_OK) == 0 ? source : INSTALLED_PROFILE);
	return buf_take(&word);
}

const char *
host_facts_sudo(const struct host_facts *host)
{
	return host->root ? "" : "sudo ";
}

char *
host_facts_install_command(const struct host_facts *host, const char *package)
{
	if (host->family == FAMILY_UNKNOWN)
		return xasprintf("install the %s package", package);
	return xasprintf("%s%s%s",
	    host->family == FAMILY_NIXOS ? "" : host_facts_sudo(host),
	    families[host->family].install, package);
}

const char *
host_facts_enclosure_name(const struct host_facts *host)
{
	static const char *const names[] = {
		[ENCLOSURE_SBX_RUN] = "an sbx-run sandbox",
		[ENCLOSURE_BUBBLEWRAP] = "a bubblewrap sandbox",
		[ENCLOSURE_CONTAINER] = "a container",
		[ENCLOSURE_FILTER] = "a sandbox with a system-call filter",
	};

	return names[host->enclosure];
}
