# --review and --discard, and the modes that deal with held changes.

load ../helpers
load ../harness/terminal

fill() {
	mkdir -p dir/sub
	for name in edit gone dir/file dir/sub/file; do
		echo old >"$name"
	done
}

names() (
	shopt -s dotglob
	echo *
)

held_sets() {
	find "$HOME/.local/state/sbx-run/changes" -mindepth 1 -maxdepth 1 | wc -l
}

# meanwhile COMMAND USER [FLAG]: the user acts after the command, before it ends.
meanwhile() {
	mkfifo "$T/go"
	# shellcheck disable=SC2094
	sbx-run --review "${@:3}" -c "$1; echo ready; read -r _" <>"$T/go" 2>"$T/stderr" |
	    { read -r _ && eval "$2"; echo >"$T/go"; }
	rm "$T/go"
}

# Each row is the command, what the user does, and the path that must be named.
CONFLICTS=(
	'echo new >edit|echo mine >edit|edit'
	'echo new >edit|cp -p edit keep; echo bad >edit; touch -r keep edit|edit'
	'echo new >edit|rm edit|edit'
	'sed -i s/old/new/ edit|rm edit|edit'
	'echo new >dir/sub/file|mv dir was; mv spare dir|dir/sub/file'
	'echo new >dir/file|mv dir was; mv spare dir; touch dir/more|dir'
	'echo new >added|echo mine >added|added'
	'mkdir made|mkdir -m 700 made|made'
	'rm gone|echo mine >>gone|gone'
	'rm -r dir|echo mine >dir/sub/file|dir/sub/file'
	'rm -r dir|echo mine >dir/sub/new|dir/sub'
	'rm -r dir; mkdir dir|rm dir/sub/file|dir/sub'
	'echo new >dir/new|rm -r dir; ln -s "$OUTSIDE" dir|dir'
)

assert_conflicts() {
	local row command user path before n=0

	for row in "${CONFLICTS[@]}"; do
		IFS='|' read -r command user path <<<"$row"
		mkdir "$PROJECT/$((++n))"
		cd "$PROJECT/$n" || return
		fill
		cp -r dir spare
		"$1" "touch witness; $command" "$user"
		before=$(find . -printf '%p %C@\n')
		run sbx-run --apply
		assert_equal "$row: $status" "$row: 125"
		assert_contains "$row: $output" "sbx-run: conflict: $path"
		assert_equal "$(find . -printf '%p %C@\n')" "$before"
	done
	assert_equal "$(ls "$OUTSIDE")" ""
}

afterwards() {
	sbx-run --review -c "$1" 2>/dev/null
	eval "$2"
}

# bats test_tags=vm
@test "changes are held back, shown, and applied on request" {
	fill
	run sbx-run --review -w "$OUTSIDE" -c 'echo new >edit; rm gone; rm -r dir
	    mkdir dir; echo new >dir/added; echo new >"$OUTSIDE/added"; cat edit; exit 3'
	assert_status 3
	assert_equal "${lines[0]}" new
	assert_output_has "changed edit"
	assert_output_has "deleted gone"
	assert_output_has "added   dir/added"
	assert_output_has "deleted dir/sub/file"
	assert_file edit old
	assert_file dir/sub/file old
	refute_exists "$OUTSIDE/added"

	run --separate-stderr sbx-run --changes
	assert_output_has "changed edit"
	run --separate-stderr sbx-run --diff
	assert_output_has $'--- a/edit\n+++ b/edit\n@@ -1 +1 @@\n-old\n+new'
	assert_output_has $'+++ /dev/null\n@@ -1,1 +0,0 @@\n-old'

	sbx-run --apply
	assert_equal "$(find . | sort | xargs)" ". ./dir ./dir/added ./edit"
	assert_file edit new
	assert_file "$OUTSIDE/added" new
	assert_equal "$(held_sets)" 0
}

