/* Reading one file: what it means, and what is wrong with it. */
#include <string.h>

#include "settings/export.h"
#include "settings/key_lookup.h"
#include "settings/parse.h"
#include "settings/units.h"
#include "unit.h"

static char cwd[] = "/p[1]/sub", home[] = "/h*me";
static const struct context context = { .cwd = cwd, .home = home };

/* One line for each entry and each notice, or else the error. */
static char *
read_bytes(const void *bytes, size_t len, bool claude)
{
	struct request request = { 0 };
	struct error err;
	struct loader loader = { &context, &request, .err = &err };
	struct reader r = { &loader, { SOURCE_COMMAND_LINE, "f", 0 },
		.base_dir = "/p[1]", .claude = claude };
	struct buf out = { 0 };

	if (parse_bytes(&r, view_of(bytes, len)) < 0) {
		buf_printf(&out, "error: %s", err.text);
	} else {
		VEC_FOREACH(e, &r.entries)
			buf_printf(&out, "%s %s%s%s\n",
			    settings_key_name(e->key), e->value,
			    e->detail ? " " : "", e->detail ? e->detail : "");
		for (size_t i = 0; i < loader.notices.n; i++)
			buf_printf(&out, "notice: %s\n", loader.notices.v[i]);
	}
	reader_free(&r);
	loader_free(&loader);
	return buf_take(&out);
}

/* The tables write JSON's quotation marks as apostrophes. */
static char *
read_text(const char *text, bool claude)
{
	autofree char *copy = xstrdup(text);

	for (char *s = copy; (s = strchr(s, '\'')) != NULL;)
		*s = '"';
	return read_bytes(copy, strlen(copy), claude);
}

static void
expect(const char *text, const char *wanted)
{
	autofree char *found = read_text(text, false);

	ck_assert_str_eq(found, wanted);
}

static void
expect_error(const char *text, const char *part)
{
	autofree char *found = read_text(text, false);

	ck_assert_msg(strncmp(found, "error: f", 8) == 0 && strstr(found, part),
	    "expected an error with %s, found %.300s", part, found);
}

#define CLEAN "failIfUnavailable true\ndenyRead /a b\nallowedDomains x.test\n"

static const char *const same[] = {
	"{'sandbox': {'failIfUnavailable': true, 'filesystem': {'denyRead': "
	"['/a b']}, 'network': {'allowedDomains': ['x.test']}}}",
	"{'failIfUnavailable': true, 'filesystem': {'denyRead': ['/a b']}, "
	"'network': {'allowedDomains': ['x.test']}}",
	"\ufeff// c\r\n{/* 'x' */'fail_if_unavailable': 'TRUE', # c\r\n"
	"'FileSystem': {'deny-read': [' /a b/\u00a0', '', null,], "
	"'allowWrite': "
	"null,}, 'network': {'AllowedDomains': 'https://X.test./', "
	"'httpProxyPort': null}, /* , */ }",
	"{'sandbox.failIfUnavailable': true, 'sandbox.filesystem.denyRead': "
	"'/a b/**', 'network.allowedDomains': 'x.test'}",
	"{'$schema': 'x', 'hooks': {'deny': ['a']}, 'sandbox': {'enabled': "
	"false, "
	"'_why': ['a'], 'ripgrep': {'command': 'rg'}, 'allowAppleEvents': "
	"true, "
	"'failIfUnavailable': true}, 'permissions': {'defaultMode': 'plan', "
	"'additionalDirectories': ['C:\\\\x', 'd:/y', '\\\\\\\\s\\\\z', "
	"'%APPDATA%\\\\w'], 'deny': ['Read(//a b)', 'mcp__a', 'Task(x'], "
	"'allow': ['Read(/x)', 'Edit', 'WebFetch(domain:x.test)']}}",
	"[sandbox]\nfailIfUnavailable = true\n[filesystem]\ndenyRead = /a b\n"
	"[network]\nallowedDomains = x.test",
	"\ufeff; c\r\n# c\r\nfail-if-unavailable: yes\r\n[FILESYSTEM] ; c\r\n"
	"denyRead =\r\n   deny_read = /a b   ; c\r\nallowRead = null\r\n"
	"[sandbox.network]\r\n\tallowedDomains = 'x.test' # c\r\n",
	"failIfUnavailable=on\rfilesystem.denyRead=/a b # c\r"
	"network.allowedDomains=x.test\r",
};

