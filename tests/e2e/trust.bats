# A project cannot widen its own sandbox.
load ../helpers

# grant PATH...: the project asks to write there.
grant() {
	printf 'filesystem.allowWrite = %s\n' "$@" >.sbx-run.ini
}

@test "a project's restrictions hold at once, and its grants wait for --trust" {
	mkdir .claude
	echo secret >secret
	cat >.claude/settings.json <<-END
		{"sandbox": {"excludedCommands": ["*"], "failIfUnavailable": false,
		  "filesystem": {"allowWrite": ["/"], "denyRead": ["secret"]}}}
	END
	mkdir -p ~/.config/sbx-run
	echo 'failIfUnavailable = true' >~/.config/sbx-run/settings.ini

	run sbx-run touch "$OUTSIDE/file"
	assert_failure
	refute_exists "$OUTSIDE/file"
	assert_equal "$(grep -c -e --trust <<<"$output")" 1
	run sbx-run cat secret
	assert_failure
	assert_equal "$(sbx-run -q --print-policy | jq .sandbox.failIfUnavailable)" true

	run -0 sbx-run --trust </dev/null
	assert_output_has "filesystem.allowWrite = /  ($PROJECT/.claude/settings.json:2)"
	assert_output_has "sandbox.excludedCommands = *"
	run -0 sbx-run touch "$OUTSIDE/file"
	refute_output_has --trust
	assert_equal "$(ls -A)" $'.claude\nsecret'

	run -0 sbx-run --untrust
	run sbx-run rm "$OUTSIDE/file"
	assert_failure
}

@test "a grant added later waits, and one withdrawn from the file is forgotten" {
	mkdir "$OUTSIDE"/{a,b}
	grant "$OUTSIDE/a"
	sbx-run --trust
	grant "$OUTSIDE"/{a,b}
	run sbx-run touch "$OUTSIDE"/{a,b}/file
	assert_output_has "allowWrite = $OUTSIDE/b"
	assert_exists "$OUTSIDE/a/file"
	refute_exists "$OUTSIDE/b/file"

	grant "$OUTSIDE/b"
	sbx-run --trust
	grant "$OUTSIDE/a"
	run -1 sbx-run --why "write:$OUTSIDE/a/file"
}

@test "trust belongs to one project, and holds in its subdirectories" {
	make_repo
	grant "$OUTSIDE"
	sbx-run --trust
	mkdir sub ../other
	cp .sbx-run.ini ../other
	cd sub
	run -0 sbx-run --why "write:$OUTSIDE/file"
	cd ../../other
	run -1 sbx-run --why "write:$OUTSIDE/file"
}

@test "a repository made inside a project keeps its restrictions, and gets no grants" {
	make_repo
	echo secret >secret
	grant "$OUTSIDE"
	printf '%s\n' 'filesystem.denyRead = secret' 'profile.extends = rust' >>.sbx-run.ini
	sbx-run --trust
	sbx-run mkdir -p sub/.git sub/.claude/worktrees/deep/.git
	for dir in sub/.claude/worktrees/deep sub; do
		cd "$PROJECT/$dir"
		run -1 sbx-run --why "read:$PROJECT/secret"
		run -1 sbx-run --why "write:$OUTSIDE/file"
		refute_output_has --trust
	done
	run -1 sbx-run cat ../secret
	echo 'profile.extends = rust' >.sbx-run.ini
	sbx-run --trust
	run -0 sbx-run --why host:crates.io

	mkdir -p "$PROJECT/.claude/worktrees/own/.git"
	cd "$PROJECT/.claude/worktrees/own"
	run -0 sbx-run --why "read:$PROJECT/secret"
}

@test "a project's link cannot make us quote a hidden file" {
	echo 'c2VjcmV0=' >~/.vault-token
	for name in .sbx-run.ini .sbx-run.json; do
		ln -s ~/.vault-token $name
		run -125 sbx-run true
		assert_output_has "a link out of the project"
		refute_output_has c2Vj
		rm $name
	done
	echo 'filesystem.denyWrite = file' >~/shared.ini
	ln -s ~/shared.ini .sbx-run.ini
	run -1 sbx-run --why write:file
}