@test "a run that changes nothing says nothing and holds nothing" {
	fill
	run sbx-run --review -c 'exec 3<>edit; touch dir/temp; rm dir/temp'
	assert_success
	assert_output ""
	assert_equal "$(held_sets)" 0
}

@test "--discard and --drop leave nothing, and the default is this directory's latest" {
	sbx-run --discard touch discarded
	assert_equal "$(held_sets)" 0
	run sbx-run --review touch first
	[[ $output =~ held\ as\ ([0-9a-f]+) ]]
	first=${BASH_REMATCH[1]}
	sbx-run --review touch second
	(cd "$OUTSIDE" && sbx-run --review touch elsewhere)
	sbx-run --drop
	(cd "$OUTSIDE" && sbx-run --apply "$first" && sbx-run --drop)
	assert_equal "$(ls -A)$(ls -A "$OUTSIDE")" first
	for words in --apply --diff --drop '--drop ..' "--apply $first"; do
		# shellcheck disable=SC2086
		run sbx-run $words
		assert_status 125
		assert_output_has "no changes are held"
	done
}

@test "there is no way round the overlay" {
	sbx-run --review --set 'excludedCommands=touch *' touch file
	run sbx-run --discard --no-sandbox touch file
	assert_status 125
	mkfifo "$OUTSIDE/pipe"
	run sbx-run --review -w "$OUTSIDE/pipe" true
	assert_status 125
	assert_output_has "neither a directory nor a regular file"
	mkdir mounted
	add_mount -t tmpfs -o mode=777 none "$PROJECT/mounted"
	run sbx-run --review touch mounted/file
	assert_status 125
	refute_exists mounted/file
	remove_program /usr/bin/bwrap
	cd "$OUTSIDE"
	run sbx-run --review touch file
	assert_status 125
	refute_exists file
	refute_exists "$PROJECT/file"
	assert_equal "$(held_sets)" 1
}

@test "a state directory that cannot keep an overlay's changes is an error" {
	mkdir "$OUTSIDE/state"
	add_mount -t ramfs -o mode=777 none "$OUTSIDE/state"
	XDG_STATE_HOME=$OUTSIDE/state run -125 sbx-run --review touch file
	assert_output_has "fix: set XDG_STATE_HOME"
	refute_exists file
	XDG_STATE_HOME=$OUTSIDE/disk run -0 sbx-run --review touch file
}

@test "the home can be reviewed, although the changes are kept under it" {
	cd "$HOME"
	sbx-run --review -w "$OUTSIDE" -c 'touch file "$OUTSIDE/file"
	    echo bad >.bashrc; mkdir -p .config/sbx-run .claude
	    echo {} | tee {.config/sbx-run,.claude}/settings.json; rm -rf .local; true'
	refute_exists file
	sbx-run --apply
	assert_exists file
	assert_exists "$OUTSIDE/file"
	refute_exists .bashrc
	refute_exists .config/sbx-run
	refute_exists .claude
}

@test "a file that is granted by itself is held like any other" {
	local flag=--allow-write=$OUTSIDE/file

	echo old >"$OUTSIDE/file"
	run -0 sbx-run --review "$flag" -c 'cat "$OUTSIDE/file"; echo new >>"$OUTSIDE/file"'
	assert_equal "${lines[0]}" old
	assert_file "$OUTSIDE/file" old
	run -0 sbx-run --diff
	assert_output_has $' old\n+new'
	sbx-run --apply
	assert_file "$OUTSIDE/file" $'old\nnew'

	meanwhile true 'echo mine >"$OUTSIDE/file"' "$flag"
	assert_equal "$(held_sets)" 0
	for user in 'echo mine >' rm; do
		meanwhile 'echo new >"$OUTSIDE/file"' "$user"' "$OUTSIDE/file"' "$flag"
		run -125 sbx-run --apply
		assert_output_has "conflict: $OUTSIDE/file"
	done
}

