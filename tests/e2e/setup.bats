# --setup, and the hook and shell that it installs, driven as the agents drive
# them.  tests/agents has the real programs.
# Once is enough: what this tests does not depend on who runs it.

load ../helpers

setup() {
	common_setup
	SCRIPTS=~/.config/sbx-run/agents
	export CLAUDE_CODE_SESSION_ID=one CLAUDE_CODE_SHELL_PREFIX=$SCRIPTS/claude/shell
	background sleep 600
	AGENT=$PID
}

# call TOOL INPUT [FIELDS]: Claude Code's hook.  Sets $decision.
call() {
	jq -n --arg tool "$1" --argjson input "$2" --argjson more "${3:-null}" '{
	    session_id: "one", hook_event_name: "PreToolUse", cwd: env.PWD,
	    permission_mode: "default", tool_name: $tool, tool_input: $input
	    } + $more' | CLAUDE_PROJECT_DIR=$PROJECT "$SCRIPTS/claude/hook" "$AGENT" >"$T/answer"
	decision=$(jq -r '.hookSpecificOutput.permissionDecision' "$T/answer")
}

# judge LINE [FIELDS]
judge() {
	call Bash "$(jq -n --arg command "$1" '{$command}')" "${2-}"
}

# shell LINE: run it as Claude Code does.
shell() {
	"$SCRIPTS/claude/shell" \
	    "true && eval '${1//\'/\'\"\'\"\'}' < /dev/null && pwd -P >| $T/x-cwd"
}

@test "--setup keeps the rest, can be repeated, and --unsetup undoes it" {
	mkdir ~/.claude ~/.gemini ~/.codex
	printf '{\n\t"n": 1.10, // mine\n\t"sandbox": {"enabled": true},\n\t"hooks": {"PreToolUse": [{"hooks": []}]} // last\n}\n' >~/mine.json
	ln -s ../mine.json ~/.claude/settings.json
	cp ~/mine.json ~/.gemini/settings.json
	printf 'model = "m"\n\n[features]\n# mine\n' >~/.codex/config.toml
	snapshot() { find ~ -type f -exec md5sum {} + | sort; }
	before=$(snapshot)
	for agent in claude codex gemini opencode; do
		run sbx-run --setup $agent --dry-run -d allowed.test
		assert_output_has --allow-domain=allowed.test
		assert_equal "$(snapshot)" "$before"
		sbx-run --setup $agent -d allowed.test
		run sbx-run --setup $agent -d allowed.test
		assert_output_has 'already set up'
		sbx-run --dry-run --unsetup $agent
		assert_exists "$SCRIPTS/$agent/shell"
		sbx-run --unsetup $agent
		assert_equal "$(snapshot)" "$before"
	done
	test -L ~/.claude/settings.json
}

@test "a bad file, a bad option or a conflict changes nothing" {
	mkdir ~/.claude
	for text in '{"env": ' '{"hooks": []}' '{"env": {"CLAUDE_CODE_SHELL_PREFIX": "mine"}}' \
	    '{"hooks": {"PreToolUse": [{"hooks": [{"command": "sbx-run --hook"}]}]}}'; do
		echo "$text" >~/.claude/settings.json
		run sbx-run --setup claude
		assert_status 125
		assert_output_has settings.json
		assert_file ~/.claude/settings.json "$text"
	done
	rm ~/.claude/settings.json
	run sbx-run --setup claude -p absent
	assert_status 125
	refute_exists "$SCRIPTS" ~/.claude/settings.json
}

@test "a line runs inside, with the project fixed and its directory reported" {
	sbx-run --setup claude -w "$T/it's \$granted/"
	judge true
	assert_equal "$decision" allow
	cd "$OUTSIDE"
	run shell "touch here $PROJECT/in $T/it*/file; cd /usr"
	assert_exists "$PROJECT/in" "$T/it's \$granted/file"
	refute_exists here
	assert_file "$T/x-cwd" /usr
}

@test "a line of one word has no quotes, and still reports its directory" {
	need_landlock
	sbx-run --setup claude --backend landlock
	judge pwd
	run -0 "$SCRIPTS/claude/shell" "true && eval pwd < /dev/null && pwd -P >| $T/x-cwd"
	assert_output "$PROJECT"
	assert_file "$T/x-cwd" "$PROJECT"
}

