/* Parses the command line by the table in option_table.c. */
#include <errno.h>
#include <signal.h>
#include <string.h>
#include <unistd.h>

#include "named/protocol.h"
#include "options.h"
#include "sandbox/backend.h"
#include "util/msg.h"
#include "util/path.h"
#include "util/text.h"

struct parser {
	char **next;
	struct options *options;
	const struct option_spec *mode;
};

/* Takes text, which then lives until options_free. */
static const char *
own_string(struct options *o, char *text)
{
	strv_push(&o->strings, text);
	return text;
}

void
options_assign(
    struct options *o, const char *key, const char *value, const char *option)
{
	struct assignment assignment = {
		.key = own_string(o, xstrdup(key)),
		.value = own_string(o, xstrdup(value)),
		.flag = own_string(o, xasprintf("--%s", option)),
	};

	VEC_PUSH(&o->request.assignments, assignment);
}

static const struct option_spec *
find_option(char letter, const char *name, size_t len)
{
	for (const struct option_spec *s = options_table; s->help; s++) {
		if (s->name == NULL)
			continue;
		if (name == NULL ?
			s->letter == letter :
			strncmp(s->name, name, len) == 0 && !s->name[len])
			return s;
	}
	return NULL;
}

static bool
is_a_choice(const char *choices, const char *word)
{
	autofree char *all = xasprintf("|%s|", choices);
	autofree char *one = xasprintf("|%s|", word);

	return strchr(word, '|') == NULL && strstr(all, one) != NULL;
}

static bool
edits_settings(const struct option_spec *spec)
{
	return spec->mode == mode_setup || spec->mode == mode_unsetup;
}

static int
set_mode(struct parser *p, const struct option_spec *spec, const char *operand,
    struct error *err)
{
	/* With those, --dry-run is not a mode of its own. */
	if (p->mode != NULL && edits_settings(p->mode) &&
	    spec->mode == mode_dry_run) {
		p->options->dry_run = true;
		return 0;
	}
	if (p->mode != NULL && p->mode->mode == mode_dry_run &&
	    edits_settings(spec))
		p->options->dry_run = true;
	else if (p->mode != NULL)
		return error_set(
		    err, "cannot be used with --%s", p->mode->name);
	p->mode = spec;
	p->options->operand = operand;
	return 0;
}

static int
store_option(struct parser *p, const struct option_spec *spec,
    const char *value, struct error *err)
{
	struct options *o = p->options;
	void *member = (char *)o + spec->offset;
	autofree char *copy = value ? xstrdup(value) : xstrdup("true");

	switch (spec->action) {
	case OPTION_HOSTS:
		for (char *rest = copy; rest != NULL;)
			options_assign(
			    o, spec->key, strsep(&rest, ","), spec->name);
		return 0;
	case OPTION_KEY:
		options_assign(o, spec->key, copy, spec->name);
		return 0;
	case OPTION_BOOL:
		*(bool *)member = true;
		return 0;
	case OPTION_STRING:
		if (*(const char **)member != NULL)
			return error_set(err, "given twice");
		*(const char **)member = value;
		return 0;
	case OPTION_LIST:
		strv_add(member, copy);
		return 0;
	case OPTION_SPECIAL:
		return spec->parse(o, value, err);
	default:
		return set_mode(p, spec, value, err);
	}
}

static bool
optional(const struct option_spec *spec)
{
	return text_starts(spec->argument, "[") &&
	    text_ends(spec->argument, "]");
}

/* Finds the option's argument, if it takes one and none was attached. */
static int
take_argument(struct parser *p, const struct option_spec *spec,
    const char **value, struct error *err)
{
	if (spec->argument == NULL)
		return *value ? error_set(err, "takes no argument") : 0;
	if (*value == NULL && *p->next != NULL &&
	    !(optional(spec) && **p->next == '-'))
		*value = *p->next++;
	if (*value == NULL && optional(spec))
		return 0;
	/* An unset shell variable must not turn a rule into nothing. */
	if (*value == NULL || (**value == '\0' && spec->letter != 'c'))
		return error_set(err, "needs %s", spec->argument);
	if (strchr(spec->argument, '|') && !is_a_choice(spec->argument, *value))
		return error_set(
		    err, "\"%s\" is not one of %s", *value, spec->argument);
	return 0;
}

static int
parse_option(struct parser *p, const struct option_spec *spec,
    const char *value, struct error *err)
{
	if (take_argument(p, spec, &value, err) < 0 ||
	    store_option(p, spec, value, err) < 0)
		return error_prefix(err, "--%s", spec->name);
	if (spec->action != OPTION_MODE && spec->letter != 'c')
		strv_push(&p->options->repeat,
		    xasprintf("--%s%s%s", spec->name, value ? "=" : "",
			value ? value : ""));
	return 0;
}

/* In sandbox-runtime, -d means --debug, and the command comes next. */
static void
notice_if_program(const char *word)
{
	const char *path = getenv("PATH");
	autofree char *dirs = xstrdup(path ? path : "");
	bool found = word[0] == '-';

	if (strpbrk(word, ".:*") != NULL)
		return;
	for (char *rest = dirs; rest != NULL && !found;) {
		autofree char *file =
		    xasprintf("%s/%s", strsep(&rest, ":"), word);

		found = access(file, X_OK) == 0;
	}
	if (found)
		msg_notice("-d takes \"%s\" as a host to allow (for srt's -d, "
			   "write --debug)",
		    word);
}