@test "deleting a file that the command replaced, deep in the tree, is a conflict" {
	watched() {
		grep -qs "^inotify.* ino:$(printf %x "$(stat -c %i dir/sub)") " /proc/[0-9]*/fdinfo/*
	}
	fill
	meanwhile 'sed -i s/old/new/ dir/sub/file' 'wait_until watched; rm dir/sub/file'
	run -125 sbx-run --apply
	assert_output_has "conflict: dir/sub/file was deleted"
}

@test "big trees fold, and what could run on the host is called out" {
	run sbx-run --review -c 'mkdir -p node_modules/p clone/.git/hooks sub/.vscode
	    for i in $(seq 200); do echo >node_modules/p/$i; done
	    chmod +x node_modules/p/*
	    touch clone/.git/hooks/pre-commit sub/.vscode/tasks.json tool suid plain
	    chmod +x tool; chmod u+s suid; mkfifo pipe
	    ln -s /etc out; ln -s plain in; ln -s . here; ln -s here/.. sly'
	assert_output_has "added   node_modules/ (201 added inside)"
	assert_output_has "clone/.git/hooks/pre-commit is a hook"
	assert_output_has "sub/.vscode/tasks.json holds tasks"
	assert_output_has "tool is a new or changed executable"
	assert_output_has "suid is set-user-ID"
	assert_output_has "pipe is a pipe"
	assert_output_has "out is a link that leaves"
	assert_output_has "sly is a link that leaves"
	refute_output_has "warning: in "
	refute_output_has "warning: plain "
	((${#lines[@]} < 40))
}

@test "a protected path is never applied, nor a link on the way to one" {
	make_repo
	run sbx-run --review --deny-write deep/er/file -c 'mkdir .vscode
	    echo bad | tee .vscode/tasks.json .mcp.json .git/hooks/pre-commit
	    mkdir -p fake/er; touch fake/er/file; ln -s fake deep; touch fine'
	assert_output_has ".mcp.json will not be applied: a protected path"
	run sbx-run --apply
	assert_success
	assert_output_has "not applying .vscode"
	assert_equal "$(names)" ".git fake fine"
	refute_exists .git/hooks/pre-commit
}

@test "a path that has been protected since the run stops the apply" {
	sbx-run --review touch one two
	echo '{"filesystem": {"denyWrite": ["two"]}}' >.sbx-run.json
	run sbx-run --apply
	assert_status 125
	assert_output_has "two is protected now"
	refute_exists one
}

@test "the user is told when deletions could not be watched" {
	local call

	for call in inotify_init1=24 inotify_add_watch=28; do
		run -0 without $call sbx-run --review touch new
		assert_output_has "deletions during the run could not all be watched"
	done
	run -0 sbx-run --review touch new
	refute_output_has watched
}

@test "what the user changed after the run is a conflict" {
	assert_conflicts afterwards
}

@test "what the user changed during the run is a conflict" {
	assert_conflicts meanwhile
}

@test "a tree that takes the project's place during the run is not overwritten" {
	mkdir -p {one,two}/project
	echo old | tee {one,two}/project/edit
	cd one/project
	meanwhile 'echo new >edit' 'mv "$PROJECT"/{one,was}; mv "$PROJECT"/{two,one}'
	cd "$PROJECT/one/project"
	run -125 sbx-run --apply
	assert_output_has "conflict: edit"
}

@test "work on other paths, and other runs, are no conflict" {
	fill
	meanwhile 'echo new >edit; mv gone moved; touch dir/new' \
	    'echo mine | tee mine dir/mine dir/file; sbx-run true'
	rm mine
	chmod 700 dir
	sbx-run --apply
	assert_file moved old
	assert_file dir/file mine
	assert_equal "$(stat -c %a dir)" 700
}

@test "a link that the command replaced with a directory is not followed" {
	ln -s "$OUTSIDE" link
	echo old >"$OUTSIDE/file"
	sbx-run --review -c 'rm link; mkdir link; echo new >link/file'
	sbx-run --apply
	assert_file link/file new
	assert_file "$OUTSIDE/file" old
}

@test "hostile names, contents, modes and depths do no harm" {
	# The guard makes no name whose path is longer than PATH_MAX.
	use_mounts
	mkdir kept
	touch kept/file
	run sbx-run --review /usr/bin/python3 -IS -c 'import os
open("\033[2J\n", "w").write("\033]0;title\007\rhidden\n")
open("sparse", "w").truncate(1 << 40)
for name in "user.overlay.opaque", "user.overlay.overlay.opaque":
    try: os.setxattr("kept", name, b"y")
    except OSError: pass
os.makedirs("shut/in"); open("shut/in/file", "w").write("inside\n")
for path in "shut/in/file", "shut/in", "shut": os.chmod(path, 0)
for _ in range(600): os.mkdir("d" * 20); os.chdir("d" * 20)'
	assert_success
	assert_output_has "too deep"
	refute_output_has $'\033'
	run sbx-run --diff
	assert_output_has '+\x1b]0;title\x07\x0dhidden'
	assert_output_has +inside
	refute_output_has $'\033'
	sbx-run --apply
	assert_exists kept/file
	assert_equal "$(stat -c %a shut) $(stat -c %s,%b sparse)" "0 $((1 << 40)),0"
	assert_equal "$(held_sets)" 0
}

@test "on a full disk no file is half written, and a second apply finishes" {
	add_mount -t tmpfs -o "size=1m,uid=$EUID" none "$OUTSIDE"
	cd "$OUTSIDE"
	echo old >big
	head -c 700k /dev/zero >ballast
	sbx-run --review -c 'touch a z; head -c 500k /dev/urandom >big'
	run sbx-run --apply
	assert_status 125
	assert_output_has "No space left"
	assert_file big old
	rm ballast
	sbx-run --apply
	assert_equal "$(names) $(stat -c %s big)" "a big z 512000"
}

@test "a long apply shows progress" {
	sbx-run --review -c 'seq 1000 | xargs touch'
	run sbx-run --apply
	assert_output_has "applying: 0 of 1000"
	assert_output_has "applied 1000 changes"
}

@test "the cost does not follow the size of the tree" {
	need strace
	mkdir untouched
	touch untouched/file
	ASAN_OPTIONS=detect_leaks=0 strace -y -o "$T/calls" -e getdents64,%stat,%fstat \
	    sbx-run --review touch added
	grep -q added "$T/calls"
	run grep untouched "$T/calls"
	assert_output ""
}

@test "held changes have a version, and a killed run with none to keep is swept away" {
	for run in '--review true' '--discard touch file'; do
		background sbx-run "${run%% *}" -c "${run#* }; echo ready; sleep 60" >"$T/out"
		wait_until test -s "$T/out"
		stop "$PID"
	done
	swept() {
		sbx-run -q --changes && [ "$(held_sets)" = 0 ]
	}
	wait_until swept

	sbx-run --review touch file
	set -- "$HOME"/.local/state/sbx-run/changes/*
	sed -i '1s/changes 1/changes 99/' "$1/manifest"
	run sbx-run --apply "${1##*/}"
	assert_status 125
	assert_output_has "another version"
	sbx-run --drop "${1##*/}"
	refute_exists file
}

