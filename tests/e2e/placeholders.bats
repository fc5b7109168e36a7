# Without the guard, missing protected paths are held by placeholders, which leave no trace.

load ../helpers
load paths

setup() {
	common_setup
	use_mounts
}

# What a power cut would leave of a run with these options.
crash() {
	hold crashed "$@"
	cp -a "$PROJECT" "$T/snapshot"
	finish crashed
	cp -af "$T/snapshot/." "$PROJECT"
}

# bats test_tags=vm
@test "git status is the same inside and outside, during and after a run" {
	make_repo
	rm -r .git/info
	files untracked
	before=$(listing)

	hold one --deny-write a/b/c
	assert_exists .vscode
	assert_equal "$(git status --porcelain 2>&1)" '?? untracked'
	finish one "git --no-optional-locks status --porcelain >'$OUTSIDE/status' 2>&1"
	assert_file "$OUTSIDE/status" '?? untracked'
	assert_equal "$(listing)" "$before"
}

@test "what the user makes meanwhile is kept" {
	hold one -w ~
	echo mine >.vscode/settings.json
	echo mine >>~/.bashrc
	finish one
	assert_file .vscode/settings.json mine
	assert_file ~/.bashrc mine
	mkdir .idea
	sbx-run -w ~ true
	assert_equal "$(stat -c %a .vscode .idea ~/.bashrc | xargs)" '755 755 644'
}

@test "a long run keeps its protections after the run that made them ends" {
	make_repo
	hold first --deny-write a/b --deny-write only-first
	hold long --deny-write a/b
	finish first
	refute_exists only-first
	finish long '! { touch .vscode/x || touch a/b/x || echo >.git/config.worktree; } 2>&-'
	assert_equal "$(ls -A)" .git
	refute_exists .git/config.worktree
}

@test "100 parallel runs in one directory succeed, and leave nothing" {
	make_repo
	before=$(listing)

	seq 100 | xargs -P 100 -I{} sbx-run -c \
	    'git rev-parse HEAD >/dev/null && ! touch .vscode/{} 2>&-'
	assert_equal "$(listing)" "$before"
}

@test "the next run reclaims what a power cut left, whatever its settings" {
	make_repo
	before=$(listing)

	crash --deny-write a/b/c
	assert_exists a/b/c
	sbx-run true
	assert_equal "$(listing)" "$before"
}

@test "it does so also if its records are lost" {
	crash
	rm -r ~/.cache
	sbx-run true
	assert_equal "$(ls -A)" ''
}

@test "a forged record or mode removes nothing of the user's" {
	sbx-run true
	mkdir "$OUTSIDE/empty" .vscode
	files "$OUTSIDE/file" .vscode/x .mcp.json
	chmod 1745 .vscode
	chmod 1644 .mcp.json
	printf '%s\0d\0%s\0f%s\n\0junk' "$OUTSIDE/empty" "$OUTSIDE/file"{,} \
	    >>"$(echo ~/.cache/sbx-run/*/placeholders-v1)"
	sbx-run true
	assert_exists "$OUTSIDE/empty"
	assert_exists "$OUTSIDE/file"
	assert_exists .vscode/x
	assert_file .mcp.json .mcp.json
}

@test "a rule that names the user's sticky directory leaves it as it is" {
	mkdir -m 1700 "$OUTSIDE"/{empty,full} .vscode
	files "$OUTSIDE/full/x"
	echo "{\"filesystem\": {\"denyRead\": [\"$OUTSIDE/*\"]}}" >.sbx-run.json
	before=$(listing "$OUTSIDE" && listing)
	expect -- "-read:$OUTSIDE/full"
	assert_equal "$(listing "$OUTSIDE" && listing)" "$before"
}

@test "a placeholder that cannot be made stops the run, and leaves nothing" {
	run sbx-run --deny-write "z$(printf '%0300d' 0)" touch ran
	assert_status 125
	assert_output_has 'File name too long'
	assert_equal "$(ls -A)" ''
}

@test "another user's placeholder for .claude stops no run" {
	as_root install -d -m 1745 -o 4243 -g "$(id -g)" .claude
	sbx-run true
}
