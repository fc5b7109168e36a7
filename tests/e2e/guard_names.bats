# Names are protected where they are used, and the project shows no mark of it.

load ../helpers
load paths

setup() {
	common_setup
	sbx-run --set filesystem.guard=calls --why read:. >/dev/null 2>&1 ||
	    skip "this host cannot run the guard"
}

# agree [OPTION...] -- CHECK...: as expect, and --why says the same beforehand.
agree() {
	local options=() check

	while [ "$1" != -- ]; do
		options+=("$1")
		shift
	done
	for check in "${@:2}"; do
		run sbx-run "${options[@]}" --why "${check:1}"
		assert_equal "$check $status" "$check $([[ $check == +* ]]; echo $?)"
	done
	expect "${options[@]}" "$@"
}

# bats test_tags=vm
@test "the host sees no mark, and nothing that it does ends the run" {
	make_repo
	files .idea/x .mcp.json guarded
	before=$(listing)
	hold one --deny-write a/b --deny-write guarded
	assert_equal "$(listing)" "$before"
	git config a.b c
	git clean -qfdx
	mv .git "$OUTSIDE/old"
	make_repo
	files .mcp.json
	finish one 'for f in .mcp.json guarded .git/config .git/hooks/x; do
	    ! { echo x >>$f; } 2>&- || exit 1; done; touch new'
	assert_equal "$(ls -A)" $'.git\n.mcp.json\nnew'
}

@test "agents' and editors' names hold at any depth, outside dependencies" {
	files a/b/.vscode/tasks.json a/.github/x node_modules/p/x
	agree -- -write:a/{.claude/x,.codex/x,.gemini/x,.cursor/x,opencode.json} \
	    -write:a/{b/.vscode/{tasks.json,new},.github/hooks/x,.VSCode/x} \
	    +write:{.,a/b}/.vscode/extensions.json +write:a/.github/workflows/x \
	    +write:{node_modules/p,fresh}/{.vscode/tasks.json,.mcp.json}
	# A later run did not make them.
	expect -- -write:{fresh/.mcp.json,.vscode/tasks.json} \
	    +write:.vscode/extensions.json
}

@test "an open file can be replaced by a rename, and nothing else beside it" {
	files {.,a}/.vscode/{extensions,tasks}.json a/.claude/.vscode/x
	sbx-run sh -ec 'for f in .vscode/extensions.json a/.vscode/extensions.json
	    do cp $f $f.tmp.1; mv $f.tmp.1 $f; sed -i s/.*/new/ $f; done
	    touch .vscode/sed123456
	    ! mv .vscode/sed123456 .vscode/launch.json' 2>/dev/null
	assert_file .vscode/extensions.json new
	assert_file a/.vscode/extensions.json new
	agree -- +write:.vscode/.extensions.json.swp \
	    -write:.vscode/{sed1.json,sed,sedABCDEF/x} \
	    -write:a/.claude/{.vscode/,}sed123456
}

@test "a branch may have a protected name, but refs is no way round one" {
	make_repo
	files src/x
	sbx-run sh -ec 'git branch opencode.json; git tag opencode.jsonc'
	git rev-parse -q --verify opencode.json
	git rev-parse -q --verify opencode.jsonc
	run sbx-run -c 'move() { perl -e "rename shift, shift or print qq(no )" "$@"; }
	    mkdir -p n/.git; move src n/.git/refs; touch n/.git/refs/opencode.json
	    move n/.git/refs src; move n/.git n/plain'
	assert_exists n/.git/refs/opencode.json
	refute_exists src
}

@test "an existing top-level name cannot be deleted either" {
	files .vscode/{tasks,extensions}.json .codex/config.toml
	run sbx-run rm -rf .vscode .codex
	assert_equal "$(find . -type f | sort | xargs)" \
	    './.codex/config.toml ./.vscode/tasks.json'
}

@test "every repository's hooks and configuration hold, but a new one's" {
	make_repo a/clone
	git init -q --bare node_modules/bare
	files a/tree/.git
	agree -- -write:{a/clone/.git,node_modules/bare}/{config,hooks/x,commondir} \
	    -write:{HEAD,a/tree/.git} +write:a/{config,hooks/x,clone/.git/x}
	expect -- -move:a/{clone,tree}/.git +move:a/clone
	sbx-run -c 'git init -q new && git -C new config a.b c &&
	    touch new/.git/hooks/x && rm -rf a/clone'
}

