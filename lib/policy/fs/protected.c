/* What the host will later execute or trust, apart from git's files. */
#include <dirent.h>
#include <string.h>
#include <unistd.h>

#include "policy/fs/git_names.h"
#include "policy/fs/gitdir.h"
#include "settings/sources.h"
#include "util/path.h"

#define AGENT "protected: an agent takes hooks and commands from it"
#define SHELL "protected: a shell runs it at start-up"
#define SESSION "protected: a login session starts programs from it"
#define GIT "protected: git's configuration can name commands to run"
#define SETTINGS "protected: the sandbox's own settings"

struct protected_name {
	const char *path;
	const char *reason;
	const char *placeholder_text; /* NULL for a directory, which git does
					 not list */
};

/* Without the guard, these get a placeholder where they are missing. */
static const char *const always_held[] = { ".claude", ".mcp.json", ".vscode",
	".idea" };

/* bash reads only its first profile, so a placeholder sources the next. */
#define READ_PROFILE "if [ -r ~/.profile ]; then . ~/.profile; fi\n"

static const struct protected_name in_home[] = {
	{ ".bash_profile", SHELL,
	    "if [ -r ~/.bash_login ]; then . ~/.bash_login; el" READ_PROFILE },
	{ ".bash_login", SHELL, READ_PROFILE },
	{ ".profile", SHELL, "" },
	{ ".bashrc", SHELL, "" },
	{ ".bash_aliases", SHELL, "" },
	{ ".bash_logout", SHELL, "" },
	{ ".bash_completion", SHELL, "" },
	{ ".bashrc.d", SHELL, NULL },
	{ ".cshrc", SHELL, "" },
	{ ".tcshrc", SHELL, "if ( -r ~/.cshrc ) source ~/.cshrc\n" },
	{ ".login", SHELL, "" },
	{ ".kshrc", SHELL, "" },
	{ ".xprofile", SESSION, "" },
	{ ".xsessionrc", SESSION, "" },
	{ ".pam_environment", SESSION, "" },
	{ ".gitconfig", GIT, "" },
	{ ".ssh", "protected: ssh takes keys and commands from it", NULL },
	{ ".claude", AGENT, NULL },
	{ ".claude.json", AGENT, "{}\n" },
	{ ".codex", AGENT, NULL },
	{ ".gemini", AGENT, NULL },
	{ ".opencode", AGENT, NULL },
	{ ".srt-settings.json", SETTINGS,
	    "{\"network\":{\"allowedDomains\":[],\"deniedDomains\":[]},"
	    "\"filesystem\":{\"denyRead\":[],\"allowWrite\":[],"
	    "\"denyWrite\":[]}}\n" },
};

static const struct protected_name for_zsh[] = {
	{ ".zshenv", SHELL, "" },
	{ ".zprofile", SHELL, "" },
	{ ".zshrc", SHELL, "" },
	{ ".zlogin", SHELL, "" },
	{ ".zlogout", SHELL, "" },
};

static const struct protected_name in_config[] = {
	{ "fish", SHELL, NULL },
	{ "nushell", SHELL, NULL },
	{ "git", GIT, NULL },
	{ "opencode", AGENT, NULL },
	{ "autostart", SESSION, NULL },
	{ "environment.d", SESSION, NULL },
	{ "systemd", SESSION, NULL },
};

/* For a grant of the agent's whole directory, as in its profile. */
static const struct protected_name for_codex[] = {
	{ "config.toml", AGENT, "" },
	{ "hooks.json", AGENT, "{}\n" },
	{ ".env", AGENT, "" },
};

static const struct protected_name for_gemini[] = {
	{ "settings.json", AGENT, "{}\n" },
	{ ".env", AGENT, "" },
};

static const struct protected_name in_data[] = { { "systemd", SESSION, NULL } };
static const struct protected_name in_library[] = { { "LaunchAgents", SESSION,
    NULL } };

static const char *const managed[] = { "/etc/sbx-run", "/etc/claude-code",
	"/Library/Application Support/ClaudeCode" };

/* Whether node is protected as a start-up file, and writes to it are held. */
static bool
is_held_start_up(
    const struct builder *b, const struct path_node *node, const char *reason)
{
	return b->options->holds_writes &&
	    (strcmp(reason, SHELL) == 0 || strcmp(reason, SESSION) == 0) &&
	    builder_precedence(b, node).grant.priority != PRIORITY_INTERNAL;
}

