#include <string.h>

#include "policy/fs/git_config.h"
#include "policy/fs/git_layout.h"
#include "policy/fs/lfs_hook.h"
#include "unit.h"

#define TEXT(s) view_of(s, strlen(s))
#define URL(url) "[remote \"o\"]\n\turl = " url "\n"
#define REMOTE(name) "[remote \"" name "\"]\n"
#define GITDIR "/p/.git/modules/a/modules/b"
#define TREE(path) "[core]\nworktree = " path "\n"
#define USUAL TREE("../../../../../a/b")
#define BASE "[core]\n\tbare = false\n\tpager = less\n" URL("../a")

/* Before, after, and the refused key or "ok" with the changed addresses. */
static const char *const changes[][3] = {
	{ BASE, BASE, "ok" },
	{ BASE, BASE "[branch \"a.b\"]\nremote = o\nmerge = refs/heads/a",
	    "ok" },
	{ BASE, BASE "[branch \"a\"]\nremote = dir", "ok branch.a.remote" },
	{ BASE, BASE "[branch \"a\"]\nremote = ext::x", "branch.a.remote" },
	{ BASE, BASE "pushurl = h.test:p", "ok remote.o.pushurl" },
	{ URL("a") URL("b"), URL("b"), "ok remote.o.url" },
	{ URL("a"), "", "ok remote.o.url" },
	{ "", "[CORE]\r\nsparseCheckout\r\n", "ok" },
	{ "", "[submodule \"s\"]\nupdate = rebase", "ok" },
	{ "", "[submodule \"s\"]\nupdate = !x", "submodule.s.update" },
	{ "", "[submodule \"s\"]\nupdate = merge rebase",
	    "submodule.s.update" },
	{ "", "[rebase]\nautoSquash = true\nautoStash = no", "ok" },
	{ "", "[pull]\nrebase = merges\n[branch \"a\"]\nrebase", "ok" },
	/* An interactive rebase starts an editor. */
	{ "", "[pull]\nrebase = interactive", "pull.rebase" },
	{ "", "[branch \"a\"]\nrebase = i", "branch.a.rebase" },
	{ "", "[rebase]\ninstructionFormat = %n", "rebase.instructionformat" },
	{ "", "[core]\nfilemode = BOOL", "core.filemode" },
	{ "", "[remote \"--upload-pack=x\"]\nprune",
	    "remote.--upload-pack=x.prune" },
	{ "", "[remote \"a::b\"]\nprune", "remote.a::b.prune" },
	{ "", "[remote \"a\"]\nprune", "ok remote.a.url" },
	{ "[extensions]\nworktreeConfig", "", "extensions.worktreeconfig" },
	{ "", "[core]\nbare", "core.bare" },
	{ "[core]\nbare", "[core]\nbare\nbare = false", "core.bare" },
	{ "[core]\nworktree = a\nrepositoryFormatVersion = 0",
	    "[core]\nworktree = a", "core.repositoryformatversion" },
	{ "[core]\nworktree = a",
	    "[core]\nworktree = a\n[extensions]\nworktreeConfig",
	    "extensions.worktreeconfig" },
	{ "[core]\nbare = false",
	    "[core]\nbare = false\n[extensions]\nworktreeConfig", "ok" },
	{ "", "[core]\nworktree = /", "core.worktree" },
	{ "", USUAL, "ok" },
	{ USUAL, "", "ok" },
	{ "", TREE("../../../../../a/modules/b"), "ok" },
	{ "", TREE("../../../../../../a/b"), "core.worktree" },
	{ "", TREE("../../../../../a/b/.."), "core.worktree" },
	{ TREE("../../../../../c"), USUAL, "core.worktree" },
	{ USUAL, USUAL "[extensions]\nworktreeConfig",
	    "extensions.worktreeconfig" },
	{ "[extensions]\nworktreeConfig\n",
	    "[extensions]\nworktreeConfig\n" USUAL, "core.worktree" },
	{ "", "[core] hooksPath = h", "core.hookspath" },
	{ "", "[user][core]fsmonitor=x", "core.fsmonitor" },
	{ "", "[include]\npath = p", "include.path" },
	{ "", "[includeIf \"onbranch:a\"]\npath = p",
	    "includeif.onbranch:a.path" },
	{ "", "[url \"ext::x\"]\ninsteadOf = h", "url.ext::x.insteadof" },
	/* A tool's keys go with their branch or remote, and follow a branch. */
	{ URL("a") "t-k = x", "", "ok remote.o.url" },
	{ URL("a") "t-k = x", URL("a"), "remote.o.t-k" },
	{ "[branch \"a\"]\nt-k = x", "[branch \"b\"]\nt-k = x", "ok" },
	{ "[branch \"a\"]\nt-k = x", "[branch \"b\"]\nt-k = y",
	    "branch.b.t-k" },
	{ "[branch \"a\"]\nt-k = x", "[branch \"b\"]\nt-j = x",
	    "branch.b.t-j" },
	{ "[branch \"a\"]\nt-k = x", "[branch \"-b\"]\nt-k = x",
	    "branch.-b.t-k" },
	{ "[branch \"a\"]\nt-k = x", "[branch]\nt-k = x", "branch.t-k" },
	{ "[branch \"a\"]\nt-k = x", "[remote \"b\"]\nt-k = x",
	    "remote.b.t-k" },
	{ "[branch]\nt-k = x", "", "branch.t-k" },
	/* Any key goes with its whole remote, and follows it to a new name. */
	{ URL("a") "proxy = x\npush = y", "", "ok remote.o.url" },
	{ REMOTE("a") "proxy = x", "", "ok remote.a.url" },
	{ URL("a") "proxy = x", URL("a"), "remote.o.proxy" },
	{ "[remote]\nproxy = x", "", "remote.proxy" },
	{ REMOTE("a") "vcs = x\n", REMOTE("b") "vcs = x\n",
	    "ok remote.b.url remote.a.url" },
	{ REMOTE("a") "vcs = x\n", REMOTE("b") "vcs = y\n", "remote.b.vcs" },
	{ REMOTE("a") "vcs = x\n", REMOTE("a") "vcs = y\n", "remote.a.vcs" },
	{ REMOTE("a") "push = x\n", REMOTE("b") "vcs = x\n", "remote.b.vcs" },
	{ REMOTE("a") "vcs = x\n", REMOTE("-b") "vcs = x\n", "remote.-b.vcs" },
	{ REMOTE("a") "vcs = x\nvcs = y", REMOTE("b") "vcs = x\n",
	    "remote.b.vcs" },
	{ REMOTE("a") "vcs = x\nvcs = y",
	    REMOTE("b") "vcs = x\n" REMOTE("c") "vcs = y", "remote.b.vcs" },
	{ REMOTE("a") "vcs = x\nprune",
	    REMOTE("b") "vcs = x\n" REMOTE("a") "prune", "remote.b.vcs" },
	{ URL("a") REMOTE("a") "vcs = x", URL("a") "vcs = x", "remote.o.vcs" },
	{ REMOTE("a") "pager = x", "[core]\npager = x", "core.pager" },
	{ "[branch \"a\"]\nmergeOptions = x", "", "branch.a.mergeoptions" },
	{ "", "[remote.o]\nvcs = x", "remote.o.vcs" },
	{ BASE, BASE "uploadpack = x", "remote.o.uploadpack" },
	{ BASE, BASE "receivepack = x", "remote.o.receivepack" },
	{ "", "[remote \"o.url\"]\nproxy = x", "remote.o.url.proxy" },
	{ "", "[user \"x\"]\nname = x", "user.x.name" },
	{ "", "name = x", "name" },
	/* What is not listed must stay, in its order and its section. */
	{ BASE, URL("../a"), "core.pager" },
	{ "[a]\nb = 1\nb = 2", "[a]\nb = 2\nb = 1", "a.b" },
	{ "[a]\npager = x", "[a]\n[core]\npager = x", "core.pager" },
	{ "[a]\nb = x y", "[a]\nb = x\ty", "a.b" },
	{ "[a]\nb = x\\\ny\n", "[a]\nb = x\\\ny\n[user]\nname = n", "ok" },
	/* What another reader might take differently. */
	{ "", "[user]\nname = a\\\n[core]pager=x", "" },
	{ "", "[user]\n# a\\\nname = b", "" },
	{ "", "[branch \"a\\\"]\"]\nmerge = b", "" },
	{ "", "[user]\nname = a\r[core]pager=x", "" },
	{ "", "[user]\nname = \"a\n[core]pager=x", "" },
	{ "", "[user]\nname = \\q", "" },
	{ "", "[user\nname = a", "" },
	{ "[", "", "" },
};

