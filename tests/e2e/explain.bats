# What is said about refusals: on stderr, in --report and by --learn.

load ../helpers
load ../harness/terminal

setup_file() {
	start_web
}

ours() {
	grep '^sbx-run: ' <<<"$output" || true
}

field() {
	jq -c "$1" report.json
}

@test "a refused host is named once, with its rule, reason and flag" {
	echo '{"network": {"deniedDomains": ["denied.test"],
	    "deniedDomainReasons": {"denied.test": "use the mirror"}}}' >"$T/s.json"
	run sbx-run -s "$T/s.json" -d allowed.test -c 'curl -fs https://unlisted.test \
	    https://unlisted.test http://unlisted.test https://denied.test https://allowed.test'
	assert_output_has "hello from allowed.test"
	assert_equal "$(ours | grep unlisted)" "sbx-run: denied connect to unlisted.test:443: not in allowedDomains (allow: --allow-domain unlisted.test)"
	assert_matches "$(ours)" 'denied.test:443: .*use the mirror.*s\.json[^(]*$'
}

# bats test_tags=vm
@test "--explain names refused writes and reads, by any descendant" {
	echo old >"$OUTSIDE/file"
	echo secret >"$HOME/secret"
	ln -s ../secret link
	script='sh -c "attempt-static write ../../outside/file"; attempt-static read link
	    attempt-static write fine; attempt-static read fine'
	run sbx-run --explain --deny-read "$HOME/secret" -c "$script"
	assert_success
	assert_equal "${lines[0]}" "sbx-run: denied write to $OUTSIDE/file: outside the writable paths (allow: --allow-write $OUTSIDE/file)"
	assert_contains "${lines[1]}" "denied read of $HOME/secret: "
	assert_contains "${lines[1]}" "--deny-read"
	assert_equal "${#lines[@]}" 2
	local write=${lines[0]}
	run sbx-run --deny-read "$HOME/secret" -c "$script"
	assert_output "$write"
	use_mounts
	run sbx-run --deny-read "$HOME/secret" -c "$script"
	assert_output ""
}

@test "each suggested flag gets past its refusal, and is safe to paste" {
	for command in 'touch "$d/new"' 'mkdir -p "$d/a/b"' 'rm "$d/old"' \
	    'mv "$d/old" "$d/new"' 'ln -s x "$d/link"' 'chmod 600 "$d/old"'; do
		export d="$OUTSIDE/$((++n)) it's \$(touch pwned); x"
		mkdir "$d"
		touch "$d/old"
		run sbx-run --explain -c "$command"
		assert_failure
		[[ $output =~ \(allow:\ ([^$'\n']*)\) ]] || fail "$command: $output"
		eval "sbx-run ${BASH_REMATCH[1]} -c \"\$command\""
	done
	refute_exists pwned
}

@test "a name cannot turn a suggestion into a pattern or an escape" {
	run sbx-run --explain --learn learned.json -c 'mkdir ~/\* ~/" " ~/$'"'\\e[2J'"
	refute_contains "$(ours)" $'\033'
	assert_equal "$(jq -r '.filesystem.allowWrite[]' learned.json)" \
	    "$HOME/ /"$'\n'"$HOME/[*]/"
	run sbx-run -s learned.json --why "write:$HOME/other"
	assert_status 1
}

@test "a protected path says why" {
	make_repo
	run sbx-run --explain -c 'touch .git/hooks/pre-commit; mv .git moved'
	assert_output_has "/.git: it holds a protected"
	assert_matches "$(ours)" 'denied write to [^ ]*/\.git/hooks/pre-commit: .*protected'
}

