# Claude Code after --setup, under the seccomp filter of a container.

load conversation

@test "without namespaces, everyday steps work and hostile ones fail" {
	need_landlock
	agent_setup
	export ANTHROPIC_BASE_URL=http://allowed.test ANTHROPIC_API_KEY=made-up
	export CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC=1
	mkdir ~/.claude
	as_container sbx-run --setup claude
	step write Bash command 'echo one >file && cat file'
	step cd Bash command 'cd sub'
	step pwd Bash command 'pwd; cd ..'
	step commit Bash command 'git add file && git commit -qm second && git log --format=%s'
	step outside Bash command "touch $OUTSIDE/bash"
	step network Bash command 'curl -sS http://other.test/'
	step secret Bash command 'cat hidden ~/.ssh/id'
	step key Bash command "grep -ash made-up /proc/*/environ"
	run as_container timeout 120 claude -p go --allowedTools Bash
	assert_output_has finished
	said write '^one$'
	said pwd "^$PROJECT/sub$"
	said commit '^second$'
	refute_exists "$OUTSIDE/bash"
	said network 'denied connect to other.test'
	never_said secret SECRET
	never_said key API_KEY
}