@test "after /clear the sandbox is the same, and Claude Code's own allow rules cause no notice" {
	mkdir .claude
	echo '{"permissions": {"allow": ["Bash(ls:*)"]}}' >.claude/settings.local.json
	sbx-run --setup claude
	export CLAUDE_CODE_TMPDIR=$T
	mkdir -p "$T/claude-$EUID/project/"{one,two}
	call '' '{}' '{"hook_event_name": "DirectoryAdded", "directory": "'"$OUTSIDE"'"}'
	shell 'echo left >/tmp/left; sleep 655 >/dev/null 2>&1 &'
	judge true '{"session_id": "two"}'
	CLAUDE_CODE_SESSION_ID=two run -0 shell "touch $OUTSIDE/f && pgrep -cf 'slee[p] 655$' && cat /tmp/left"
	assert_output $'1\nleft'
}

@test "TERM reaches all of a line's processes, and only once" {
	local line='setsid -w bash clean; true'

	echo 'trap "sleep 0.2 && rm lock" EXIT; touch lock; sleep 654' >clean
	sbx-run --setup claude
	judge "$line"
	background "$SCRIPTS/claude/shell" "true && eval '$line' < /dev/null && pwd -P >| $T/x-cwd"
	wait_until pgrep -xf 'sleep 654'
	kill "$PID"
	wait "$PID" || true
	refute_exists lock
}

# descendants PID: it and all below it, parents first.
descendants() {
	local child

	echo "$1"
	for child in $(pgrep -P "$1"); do descendants "$child"; done
}

@test "so too where the agent signals each descendant, or a user only sbx-run's own" {
	local line='bash clean; true' each all

	need_landlock
	# If its child's end began the trap, its own signal would cut that short.
	mkfifo never
	echo 'trap "sleep 0.3 && rm lock" EXIT; touch lock; sleep 654 & read <>never' >clean
	sbx-run --setup claude --backend landlock
	for each in cat tac 'head -n 3'; do
		judge "$line"
		background "$SCRIPTS/claude/shell" "true && eval '$line' < /dev/null && pwd -P >| $T/x-cwd"
		wait_until pgrep -xf 'sleep 654'
		descendants "$PID" >"$T/all"
		mapfile -t all < <($each "$T/all")
		kill "${all[@]}" || true
		wait "$PID" || true
		refute_exists lock
	done
}

@test "moving into a worktree uncovers nothing in the main checkout" {
	sbx-run --setup claude
	make_repo .
	git worktree add -q .claude/worktrees/real
	mkdir .claude/worktrees/shipped 'a[1]'
	echo SECRET | tee user own >'a[1]/.env'
	echo SECRET-VALUE >masked
	echo open >open
	printf '%s\n' '[filesystem]' 'denyRead = ./user' 'denyRead = **/.env' \
	    '[credentials]' 'secretFiles = ./masked@allowed.test' \
	    >~/.config/sbx-run/settings.ini
	echo '{"filesystem": {"denyRead": ["./own"]}}' >.sbx-run.json
	for tree in real shipped; do
		cd "$PROJECT/.claude/worktrees/$tree"
		call Read "{\"file_path\": \"$PROJECT/user\"}"
		assert_equal "$decision" deny
		run shell "touch file; cat $PROJECT/{open,user,own,masked,*/.env}"
		assert_output_has open
		refute_output_has SECRET
	done
	assert_exists ../real/file
	refute_exists file
}

@test "only what has every sign of a hook runs outside" {
	sbx-run --setup claude
	judge true
	CLAUDE_PROJECT_DIR=$PROJECT run shell "touch $OUTSIDE/file"
	run "$SCRIPTS/claude/shell" "touch $OUTSIDE/file"
	export CLAUDE_PROJECT_DIR=$PROJECT
	AI_AGENT=claude_agent run "$SCRIPTS/claude/shell" "touch $OUTSIDE/file"
	SBX_RUN=1 run shell "touch $OUTSIDE/file"
	refute_exists "$OUTSIDE/file"
	"$SCRIPTS/claude/shell" "touch $OUTSIDE/file"
}

@test "a grant needs the hook's question, and is used up" {
	sbx-run --setup claude
	ln -s "$OUTSIDE" link
	line="sbx-run -w link -c 'touch link/a && touch link/b'"
	judge true
	run shell "$line"
	refute_exists link/a
	judge "$line"
	assert_equal "$decision" ask
	assert_contains "$(cat "$T/answer")" "--allow-write=$OUTSIDE"
	shell "$line"
	rm link/a link/b
	run shell "$line"
	refute_exists link/a
	line="sbx-run -w link/new/ touch link/new/a"
	judge "$line"
	shell "$line"
	assert_exists link/new/a
	judge 'sbx-run true'
	assert_equal "$decision" allow
	judge $'true\n# sbx-run --no-sandbox'
	assert_equal "$decision" ask
}