@test "applying gives the tree of a direct run" {
	/usr/bin/python3 "$SRC/tests/e2e/review_property.py" 1 3
}

@test "a new or renamed directory keeps its time, and a new one its attributes" {
	mkdir -p old/sub
	touch -d @1000000 old old/sub
	sbx-run --review -c 'mkdir new; touch new/file; touch -d @2000000 new
	    /usr/bin/python3 -c "import os; os.setxattr(\"new\", \"user.tag\", b\"kept\")"
	    chmod 555 new; mv old moved'
	sbx-run --apply
	assert_equal "$(stat -c %Y new moved moved/sub | xargs)" "2000000 1000000 1000000"
	run /usr/bin/python3 -c 'import os; print(os.getxattr("new", "user.tag").decode())'
	assert_output kept
}

@test "a change to attributes alone is applied, and other attributes stay" {
	local name

	mkdir -p dir/sub
	touch file dir/sub/opened
	cat >"$T/tags.py" <<-'EOF'
		import os, sys
		for path in sys.argv[2:]:
		    if sys.argv[1] == "add":
		        os.setxattr(path, "user.old", b"1")
		        os.setxattr(path, "user.same", b"1")
		    elif sys.argv[1] == "change":
		        os.removexattr(path, "user.old")
		        os.setxattr(path, "user.new", b"2")
		    else:
		        print(*sorted(os.listxattr(path)))
	EOF
	/usr/bin/python3 "$T/tags.py" add . file dir dir/sub dir/sub/opened
	run -0 sbx-run --review -c "/usr/bin/python3 $T/tags.py change file dir
	    : >>dir/sub/opened; touch dir/sub/new"
	run -0 sbx-run --apply
	assert_output_has 'applied 3 changes'
	for name in file dir; do
		assert_equal "$(/usr/bin/python3 "$T/tags.py" list $name)" 'user.new user.same'
	done
	for name in . dir/sub dir/sub/opened; do
		assert_equal "$(/usr/bin/python3 "$T/tags.py" list $name)" 'user.old user.same'
	done
}

