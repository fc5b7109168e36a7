#include <sys/stat.h>

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#include "settings/parse.h"
#include "settings/profiles.h"
#include "settings/saved_hosts.h"
#include "settings/sources.h"
#include "settings/values.h"
#include "settings/worktree.h"
#include "util/dir.h"
#include "util/fd.h"
#include "util/file.h"
#include "util/path.h"
#include "util/text.h"

/* Commits the reader's entries if result is 0, and frees the reader. */
static int
finish(struct reader *r, int result)
{
	r->origin.line = r->column = 0;
	if (r->skipped_grants && !r->project &&
	    r->loader->request->files.n == 0)
		reader_notice(r,
		    "only its restrictions apply (to use its grants too, name "
		    "it with --settings)");
	if (result == 0)
		result = profiles_commit(r);
	reader_free(r);
	return result;
}

static int
list_dir(const char *path, struct strv *names)
{
	DIR *dir = opendir(path);

	if (dir == NULL)
		return -1;
	for (const struct dirent *e; (e = readdir(dir)) != NULL;)
		if (strcmp(e->d_name, ".") != 0 && strcmp(e->d_name, "..") != 0)
			strv_add(names, e->d_name);
	closedir(dir);
	strv_sort(names);
	return 0;
}

/*
 * Whether it is an empty file or directory, such as another run's mount
 * placeholder.  These are not read: a file in /proc also has size 0, and
 * reading it could block.
 */
static bool
is_empty(const char *path, const struct stat *st)
{
	autostrv struct strv names = { 0 };

	if (S_ISDIR(st->st_mode))
		return list_dir(path, &names) == 0 && names.n == 0;
	return S_ISREG(st->st_mode) && st->st_size == 0;
}

static bool
is_among(const struct strv *paths, const struct stat *file)
{
	struct stat st;

	for (size_t i = 0; i < paths->n; i++)
		if (stat(paths->v[i], &st) == 0 && st.st_dev == file->st_dev &&
		    st.st_ino == file->st_ino)
			return true;
	return false;
}

/* Whether --no-config applies.  Managed files are always read. */
static bool
is_skipped(const struct reader *r)
{
	return r->loader->request->no_config &&
	    r->origin.source != SOURCE_MANAGED;
}

/* Another user's placeholder for .claude can be listed, but not searched. */
static bool
is_in_empty_directory(const char *path)
{
	autofree char *parent = path_parent(path);
	autostrv struct strv names = { 0 };
	bool empty = dir_list(AT_FDCWD, parent, &names) == 0 && names.n == 0;

	errno = EACCES;
	return empty;
}

/*
 * Decides from errno whether a settings file that stat(2) failed on may be
 * skipped.
 */
static int
check_stat_error(const struct reader *r, const char *path)
{
	struct loader *ld = r->loader;

	if (errno == ENOENT || errno == ENOTDIR || is_skipped(r) ||
	    (errno == EACCES && is_in_empty_directory(path)))
		return 0;
	if (errno != EACCES || r->origin.source != SOURCE_USER)
		return error_sys(ld->err, "%s", path);
	if (loader_check_searchable(ld, path) < 0)
		return -1;
	/* Say nothing if HOME is another user's, as after su or sudo. */
	if (!path_within(path, ld->context->home) ||
	    access(ld->context->home, X_OK) == 0)
		loader_notice(
		    ld, path, "skipping %s: %s", path, strerror(EACCES));
	return 0;
}

/*
 * A dangling symlink in place of a user's or managed file of ours is an error:
 * its rules are lost, and a sandboxed command might create the target.
 */
static int
check_dangling_link(const struct reader *r, const char *path)
{
	if (errno != ENOENT || r->project || r->claude || is_skipped(r))
		return check_stat_error(r, path);
	return error_set(r->loader->err, "%s: a link to a missing file", path);
}

/*
 * A project's settings file may link out of the project only to a file with the
 * same suffix.  Our errors quote the file and the command may see them, so a
 * link to a secret would leak it.
 */
static int
check_link(const struct reader *r, const char *path)
{
	autofree char *real = path_resolve(path);

	if (path_within(real, r->loader->context->project) ||
	    path_within(real, r->base_dir) ||
	    text_ends(real, strrchr(path, '.')))
		return 0;
	return error_set(r->loader->err,
	    "%s: a link out of the project must lead to a %s file", path,
	    strrchr(path, '.'));
}