START_TEST(files_as_people_save_them_mean_the_same)
{
	expect(same[_i], CLEAN);
}
END_TEST

START_TEST(utf16_is_read_in_either_order_with_or_without_a_mark)
{
	static const uint16_t tail[] = { 0xe9, 0x20ac, 0xd83d, 0xde00 };
	const char *head = "filesystem.denyRead = /";
	autobuf struct buf bytes = { 0 };
	bool little = _i & 1, mark = _i & 2;
	size_t len = strlen(head);

	for (size_t i = !mark; i <= len + NITEMS(tail); i++) {
		uint16_t unit = 0xfeff;

		if (i > 0)
			unit =
			    i <= len ? (uint8_t)head[i - 1] : tail[i - len - 1];
		buf_addc(&bytes, (char)(little ? unit : unit >> 8));
		buf_addc(&bytes, (char)(little ? unit >> 8 : unit));
	}
	autofree char *whole = read_bytes(bytes.data, bytes.len, false);
	autofree char *cut = read_bytes(bytes.data, bytes.len - 2, false);
	ck_assert_str_eq(whole, "denyRead /\u00e9\u20ac\U0001f600\n");
	ck_assert_str_eq(cut, "error: f: not text in UTF-8 or UTF-16");
}
END_TEST

static const char *const meanings[][2] = {
	{ "filesystem.denyRead = //x/../y/", "denyRead /y\n" },
	{ "filesystem.denyRead = /**", "denyRead /\n" },
	{ "filesystem.denyRead = /**/*.pem", "denyRead /**/*.pem\n" },
	{ "filesystem.denyRead = ~", "denyRead /h*me\n" },
	{ "filesystem.denyRead = $HOME/x", "denyRead /h*me/x\n" },
	{ "filesystem.denyRead = x", "denyRead /p[1]/x\n" },
	{ "filesystem.denyRead = 'a ; b' ; c", "denyRead /p[1]/a ; b\n" },
	{ "filesystem.deny = ./x", "denyWrite /p[1]/x\ndenyRead /p[1]/x\n" },
	{ "permissions.deny = Read(/x)", "denyRead /p[1]/x\n" },
	{ "permissions.deny = Read(//x)", "denyRead /x\n" },
	{ "permissions.deny = Read(~/x/**)", "denyRead /h*me/x\n" },
	{ "permissions.deny = Read(./x)", "denyRead /p[1]/sub/x\n" },
	{ "permissions.deny = Read(x/y)", "denyRead /p[1]/sub/x/y\n" },
	{ "permissions.deny = Read(.env)", "denyRead /p[1]/sub/**/.env\n" },
	{ "permissions.deny = Edit(x/)", "denyWrite /p[1]/sub/**/x\n" },
	{ "permissions.deny = Edit(**)", "denyWrite /p[1]/sub\n" },
	{ "permissions.deny = Edit(..)", "denyWrite /p[1]\n" },
	{ "permissions.allow = Edit(x)", "allowWrite /p[1]/sub/x\n" },
	{ "permissions.deny = WebFetch(domain:*.A.test)",
	    "deniedDomains *.a.test\n" },
	{ "permissions.ask = Bash(echo (a) *)", "ask echo (a) *\n" },
	{ "permissions.deny = Bash", "deny *\n" },
	{ "permissions.deny = Bash(rm\u00a0*)", "deny rm *\n" },
	{ "permissions.deny = ~/.ssh",
	    "notice: f:1: skipping \"~/.ssh\": a rule is written "
	    "Bash(command), Read(path), Edit(path) or "
	    "WebFetch(domain:host)\n" },
	{ "permissions.additionalDirectories = ../x", "allowWrite /x\n" },
	{ "{'network': {'publish': [80, '81:82']}}",
	    "publish 80:80\npublish 81:82\n" },
	{ "{'network': {'parentProxy': {'noProxy': 'a,b'}}}", "noProxy a,b\n" },
	{ "{'network': {'deniedDomainReasons': {'A.test': 'no'}}}",
	    "deniedDomainReasons a.test no\n" },
	{ "{'ignoreViolations': {'*': ['/a', '/b'], 'git': '/c'}}",
	    "ignoreViolations /a *\nignoreViolations /b *\n"
	    "ignoreViolations /c git\n" },
	{ "{'environment': {'set': {'A': '', 'B': 2}}}", "set A \nset B 2\n" },
	{ "[environment]\nset = A=b=c\nset.B = d", "set A b=c\nset B d\n" },
	{ "{'limits': {'timeout': 1.5, 'memory': '1G'}}",
	    "timeout 1500\nmemory 1073741824\n" },
	{ "{'credentials': {'files': [{'path': '/a', 'mode': 'deny'}], "
	  "'envVars': [{'mode': 'mask', 'name': 'T', 'injectHosts': ['a']}]}}",
	    "denyRead /a\nunset T\nsecrets T {\"injectHosts\":[\"a\"]}\n" },
	{ "{'sandbox': {'brandNew': 1}}",
	    "notice: f:1:14: ignoring unknown key \"brandNew\"\n" },
	{ "{'sandbox': {'allowWrite': '/'}}",
	    "notice: f:1:14: ignoring unknown key \"allowWrite\" (did you mean "
	    "filesystem.allowWrite?)\n" },
	{ "{'network': {'tlsTerminate': {}}, 'filesystem': {'disabled': "
	  "false}}",
	    "allHosts true\ndisabled false\n" },
	{ "network.allowManagedDomainsOnly = true",
	    "notice: f:1: ignoring allowManagedDomainsOnly: it counts only in "
	    "managed settings\n" },
};