static void
protect(
    struct builder *b, struct path_node *dir, const struct protected_name *name)
{
	struct path_node *own = path_tree_child(dir, name->path);
	bool pinned = own->pinned;

	denials_protect(b, dir, name->path,
	    (struct rule_ref){ PRIORITY_BUILTIN, NULL, name->reason },
	    name->placeholder_text);
	/* An installer may replace the link, unless another rule pins it. */
	if (own->kind == KIND_LINK && is_held_start_up(b, own, name->reason)) {
		own->pinned = pinned;
		strv_add(&b->layout->start_up, own->path);
	}
}

static void
protect_own(struct builder *b, const char *path, const char *reason,
    const char *placeholder_text)
{
	denials_protect(b, b->cwd, path,
	    (struct rule_ref){ PRIORITY_INTERNAL, NULL, reason },
	    placeholder_text);
}

static bool
is_granted(const struct builder *b, const struct path_node *node)
{
	return builder_precedence(b, node).grant.priority != PRIORITY_NONE;
}

/* Protects these names only from a wider grant: one that names them wins. */
static void
protect_in(struct builder *b, const char *path,
    const struct protected_name *names, size_t count)
{
	struct path_node *dir = denials_follow(b, b->home, path);

	if (dir == NULL)
		return;
	bool writable = builder_precedence(b, dir).offered ||
	    builder_precedence(b, b->home).offered || is_granted(b, dir);
	for (size_t i = 0; i < count; i++) {
		struct path_node *node = path_tree_child(dir, names[i].path);

		node->sensitive = true;
		node->placeholder_text = names[i].placeholder_text;
		if (writable)
			protect(b, dir, &names[i]);
	}
}

/* Writes to our temporary directory and cache are not held, so those stay. */
void
protected_lift_start_up(struct builder *b)
{
	VEC_FOREACH(each, &b->denied) {
		if ((*each)->protection.priority != PRIORITY_BUILTIN ||
		    !is_held_start_up(b, *each, (*each)->protection.reason))
			continue;
		(*each)->protection = (struct rule_ref){ 0 };
		strv_add(&b->layout->start_up, (*each)->path);
	}
}

static const char *
directory_from(const char *variable, const char *usual)
{
	const char *set = getenv(variable);

	return set != NULL && set[0] == '/' ? set : usual;
}

static void
protect_home(struct builder *b)
{
	const char *config = directory_from("XDG_CONFIG_HOME", NULL);
	const char *zsh = directory_from("ZDOTDIR", NULL);

	protect_in(b, ".", in_home, NITEMS(in_home));
	protect_in(b, ".", for_zsh, NITEMS(for_zsh));
	if (is_granted(b, path_tree_child(b->home, ".codex")))
		protect_in(b, ".codex", for_codex, NITEMS(for_codex));
	if (is_granted(b, path_tree_child(b->home, ".gemini")))
		protect_in(b, ".gemini", for_gemini, NITEMS(for_gemini));
	if (zsh != NULL)
		protect_in(b, zsh, for_zsh, NITEMS(for_zsh));
	protect_in(b, ".config", in_config, NITEMS(in_config));
	if (config != NULL)
		protect_in(b, config, in_config, NITEMS(in_config));
	protect_in(b, directory_from("XDG_DATA_HOME", ".local/share"), in_data,
	    NITEMS(in_data));
	if (b->options->features.macos_paths)
		protect_in(b, "Library", in_library, NITEMS(in_library));
}

static void
protect_listed(struct builder *b, struct path_node *dir, const char *path,
    const struct name_rule *rule)
{
	struct path_node *node = denials_protect(b, dir, path,
	    (struct rule_ref){ PRIORITY_BUILTIN, NULL, rule->reason }, NULL);

	if (node != NULL)
		node->protects = PROTECTION_PROJECT;
}

/* The guard judges the rest of this directory by name. */
static void
protect_entries(
    struct builder *b, struct path_node *dir, const struct name_rule *rule)
{
	autonodes struct path_nodes entries = { 0 };

	gitdir_list(b, dir, DT_REG, &entries);
	gitdir_list(b, dir, DT_DIR, &entries);
	VEC_FOREACH(entry, &entries) {
		autofree char *name = path_join(rule->name, (*entry)->name);

		if (!name_rules_has_open(b->names, name))
			protect_listed(b, dir, (*entry)->name, rule);
	}
}

static bool
is_always_held(const char *name)
{
	for (size_t i = 0; i < NITEMS(always_held); i++)
		if (strcmp(name, always_held[i]) == 0)
			return true;
	return false;
}