@test "what rm is refused is named without --explain, and nothing else is" {
	make_repo
	mkdir -p .claude plain/sub "$OUTSIDE/dir"
	echo '{}' | tee .mcp.json .claude/settings.json plain/sub/f >"$OUTSIDE/dir/f"
	git init -q plain/clone
	run ! sbx-run rm .mcp.json
	assert_matches "$(ours)" "allow: --unprotect $PROJECT/.mcp.json"
	run ! sbx-run rm -r .claude
	assert_matches "$(ours)" "allow: --unprotect $PROJECT/.claude"
	run ! sbx-run rm -rf "$OUTSIDE/dir"
	assert_matches "$(ours)" "allow: --allow-write $OUTSIDE\\)"

	run -0 sbx-run -c 'find . "$OUTSIDE" >/dev/null; du -s .git >/dev/null
	    yes n | rm -ri .claude 2>/dev/null; rm -rf plain'
	assert_output ''
	refute_exists plain
	run -0 sbx-run --unprotect .claude -w "$OUTSIDE" rm -r "$OUTSIDE/dir"
	run ! sbx-run rm -rf .git
	assert_matches "$(ours)" "allow: --unprotect $PROJECT/.git/hooks"
}

@test "probes, calls that would fail anyway and ignored violations stay quiet" {
	touch "$OUTSIDE/module.py"
	run sbx-run --explain -c 'mkdir -p "$PWD/sub"; rm -f "$OUTSIDE/none"; touch /tmp/x
	    rm /tmp/x; cat ~/.aws/credentials; echo >/dev/null; echo >/dev/stderr
	    PYTHONPATH=$OUTSIDE /usr/bin/python3 -c "import module"'
	assert_equal "$(ours)" ""

	echo '{"ignoreViolations": {"*": ["/one"], "touch": ["/two"], "other": ["/three"]}}' >"$T/s.json"
	run sbx-run --explain -s "$T/s.json" touch "$OUTSIDE"/{one,two,three}
	assert_failure
	assert_equal "$(ours | grep -o 'to [^:]*')" "to $OUTSIDE/three"
	refute_exists "$OUTSIDE/one"
}

