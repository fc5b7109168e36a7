# Renaming one of the host's directories in an overlay is all or nothing.
# shellcheck disable=SC2016

load ../helpers

FILES=3000
RENAME=(perl -e 'rename $ARGV[0], $ARGV[1] or die "$!\n"')

make_tree() {
	mkdir -p "$1/old/sub"
	(cd "$1/old/sub" && seq $FILES | xargs touch)
}

# A script that renames $1/old, and says "now" when the shell test $2 is true.
WATCHED='cd "$1"; echo mine >old/mine; mv old new &
    until eval "$2" || ! kill -0 $!; do :; done 2>/dev/null; echo now; wait; exec sleep 100'
COPYING='test -e .sbx-run-rename-v1/tree/sub/1'
DELETING='test -e new'

# kill_during DIR STEP [OPTION...]: kill sbx-run, and so the guard, at a step.
kill_during() {
	local line said

	mkfifo "$T/said"
	exec {said}<>"$T/said"
	background sbx-run "${@:3}" sh -c "$WATCHED" - "$1" "$2" >&$said
	read -r -t 30 -u $said line
	stop "$PID"
	rm "$T/said"
	assert_equal "$line" now
	wait_until has_ended
}

has_ended() {
	! pgrep -r R,S,D '^sbx-[mn]' >/dev/null
}

# The output of LIST shows one whole directory, under a name that matches $1.
LIST='cd "$1"; echo $(ls -A) $(cat */mine) $(ls */sub | wc -l)'
assert_whole() {
	assert_matches "$output" "^($1) mine $FILES\$"
}

@test "a rename in a cache that is killed leaves one whole directory" {
	make_tree ~/.cache
	kill_during ~/.cache "$COPYING"
	run -0 sbx-run sh -c "$LIST | sed 's/ sbx-run / /'" - ~/.cache
	assert_whole 'old|new'
	sbx-run --clean
	kill_during ~/.cache "$DELETING"
	run -0 sbx-run sh -c "$LIST | sed 's/ sbx-run / /'" - ~/.cache
	assert_whole new
	mkdir ~/.cache/later
	sbx-run "${RENAME[@]}" ~/.cache/{later,moved}
}

@test "a rename under --review that is killed is applied whole or not at all" {
	make_tree .
	kill_during . "$COPYING" --review
	sbx-run --apply
	run -0 sh -c "$LIST" - .
	assert_whole 'old|new'
	[ -e old ] || mv new old
	kill_during . "$DELETING" --review
	sbx-run --apply
	run -0 sh -c "$LIST" - .
	assert_whole new
}

@test "read-only directories move with their modes, and a failure moves nothing" {
	mkdir -p ~/.cache/t/{old/sub,full/x}
	echo host >~/.cache/t/old/sub/file
	chmod -R a-w ~/.cache/t/old
	defer chmod -R u+w ~/.cache
	run sbx-run "${RENAME[@]}" ~/.cache/t/{old,full}
	assert_output_has "Directory not empty"
	sbx-run "${RENAME[@]}" ~/.cache/t/{old,new}
	run -0 sbx-run -c 'cd ~/.cache/t; ls; stat -c %a new new/sub; cat new/sub/file'
	assert_output $'full\nnew\n555\n555\nhost'
}

@test "a directory can be renamed in a project that lies in a held home" {
	mkdir -p old/sub
	sbx-run --review -w ~ "${RENAME[@]}" old/ new/
	sbx-run --apply
	assert_equal "$(echo */*)" new/sub
}

@test "a forged record deletes nothing that is protected, or outside the layer" {
	local forge='mkdir .sbx-run-rename-v1 && ln -s "$1" .sbx-run-rename-v1/old'
	local path

	mkdir .vscode
	touch .vscode/tasks.json "$OUTSIDE/file"
	for path in /.vscode "/../../../../../../../../../..$OUTSIDE/file" /link/file /; do
		sbx-run --review sh -c "$forge && ln -sfn $OUTSIDE link" - "$path"
		run sbx-run --apply
		assert_exists .vscode/tasks.json
		assert_equal "$(stat -c %F "$OUTSIDE/file")" "regular empty file"
		refute_exists .sbx-run-rename-v1
	done

	mkdir -p ~/.cache/huggingface
	echo hunter2 >~/.cache/huggingface/token
	for path in /huggingface/token /huggingface; do
		sbx-run sh -c "cd ~/.cache; touch huggingface/x; $forge" - $path
		run -0 sbx-run -c 'grep -rs hunter2 ~/.cache; echo ran'
		assert_output ran
	done
}