/* Reads dir/name if it is there, with a reader that starts as r. */
static int
discover(struct reader r, const char *dir, const char *name)
{
	struct loader *ld = r.loader;
	autofree char *path = path_join(dir, name);
	autobuf struct buf bytes = { 0 };
	struct stat st;

	if (lstat(path, &st) < 0)
		return check_stat_error(&r, path);
	if (S_ISLNK(st.st_mode) && stat(path, &st) < 0)
		return check_dangling_link(&r, path);
	/* In the home directory, the user's file is the project's too. */
	bool again = r.project && is_among(&ld->files, &st);
	if (!S_ISDIR(st.st_mode))
		strv_add(&ld->files, path);
	if (is_skipped(&r) || is_empty(path, &st) || (again && r.no_grants))
		return 0;
	/* A checkout on the host may have removed it since lstat(2). */
	if (file_read(path, READER_FILE_MAX, &bytes, ld->err) < 0)
		return r.project && ld->err->code == ENOENT ? 0 : -1;
	if (r.project && !again && check_link(&r, path) < 0)
		return -1;
	r.no_grants |=
	    again || (r.project && is_among(&ld->request->files, &st));
	r.origin.file = loader_own(ld, TAKE(path));
	return finish(&r, parse_bytes(&r, view_of(bytes.data, bytes.len)));
}

/* Reads sbx-run's own JSON and INI files in dir. */
static int
discover_ours(struct reader r, const char *dir)
{
	if (discover(r, dir, r.project ? ".sbx-run.json" : "settings.json") < 0)
		return -1;
	return discover(r, dir, r.project ? ".sbx-run.ini" : "settings.ini");
}

static int
discover_claude(struct reader r, const char *dir, const char *name)
{
	r.claude = true;
	return discover(r, dir, name);
}

static struct reader
start(struct loader *ld, enum source source)
{
	return (struct reader){ ld, .origin.source = source,
		.base_dir = ld->context->cwd };
}

char *
sources_claude_dir(const struct context *context)
{
	const char *set = getenv("CLAUDE_CONFIG_DIR");

	/*
	 * A relative value would give a project's file the user's precedence.
	 */
	if (set != NULL && set[0] == '/')
		return path_clean(set);
	return path_join(context->home, ".claude");
}

/* Takes the restrictions of sandbox-runtime's default file. */
static int
discover_srt(struct loader *ld)
{
	struct reader r = start(ld, SOURCE_USER);

	r.no_grants = true;
	return discover(r, ld->context->home, ".srt-settings.json");
}

static int
load_user(struct loader *ld)
{
	autofree char *claude = sources_claude_dir(ld->context);
	struct reader r = start(ld, SOURCE_USER);

	r.base_dir = claude;
	if (discover_srt(ld) < 0 ||
	    discover_claude(r, claude, "settings.json") < 0 ||
	    discover_ours(start(ld, SOURCE_USER), ld->context->config_dir) < 0)
		return -1;
	r = start(ld, SOURCE_USER);
	return is_skipped(&r) ? 0 : finish(&r, saved_hosts_read(&r));
}

static int
load_project_at(struct loader *ld, const char *dir, bool no_grants)
{
	struct reader r = start(ld, SOURCE_PROJECT);

	r.base_dir = dir;
	r.project = true;
	r.no_grants = no_grants;
	if (discover_claude(r, dir, ".claude/settings.json") < 0 ||
	    discover_claude(r, dir, ".claude/settings.local.json") < 0)
		return -1;
	return discover_ours(r, dir);
}

/*
 * Whether dir is an outer repository whose restrictions apply to project.  It
 * is not if project is one of its Claude Code worktrees, which have their own
 * copy of the settings, or if anyone could have made its .git, as in /tmp.
 */
static bool
encloses(const char *dir, const char *project)
{
	autofree char *git = path_join(dir, ".git");
	autofree char *worktrees = path_join(dir, ".claude/worktrees");
	struct stat st;

	return lstat(git, &st) == 0 && !path_within(project, worktrees) &&
	    (st.st_uid == geteuid() ||
		(stat(dir, &st) == 0 && !(st.st_mode & S_IWOTH)));
}

/*
 * Loads the restrictions of outer repositories.  Otherwise a command could
 * escape a project's restrictions by making a .git in a subdirectory.
 */
static int
load_enclosing(struct loader *ld)
{
	const char *project = ld->context->project;

	for (const char *end = project; (end = strchr(end + 1, '/')) != NULL;) {
		autofree char *dir = xstrndup(project, end - project);

		if (encloses(dir, project) &&
		    load_project_at(ld, dir, true) < 0)
			return -1;
	}
	/* Let the project load the same profiles again, with their grants. */
	strv_free(&ld->profiles);
	return 0;
}