START_TEST(only_listed_settings_may_change)
{
	autostrv struct strv urls = { 0 };
	autobuf struct buf result = { 0 };
	autofree char *key = git_config_judge(GITDIR, TEXT(changes[_i][0]),
	    TEXT(changes[_i][1]), TEXT(""), &urls);

	buf_adds(&result, key ? key : "ok");
	VEC_FOREACH(url, &urls)
		buf_printf(&result, " %s", *url);
	ck_assert_str_eq(buf_str(&result), changes[_i][2]);
}
END_TEST

#define V0 "[core]\nrepositoryformatversion = 0\n"
#define BARE "bare = true\n"
#define SPLIT "[extensions]\nworktreeConfig = true\n"

/* Before, after, the twin, and the two new texts, or NULL if refused. */
static const char *const splits[][4] = {
	{ V0 BARE, V0 BARE SPLIT, "", V0 SPLIT "|[core]\n" BARE },
	{ V0 SPLIT, V0 SPLIT USUAL, USUAL, V0 SPLIT "[core]\n|" },
	{ V0 SPLIT, V0 SPLIT TREE("/"), USUAL, NULL },
	{ V0 SPLIT, V0 BARE SPLIT, "", NULL },
	{ V0, V0 BARE SPLIT, "", NULL },
	{ V0 BARE, V0 BARE SPLIT, "[user]\nname = a", NULL },
	{ V0 BARE, V0 BARE SPLIT "worktreeConfig = false\n", "", NULL },
	{ V0 BARE, V0 BARE "pager = x\n" SPLIT, "", NULL },
	{ V0 BARE, "[core]\n" BARE SPLIT, "", NULL },
	{ "[core]\n" BARE, "[core]\n" BARE SPLIT, "", NULL },
	{ V0 "bare = false\n" USUAL, V0 "bare = false\n" TREE("/") SPLIT, "",
	    NULL },
};

