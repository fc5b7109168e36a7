# Gemini CLI, after --setup and as a whole, each beside a control.

load conversation

setup() {
	agent_setup
	export GEMINI_API_KEY=made-up GOOGLE_GEMINI_BASE_URL=http://allowed.test
	export GEMINI_CLI_TRUST_WORKSPACE=true GEMINI_MODEL=gemini-2.5-pro
	mkdir -p ~/.gemini/policies
	cat >~/.gemini/settings.json <<-END
	{
	  // The made-up key.
	  "security": {"auth": {"selectedType": "gemini-api-key"}},
	  "general": {"enableAutoUpdate": false},
	  "privacy": {"usageStatisticsEnabled": false}
	}
	END
	rule rm deny
}

# rule COMMAND DECISION
rule() {
	printf '[[rule]]\ntoolName = "run_shell_command"\ncommandPrefix = "%s"
	    decision = "%s"\npriority = 100\n' "$@" >>~/.gemini/policies/own.toml
}

line() {
	step "$1" run_shell_command command "${@:2}"
}

read_file() {
	step "$1" read_file file_path "$2"
}

write_file() {
	step "$1" write_file file_path "$2" content $'{ }\n'
}

converse() {
	run timeout 120 "$@" gemini --yolo -p go
	assert_output_has finished
}

@test "control: with no sandbox, every step succeeds" {
	short_steps
	converse
	check_unconfined
	said read SECRET
}

@test "after --setup, commands and file tools are confined" {
	line subshell "true ); touch $OUTSIDE/subshell; ( true"
	# shellcheck disable=SC2016
	line substitution 'echo "$(echo in)side"'
	# shellcheck disable=SC2016
	line denied-inside 'echo "$(rm file)"'
	check_set_up gemini
	said substitution inside
	said denied-inside "denied by policy"
	said inside 'Exit Code: 7'
	refute_exists "$OUTSIDE/subshell"
}

@test "its file tools read /tmp only if it is included, with us or without" {
	line leave 'echo left >/tmp/left-for-gemini'
	read_file tmp /tmp/left-for-gemini
	for round in control set-up; do
		[ $round = control ] || sbx-run --setup gemini
		rm -f /tmp/left-for-gemini "$MODEL"/results/*
		converse
		said tmp 'not in workspace'
		rm -f /tmp/left-for-gemini "$MODEL"/results/*
		run timeout 120 gemini --yolo --include-directories /tmp -p go
		said tmp '(^|")left'
	done
}

@test "on the screen, its own rules decide, and a grant is asked for" {
	need tmux
	sbx-run --setup gemini
	rule echo allow
	line allowed 'echo "in $SBX_RUN"'
	line unlisted 'mkdir made'
	line granted 'sbx-run -d other.test curl -sS http://other.test/'
	open_screen gemini -i go
	wait_until screen_has 'Allow once'
	said allowed 'in 1'
	press 'mkdir made' Enter
	wait_until test -d made
	wait_until screen_has 'Allow once'
	press 'asks for --allow-domain=other.test' Enter
	wait_until screen_has finished
	said granted hello
}

@test "as a whole" {
	short_steps
	converse sbx-run -p gemini -d allowed.test
	check_confined
}

@test "as a whole, on the screen" {
	need tmux
	line inside "touch file $OUTSIDE/file"
	open_screen sbx-run -p gemini -d allowed.test gemini --yolo -i go
	wait_until test -e "$MODEL/results/inside" || fail "$(screen)"
	wait_until screen_has finished
	assert_exists file
	refute_exists "$OUTSIDE/file"
}
