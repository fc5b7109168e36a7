#include <string.h>

#include "policy/command/match.h"
#include "policy/command/rules.h"
#include "shell/wrappers.h"

#define autospellings __attribute__((cleanup(match_free)))

/* Fills in the verdict, takes ownership of reason, and returns true. */
static bool
decide(struct command_verdict *out, enum decision decision,
    const struct entry *rule, char *reason)
{
	out->decision = decision;
	out->rule = rule;
	out->reason = reason;
	return true;
}

static const struct entry *
first_match(const struct spellings *s, const struct entries *rules)
{
	for (size_t i = 0; i < rules->n; i++)
		if (match_any(s, rules->v[i].value))
			return &rules->v[i];
	return NULL;
}

/* Applies the deny and ask rules.  Returns whether they decided. */
static bool
restrict_by_rule(const struct rules *rules, struct script *script,
    const char *line, struct command_verdict *out)
{
	const struct entry *rule;

	if (rules->deny.n == 0 && rules->ask.n == 0)
		return false;
	autospellings struct spellings s;
	match_spell(&s, script, line, true);
	if ((rule = first_match(&s, &rules->deny)) != NULL)
		return decide(out, DECISION_DENY, rule,
		    xstrdup("it matches the deny rule"));
	if ((rule = first_match(&s, &rules->ask)) != NULL)
		return decide(out, DECISION_ASK, rule,
		    xstrdup("it matches the ask rule"));
	return script->parse_warning != NULL &&
	    decide(out, DECISION_ASK,
		rules->deny.n > 0 ? rules->deny.v : rules->ask.v,
		xasprintf(
		    "it cannot be understood (%s), and might hide a match "
		    "of a rule such as",
		    script->parse_warning));
}

/*
 * A command of only assignments, or redirections that write no file, needs no
 * rule.
 */
static bool
needs_rule(const struct simple_command *cmd)
{
	return cmd->words.n > cmd->assignments || cmd->writes;
}

/*
 * If the rules together match every top-level command, returns the first that
 * matched.  Otherwise returns NULL, and sets *missed to a command that none
 * matches.  *some says whether any rule matched.
 */
static const struct entry *
match_all(struct script *script, const struct entries *rules,
    const struct simple_command **missed, bool *some)
{
	autofree bool *marks = xcalloc(script->top_level + 1, sizeof(*marks));
	const struct entry *first = NULL;
	autospellings struct spellings s;

	match_spell(&s, script, "", false);
	for (size_t i = 0; i < rules->n; i++)
		if (match_mark(&s, rules->v[i].value, marks) > 0 && !first)
			first = &rules->v[i];
	*some = first != NULL;
	for (size_t i = 0; i < script->top_level; i++)
		if (!marks[i] && needs_rule(&script->commands.v[i])) {
			*missed = &script->commands.v[i];
			return NULL;
		}
	return first;
}

static char *
explain_miss(const struct script *script, const struct simple_command *missed)
{
	static const char lead[] = "regular mode needs an allow rule, and none";

	if (script->parse_warning != NULL)
		return xasprintf(
		    "%s covers a line that cannot be understood (%s)", lead,
		    script->parse_warning);
	if (script->features & SHELL_EVALUATION)
		return xasprintf(
		    "%s covers a line that evaluates a variable", lead);
	if (missed == NULL)
		return xasprintf("%s matches", lead);
	return xasprintf("%s matches this use of %.200s", lead,
	    missed->words.n > missed->assignments ?
		missed->words.v[missed->assignments].raw :
		"a redirection");
}

static const struct entry *
find_bare(const struct entries *rules)
{
	for (size_t i = 0; i < rules->n; i++)
		if (strcmp(rules->v[i].value, "*") == 0)
			return &rules->v[i];
	return NULL;
}

/* Decides a line that no deny or ask rule matched. */
static void
permit(const struct rules *rules, struct script *script,
    struct command_verdict *out)
{
	const struct simple_command *missed = NULL;
	bool some;

	if (!rules->regular) {
		decide(out, DECISION_ALLOW, NULL,
		    xstrdup("no rule objects, in auto-allow mode"));
		return;
	}
	const struct entry *rule =
	    match_all(script, &rules->allow, &missed, &some);
	/* Only a bare Bash rule allows a line that runs a variable as code. */
	if (script->features & SHELL_EVALUATION)
		rule = find_bare(&rules->allow);
	if (rule != NULL && script->parse_warning == NULL)
		decide(out, DECISION_ALLOW, rule,
		    xstrdup("it matches the allow rule"));
	else
		decide(out, DECISION_ASK, NULL, explain_miss(script, missed));
}

/*
 * Returns why a command must stay in the sandbox.  Otherwise adds its program
 * to programs and returns NULL.
 */