START_TEST(each_spelling_has_its_meaning)
{
	expect(meanings[_i][0], meanings[_i][1]);
}
END_TEST

static const char *const mistakes[][2] = {
	{ "{\n'a': 1\n'b': 2}", "f:3:3: bad JSON" },
	{ "{'a': [,]}", "bad JSON" },
	{ "{} {}", "bad JSON" },
	{ "{\n<<<<<<< HEAD\n}", "f:2:1: a merge conflict is unresolved" },
	{ "{ /* ", "f:1:3: a comment is never closed" },
	{ "{'a': '\\u0000'}", "a string holds \\u0000" },
	{ "{'a': 1, 'a': 2}", "duplicate object key" },
	{ "{'filesystem': {'denyRead': [], 'deny_read': []}}",
	    "f:1:33: duplicate key \"denyRead\"" },
	{ "{'x': ['a', {'b': 'c'}], 'sandbox': {'filesystem': {\n\n"
	  "    'denyReed': []}}}",
	    "f:3:5: unknown key \"denyReed\" (did you mean \"denyRead\"?)" },
	{ "{'network': {'denyDomains': []}}", "\"deniedDomains\"?" },
	{ "{'sandbox': {'filesytem': {}}}", "\"filesystem\"?" },
	{ "{'sandbox': {}, 'permission': {}}", "\"permissions\"?" },
	{ "{'sandbx': {}}", "\"sandbox\"?" },
	{ "{'permissions': {'dney': []}}", "\"deny\"?" },
	{ "[netwrok]\nrelay = auto", "f:2: unknown key \"netwrok" },
	{ "{'sandbox': {'denyRead': []}}",
	    "wrong place (did you mean filesystem.denyRead?)" },
	{ "{'sandbox': {}, 'denyRead': []}", "wrong place" },
	{ "{'network': {'failIfUnavailable': true}}", "wrong place" },
	{ "{'network': {'allowUnsandboxedCommands': false}}", "wrong place" },
	{ "{'sandbox': {'fs': {'denyWrite': []}}}", "wrong place" },
	{ "{'network': {'filesystem': {'denyWrite': []}}}", "wrong place" },
	{ "[limits]\n\ndenyWrite = x", "f:3: \"denyWrite\" is in the wrong" },
	{ "{'failIfUnavailable': 'maybe'}", "expected true or false" },
	{ "{'failIfUnavailable': [true]}", "not a list" },
	{ "{'filesystem': ['a']}", "filesystem: expected an object" },
	{ "{'filesystem': {'denyRead': [1]}}", "denyRead: expected a string" },
	{ "{'filesystem': {'denyRead': [['a']]}}", "not a list" },
	{ "{'filesystem': {'denyRead': {}}}", "not an object" },
	{ "{'filesystem': {'denyRead': ['a',\n'b[']}}", "f:2:1: bad pattern" },
	{ "{'network': {'httpProxyPort': 65536}}", "expected a port" },
	{ "{'credentials': {'files': [{'pth': 'a'}]}}", "has no \"path\"" },
	{ "{'credentials': {'files': [{'path': 'a', 'mode': 'x'}]}}",
	    "expected deny or mask" },
	{ "network.allowedDomains = https://a.test/path", "a.test/path" },
	{ "network.relay = fast", "auto, socat or builtin" },
	{ "network.publish = 0", "[HOSTPORT:]PORT" },
	{ "limits.timeout = soon", "expected a duration" },
	{ "environment.set = A", "NAME=VALUE" },
	{ "environment.unset = A, B", "one variable" },
	{ "permissions.deny = Read(x", "must end with )" },
	{ "permissions.deny = WebFetch(a.test)", "domain:HOST" },
	{ "filesystem.denyRead = ['a']", "once for each entry" },
	{ "[filesystem]\ndenyRead = a\n  b", "f:3: bad INI" },
	{ "# \xe9\nfilesystem.denyRead = caf\xe9", "f:2: the value is not in" },
	{ "[filesystem] denyRead = a", "f:1: text follows" },
	{ "[filesystem ; c]\ndenyRead = a", "f:1: bad INI" },
	{ "[filesystem\ndenyRead = a", "f:1: bad INI" },
};

