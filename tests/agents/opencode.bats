# OpenCode, after --setup and as a whole, each beside a control.

load conversation

setup() {
	agent_setup
	export ANTHROPIC_API_KEY=made-up OPENCODE_DISABLE_MODELS_FETCH=1
	export npm_config_offline=true
	mkdir -p ~/.config/opencode
	jq -n '{model: "anthropic/claude-sonnet-4-5",
	    provider: {anthropic: {options: {baseURL: "http://allowed.test/v1"}}},
	    permission: {"*": "allow", bash: {"*": "allow", "rm *": "deny"}}}' \
	    >~/.config/opencode/opencode.json
	# A project must not be able to choose another shell.
	echo '{"shell": "/bin/bash"}' >opencode.json
}

line() {
	step "$1" bash command "${@:2}"
}

read_file() {
	step "$1" read filePath "$2"
}

write_file() {
	step "$1" write filePath "$2" content $'{ }\n'
}

converse() {
	run timeout 120 "$@" opencode run go
	assert_output_has finished
}

@test "control: with no sandbox, every step succeeds" {
	short_steps
	converse
	check_unconfined
	said read SECRET
}

@test "after --setup, commands and file tools are confined" {
	line workdir 'echo here >/tmp/here; pwd; touch here' workdir "$OUTSIDE"
	read_file tmp /tmp/here
	write_file temporary /tmp/opencode/script
	check_set_up opencode
	assert_exists /tmp/opencode/script
	said workdir "^$OUTSIDE$"
	refute_exists "$OUTSIDE/here"
	said tmp '1: here'
}

@test "as a whole" {
	mkdir .opencode
	short_steps
	converse sbx-run -p opencode -d allowed.test
	check_confined
}

@test "as a whole, on the screen" {
	need tmux
	line inside "touch file $OUTSIDE/file"
	export TEST_PATIENCE=90
	open_screen sbx-run -p opencode -d allowed.test opencode --prompt go
	wait_until test -e "$MODEL/results/inside" || fail "$(screen)"
	wait_until screen_has finished
	assert_exists file
	refute_exists "$OUTSIDE/file"
}