START_TEST(only_the_layouts_key_moves_to_config_worktree)
{
	const char *const *row = splits[_i];
	autobuf struct buf shared = { 0 }, own = { 0 };
	autostrv struct strv urls = { 0 };
	bool split = git_layout_split(GITDIR, TEXT(row[0]), TEXT(row[1]),
	    TEXT(row[2]), &shared, &own, &urls);

	buf_printf(&shared, "|%s", buf_str(&own));
	ck_assert_pstr_eq(split ? buf_str(&shared) : NULL, row[3]);
}
END_TEST

static const struct {
	const char *text;
	bool allowed;
} urls[] = {
	{ URL("https://u:p%40@h.test:8/a.git"), true },
	{ URL("ssh://git@[::1]:22/a"), true },
	{ URL("git@h.test:a/b.git"), true },
	{ URL("git://h.test/a"), true },
	{ URL("file:///a"), true },
	{ URL("/a b/c:d"), true },
	{ URL("ext::sh -c x"), false },
	{ URL("\"e\"xt::x"), false },
	{ URL("fd::3"), false },
	{ URL("::x"), false },
	{ URL("helper://h.test/a"), false },
	{ URL("HTTPS://h.test/a"), false },
	{ URL("-oProxyCommand=x:a"), false },
	{ URL("ssh://-oProxyCommand=x/a"), false },
	{ URL("ssh://%2dx/a"), false },
	{ URL("ssh://h.test/@[`x`]"), false },
	{ URL("u@-x:a"), false },
	{ URL("`x`.test:a"), false },
	{ URL("h.test:-a"), false },
	{ URL("https://h.test/\\nhost=x"), false },
	{ URL(""), false },
};

START_TEST(a_url_starts_no_helper)
{
	autostrv struct strv changed = { 0 };
	autofree char *key = git_config_judge(
	    GITDIR, TEXT(""), TEXT(urls[_i].text), TEXT(""), &changed);

	ck_assert_pstr_eq(key, urls[_i].allowed ? NULL : "remote.o.url");
}
END_TEST

START_TEST(a_long_line_or_a_nul_is_refused)
{
	autofree char *text = xasprintf("#%1024s[core]pager=x\n", "");
	autostrv struct strv changed = { 0 };
	autofree char *a =
	    git_config_judge(GITDIR, TEXT(""), TEXT(text), TEXT(""), &changed);
	autofree char *b = git_config_judge(
	    GITDIR, TEXT(""), view_of("#\0\n", 3), TEXT(""), &changed);

	ck_assert_pstr_eq(a, "");
	ck_assert_pstr_eq(b, "");
}
END_TEST

START_TEST(a_new_repository_is_named_for_what_may_run)
{
	autofree char *risk = git_config_first_risk(TEXT(BASE));

	ck_assert_pstr_eq(risk, "core.pager");
	ck_assert_ptr_null(
	    git_config_first_risk(TEXT("[core]\nbare = true\nworktree = a")));
}
END_TEST

#define HOOK(words, last)                                                   \
	TEXT("#!/bin/sh\ncommand -v git-lfs >/dev/null 2>&1 || { echo >&2 " \
	     "\"" words "\"; exit 2; }\ngit lfs " last " \"$@\"\n")

START_TEST(an_lfs_hook_runs_nothing_else)
{
	ck_assert(lfs_hook_is_standard(
	    "pre-push", HOOK("\\nNo 'git-lfs' (see a; or b).", "pre-push")));
	ck_assert(!lfs_hook_is_standard("pre-push", HOOK("$(x)", "pre-push")));
	ck_assert(!lfs_hook_is_standard("pre-push", HOOK("\\", "pre-push")));
	ck_assert(!lfs_hook_is_standard("pre-push", HOOK("a", "pre-push;x")));
	ck_assert(!lfs_hook_is_standard("update", HOOK("a", "update")));
}
END_TEST

void
unit_tests(TCase *tc)
{
	tcase_add_loop_test(
	    tc, only_listed_settings_may_change, 0, NITEMS(changes));
	tcase_add_loop_test(tc, only_the_layouts_key_moves_to_config_worktree,
	    0, NITEMS(splits));
	tcase_add_loop_test(tc, a_url_starts_no_helper, 0, NITEMS(urls));
	tcase_add_test(tc, a_long_line_or_a_nul_is_refused);
	tcase_add_test(tc, a_new_repository_is_named_for_what_may_run);
	tcase_add_test(tc, an_lfs_hook_runs_nothing_else);
}