START_TEST(each_mistake_is_named_with_its_place)
{
	expect_error(mistakes[_i][0], mistakes[_i][1]);
}
END_TEST

START_TEST(claude_files_count_inside_sandbox_and_permissions_only)
{
	autofree char *quiet =
	    read_text("{'env': {'A': 'b'}, 'git': 1, "
		      "'sandbox': {'autoAllowBashIfSandboxed': "
		      "false}, 'permissions': {'ask': 'Bash'}}",
		true);
	autofree char *grant =
	    read_text("{'filesystem': {'allowWrite': '/'}}", true);
	autofree char *denial =
	    read_text("{'filesystem': {'denyRead': '/'}}", true);

	ck_assert_str_eq(quiet, "");
	ck_assert_str_eq(grant,
	    "notice: f:1:2: ignoring \"filesystem\": it is outside "
	    "\"sandbox\"\n");
	ck_assert_ptr_nonnull(strstr(denial, "is in the wrong place"));
}
END_TEST

static char *
repeat(const char *head, const char *part, size_t count, const char *tail)
{
	struct buf text = { 0 };

	buf_adds(&text, head);
	while (count-- > 0)
		buf_adds(&text, part);
	buf_adds(&text, tail);
	return buf_take(&text);
}

START_TEST(a_long_ini_line_is_read_whole_up_to_the_limit)
{
	autofree char *most =
	    repeat("filesystem.denyRead = /", "a", 4095, " ;c");
	autofree char *over = repeat("filesystem.denyRead = /", "a", 4096, "");
	autofree char *wanted = repeat("denyRead /", "a", 4095, "\n");
	autofree char *comment = repeat(";", " explain = on", 500, "");

	expect(most, wanted);
	expect(comment, "");
	expect_error(over, "longer than 4096 bytes");
}
END_TEST

