#include "report/denial_lines.h"
#include "report/key_advice.h"
#include "report/suggest.h"
#include "unit.h"

static const char *const spelled[][2] = {
	{ "/a b/c", "/a b/c" },
	{ "/a/**", "/a/[*][*]" },
	{ "/app/[slug]?", "/app/[[]slug][?]" },
	{ "/home/dev/ ", "/home/dev/[ ]" },
	{ "/a ;b", "/a[ ];b" },
	{ "/a\\b", NULL },
	{ "/a\nb", NULL },
	{ "/a\xff", NULL },
};

START_TEST(a_path_is_spelled_so_that_it_matches_nothing_else)
{
	autofree char *entry = suggest_path_entry(spelled[_i][0]);

	ck_assert_pstr_eq(entry, spelled[_i][1]);
}
END_TEST

static const char *const hosts[][2] = {
	{ "a.test:443", "a.test" },
	{ "a.test", "a.test" },
	{ "localhost:5432", "localhost:5432" },
	{ "203.0.113.1:22", "203.0.113.1:22" },
	{ "[2001:db8::1]:22", "[2001:db8::1]:22" },
	{ "*.test:443", NULL },
	{ "a.test,b.test:443", NULL },
};

START_TEST(a_host_keeps_its_port_where_that_is_the_service)
{
	const struct policy policy = { 0 };
	autofree char *grant = suggest_host(&policy, hosts[_i][0]);

	ck_assert_pstr_eq(grant, hosts[_i][1]);
}
END_TEST

static const char *const covered[][2] = {
	{ "registry.npmjs.org", "-p node" },
	{ "registry.yarnpkg.com:443", "-p node" },
	{ "raw.githubusercontent.com:443", "-p github" },
	{ "a.test:443", "the flag" },
};

START_TEST(a_refused_host_is_answered_with_its_profile)
{
	const struct policy policy = { 0 };
	const char *target = covered[_i][0];
	autofree char *grant = suggest_host(&policy, target);
	char flag[] = "the flag";
	struct denial_lines lines = { 0 };

	denial_lines_add(&lines, &policy,
	    &(struct denial_record){ DENIAL_NETWORK, target, grant,
		&(struct verdict){ 0 },
		known_denials_find(DENIAL_NETWORK, target), flag });
	ck_assert_str_eq(lines.profiles.v[0], covered[_i][1]);
	denial_lines_free(&lines);
}
END_TEST

START_TEST(ssh_is_told_by_its_port_or_name)
{
	ck_assert(key_advice_looks_like_ssh("a.test:22"));
	ck_assert(key_advice_looks_like_ssh("ssh.a.test:443"));
	ck_assert(!key_advice_looks_like_ssh("203.0.113.22:443"));
}
END_TEST

void
unit_tests(TCase *tests)
{
	tcase_add_test(tests, ssh_is_told_by_its_port_or_name);
	tcase_add_loop_test(tests, a_refused_host_is_answered_with_its_profile,
	    0, NITEMS(covered));
	tcase_add_loop_test(tests,
	    a_path_is_spelled_so_that_it_matches_nothing_else, 0,
	    NITEMS(spelled));
	tcase_add_loop_test(tests,
	    a_host_keeps_its_port_where_that_is_the_service, 0, NITEMS(hosts));
}
