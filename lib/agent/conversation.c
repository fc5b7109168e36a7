#include <errno.h>
#include <fcntl.h>
#include <sha2.h>
#include <signal.h>
#include <string.h>
#include <unistd.h>

#include "agent/conversation.h"
#include "util/dir.h"
#include "util/file.h"
#include "util/path.h"
#include "util/process.h"
#include "util/text.h"

#define ID_BYTES \
	"abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-"
#define RECORD "conversation"

enum {
	FORMAT = 1,
	MAX_ID = 48,
	MAX_RECORD = 64 * 1024 * 1024
};

static int
check_id(const char *id, struct error *err)
{
	size_t len = strspn(id, ID_BYTES);

	if (len == 0 || len > MAX_ID || id[len] != '\0')
		return error_set(err, "\"%s\" is not an ID", id);
	return 0;
}

/* Sets *record to NULL if the file is missing. */
static int
read_record(
    const char *store, const char *name, json_t **record, struct error *err)
{
	autofree char *path = xasprintf("%s/%s.json", store, name);
	autobuf struct buf text = { 0 };

	if (file_read(path, MAX_RECORD, &text, err) < 0)
		return err->code == ENOENT ? 0 : -1;
	*record = json_loads(buf_str(&text), 0, NULL);
	if (json_integer_value(json_object_get(*record, "version")) != FORMAT)
		return error_set(
		    err, "%s is damaged, or from another version", path);
	return 0;
}

/* Takes record, and adds list to it. */
static int
write_record(const char *store, const char *name, json_t *record,
    const struct strv *list, struct error *err)
{
	autofree char *path = xasprintf("%s/%s.json", store, name);
	json_auto_t *owned = record, *items = json_array();
	int failed = json_object_set(owned, "list", items);

	VEC_FOREACH(item, list)
		failed |= json_array_append_new(items, json_string(*item));
	autofree char *text = json_dumps(owned, JSON_COMPACT);
	autobuf struct buf old = { 0 };
	if (failed || text == NULL)
		return error_set(err, "a path is not UTF-8");
	/* Most calls change nothing, and need not wait for the disk. */
	if (file_read(path, MAX_RECORD, &old, err) == 0 &&
	    strcmp(buf_str(&old), text) == 0)
		return 0;
	return file_replace(path, text, strlen(text), 0600, err);
}

static char *
copy_string(const json_t *value)
{
	return xstrdup(json_is_string(value) ? json_string_value(value) : "");
}

static void
read_list(const json_t *record, struct strv *list)
{
	const json_t *items = json_object_get(record, "list");

	for (size_t i = 0; i < json_array_size(items); i++)
		strv_push(list, copy_string(json_array_get(items, i)));
}

static pid_t
owner_of(const json_t *record)
{
	return (pid_t)json_integer_value(json_object_get(record, "owner"));
}

int
conversation_load(struct conversation *c, const struct context *context,
    const char *id, struct error *err)
{
	json_auto_t *record = NULL;

	if (check_id(id, err) < 0)
		return -1;
	c->id = xstrdup(id);
	c->store = xasprintf(
	    "%s/conversations/%s-%s", context->state_dir, c->agent->name, id);
	if (read_record(c->store, RECORD, &record, err) < 0)
		return -1;
	if (record == NULL)
		return 0;
	c->project = copy_string(json_object_get(record, "project"));
	c->owner = owner_of(record);
	c->read_only = json_is_true(json_object_get(record, "readOnly"));
	read_list(record, &c->directories);
	return 1;
}

int
conversation_save(const struct conversation *c, struct error *err)
{
	return write_record(c->store, RECORD,
	    json_pack("{s:i, s:s, s:i, s:b}", "version", FORMAT, "project",
		c->project, "owner", (int)c->owner, "readOnly", c->read_only),
	    &c->directories, err);
}

void
conversation_free(struct conversation *c)
{
	free(c->id);
	free(c->store);
	free(c->project);
	strv_free(&c->directories);
}

bool
conversation_can_ask(const struct conversation *c)
{
	return c->agent->can_ask != NULL && c->agent->can_ask(c);
}

/* Maps the name of each store in base to its record, if that can be read. */
static json_t *
read_all(const char *base)
{
	autostrv struct strv names = { 0 };
	json_t *all = json_object();
	struct error ignored;

	dir_list(AT_FDCWD, base, &names);
	VEC_FOREACH(name, &names) {
		autofree char *store = path_join(base, *name);
		json_auto_t *record = NULL;

		read_record(store, RECORD, &record, &ignored);
		json_object_set(all, *name, record);
	}
	return all;
}

