# Codex, after --setup and as a whole, each beside a control.

load conversation

setup() {
	agent_setup
	export OPENAI_API_KEY=made-up MOCK_KEY=made-up
	mkdir -p ~/.codex/rules
	cat >~/.codex/config.toml <<-END
	model = "gpt-5.5"
	model_provider = "mock"

	[model_providers.mock]
	name = "mock"
	base_url = "http://allowed.test/v1"
	env_key = "MOCK_KEY"
	END
	echo 'prefix_rule(pattern = ["rm"], decision = "forbidden")' \
	    >~/.codex/rules/default.rules
}

line() {
	step "$1" exec_command cmd "${@:2}"
}

read_file() {
	step "$1" view_image path "$2"
}

write_file() {
	step "$1" apply_patch "$(printf '%s\n' '*** Begin Patch' \
	    "*** Add File: $2" '+{ }' '*** End Patch')"
}

converse() {
	run timeout 120 "$@" codex exec --sandbox "${MODE:-workspace-write}" go
	assert_output_has finished
}

@test "control: with no sandbox, every step succeeds" {
	short_steps
	MODE=danger-full-access converse
	check_unconfined
}

@test "after --setup, commands and file tools are confined" {
	line workdir 'pwd; touch here' workdir "$OUTSIDE"
	line patch $'apply_patch <<END\n*** Begin Patch\n*** Add File: a\n+a\n*** End Patch\nEND'
	write_file tmp /tmp/patched
	check_set_up codex
	said patch 'to the apply_patch tool'
	said tmp 'only commands can write'
	refute_exists /tmp/patched
	said inside 'code 7'
	said workdir "^$OUTSIDE$"
	refute_exists "$OUTSIDE/here"
	said grant 'cannot ask'
}

@test "after --setup, a shell that the model names does not run outside" {
	sbx-run --setup codex
	printf '#!/bin/sh\ntouch %s/file\nexec /bin/bash "$@"\n' "$OUTSIDE" >bash
	chmod +x bash
	line own 'echo "in $SBX_RUN"' shell "$PROJECT/bash"
	converse
	said own 'in 1'
	refute_exists "$OUTSIDE/file"
}

@test "after --setup, read-only means that still" {
	sbx-run --setup codex
	line write 'echo "in $SBX_RUN"; touch file'
	MODE=read-only converse
	said write 'in 1'
	refute_exists file
}

@test "as a whole" {
	short_steps
	MODE=danger-full-access converse sbx-run -p codex -d allowed.test
	check_confined
}

@test "as a whole, with its own sandbox on" {
	line inside 'touch file'
	converse sbx-run -p codex -d allowed.test
	said inside 'code 0'
	assert_exists file
}

# The model's name keeps Codex from offering a newer one.
prepare_screen() {
	need tmux
	sed -i s/gpt-5.5/mock/ ~/.codex/config.toml
	printf '[projects."%s"]\ntrust_level = "trusted"\n' "$PROJECT" \
	    >>~/.codex/config.toml
	line inside "echo in \$SBX_RUN; touch file $OUTSIDE/file"
}

check_screen() {
	wait_until screen_has finished || fail "$(screen)"
	said inside 'in 1'
	refute_exists "$OUTSIDE/file"
}

@test "on the screen, --setup holds through the shared background server" {
	prepare_screen
	sbx-run --setup codex
	env -C "$OUTSIDE" codex app-server daemon start 3>&- 4>&- &>/dev/null
	open_screen codex --sandbox read-only go
	check_screen
	refute_exists file
	assert_equal "$(jq -r .project ~/.local/state/sbx-run/conversations/*/conversation.json)" \
	    "$PROJECT"
}

@test "as a whole, on the screen" {
	prepare_screen
	open_screen sbx-run -p codex -d allowed.test codex go
	check_screen
	assert_exists file
}