/*
 * Claude Code keeps settings.local.json in the main checkout, and applies it in
 * every worktree.  Git does not track it, so a worktree has no copy.
 */
static int
load_main_checkout(struct loader *ld)
{
	const char *repo = ld->context->repo;
	autofree char *checkout = repo ? worktree_main(repo) : NULL;
	struct reader r = start(ld, SOURCE_PROJECT);

	if (checkout == NULL)
		return 0;
	r.base_dir = repo;
	r.project = true;
	return discover_claude(r, checkout, ".claude/settings.local.json");
}

static int
load_project(struct loader *ld)
{
	const struct context *context = ld->context;

	if (load_enclosing(ld) < 0 || load_main_checkout(ld) < 0 ||
	    (strcmp(context->project, context->cwd) != 0 &&
		load_project_at(ld, context->project, false) < 0))
		return -1;
	return load_project_at(ld, context->cwd, false);
}

/* Reads a file that --settings names, which may be a pipe. */
static int
read_named_file(struct reader *r, const char *name)
{
	struct loader *ld = r->loader;
	autoclose int fd = open(name, O_RDONLY | O_NOCTTY | O_CLOEXEC);
	autofree char *joined = path_join(ld->context->cwd, name);
	autobuf struct buf bytes = { 0 };
	struct stat st;

	r->origin.file = loader_own(ld, xstrdup(name));
	if (fd < 0 || fstat(fd, &st) < 0 ||
	    fd_read_all(fd, READER_FILE_MAX, &bytes) < 0)
		return errno == EFBIG ? reader_fail(r, "larger than 4 MiB") :
					error_sys(ld->err, "%s", name);
	/*
	 * List the real path of a name such as /dev/stdin, which means
	 * something else to each process.
	 */
	if (S_ISREG(st.st_mode) && st.st_nlink > 0) {
		strv_push(&ld->files,
		    strstr(joined, "/../") || text_starts(joined, "/dev/") ||
			    text_starts(joined, "/proc/") ?
			path_resolve(joined) :
			path_clean(joined));
		r->other_anchor =
		    loader_own(ld, path_parent(ld->files.v[ld->files.n - 1]));
	}
	if (parse_bytes(r, view_of(bytes.data, bytes.len)) < 0)
		return -1;
	return r->blank ? error_set(ld->err, "%s: the file is empty", name) : 0;
}

static struct reader
start_flag(struct loader *ld, const char *flag)
{
	struct reader r = start(ld, SOURCE_COMMAND_LINE);

	r.flag = true;
	r.origin.file = loader_own(ld, xstrdup(flag));
	return r;
}

static int
load_command_line(struct loader *ld)
{
	const struct request *request = ld->request;
	struct reader r = start_flag(ld, "--profile");

	for (size_t i = 0; i < request->profiles.n; i++)
		strv_add(&r.extends, request->profiles.v[i]);
	if (finish(&r, 0) < 0)
		return -1;
	for (size_t i = 0; i < request->files.n; i++) {
		r = start(ld, SOURCE_COMMAND_LINE);
		if (finish(&r, read_named_file(&r, request->files.v[i])) < 0)
			return -1;
	}
	VEC_FOREACH(a, &request->assignments) {
		r = start_flag(ld, a->flag);
		if (finish(&r, values_assign(&r, a->key, a->value)) < 0)
			return -1;
	}
	return 0;
}

static int
load_managed(struct loader *ld)
{
	static const char parts[] =
	    SOURCES_CLAUDE_MANAGED "/managed-settings.d";
	struct reader r = start(ld, SOURCE_MANAGED);
	autostrv struct strv names = { 0 };

	if (discover_ours(r, "/etc/sbx-run") < 0 ||
	    discover_claude(
		r, SOURCES_CLAUDE_MANAGED, "managed-settings.json") < 0)
		return -1;
	if (list_dir(parts, &names) < 0)
		return check_stat_error(&r, parts);
	for (size_t i = 0; i < names.n; i++)
		if (names.v[i][0] != '.' && text_ends(names.v[i], ".json") &&
		    discover_claude(r, parts, names.v[i]) < 0)
			return -1;
	return 0;
}

int
sources_load(struct loader *ld)
{
	static int (*const loaders[])(
	    struct loader *) = { profiles_load_default, load_user, load_project,
		load_command_line, load_managed };

	for (size_t i = 0; i < NITEMS(loaders); i++) {
		strv_free(&ld->profiles);
		if (loaders[i](ld) < 0)
			return -1;
	}
	strv_sort(&ld->files);
	return 0;
}