@test "a command cannot create the user's settings where there are none" {
	plant='for dir; do mkdir -p "$dir"; echo {} >"$dir/settings.json" && echo "made $dir"; done'
	run sbx-run -w ~ sh -c "$plant" - ~/.claude ~/.config/sbx-run ~/other
	assert_equal "$(grep ^made <<<"$output")" "made $HOME/other"
	CLAUDE_CONFIG_DIR=$PROJECT/a/b XDG_CONFIG_HOME=$PROJECT/c/d \
	    run sbx-run sh -c "mv a x; mv c y; $plant" - a/b c/d/sbx-run other
	assert_equal "$(grep ^made <<<"$output")" "made other"
}

@test "--settings is trusted as typed, with no notice" {
	grant "$OUTSIDE"
	run -0 sbx-run -s .sbx-run.ini touch "$OUTSIDE/file"
	assert_output ""
}

@test "a sandboxed command cannot trust anything, even with a writable home" {
	grant "$OUTSIDE"
	run -125 sbx-run -q -w ~ sbx-run --trust
	assert_output_has "a sandboxed command cannot"
	run -125 sbx-run -q -w ~ env -u SBX_RUN sbx-run --trust
	assert_output_has "cannot trust this project"
	run -1 sbx-run --why "write:$OUTSIDE/file"
}

@test "a trusted path that becomes a link waits again" {
	mkdir -p ../data/out
	grant ../data/out
	sbx-run --trust
	run -0 sbx-run touch ../data/out/file
	rm -r ../data/out
	ln -s "$OUTSIDE" ../data/out
	run sbx-run touch "$OUTSIDE/file"
	assert_failure
	assert_output_has "which leads to $OUTSIDE"
}

@test "a project never names a program or sets a variable" {
	printf '%s\n' {bwrapPath,socatPath,reviewer}' = ./x' \
	    'environment.set = LD_PRELOAD=x' 'profile.extends = rust' >.sbx-run.ini
	run -1 sbx-run --why host:crates.io
	sbx-run --trust
	run -0 sbx-run --why host:crates.io
	run -0 --separate-stderr sbx-run --print-policy
	assert_output_has CARGO_HOME
	refute_output_has LD_PRELOAD
	refute_output_has "$PROJECT/x"
	assert_equal "$(grep -c "a project's file cannot set it" <<<"$stderr")" 4
}

@test "a project's restrictions do not remove the user's safeguards" {
	mkdir -p ~/.config/sbx-run
	printf '%s\n' 'reviewer = /bin/false' 'limits.processes = 50' \
	    'network.allowedDomains = a.test' >~/.config/sbx-run/settings.ini
	printf '%s\n' 'ignoreDiscoveredGrants = true' 'environment.unset = *' >.sbx-run.ini
	assert_equal "$(sbx-run --print-policy | jq -c '.sandbox |
	    [.reviewer, .limits.processes, .network.allowedDomains]')" '["/bin/false",50,[]]'

	rm ~/.config/sbx-run/settings.ini
	API_TOKEN=x npm_config_ignore_scripts=true run -0 sbx-run --no-sandbox env
	assert_output_has $'\nPATH='
	assert_output_has npm_config_ignore_scripts=true
	refute_output_has API_TOKEN

	printf '%s\n' 'environment.unset = *' 'environment.keep = PATH' >~/.config/sbx-run/settings.ini
	run -0 sbx-run --no-sandbox printenv PATH
}

@test "the record has a version, and one that cannot be read grants nothing" {
	local record

	grant "$OUTSIDE"
	sbx-run --trust
	record=$(echo ~/.local/state/sbx-run/trust/*)
	assert_equal "$(jq .version "$record")" 1
	assert_equal "$(ls -A "${record%/*}")" "${record##*/}"
	sed -i 's/"version": 1/"version": 2/' "$record"
	run -125 sbx-run true
	assert_output_has "newer version"
	echo '{' >"$record"
	run -125 sbx-run true
	assert_output_has "damaged (fix: sbx-run --untrust)"
	sbx-run --untrust
	run -0 sbx-run true
}

@test "a project's notices do not crowd out those on another file" {
	jq -n '[range(40) | {("zzqq\(.)"): 1}] | add' >.sbx-run.json
	echo '{"xxyyzz": 1}' >"$OUTSIDE/own.json"
	run -0 sbx-run -s "$OUTSIDE/own.json" true
	assert_output_has xxyyzz
}
