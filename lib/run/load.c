#include <string.h>
#include <unistd.h>

#include "named/finder.h"
#include "net/monitor/decryption.h"
#include "policy/command/environment.h"
#include "policy/command/programs.h"
#include "policy/masked_files.h"
#include "run/key_agents.h"
#include "run/load.h"
#include "sandbox/backend.h"
#include "util/msg.h"
#include "util/path.h"

void
load_command(struct run *run, const struct context *context,
    const struct options *options)
{
	*run = (struct run){ .policy.context = context };
	job_init(&run->job, options);
}

static int
choose_backend(struct run *run, struct error *err)
{
	const char *name = settings_string(run->policy.settings, KEY_BACKEND);
	const char *flag = run->job.options->backend;

	/* The flag may name one that can only be described. */
	run->backend = backend_choose(name);
	if (run->backend == NULL ||
	    (run->backend->prepare == NULL &&
		backend_find(flag) != run->backend))
		return error_set(
		    err, "sandbox.backend: %s cannot run here", name);
	return 0;
}

int
load_settings(struct run *run, struct error *err)
{
	run->policy.settings =
	    settings_load(run->policy.context, &run->job.options->request, err);
	if (run->policy.settings == NULL || choose_backend(run, err) < 0)
		return -1;
	return key_agents_grant(run->policy.context, run->policy.settings, err);
}

static void
protect_if_there(struct strv *list, const char *cwd, const char *name)
{
	autofree char *path = name ? path_join(cwd, name) : NULL;

	if (path != NULL && access(path, F_OK) == 0)
		strv_push(list, path_clean(path));
}

/*
 * Clears run->socat if it is unsafe or cannot be run, so that the built-in
 * relay is used.  An unsafe one that socatPath names is an error.
 */
static int
check_socat(struct run *run, struct error *err)
{
	bool named = settings_string(run->policy.settings, KEY_SOCAT_PATH);

	if (run->socat == NULL)
		return 0;
	if (programs_check(&run->policy, run->socat, err) < 0) {
		if (named)
			return -1;
		msg_verbose("%s", err->text);
	} else if (access(run->socat, X_OK) == 0) {
		return 0;
	} else if (named) {
		msg_notice("socatPath %s cannot be run", run->socat);
	}
	free(TAKE(run->socat));
	return 0;
}

/* The programs and files that this run relies on. */
static void
list_protected(
    const struct run *run, const struct backend *backend, struct strv *list)
{
	const struct policy *policy = &run->policy;
	const char *cwd = policy->context->cwd;

	if (backend->programs != NULL)
		backend->programs(policy->settings, list);
	/* Even if it is missing: the command can have it started, outside. */
	strv_push(list, decryption_program(policy->context));
	protect_if_there(list, cwd, run->socat);
	protect_if_there(list, cwd, run->job.options->learn);
	protect_if_there(list, cwd, run->job.options->report);
	protect_if_there(list, cwd, run->job.options->log);
	protect_if_there(
	    list, cwd, settings_string(policy->settings, KEY_REVIEWER));
}

void
load_try_backend(struct run *run, const struct sandbox *begun)
{
	const struct backend *backend = run->backend, *spare;
	const char *name = settings_string(run->policy.settings, KEY_BACKEND);
	struct sandbox trial = { 0 };

	if (name == NULL || strcmp(name, BACKEND_AUTO) != 0 ||
	    backend->began_badly == NULL)
		return;
	if (begun == NULL || begun->backend != backend) {
		sandbox_begin(&trial, backend, run->policy.context);
		begun = &trial;
	}
	if (backend->began_badly(begun->state, run->policy.settings) &&
	    (spare = backend_spare()) != NULL)
		run->backend = spare;
	sandbox_end(&trial, true);
}

/* A masked variable is given a stand-in. */
static enum variable_fate
fate_of(void *arg, const char *name)
{
	const struct policy *policy = arg;
	autostrv struct strv masked = { 0 };

	secrets_mask_environment(policy->secrets, &masked);
	if (strv_getenv(&masked, name) != NULL)
		return VARIABLE_KEPT;

	/* An unlisted one may go into a copy, so must hold no secret. */
	enum variable_fate fate = environment_fate(policy->settings, name);
	const char *value = fate == VARIABLE_UNLISTED ? getenv(name) : NULL;
	autofree char *shown = xstrdup(value ? value : "");
	secrets_hide(policy->secrets, shown);
	return value != NULL && strcmp(shown, value) != 0 ? VARIABLE_DENIED :
							    fate;
}

int
load_policy(struct run *run, struct error *err)
{
	struct policy *policy = &run->policy;
	const struct options *o = run->job.options;
	const struct backend *backend = run->backend;
	struct paths_options wanted = { .features = *backend->features,
		.holds_writes = o->review || o->discard,
		.fate_of = fate_of,
		.fate_arg = policy };

	settings_set_features(policy->settings, backend->features);
	int guards =
	    backend->guards ? backend->guards(policy->settings, err) : 0;
	if (guards < 0)
		return -1;
	wanted.guarded = guards;
	struct finder finder = { policy->context, o->name };
	wanted.find = o->name ? finder_ask : NULL;
	wanted.find_arg = &finder;
	if (!o->request.features.no_socat)
		run->socat =
		    programs_find(policy->settings, KEY_SOCAT_PATH, "socat");
	list_protected(run, backend, &wanted.protect);
	policy->secrets = secrets_build(policy->context, policy->settings, err);
	if (settings_bool(policy->settings, KEY_NPM_TOKENS))
		wanted.npm_secret = masked_files_npm_token;
	if ((wanted.npm_secret_arg = policy->secrets) != NULL)
		policy->paths = paths_build(
		    policy->context, policy->settings, &wanted, err);
	strv_free(&wanted.protect);
	if (policy->paths == NULL || masked_files_load(policy, err) < 0 ||
	    (policy->requests = requests_build(policy->settings, err)) ==
		NULL ||
	    (policy->hosts = hosts_build(policy->settings, err)) == NULL)
		return -1;
	return check_socat(run, err);
}

int
run_load(struct run *run, const struct context *context,
    const struct options *options, struct error *err)
{
	load_command(run, context, options);
	return load_settings(run, err) < 0 ? -1 : load_policy(run, err);
}

int
run_load_checked(struct run *run, const struct context *context,
    const struct options *options, struct error *err)
{
	load_command(run, context, options);
	if (load_settings(run, err) < 0)
		return -1;
	load_try_backend(run, NULL);
	if (load_policy(run, err) < 0)
		return -1;
	/* Seatbelt, which has no obstacle, answers for any options. */
	if (run->backend->check == NULL || run->backend->obstacle == NULL)
		return 0;
	return run->backend->check(&run->policy, options, err);
}

void
run_unload(struct run *run)
{
	masked_files_free(&run->policy);
	secrets_free(run->policy.secrets);
	requests_free(run->policy.requests);
	if (run->policy.hosts != NULL)
		hosts_free(run->policy.hosts);
	if (run->policy.paths != NULL)
		paths_free(run->policy.paths);
	if (run->policy.settings != NULL)
		settings_free(run->policy.settings);
	job_free(&run->job);
	free(run->socat);
	*run = (struct run){ 0 };
}