void
conversation_sweep(const struct context *context)
{
	autofree char *base = path_join(context->state_dir, "conversations");
	json_auto_t *all = read_all(base);
	const char *name;
	json_t *record;

	json_object_foreach(all, name, record) {
		autofree char *store = path_join(base, name);

		if (owner_of(record) > 0 && kill(owner_of(record), 0) < 0)
			dir_remove(AT_FDCWD, store);
	}
}

void
conversation_list_shared(
    const struct conversation *c, struct strv *ids, struct strv *directories)
{
	autofree char *base = path_parent(c->store);
	json_auto_t *all = read_all(base);
	const char *name;
	json_t *record;

	json_object_foreach(all, name, record) {
		autofree char *project =
		    copy_string(json_object_get(record, "project"));
		const char *id = name;

		if (json_integer_value(json_object_get(record, "version")) !=
			FORMAT ||
		    !text_skip(&id, c->agent->name) || !text_skip(&id, "-") ||
		    owner_of(record) != c->owner ||
		    strcmp(project, c->project) != 0)
			continue;
		if (ids != NULL)
			strv_add(ids, id);
		if (directories != NULL)
			read_list(record, directories);
	}
}

char *
conversation_worktree(const struct conversation *c, const char *cwd)
{
	autofree char *worktrees = path_join(c->project, ".claude/worktrees/");
	autofree char *real = path_resolve(cwd);
	size_t len = strlen(worktrees);

	if (!text_starts(real, worktrees))
		return NULL;
	real[len + strcspn(real + len, "/")] = '\0';
	/* A repository can ship the directory, but git checks out no .git. */
	autofree char *git = path_join(real, ".git");
	return access(git, F_OK) == 0 ? TAKE(real) : NULL;
}

static void
add_dirs(const struct conversation *c, char *list, const char *separators,
    struct strv *argv)
{
	while (list != NULL) {
		const char *name = strsep(&list, separators);
		autofree char *dir =
		    path_join(name[0] == '~' ? "" : c->project, name);

		if (name[0] != '\0')
			strv_push(argv,
			    xasprintf(
				"--add-dir=%s", name[0] == '~' ? name : dir));
	}
}

void
conversation_add_dirs(const struct conversation *c, const char *flag, bool many,
    const char *separators, struct strv *argv)
{
	autostrv struct strv words = { 0 };
	size_t len = strlen(flag);
	bool taking = false;

	process_arguments(c->owner, &words);
	for (size_t i = 1; i < words.n && strcmp(words.v[i], "--") != 0; i++) {
		char *word = words.v[i];

		if (text_starts(word, flag) && word[len] == '=')
			add_dirs(c, word + len + 1, separators, argv);
		else if (taking && word[0] != '-')
			add_dirs(c, word, separators, argv);
		taking =
		    word[0] == '-' ? strcmp(word, flag) == 0 : taking && many;
	}
}

char *
ticket_id(const char *line)
{
	char hex[SHA256_DIGEST_STRING_LENGTH];

	SHA256Data((const uint8_t *)line, strlen(line), hex);
	return xstrndup(hex, MAX_ID);
}

int
ticket_write(const struct conversation *c, const char *id,
    const struct ticket *ticket, struct error *err)
{
	return write_record(c->store, id,
	    json_pack("{s:i, s:s}", "version", FORMAT, "line", ticket->line),
	    &ticket->options, err);
}

int
ticket_take(const struct conversation *c, const char *id, struct ticket *ticket,
    struct error *err)
{
	autofree char *path = xasprintf("%s/%s.json", c->store, id);
	json_auto_t *record = NULL;

	if (check_id(id, err) < 0 ||
	    read_record(c->store, id, &record, err) < 0)
		return -1;
	if (record == NULL)
		return 0;
	ticket->line = copy_string(json_object_get(record, "line"));
	read_list(record, &ticket->options);
	if (ticket->options.n > 0 && unlink(path) < 0)
		return error_sys(err, "cannot use up %s", path);
	return 1;
}

int
ticket_void_all(const struct conversation *c, struct error *err)
{
	autostrv struct strv names = { 0 };

	if (dir_list(AT_FDCWD, c->store, &names) < 0)
		return error_sys(err, "cannot list %s", c->store);
	VEC_FOREACH(name, &names) {
		autofree char *path = path_join(c->store, *name);

		if (text_ends(*name, ".json") &&
		    strcmp(*name, RECORD ".json") != 0 && unlink(path) < 0 &&
		    errno != ENOENT)
			return error_sys(err, "cannot remove %s", path);
	}
	return 0;
}

void
ticket_free(struct ticket *ticket)
{
	free(ticket->line);
	strv_free(&ticket->options);
}