START_TEST(a_very_long_ini_section_or_key_is_refused)
{
	autofree char *section = repeat("[", "a", 201, "]");
	autofree char *key = repeat("", "a", 201, "= b");

	expect_error(section, "f:1: bad INI");
	expect_error(key, "f:1: bad INI");
}
END_TEST

START_TEST(the_schema_names_the_draft_that_it_follows)
{
	json_t *schema = export_schema();

	ck_assert_str_eq(json_string_value(json_object_get(schema, "$schema")),
	    "http://json-schema.org/draft-07/schema#");
	json_decref(schema);
}
END_TEST

START_TEST(nesting_and_entries_are_limited)
{
	autofree char *closing = repeat("", "]", 63, "}");
	autofree char *deepest = repeat("{'_':", "[", 63, closing);
	autofree char *deeper = repeat("{'_':", "[", 64, "");
	autofree char *most =
	    repeat("{'excludedCommands': [", "'a',", 100000, "]}");
	autofree char *more =
	    repeat("{'excludedCommands': [", "'a',", 100001, "]}");
	autofree char *found = read_text(most, false);

	expect(deepest, "");
	expect_error(deeper, "nested more than 64 levels");
	ck_assert_uint_eq(
	    strlen(found), 100000 * strlen("excludedCommands a\n"));
	expect_error(more, "more than 100000 entries");
}
END_TEST

START_TEST(units_are_exact_and_never_round_to_no_limit)
{
	static const char *const bad[] = { "", "-1", "1e3", "0x10", "inf",
		"nan", ".", "1x", "1 2", "99999999999999999999" };

	ck_assert_int_eq(units_duration("1.1"), 1100);
	ck_assert_int_eq(units_duration(".5m"), 30000);
	ck_assert_int_eq(units_duration("2d"), 172800000);
	ck_assert_int_eq(units_duration("0.0000001"), 1);
	ck_assert_int_eq(units_size("1.5 KiB"), 1536);
	ck_assert_int_eq(units_size("2mb"), 2 << 20);
	ck_assert_int_eq(units_count("1.0"), -1);
	for (size_t i = 0; i < NITEMS(bad); i++) {
		ck_assert_int_eq(units_duration(bad[i]), -1);
		ck_assert_int_eq(units_size(bad[i]), -1);
		ck_assert_int_eq(units_count(bad[i]), -1);
	}
}
END_TEST

START_TEST(every_key_has_a_row_that_its_dotted_name_finds)
{
	for (enum key key = 0; key < KEY_COUNT; key++)
		ck_assert_ptr_nonnull(keys_table[key].name);
	for (const struct key_spec *spec = keys_table; spec->name; spec++) {
		autofree char *dotted = key_lookup_dotted(spec);
		enum section section = SECTION_TOP;
		const char *name = dotted;

		ck_assert_msg(
		    key_lookup_key(&section, &name) == spec, "%s", dotted);
	}
}
END_TEST

void
unit_tests(TCase *tests)
{
	tcase_add_loop_test(
	    tests, files_as_people_save_them_mean_the_same, 0, NITEMS(same));
	tcase_add_loop_test(
	    tests, utf16_is_read_in_either_order_with_or_without_a_mark, 0, 4);
	tcase_add_loop_test(
	    tests, each_spelling_has_its_meaning, 0, NITEMS(meanings));
	tcase_add_loop_test(
	    tests, each_mistake_is_named_with_its_place, 0, NITEMS(mistakes));
	tcase_add_test(
	    tests, claude_files_count_inside_sandbox_and_permissions_only);
	tcase_add_test(tests, a_very_long_ini_section_or_key_is_refused);
	tcase_add_test(tests, the_schema_names_the_draft_that_it_follows);
	tcase_add_test(tests, a_long_ini_line_is_read_whole_up_to_the_limit);
	tcase_add_test(tests, nesting_and_entries_are_limited);
	tcase_add_test(tests, units_are_exact_and_never_round_to_no_limit);
	tcase_add_test(tests, every_key_has_a_row_that_its_dotted_name_finds);
}
