# The guard beside a busy host.

load ../helpers
load ../e2e/paths

# FUSE keeps a deleted file for as long as it is open.  So whoever reads a
# worktree's pointers, "git branch" as much as a start, can make git leave an
# empty directory.  That alone is let pass, and only there.
remove_worktree() {
	local said

	said=$(git worktree remove "$OUTSIDE/tree" 2>&1) && return
	assert_equal "$(stat -fc %T .): $said" \
	    "fuseblk: error: failed to delete '.git/worktrees/tree': Directory not empty"
	wait_until rmdir .git/worktrees/tree
}

# Everyday git that replaces and removes protected paths, until "stop" exists.
host_loop() {
	set -e
	until [ -e "$OUTSIDE/stop" ]; do
		git config test.round "$((++round))"
		git switch -q with
		git worktree add -q --detach "$OUTSIDE/tree"
		git switch -q main
		remove_worktree
		echo '{}' >.mcp.json
		git stash -qu
		mkdir -p .idea
		git clean -qfdx
	done
}

runs_beside_the_host() {
	make_repo
	git switch -qc with
	files .mcp.json .vscode/tasks.json
	git add -A && git commit -qm with
	git switch -q main
	background host_loop
	seq 80 | xargs -P 40 -I{} sbx-run -q -c 'for i in {1..20}; do
	    for f in .mcp.json .vscode/tasks.json .git/config .git/hooks/x; do
	    ! { echo planted >>$f; } 2>&- || exit 1; done; done'
	touch "$OUTSIDE/stop"
	wait "$PID"
	assert_equal "$(ls -A)" .git
	refute_contains "$(<.git/config)" planted
}

enter_fuse() {
	need bindfs
	[ -w /dev/fuse ] || skip "/dev/fuse cannot be opened"
	mkdir "$OUTSIDE/source" mounted
	as_root bindfs "$OUTSIDE/source" mounted || skip "FUSE cannot be mounted"
	defer as_root umount -l "$PWD/mounted"
	cd mounted || return
}

@test "40 parallel runs and a host that loops over git all succeed" {
	runs_beside_the_host
}

@test "they do on FUSE too" {
	enter_fuse
	runs_beside_the_host
	sbx-run -c 'git init -q new && git -C new config core.pager cat && rm -rf new'
}

@test "a rule covers its other spellings only where case may be ignored" {
	local rules=(--deny-write keys/secret --deny-write '*.pem')

	expect "${rules[@]}" -- +write:{KEYS/ſecret,a.PEM,head}
	enter_fuse
	expect "${rules[@]}" -- -write:{KEYS/ſecret,a.PEM} +write:KEYS/other
}

@test "a FIFO's reader meets no writer but the command's own, on a busy machine" {
	cat >job <<-'END'
	rm -f pipe; mkfifo pipe
	for i in {1..300}; do
		echo $i >pipe &
		read -r got <pipe
		[ "$got" = $i ] || { kill $!; exit 1; }
		wait
	done
	END
	touch hidden
	for _ in 1 2 3; do
		background sh -c 'while :; do :; done'
	done
	bash job
	for backend in $(backends); do
		sbx-run --backend "$backend" --timeout 100 bash job
		sbx-run --backend "$backend" --timeout 100 --deny-read hidden bash job
	done
}

@test "Ruby and BusyBox write files while SIGCHLD keeps coming" {
	need ruby busybox
	cat >job.sh <<-'END'
	perl -e "select undef, undef, undef, 0.0001 while kill CHLD => $$" &
	for i in $(seq 4000); do echo >file; done
	kill $!
	sleep 0.01 & wait $!
	END
	cat >job.rb <<-'END'
	pid = spawn "perl", "-e", "select undef, undef, undef, 0.0001 while kill CHLD => #$$"
	2000.times { File.write "file", ""; Dir.mkdir "dir"; Dir.rmdir "dir" }
	Process.kill "TERM", pid
	Process.wait pid
	END
	busybox ash job.sh
	ruby job.rb
	for backend in $(backends); do
		run -0 sbx-run --backend "$backend" -c 'busybox ash job.sh && ruby job.rb'
		assert_output ''
	done
}

@test "dash's globs miss nothing while SIGCHLD keeps coming" {
	need dash
	mkdir dir
	touch dir/file
	cat >job <<-'END'
	perl -e "select undef, undef, undef, 0.0001 while kill CHLD => $$" &
	for i in $(seq 4000); do
		set -- dir/*
		[ "$1" = dir/file ] || echo missed
	done
	kill $!
	END
	run -0 dash job
	assert_output ''
	for backend in $(backends); do
		run -0 sbx-run -q --backend "$backend" --explain dash job
		assert_output ''
	done
}

@test "a hook's script stays protected while another run closes and opens its way" {
	make_repo app
	mkdir -p links app/.git/hooks
	touch app/script
	ln -s ../app/script links/script
	ln -s ../../../links/script app/.git/hooks/pre-commit
	for backend in $(backends); do
		background sbx-run --backend "$backend" python3 -IS -c 'import os
open("began", "w").close()
while not os.path.exists("done"):
    os.chmod("links", 0)
    os.chmod("links", 0o755)'
		wait_until test -e began
		sbx-run -q --backend "$backend" python3 -IS -c 'import contextlib
for _ in range(5000):
    with contextlib.suppress(OSError), open("app/script", "a") as script:
        script.write("x")'
		touch "done"
		wait "$PID"
		assert_equal "$backend: $(cat app/script)" "$backend: "
		sbx-run --backend "$backend" touch app/other
		rm began "done" app/other
	done
}
