/* --why: the policy's verdict on one path, host or command line. */
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "approve/gate.h"
#include "modes.h"
#include "policy/command/own_proxy.h"
#include "policy/masked_files.h"
#include "proto/http.h"
#include "report/key_advice.h"
#include "report/suggest.h"
#include "syntax/request_label.h"
#include "syntax/url_path.h"
#include "util/msg.h"
#include "util/path.h"
#include "util/status.h"
#include "util/text.h"

static void
print_line(const char *label, const char *text)
{
	autobuf struct buf line = { 0 };

	text_escape(&line, text, strlen(text));
	printf("%s%s\n", label, buf_str(&line));
}

static int
print_verdict(const char *act, const char *target, struct verdict v)
{
	autofree char *head = xasprintf("%s %s: %s", act, target, v.reason);

	print_line(v.allowed ? "allowed: " : "denied: ", head);
	if (v.rule != NULL) {
		autofree char *origin = settings_origin(&v.rule->origin);
		autofree char *rule = xasprintf(
		    "%s %s", settings_key_name(v.rule->key), v.rule->text);

		print_line("  rule:   ", rule);
		print_line("  source: ", origin);
	} else {
		print_line("  source: ", "built in");
	}
	if (!v.allowed && verdict_flag_stands_alone(&v)) {
		print_line("  allow:  ", v.flag);
	} else if (!v.allowed && v.flag != NULL) {
		autofree char *word = text_word(target);

		printf("  allow:  %s %s\n", v.flag, word);
	}
	return v.allowed ? 0 : 1;
}

/* Where opening the path would lead.  The shell leaves "read:~/x" alone. */
static char *
locate(struct run *run, const char *operand)
{
	const struct context *c = run->policy.context;
	autofree char *path = operand[0] == '~' && strchr("/", operand[1]) ?
	    xasprintf("%s%s", c->home, operand + 1) :
	    path_join(c->cwd, operand);

	return paths_resolve(run->policy.paths, path);
}

static int
print_path_verdict(
    const struct run *run, const char *act, const char *path, struct verdict v)
{
	const char *agent;

	if (v.allowed || !key_advice_for(&run->policy, path, &agent))
		return print_verdict(act, path, v);
	v.flag = NULL;
	print_verdict(act, path, v);
	if (agent != NULL)
		print_line("  instead: ", agent);
	return 1;
}

/* A file that is in a shared /dev/shm before the command starts is not its own.
 */
static struct verdict
unless_hosts(const struct run *run, const char *path, struct verdict v)
{
	if (!v.allowed || !run->backend->features->no_namespaces ||
	    !text_starts(path, "/dev/shm/") || access(path, F_OK) < 0 ||
	    paths_in_writable_tree(run->policy.paths, path))
		return v;
	return (struct verdict){ .flag = "--allow-write",
		.reason = "in /dev/shm, a command has only what it made" };
}

static int
why_read(struct run *run, const char *operand)
{
	autofree char *path = locate(run, operand);

	if (masked_files_has(&run->policy, path))
		return print_verdict("read", path,
		    (struct verdict){
			true, .reason = "a copy, with its secrets masked" });
	return print_path_verdict(run, "read", path,
	    unless_hosts(run, path, paths_read(run->policy.paths, path)));
}

static int
why_write(struct run *run, const char *operand)
{
	autofree char *path = locate(run, operand);

	struct verdict write =
	    unless_hosts(run, path, paths_write(run->policy.paths, path));
	struct verdict remove = paths_remove(run->policy.paths, path);
	int status = print_path_verdict(run, "write", path, write);

	if (write.allowed && !remove.allowed)
		print_line("  except: it cannot be renamed or removed, as ",
		    remove.reason);
	return status;
}

static int
why_socket(struct run *run, const char *operand)
{
	autofree char *path = locate(run, operand);

	return print_path_verdict(
	    run, "connect to", path, paths_socket(run->policy.paths, path));
}

static int
why_host(struct run *run, const char *operand)
{
	char host[HOST_MAX];
	uint16_t port;

	if (!host_name_parse_target(operand, strlen(operand), host, &port)) {
		msg_error("--why: \"%s\" is not NAME or NAME:PORT", operand);
		return STATUS_ERROR;
	}
	autofree char *target = host_name_format_target(host, port);
	struct verdict v = own_proxy_amend(
	    &run->policy, target, hosts_judge(run->policy.hosts, host, port));
	autofree char *profile = suggest_profile(host);
	int status = print_verdict("connect to", target, v);

	if (!v.allowed && v.flag != NULL && profile != NULL)
		print_line("  or:     -p ", profile);
	return status;
}

/* Takes "[METHOD ]URL", and reads it as the proxy would. */
static int
why_request(struct run *run, const char *operand)
{
	autofree char *head = xasprintf("%s%s HTTP/1.1\r\n\r\n",
	    strchr(operand, ' ') ? "" : "GET ", operand);
	autobuf struct buf path = { 0 };
	struct http_request r;

	if (http_parse_request(view_of(head, strlen(head)), &(size_t){ 0 },
		&r) != PARSED_WHOLE ||
	    r.connect) {
		msg_error("--why: \"%s\" is not a URL, or a method and a URL",
		    operand);
		return STATUS_ERROR;
	}
	struct verdict host = hosts_judge(run->policy.hosts, r.host, r.port);
	if (!host.allowed)
		return print_verdict("connect to", r.host, host);

	autofree char *method = xstrndup(head, r.method.len);
	bool clear = url_path_normalise(&path, http_cut(&r.path, '?'));
	struct request_verdict v = requests_judge(run->policy.requests,
	    &(struct request_facts){ r.host, r.port, method, path.data,
		.writes =
		    strcmp(method, "GET") != 0 && strcmp(method, "HEAD") != 0,
		.ambiguous = !clear });
	/* The proxy does not see such a request, only its tunnel. */
	if (r.secure && requests_exclude(run->policy.requests, r.host, r.port))
		v = requests_judge_opaque(run->policy.requests, r.host, r.port);
	autofree char *label =
	    request_label_format(method, r.secure, r.host, r.port, path.data);
	int status = print_verdict("request", label, v.verdict);
	if (v.ask)
		print_line("  unless: ", "the reviewer or the user says yes");
	return status;
}

static int
why_run(struct run *run, const char *operand)
{
	return gate_why(
		   &(struct gate){ &run->policy, &run->job, NULL }, operand) ?
	    0 :
	    1;
}

static const struct why_question {
	const char *prefix;
	int (*answer)(struct run *, const char *operand);
} questions[] = {
	{ "read:", why_read },
	{ "write:", why_write },
	{ "socket:", why_socket },
	{ "host:", why_host },
	{ "request:", why_request },
	{ "run:", why_run },
};

int
mode_why(const struct context *context, const struct options *options)
{
	const struct why_question *asked = NULL;
	const char *text = options->operand;
	int status = STATUS_ERROR;
	struct run run = { 0 };
	struct error err;

	for (size_t i = 0; i < NITEMS(questions); i++)
		if (text_starts(text, questions[i].prefix))
			asked = &questions[i];
	if (asked == NULL || text[strlen(asked->prefix)] == '\0') {
		msg_error(
		    "--why: \"%s\" is not read:PATH, write:PATH, "
		    "socket:PATH, host:NAME[:PORT], request:URL or run:STRING",
		    text);
		return STATUS_ERROR;
	}
	if (run_load_checked(&run, context, options, &err) < 0)
		msg_error("%s", err.text);
	else
		status = asked->answer(&run, text + strlen(asked->prefix));
	run_unload(&run);
	return status;
}