@test "a flood becomes a count" {
	run sbx-run --report report.json -c 'for i in {1..3000}; do : >"$OUTSIDE/$i"; done 2>&-'
	((${#lines[@]} < 10))
	assert_output_has "3000 refusals in all"
	assert_equal "$(field '[(.denials | length), .denialsOmitted]')" "[1000,2000]"
}

@test "calls with nonsense for arguments cost nothing" {
	run sbx-run --explain attempt-static garbage
	assert_success
	assert_equal "${#lines[@]}" 1
	assert_output_has "denied write to /etc/at-the-edge"
}

@test "the report has the fields of the contract" {
	run sbx-run --report report.json -d allowed.test -c 'curl -s https://allowed.test
	    for i in 1 2 3; do curl -s https://unlisted.test; done; touch "$OUTSIDE/$1"; exit 7'
	assert_status 7
	assert_equal "$(field '[.version, .sandboxed, .backend, .unsandboxedReason, .exitCode, .signal]')" \
	    '[1,true,"bubblewrap",null,7,null]'
	assert_equal "$(field '.denials[0] | [.kind, .target, .count, .rule, .source, .allow]')" \
	    '["network","unlisted.test:443",3,null,null,"--allow-domain unlisted.test"]'
	assert_equal "$(field '.denials[1].kind')" '"write"'
	assert_equal "$(field '.connections[] | [.target, .count, .bytesIn > 0, .bytesOut > 0]')" \
	    '["allowed.test:443",1,true,true]'

	run sbx-run --report report.json touch "$OUTSIDE/"$'\xff"\n'
	assert_equal "$(field '.denials[0].target')" "\"$OUTSIDE/\\\\xff\\\"\\n\""
}

@test "the report is written for every ending" {
	ending() {
		local expected=$1

		shift
		run sbx-run --report report.json "$@"
		assert_equal "$status $(field '[.sandboxed, .exitCode, .signal, .timedOut, .denials[].kind]')" "$expected"
	}
	ending '124 [true,null,15,true]' --timeout 0.05 sleep 60
	ending '137 [true,null,9,false]' -c 'kill -9 $$'
	ending '126 [false,null,null,false,"command"]' --set 'permissions.deny=Bash(true)' true
	ending '125 [false,null,null,false]' -s missing.json true
	assert_equal "$(field .command)" '["true"]'
	ending '0 [false,0,null,false]' --no-sandbox true
	remove_program /usr/bin/bwrap
	ending '122 [false,1,null,false]' false
	assert_contains "$(field .unsandboxedReason)" bubblewrap
}

@test "the command cannot forge or redirect the report" {
	echo mine >"$OUTSIDE/report.json"
	for side in --explain --no-sandbox; do
		for attack in 'echo {} >out/report.json' 'chmod 0 out/report.json' \
		    'ln -sf "$OUTSIDE/report.json" out/' 'rm -r out; ln -s "$OUTSIDE" out' \
		    'rm out/report.json; mkdir -p out/report.json/x' 'chmod 500 out'; do
			rm -rf out
			mkdir out
			run sbx-run $side --report out/report.json -c "$attack; exit 9"
			chmod 700 out
			assert_equal "$attack: $(jq .exitCode out/report.json)" "$attack: 9"
		done
	done
	assert_file "$OUTSIDE/report.json" mine
}

@test "nor can a link that an earlier command planted" {
	echo '{}' >"$OUTSIDE/file"
	ln -s "$OUTSIDE/file" report.json
	ln -s "$OUTSIDE/file" learned.json
	ln -s "$OUTSIDE" out
	sbx-run --report report.json true
	assert_equal "$(field .exitCode)" 0
	for words in '--report out/file' '--learn learned.json'; do
		# shellcheck disable=SC2086
		run sbx-run $words touch ran
		assert_status 125
		assert_output_has "is a link"
	done
	refute_exists ran

	mkdir "$T/shared"
	ln -s "$OUTSIDE" "$T/shared/out"
	sbx-run --report "$T/shared/out/file" true
	assert_equal "$(jq .exitCode "$OUTSIDE/file")" 0
	echo '{}' >"$OUTSIDE/file"
	run sbx-run -w "$T/shared" --report "$T/shared/out/file" true
	assert_status 125
	assert_file "$OUTSIDE/file" '{}'
}

@test "nor one that was planted under a grant that this run lacks" {
	mkdir ~/victim "$T/mine"
	ln -s ~/victim "$T/mine/out"
	sbx-run -w "$OUTSIDE" ln -s ~/victim "$OUTSIDE/out"
	for flag in --report --learn; do
		run -125 sbx-run $flag "$OUTSIDE/out/file" true
		refute_exists ~/victim/file
	done
	sbx-run --report "$T/mine/out/file" true
	assert_exists ~/victim/file
}

@test "the report can go to stdout, or to a pipe that the command cannot reach" {
	assert_equal "$(sbx-run --report /dev/stdout true | jq .exitCode)" 0
	assert_equal "$(sbx-run --report /dev/fd/7 -c 'echo {} >&7' 7>&1 2>/dev/null | jq .exitCode)" 1
}

@test "--learn writes the little that gets past the refusals" {
	mkdir "$OUTSIDE"/{many,old,other} "$HOME"/{.ssh,.config,data}
	touch "$OUTSIDE"/old/{1..30} "$OUTSIDE/other/"{one,two} "$HOME/data/file"
	script='curl -fs https://unlisted.test; a=$?; touch "$OUTSIDE"/many/{1..1000}; b=$?
	    touch "$OUTSIDE"/old/* "$OUTSIDE/other/one"; c=$?; mkdir -p ~/.config/tool/x; d=$?
	    cat ~/data/file && exit $((a + b + c + d))'
	run sbx-run --deny-read "$HOME/data" --learn learned.json -c "$script"
	assert_failure
	refute_served unlisted.test
	assert_equal "$(jq -r '.filesystem.allowWrite[], .filesystem.allowRead[], .network.allowedDomains[]' learned.json | xargs)" \
	    "$HOME/.config/tool/ $OUTSIDE/many $OUTSIDE/old $OUTSIDE/other/one $HOME/data/file unlisted.test"
	sbx-run --deny-read "$HOME/data" -s learned.json -c "$script"
}

@test "--learn never proposes the home, a credential or a protected path" {
	make_repo
	mkdir "$HOME/.aws" "$HOME/.ssh"
	touch "$HOME"/{.aws/credentials,.ssh/id_rsa,.bashrc,victim}
	run sbx-run --learn learned.json -c 'cat ~/.aws/credentials ~/.ssh/id_rsa; rm ~/victim
	    touch ~/.bashrc ~/.profile ~/.ssh/authorized_keys ~ .git/hooks/x; echo bad >learned.json'
	for path in .aws/credentials .ssh/id_rsa .bashrc .profile project/.git/hooks/x victim; do
		assert_output_has "warning: not proposing $HOME/$path"
	done
	assert_file learned.json '{}'
}

@test "a file in which --learn had nothing to add can be used" {
	for file in learned.json learned.ini; do
		sbx-run --learn $file true
		run -0 sbx-run -s $file true
		assert_output ""
	done
}

@test "--learn adds to a file that is there, and leaves one that it cannot read" {
	printf '// mine\n{"sandbox": {"network": {"allowed_domains": "allowed.test",}}}' >a.json
	printf '; mine\n[network]\nallowedDomains = allowed.test' >b.ini
	for file in a.json b.ini; do
		run sbx-run --learn $file curl -s https://other.test
		run sbx-run --learn $file curl -s https://other.test
		assert_output_has "$file also keeps all that it held before"
		assert_equal "$(grep -c -e mine -e other.test $file)" 2
		sbx-run -s $file curl -fs https://allowed.test https://other.test
	done
	echo '{"network": ' >broken.json
	run sbx-run --learn broken.json touch ran
	assert_status 125
	assert_file broken.json '{"network": '
	run sbx-run --learn new.json -s missing.json touch ran
	assert_equal "$(echo *)" "a.json b.ini broken.json"
}

@test "--learn reads a file's format as --settings does" {
	printf '# mine\r\n{"network": {} # too\n}\n' >a.json
	printf 'explain = true\n' >b.ini
	printf '# mine\n' >c.json
	for file in a.json b.ini c.json; do
		run -1 sbx-run --learn $file touch "$OUTSIDE/$file"
		sbx-run -s $file touch "$OUTSIDE/$file"
	done
}

@test "a name of nothing but spaces does not teach --learn its directory" {
	# shellcheck disable=SC1083 # It is a brace expansion.
	run -1 sbx-run --learn learned.json touch ~/{' ',$'\xc2\xa0',$'\xe2\x80\x8b',$'..\xe3\x80\x80'}
	assert_output_has "not proposing"
	run -1 sbx-run -s learned.json --why "write:$HOME/file"
}

@test "neither --learn nor --report loses the user's settings" {
	echo '{"explain": true}' >mine.json
	for flag in --learn --settings; do
		run -125 sbx-run $flag mine.json --report ./mine.json true
		assert_file mine.json '{"explain": true}'
	done

	mkfifo "$T/go"
	# shellcheck disable=SC2094
	sbx-run --learn mine.json -c 'echo ready; read -r _' <>"$T/go" 2>"$T/stderr" |
	    { read -r _ && echo '// edited' >>mine.json; echo >"$T/go"; }
	assert_contains "$(<"$T/stderr")" "changed during the run"
	assert_file mine.json '{"explain": true}'
	grep -q edited mine.json.*
}

@test "a refused socket is named, with its flag" {
	background socat "UNIX-LISTEN:$OUTSIDE/socket,fork" /dev/null
	wait_until socket_listens "$OUTSIDE/socket"
	run sbx-run --explain socat /dev/null "UNIX-CONNECT:$OUTSIDE/socket"
	assert_failure
	assert_contains "$(ours)" "(allow: --allow-socket $OUTSIDE/socket)"
	sbx-run --allow-socket "$OUTSIDE/socket" socat /dev/null "UNIX-CONNECT:$OUTSIDE/socket"
}

@test "on a terminal, a failure after a denial ends with the flag" {
	run on_terminal -- sbx-run --no-ask curl -fs https://unlisted.test
	assert_matches "${lines[-1]}" 'failed after a denial.* --allow-domain unlisted.test$'
	run on_terminal -- sbx-run --no-ask -c 'curl -fs https://unlisted.test; true'
	refute_output_has "failed after"
}

@test "under a storm of signals each watched call happens once" {
	run sbx-run --explain attempt-static storm restart
	assert_output 0
	sbx-run --explain attempt-static storm interrupt
	run sbx-run attempt-static storm restart
	assert_output 0
	sbx-run attempt-static storm interrupt
}

@test "with mounts and no --explain, no file call is trapped or interrupted" {
	use_mounts
	run sbx-run attempt-static storm interrupt
	assert_output 0
}

@test "a refusal that programs often get round is named only after a failure" {
	make_repo
	mkdir -p .vscode node_modules/a/.vscode
	echo 1 | tee .vscode/tasks.json >node_modules/a/.vscode/tasks.json
	tar -C .vscode -cf a.tar tasks.json
	run -0 sbx-run -c 'mv node_modules old; set -C; ! { echo >.vscode/tasks.json; } 2>/dev/null'
	assert_output ''
	run ! sbx-run tar -C .vscode -xf a.tar
	assert_matches "$(ours)" "allow: --unprotect $PROJECT/.vscode"
	mv old node_modules
	run ! sbx-run perl -e 'rename "node_modules", "new" or die'
	assert_matches "$(ours)" 'the rename would move a protected path'
}

@test "the flag for a replaced link is the same each time, and works" {
	make_repo
	touch .git/hooks/pre-commit
	run ! sbx-run ln -sf ../../check .git/hooks/pre-commit
	assert_output_has "(allow: --unprotect $PROJECT/.git/hooks)"
	sbx-run --unprotect .git/hooks ln -sf ../../check .git/hooks/pre-commit
}

@test "a granted directory that the host has replaced is explained" {
	mkdir "$OUTSIDE/dir"
	background sbx-run -w "$OUTSIDE/dir" -c 'touch began; until [ -e go ]; do sleep 0.02; done
	    touch "$OUTSIDE/dir/f"; touch ended' 2>"$T/err"
	wait_until test -e began
	rmdir "$OUTSIDE/dir"
	mkdir "$OUTSIDE/dir"
	touch go
	wait_until test -e ended
	assert_contains "$(<"$T/err")" 'start a new sandbox'
}

@test "--learn proposes no tool's programs, and nothing that is closed outside" {
	mkdir -p ~/.tool/bin "$OUTSIDE/closed"
	chmod a-w "$OUTSIDE/closed"
	touch "$OUTSIDE/lock"
	run sbx-run --learn l.json -c 'dd conv=excl of="$OUTSIDE/lock" </dev/null; touch ~/.tool/guard; mkdir "$OUTSIDE/closed/new"'
	[ -w "$OUTSIDE/closed" ] || refute_contains "$(<l.json)" closed
	refute_contains "$(<l.json)" "$OUTSIDE\""
	assert_contains "$(<l.json)" "\"$HOME/.tool/guard\""
}

@test "the flag for removing a hidden file names that file, and works" {
	touch .env
	run ! sbx-run --deny-read .env rm .env
	assert_output_has "--allow-read $PROJECT/.env)"
	sbx-run --deny-read .env --allow-read .env rm .env
}