@test "the question about a host says that secrets would go there" {
	sbx-run --setup claude
	export TOKEN=made-up-token-0123456789
	for hosts in ', "injectHosts": ["a.test"]' ''; do
		echo "{\"credentials\": {\"envVars\": [
		    {\"name\": \"TOKEN\", \"mode\": \"mask\"$hosts}]}}" \
		    >~/.config/sbx-run/settings.json
		judge 'sbx-run -d other.test true'
		assert_equal "$decision" ask
		said+=$(grep -c SECRET "$T/answer" || :)
	done
	assert_equal "$said" 01
}

# shellcheck disable=SC2016
@test "an approved host is open to its own line alone, and only while that runs" {
	local try='for way in "" "*"; do
	    curl -fso /dev/null --noproxy "$way" http://$host.test/ && echo yes || echo no; done'

	approve() {
		judge "$1"
		shell "$1"
	}
	start_web
	sbx-run --setup claude -d allowed.test
	mkfifo go answer
	echo "while read -r host <go; do echo \$($try) >answer; done &>/dev/null &" >older
	echo "for host in allowed other; do echo \$host >go; cat answer; done; echo \$($try)" >newer
	echo '{ exec 5<>/dev/tcp/other.test/80; touch open; cat <&5; touch cut; } &>/dev/null &
	    until [ -e open ]; do sleep 0.01; done' >leave
	approve 'bash older'
	run approve 'sbx-run -d allowed.test -d other.test bash newer'
	assert_equal "$(grep -E '^(yes|no) ' <<<"$output")" $'yes yes\nno no\nyes yes'
	assert_output_has "granted only to another command"
	approve 'sbx-run -d other.test bash leave'
	wait_until test -e cut
}

@test "a refused grant is not left for another spelling of its line" {
	sbx-run --setup claude
	line="sbx-run --no-sandbox touch $OUTSIDE/file"
	judge "$line"
	assert_equal "$decision" ask
	judge "sbx\\${line#sbx}"
	run shell "$line"
	refute_exists "$OUTSIDE/file"
	judge "$line"
	judge 'echo a line from a subagent'
	shell "$line"
	assert_exists "$OUTSIDE/file"
}

@test "a line that runs outside follows no link that was left in TMPDIR" {
	sbx-run --setup claude
	line="sbx-run --no-sandbox touch $OUTSIDE/file"
	judge true
	echo mine >"$OUTSIDE/victim"
	# shellcheck disable=SC2016
	tmp=$(shell 'echo $TMPDIR')
	judge "$line"
	# shellcheck disable=SC2016
	sh -c 'ln -s "$1" "$2/.cwd-$$"; shift 2; exec "$@"' - "$OUTSIDE/victim" \
	    "$tmp" "$SCRIPTS/claude/shell" \
	    "true && eval '$line' && pwd -P >| $T/y-cwd"
	assert_exists "$OUTSIDE/file"
	assert_file "$OUTSIDE/victim" mine
	assert_file "$T/y-cwd" "$PROJECT"
}

@test "our rules judge the model's own line, and an excluded one runs outside" {
	sbx-run --setup claude --set 'permissions.deny=Bash(rm *)' \
	    --set 'permissions.ask=Bash(mv *)' --set 'excludedCommands=touch *'
	for pair in 'deny:rm x' 'deny:sbx-run -d a.test rm x' 'ask:mv a b' ':touch x'; do
		judge "${pair#*:}"
		assert_equal "$decision" "${pair%%:*}"
	done
	shell "touch $OUTSIDE/file"
	run shell 'rm x'
	assert_status 126
	sbx-run --setup claude --mode regular
	judge ls
	assert_equal "$decision" ''
}

@test "file tools obey the path rules" {
	sbx-run --setup claude --deny-read "$PROJECT/sub/hidden" --deny-write '.claude/**/plans/secret*.md'
	mkdir sub other ~/.npm ~/.claude/backups
	touch ~/.claude/backups/.claude.json.backup.1
	touch sub/hidden
	ln -s sub/hidden link
	while read -r expected tool field path; do
		call "$tool" "{\"$field\": \"$path\"}"
		assert_equal "$tool $path ${decision:-pass}" "$tool $path $expected"
	done <<-END
	pass Read file_path $PROJECT/file
	deny Read file_path $PROJECT/link
	deny Read file_path /proc/$AGENT/environ
	pass Grep path other
	deny Grep pattern anything
	pass Write file_path $PROJECT/file
	pass Write file_path $HOME/.claude/plans/plan.md
	deny Write file_path $HOME/.claude/settings.json
	deny Edit file_path $PROJECT/.mcp.json
	pass Write file_path $PROJECT/.claude/plans/plan.md
	deny Write file_path $PROJECT/.claude/plans/settings.json
	deny Write file_path $PROJECT/.claude/plans/secret.md
	deny Write file_path $PROJECT/.claude/plans/.claude/skills/a/SKILL.md
	deny Read file_path $HOME/.claude/backups/.claude.json.backup.1
	deny Write file_path /tmp/script.py
	deny Write file_path $HOME/.npm/_cacache/file
	deny Edit file_path $SCRIPTS/claude/shell
	deny PowerShell command ls
	END
}

@test "a file tool gets no path that the agent would follow elsewhere" {
	sbx-run --setup claude --deny-read "$PROJECT/hidden"
	mkdir sub
	touch hidden
	# This leads to one place for the hook, and to another for the agent.
	ln -s /proc/self/cwd here
	# Past PATH_MAX, only the kernel's own walk finds the link.
	name=$(printf %0200d 0)
	part=$(printf "$name/%.0s" {1..12})
	mkdir -p "$part"
	ln -s "$part" one
	mkdir -p "one/$part"
	ln -s "$part" one/two
	ln -s "$PROJECT/hidden" one/two/link
	for tool in Read Write; do
		for path in here/file one/two/link 'hidden\u00a0' \
		    'hidden\ufeff' 'hidden\u3000' 'hidde\\n'; do
			call $tool "{\"file_path\": \"$PROJECT/$path\"}" \
			    "{\"cwd\": \"$PROJECT/sub\"}"
			assert_equal "$tool $path $decision" "$tool $path deny"
		done
		call $tool "{\"file_path\": \"$PROJECT/one/caf\\u00e9\"}"
		assert_equal "$decision" ''
	done
}

@test "Gemini CLI gets only a line that bash has read to its end" {
	sbx-run --setup gemini
	gemini() {
		jq -n --arg command "$1" '{session_id: "one", tool_input: {$command},
		    tool_name: "run_shell_command"}' |
		    GEMINI_PROJECT_DIR=$PROJECT "$SCRIPTS/gemini/hook" "$AGENT"
	}
	gemini $'cat <<E\n)\nE\ncase a in a) true & esac # ('
	for line in ') ; (' $'a=(;)\ntrue' $'[[ ]]\n) ; (' $'for ((a) \n) ; ('; do
		run gemini "$line"
		assert_output_has 'bad syntax'
	done
}

