# Running git inside, beside the same commands outside.
# shellcheck disable=SC2154 # "run" sets output.

# commit MESSAGE: commit everything.
commit() {
	git add -A && git commit -qm "$1"
}

# state: what a user would compare of the repository in this directory.
state() {
	find . -name .git -prune -o -printf '%p %y\n' -type f -exec cat {} \; |
	    sort
	git config --local --list
	git status --porcelain --branch --ignored
	git worktree list --porcelain | grep -v ^HEAD
	git stash list --format=%gs | cut -d : -f 1
}

# like_outside SCRIPT OPTION...: it must do in the sandbox what it does outside.
# The project and $OUTSIDE are put back in between, so that paths agree.
like_outside() {
	local expected

	mkdir "$T/saved"
	cp -a "$PROJECT" "$OUTSIDE" "$T/saved"
	sh -ec "$1"
	expected=$(state)
	cd "$T" || return
	rm -rf "$PROJECT" "$OUTSIDE"
	mv saved/project "$PROJECT"
	mv saved/outside "$OUTSIDE"
	rmdir saved
	cd "$PROJECT" || return
	git status >/dev/null 2>&1 || true # the copy has new inodes
	run sbx-run "${@:2}" sh -ec "$1"
	assert_success || fail "$output"
	assert_equal "$(state)" "$expected"
}

# for_every_program CHECK: a command for a script.  Without mounts only git sees
# a held change, so slow/landlock.bats, which sets the variable, leaves it out.
for_every_program() {
	[ -n "${ONLY_GIT_SEES_HELD-}" ] && echo : || echo "$1"
}