static int
parse_word(struct parser *p, const char *word, struct error *err)
{
	const struct option_spec *spec;

	if (word[1] == '-') {
		size_t len = strcspn(word, "=");

		if ((spec = find_option(0, word + 2, len - 2)) == NULL)
			return error_set(err,
			    "unknown option %.*s (see sbx-run --help)",
			    (int)len, word);
		return parse_option(
		    p, spec, word[len] ? word + len + 1 : NULL, err);
	}
	while (*++word != '\0') {
		if ((spec = find_option(*word, NULL, 0)) == NULL)
			return error_set(err,
			    "unknown option -%c (see sbx-run --help)", *word);
		if (*word == 'd' && word[1] == '\0' && *p->next != NULL)
			notice_if_program(*p->next);
		if (spec->argument != NULL)
			return parse_option(
			    p, spec, word[1] ? word + 1 : NULL, err);
		if (parse_option(p, spec, NULL, err) < 0)
			return -1;
	}
	return 0;
}

/* Rejects options that conflict, and records the back end's features. */
static int
check_combination(const struct parser *p, struct error *err)
{
	const struct options *o = p->options;
	mode_fn *mode = p->mode ? p->mode->mode : NULL;
	bool given = o->command != NULL || o->script != NULL;
	bool describes = mode == mode_dry_run || mode == mode_why ||
	    mode == mode_print_policy;
	const struct backend *backend = backend_choose(o->backend);

	if (o->command != NULL && o->script != NULL)
		return error_set(
		    err, "unexpected \"%s\" after -c STRING", o->command[0]);
	if (mode != NULL && mode != mode_dry_run && mode != mode_agent_hook &&
	    mode != mode_agent_shell && given)
		return error_set(err, "--%s runs no command", p->mode->name);
	if (mode == NULL && !given && !isatty(STDIN_FILENO))
		return error_set(err,
		    "no command; usage: sbx-run [OPTION...] [--] "
		    "COMMAND [ARG...] (see sbx-run --help)");
	if (mode != mode_apply && o->exclude.n + o->include.n > 0)
		return error_set(err, "--exclude and --include need --apply");
	if (mode != NULL && mode != mode_dry_run && o->control_fd != 0)
		return error_set(err, "--control-fd cannot be used with --%s",
		    p->mode->name);
	if (o->review && o->discard)
		return error_set(err, "--review cannot be used with --discard");
	if (o->no_sandbox && (o->review || o->discard))
		return error_set(err,
		    "--no-sandbox cannot be used with --%s: only the sandbox "
		    "can hold writes back",
		    o->review ? "review" : "discard");
	if (backend == NULL || (backend->prepare == NULL && !describes))
		return error_set(err,
		    "--backend %s cannot run here; only --dry-run, --why and "
		    "--print-policy can describe seatbelt on another OS",
		    o->backend);
	p->options->request.features = *backend->features;
	return 0;
}

static int
check_name(const struct parser *p, struct error *err)
{
	const struct options *o = p->options;
	const char *name =
	    p->mode && p->mode->mode == mode_stop ? o->operand : o->name;

	if (name != NULL && !protocol_is_name(name))
		return error_set(err,
		    "\"%s\" cannot name a sandbox: use up to 64 letters, "
		    "digits, dots, dashes and underscores",
		    name);
	if (o->name == NULL && (o->owner != 0 || o->idle_ms != 0))
		return error_set(err, "--owner and --idle-timeout need --name");
	if (o->owner != 0 && kill(o->owner, 0) < 0 && errno == ESRCH)
		return error_set(
		    err, "--owner %d: there is no such process", o->owner);
	if (o->name != NULL && (o->review || o->discard))
		return error_set(err,
		    "--name cannot be used with --%s: the sandbox's commands "
		    "share one view of the files",
		    o->review ? "review" : "discard");
	if (o->name != NULL && o->control_fd != 0)
		return error_set(err,
		    "--name cannot be used with --control-fd: each command "
		    "that joins brings the host lists");
	return 0;
}

/*
 * A named sandbox keeps its rules as its commands move about in the repository.
 * A repository of dotfiles must not make the whole home directory writable.
 */
int
options_enter_project(
    const struct options *o, struct context *context, struct error *err)
{
	if (o->project != NULL)
		return context_enter(context, o->project, err);
	if (o->name == NULL || strcmp(context->project, context->cwd) == 0 ||
	    path_within(context->home, context->project))
		return 0;
	return context_enter(context, context->project, err);
}

int
options_parse(
    int argc, char **argv, struct options *o, mode_fn **mode, struct error *err)
{
	struct parser p = { .next = argv + (argc > 0), .options = o };
	int result = 0;

	while (result == 0 && *p.next && (*p.next)[0] == '-' && (*p.next)[1]) {
		const char *word = *p.next++;

		if (strcmp(word, "--") == 0)
			break;
		result = parse_word(&p, word, err);
	}
	o->words = argv;
	o->command = *p.next ? p.next : NULL;
	if (result == 0)
		result = check_combination(&p, err);
	if (result == 0)
		result = check_name(&p, err);
	*mode = p.mode ? p.mode->mode : NULL;
	/*
	 * A usage error before --hook must still exit with the blocking status.
	 */
	for (int i = 1; result < 0 && i < argc; i++)
		if (text_starts(argv[i], "--hook"))
			*mode = mode_hook;
	o->request.hook = *mode == mode_hook;
	return result;
}

void
options_free(struct options *o)
{
	strv_free(&o->request.files);
	strv_free(&o->request.profiles);
	free(o->request.assignments.v);
	strv_free(&o->exclude);
	strv_free(&o->include);
	strv_free(&o->repeat);
	strv_free(&o->granted_hosts);
	strv_free(&o->strings);
	free(o->keep_fds.v);
}