@test "attributes that you give a directory meanwhile are kept, and are no conflict" {
	local tag='import os, sys; os.setxattr(sys.argv[1], "user." + sys.argv[2], b"1")'
	local list='import os, sys; print(*sorted(os.listxattr(sys.argv[1])))'

	mkdir during after
	mkfifo "$T/go"
	exec 7<>"$T/go"
	background sbx-run --review -c "touch during/new; /usr/bin/python3 -c '$tag' after theirs
	    echo ready; read -r _" <&7 >"$T/out"
	wait_until grep -q ready "$T/out"
	/usr/bin/python3 -c "$tag" during mine
	echo >&7
	wait "$PID"
	/usr/bin/python3 -c "$tag" after mine
	run -0 sbx-run --apply
	assert_output_has 'not applying the attributes of after'
	assert_exists during/new
	assert_equal "$(/usr/bin/python3 -c "$list" during)" user.mine
	assert_equal "$(/usr/bin/python3 -c "$list" after)" user.mine
}

@test "a commit made under review is whole once applied" {
	make_repo
	mkdir sub
	cd sub
	sbx-run --review -c 'echo new >file; git add file; git commit -qm second'
	assert_equal "$(git log --format=%s)" first
	sbx-run --apply
	git fsck --strict
	git diff-index --exit-code HEAD
	assert_equal "$(git log -1 --format=%s)$(git status --porcelain)" second
}

@test "an apply leaves alone the index of a repository that .git merely points to" {
	local before plant

	make_repo
	echo same >file
	git add file
	git commit -qm file
	git worktree add -q "$OUTSIDE/linked"
	before=$(md5sum "$PROJECT"/.git/{.,worktrees/linked}/index)
	for plant in "echo gitdir: $PROJECT/.git >.git" "ln -s $PROJECT/.git .git" \
	    "echo gitdir: $PROJECT/.git/worktrees/linked >.git"; do
		cd "$(mktemp -d "$OUTSIDE/XXXXXX")"
		sbx-run -q --review -c 'echo same >file'
		eval "$plant"
		sbx-run --apply
		assert_file file same
	done
	assert_equal "$(md5sum "$PROJECT"/.git/{.,worktrees/linked}/index)" "$before"
}

@test "on a terminal the user chooses diff, apply, drop or keep" {
	run on_terminal expect:diff/apply/drop/keep 'send:diff\n' expect:+text \
	    expect:diff/apply 'send:apply\n' -- sbx-run --review -c 'echo text >applied'
	assert_success
	on_terminal expect:diff/apply 'send:drop\n' -- sbx-run --review touch dropped
	assert_equal "$(held_sets)" 0
	on_terminal expect:diff/apply 'send:keep\n' -- sbx-run --review touch kept
	assert_equal "$(ls -A) $(held_sets)" "applied 1"
}