static void
protect_name(
    struct builder *b, struct path_node *dir, const struct name_rule *rule)
{
	struct path_node *node =
	    path_tree_look(b->tree, path_tree_at(dir, rule->name));
	bool linked = node->parent->kind == KIND_LINK;

	if (b->layout->guarded && name_rules_has_open(b->names, rule->name) &&
	    !paths_marks_placeholder(node->st.mode) &&
	    (node->kind == KIND_MISSING ||
		(node->kind == KIND_DIRECTORY &&
		    access(node->path, R_OK | X_OK) == 0))) {
		if (node->kind == KIND_DIRECTORY)
			protect_entries(b, node, rule);
	} else if (node->kind != KIND_MISSING || linked ||
	    is_always_held(rule->name)) {
		protect_listed(b, dir, rule->name, rule);
	}
}

static void
protect_top(struct builder *b, struct path_node *dir)
{
	VEC_FOREACH(rule, b->names) {
		if (rule->kind == NAME_PROTECTED)
			protect_name(b, dir, rule);
		else if (rule->kind == NAME_OPEN &&
		    b->options->features.rules_by_name)
			path_tree_look(b->tree, path_tree_at(dir, rule->name))
			    ->unprotected = true;
	}
	/* An earlier command can have bound a socket there. */
	if ((b->layout->guarded || b->options->features.rules_by_name) &&
	    (!gitdir_has(b, dir, "HEAD") ||
		S_ISSOCK(gitdir_entry(b, dir, "HEAD")->st.mode)))
		protect(b, dir,
		    &(struct protected_name){ "HEAD", GIT_BARE_REASON, NULL });
}

static void
protect_project(struct builder *b)
{
	const char *ripgrep = getenv("RIPGREP_CONFIG_PATH");

	protect_top(b, b->cwd);
	if (b->project != b->cwd)
		protect_top(b, b->project);
	if (strstr(b->cwd->path, "/.claude/worktrees/") != NULL)
		b->cwd->exempt = true;
	if (ripgrep != NULL && *ripgrep != '\0')
		protect(b, b->cwd,
		    &(struct protected_name){ ripgrep,
			"protected: ripgrep takes commands to run from it",
			"" });
}

/* Pins the links to our directories, which the next run will follow again. */
static void
pin_own_directories(struct builder *b)
{
	static const char *const bases[][2] = {
		{ "XDG_CONFIG_HOME", ".config" },
		{ "XDG_STATE_HOME", ".local/state" },
		{ "XDG_CACHE_HOME", ".cache" },
	};

	denials_follow(b, b->home, directory_from("HOME", "."));
	denials_follow(
	    b, b->home, directory_from("CLAUDE_CONFIG_DIR", ".claude"));
	for (size_t i = 0; i < NITEMS(bases); i++) {
		autofree char *path = path_join(
		    directory_from(bases[i][0], bases[i][1]), "sbx-run");

		denials_follow(b, b->home, path);
	}
}

static void
protect_settings(struct builder *b)
{
	const struct strv *files = settings_files(b->settings);
	autofree char *agent = sources_claude_dir(b->context);
	autofree char *around = path_parent(agent);
	autofree char *user = path_join(agent, "settings.json");

	for (size_t i = 0; i < files->n; i++) {
		const struct path_node *node = builder_resolve(b, files->v[i]);

		/* One that came by pipe has no file to protect. */
		if (node != NULL && node->kind != KIND_MISSING)
			protect(b, b->cwd,
			    &(struct protected_name){
				files->v[i], SETTINGS, NULL });
	}
	/* These are trusted as soon as they appear. */
	protect_in(b, around,
	    &(struct protected_name){ path_name(agent), AGENT, NULL }, 1);
	protect(b, b->home, &(struct protected_name){ user, SETTINGS, "{}\n" });
	protect_own(b, b->context->config_dir, SETTINGS, NULL);
	for (size_t i = 0; i < NITEMS(managed); i++)
		if (b->options->features.macos_paths ||
		    path_within(managed[i], "/etc"))
			protect_own(b, managed[i], SETTINGS, NULL);
}

void
protected_add(struct builder *b)
{
	const struct strv *more = &b->options->protect;

	protect_project(b);
	protect_home(b);
	protect_settings(b);
	pin_own_directories(b);
	protect_own(
	    b, b->context->self, "protected: sbx-run's own program", "");
	for (size_t i = 0; i < more->n; i++)
		protect_own(b, more->v[i],
		    "protected: sbx-run relies on it for this run", "{}\n");
}