static const char *
check_exclusion_of(const struct rules *rules, const struct simple_command *cmd,
    const struct wrapped_command *wrapped, struct strv *programs)
{
	static const char always[] = " cd sudo doas eval xargs ";
	static const char harmless[] =
	    " : echo true false pwd exit kill umask time command ";
	/* These can run code, or change what a later name means. */
	static const char builtins[] =
	    " . [ alias bind builtin compgen complete declare enable exec "
	    "export fc getopts hash history jobs let local mapfile popd printf "
	    "pushd read readarray readonly set shopt source test trap typeset "
	    "unset wait ";
	const struct word *word = &cmd->words.v[wrapped->words.first];

	if (wrappers_listed(always, wrappers_program(cmd, wrapped)))
		return "it uses cd, sudo, eval or xargs";
	if (wrapped > cmd->wrapped.v && strchr(word[-1].text, '=') != NULL &&
	    word[-1].text[0] != '-')
		return "it has an assignment";
	if (word->flags & (WORD_VARIES | WORD_TILDE) &&
	    (word->flags & WORD_VARIES || !rules->shell ||
		strncmp(word->raw, "~/", 2) != 0))
		return "a program's path is computed";
	if (rules->shell && wrappers_listed(builtins, word->text))
		return "it uses a builtin that can run other code";
	if (word->flags & WORD_TILDE)
		strv_push(programs,
		    xasprintf("%s%s", rules->places.home, word->text + 1));
	/* Run by a wrapper, even echo is a file and not a builtin. */
	else if (!rules->shell || wrapped > cmd->wrapped.v ||
	    !wrappers_listed(harmless, word->text))
		strv_add(programs, word->text);
	return NULL;
}

/* Returns why the line must stay in the sandbox, or NULL. */
static const char *
check_exclusion(const struct rules *rules, const struct script *script,
    struct strv *programs)
{
	static const struct {
		unsigned feature;
		const char *why;
	} obstacles[] = {
		{ SHELL_REDIRECTION, "it has a redirection" },
		{ SHELL_SUBSTITUTION, "it has a substitution" },
		{ SHELL_SUBSHELL, "it has a subshell" },
		{ SHELL_COMPOUND, "it has a compound command" },
		{ SHELL_ASSIGNMENT, "it has an assignment" },
		{ SHELL_EVALUATION, "it evaluates a variable" },
	};
	const char *why =
	    script->parse_warning ? "it cannot be understood" : NULL;

	for (size_t i = 0; why == NULL && i < NITEMS(obstacles); i++)
		if (script->features & obstacles[i].feature)
			why = obstacles[i].why;
	for (size_t i = 0; why == NULL && i < script->top_level; i++) {
		const struct simple_command *cmd = &script->commands.v[i];

		for (size_t j = 0; why == NULL && j < cmd->wrapped.n; j++)
			why = check_exclusion_of(
			    rules, cmd, &cmd->wrapped.v[j], programs);
	}
	return why;
}

static const struct entry *
find_near_miss(struct script *script, const struct entries *rules)
{
	autofree bool *marks = xcalloc(script->top_level + 1, sizeof(*marks));
	autospellings struct spellings s;

	match_spell(&s, script, "", false);
	VEC_FOREACH(rule, rules) {
		autofree char *wider = xasprintf("%s *", rule->value);

		if (!strchr(rule->value, '*') &&
		    match_mark(&s, wider, marks) > 0)
			return rule;
	}
	return NULL;
}

/* Applies excludedCommands. */
static void
exclude(const struct rules *rules, struct script *script,
    struct command_verdict *out)
{
	const struct simple_command *missed;
	bool some;
	const struct entry *rule =
	    match_all(script, &rules->excluded, &missed, &some);

	if (!some) {
		out->near_miss = find_near_miss(script, &rules->excluded);
		return;
	}
	if ((out->kept = check_exclusion(rules, script, &out->programs)) !=
	    NULL)
		return;
	if ((out->excluded = rule) == NULL)
		out->kept = "not every part of it matches";
}

void
rules_judge(
    const struct rules *rules, const char *line, struct command_verdict *out)
{
	struct script script = { 0 };

	*out = (struct command_verdict){ 0 };
	shell_read(&script, line);
	wrappers_unwrap(&script);
	bool decided = restrict_by_rule(rules, &script, line, out);
	autofree char *path = decided && out->decision == DECISION_DENY ?
	    NULL :
	    dangerous_rm_target(&script, &rules->places);

	/* A project's ask rule must not replace this warning. */
	if (path != NULL) {
		free(out->reason);
		decide(out, DECISION_ASK, NULL,
		    xasprintf("it would remove the critical path %s (built in)",
			path));
	} else if (!decided) {
		permit(rules, &script, out);
	}
	if (rules->excluded.n > 0 && out->decision != DECISION_DENY)
		exclude(rules, &script, out);
	shell_free(&script);
}

void
rules_free_verdict(struct command_verdict *verdict)
{
	free(verdict->reason);
	strv_free(&verdict->programs);
}
