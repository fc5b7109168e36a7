#!/usr/bin/env bats
# Which of a command's calls wait for the Landlock back end's guard.

load ../helpers

setup() {
	common_setup
	[ "$(python3 -S "$SRC/tests/e2e/landlock.py" abi)" -ge 2 ] ||
	    skip "Landlock is older than Linux 5.19's"
}

box() {
	sbx-run --backend landlock "$@"
}

# thousands_trapped OPTION...: how many thousand calls the guard answers, for a
# command that makes 1,000 of lstat and far fewer of any other kind.
thousands_trapped() {
	ASAN_OPTIONS=detect_leaks=0 strace -f -o "$T/trace" -e trace=ioctl \
	    sbx-run --backend landlock "$@" python3 -Sc 'import os
for _ in range(1000): os.lstat(".")'
	echo $(($(grep -c NOTIF_SEND "$T/trace") / 1000))
}

@test "lstat waits for the guard only if git could hold a file" {
	need strace
	make_repo
	mkdir out
	assert_equal "$(thousands_trapped)" 1
	assert_equal "$(thousands_trapped -p readonly -w out)" 1
	assert_equal "$(thousands_trapped -p readonly)" 0
}

@test "git sees what is held in the one writable part of a project" {
	make_repo
	git checkout -qb other
	mkdir out
	echo '{}' >out/.mcp.json
	touch out/plain
	git add out
	git commit -qm add
	git checkout -q main
	mkdir out
	box git checkout -q other
	assert_equal "$(git status --short)" ' D out/.mcp.json'
	assert_equal "$(box -p readonly -w out git status --short)" ''
}