@test "a directory cannot be made a repository, or become one again" {
	git init -q --bare bare
	files d/x
	run sbx-run -c 'mkdir d/objects d/refs; echo "ref: refs/heads/m" >d/HEAD
	    rm bare/HEAD; touch bare/hooks/x; echo "ref: refs/heads/m" >bare/HEAD
	    perl -e "rename q(d), q(.git)"'
	assert_output_has 'would make its directory a bare repository'
	refute_exists d/HEAD
	refute_exists bare/HEAD
	refute_exists .git
}

@test "no rename or link brings a prepared directory to a protected name" {
	files src/x has/.github/hooks/x
	make_repo clone
	run sbx-run --deny-write 'gen/**/*.key' --deny-write deep/er/x -c '
	    move() { perl -e "rename shift, shift or exit 1" "$@" && echo "moved $*"; }
	    mkdir -p p/{hooks,er} node_modules gen made; touch p/{er/x,a.key}
	    for to in src/.{vscode,github} deep gen/p; do move p $to; done
	    for to in src/.{vscode,github} deep; do ln -s "$PWD/p" $to; done
	    move has/.github has/plain
	    move src node_modules/src; touch node_modules/src/.mcp.json
	    move node_modules/src src
	    move clone made/clone; touch made/clone/.git/hooks/x
	    move p q'
	assert_equal "$(grep ^moved <<<"$output" | xargs)" \
	    'moved src node_modules/src moved clone made/clone moved p q'
	assert_equal "$(find . -type l)" ''
	refute_exists made/clone/.git/hooks/x
}

@test "a directory that the host makes is not the command's, whatever its inode" {
	background sbx-run -c 'mkdir d; rmdir d; : >ready
	    until [ -e go ]; do sleep 0.02; done; ! touch d/.mcp.json 2>&-'
	wait_until test -e ready
	mkdir d go
	wait "$PID"
}

@test "the lock that the host's git is about to rename cannot be opened" {
	make_repo
	files .git/config.lock
	expect -- -write:.git/config.lock
}

@test "denyWrite patterns cover later files, but not dependencies" {
	files node_modules/p/old.pem
	agree --deny-write '**/*.pem' --deny-write 'node_modules/*.lock' -- \
	    -write:{a.pem,new/deep/a.pem,node_modules/a.lock} \
	    +write:{a.pem.txt,node_modules/p/{old,new}.pem}
}

@test "each refused write names a flag that lifts it, and no more" {
	make_repo
	files .claude/{a,b} sub/x
	for command in 'echo x >>.claude/a' 'touch .claude/new' 'mkdir .idea' \
	    'touch sub/.mcp.json' 'touch .git/hooks/x' 'echo >>.git/config' \
	    'mkdir -p .vscode; touch .vscode/x' 'sed -i s/a/b/ .claude/a'; do
		run sbx-run -c "$command"
		assert_failure
		[[ $output =~ \(allow:\ ([^$'\n']*)\) ]] || fail "$command: $output"
		eval "sbx-run ${BASH_REMATCH[1]} -c \"\$command\""
	done
	expect --unprotect .claude/a -- +write:.claude/a -write:.claude/b
}

@test "what would not have been written anyway is not mentioned" {
	make_repo
	files .claude/x untracked
	git add .claude && git commit -qm claude
	run sbx-run --explain -c 'mkdir -p .claude ~; git stash -qu; rm -f .mcp.json'
	assert_output ''
}

@test "under --review, a protected name at any depth is left out" {
	files sub/x
	sbx-run --review touch sub/{.mcp.json,new}
	run sbx-run --apply
	assert_exists sub/new
	refute_exists sub/.mcp.json
}

@test "placeholders that a crashed run left are removed" {
	make_repo
	before=$(listing)
	mkdir -m 1745 .claude .vscode .mcp.json
	echo . >.git/commondir
	chmod 1644 .git/commondir
	run sbx-run ls -A
	assert_output .git
	assert_equal "$(listing)" "$before"
}

@test "mounts never put a commondir there, and none that a command makes stays" {
	make_repo
	use_mounts
	hold one
	refute_exists .git/commondir
	finish one
	for script in true 'exec sleep 600'; do
		run sbx-run -c "echo .. >.git/commondir; $script"
		assert_output_has 'commondir was made, and has been removed'
		refute_exists .git/commondir
	done
}