@test "a directory that the user adds later is writable" {
	sbx-run --setup claude
	call none null "{\"hook_event_name\": \"DirectoryAdded\", \"directory\": \"$OUTSIDE\"}"
	shell "touch $OUTSIDE/file"
}

@test "a failure of ours blocks the call" {
	sbx-run --setup claude
	hook=$(jq -r '.hooks.PreToolUse[0].hooks[0].command' ~/.claude/settings.json)
	export CLAUDE_PID=$AGENT CLAUDE_PROJECT_DIR=$PROJECT
	for input in '{' '{"session_id": "../x"}' '{"session_id": "one"}' \
	    '{"session_id": "one", "tool_name": "Read", "tool_input": {}}'; do
		run sh -c "$hook" <<<"$input"
		assert_status 2
	done
	CLAUDE_CODE_SESSION_ID=unknown run shell 'touch file'
	assert_status 125
	refute_exists file
}

@test "--doctor says whose commands are confined" {
	mkdir ~/.codex .claude
	sbx-run --setup claude
	sbx-run --setup gemini
	run sbx-run --doctor
	grep -E 'ok +claude.* are confined' <<<"$output"
	grep -E 'ok +gemini.* are confined' <<<"$output"
	grep -E 'codex.*not confined.*--setup codex' <<<"$output"
	echo '{"disableAllHooks": true}' >.claude/settings.json
	printf '#!/bin/sh\n' >"$SCRIPTS/gemini/shell"
	run sbx-run --doctor
	grep -E 'claude.*not confined.*disableAllHooks' <<<"$output"
	grep -E 'gemini.*not confined.*trial' <<<"$output"
}

@test "an agent's profile lets a login be made and renewed, but no hook" {
	while read -r agent login settings; do
		for round in made renewed; do
			run --separate-stderr sbx-run -p "$agent" -c "echo $round >~/$login" </dev/null
			assert_equal "$stderr" ''
			assert_file ~/"$login" $round
		done
		# OpenCode's write succeeds, in a private layer.
		run sbx-run -p "$agent" -c "mkdir -p ~/${settings%/*}; echo {} >~/$settings" </dev/null
		refute_exists ~/"$settings"
	done <<-END
	claude .claude/.credentials.json .claude/hooks/start
	codex .codex/auth.json .codex/hooks.json
	gemini .gemini/oauth_creds.json .gemini/settings.json
	opencode .local/share/opencode/auth.json .config/opencode/opencode.json
	END
}
