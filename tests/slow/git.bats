load ../helpers

# One round of what a developer does, with protected files in the way.
host_round() {
	git switch -q next
	git switch -q main
	echo {} >.mcp.json
	git stash -qu
	git stash drop -q
	git config user.round "$1"
	git remote add "r$1" ../r
	git remote remove "r$1"
	git worktree add -q --detach .wt
	git worktree remove .wt
	mkdir .idea
	git clean -fdxq -e /out
	assert_equal "$(ls -A)" $'.git\nf\nout'
	assert_equal "$(git status -s)" '?? out/'
	refute_exists .git/commondir
	refute_exists .git/config.worktree
}

@test "40 parallel runs and a host that loops over git leave each other alone" {
	local round=0 pids=() pid i

	make_repo
	echo 1 >f
	git add f
	git commit -qm f
	git switch -qc next
	mkdir .vscode .claude
	echo {} | tee .vscode/settings.json .claude/settings.json >.mcp.json
	git add -A
	git commit -qm next
	git switch -q main
	mkdir out
	# git stash -u must not take the runs' own files away.
	git init -q out

	for i in $(seq 40); do
		background sbx-run sh -c "touch out/up-$i
		    until [ -e out/stop ]; do
			for f in .mcp.json .vscode/settings.json .git/config; do
				(echo escaped >>\$f) 2>/dev/null && exit 9
			done
			git log -1 >/dev/null || exit 8
			sleep 0.5
		    done" >"$OUTSIDE/log-$i" 2>&1
		pids+=("$PID")
		((i % 4)) || host_round $((++round))
	done
	for i in $(seq 40); do
		wait_until test -e "out/up-$i" || fail "$(cat "$OUTSIDE/log-$i")"
	done
	while ((round < 20)); do
		host_round $((++round))
	done
	touch out/stop
	for pid in "${pids[@]}"; do
		wait "$pid" || fail "a run ended with $?" "$(cat "$OUTSIDE"/log-*)"
	done
	assert_equal "$(git config user.round)" 20
	git fsck --no-dangling
}

@test "parallel runs that change the configuration lose no change" {
	local pids=() pid i

	make_repo
	for i in $(seq 10); do
		background sbx-run -q sh -c \
		    "until git config branch.b$i.merge m; do sleep 0.05; done" 2>/dev/null
		pids+=("$PID")
		wait_until git config "host.k$i" v
	done
	for pid in "${pids[@]}"; do
		wait "$pid"
	done
	assert_equal "$(git config --local -l | grep -cE '^(branch|host)\.')" 20
}

# flicker PATH...: keep taking them away and putting them back.
flicker() {
	exec /usr/bin/python3 - "$OUTSIDE" "$@" <<-'EOF'
		import os, signal, sys
		pairs = [(p, f"{sys.argv[1]}/{n}") for n, p in enumerate(sys.argv[2:])]
		signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGTERM])
		while not signal.sigpending():
		    for path, away in pairs:
		        os.rename(path, away)
		    for path, away in reversed(pairs):
		        os.rename(away, path)
	EOF
}

@test "a run starts while the host takes away what it reads and protects" {
	local paths backend i

	make_repo
	git commit -q --allow-empty -m first
	git worktree add -q --detach .wt
	git clone -q . "$OUTSIDE/origin"
	git -c protocol.file.allow=always submodule add -q "$OUTSIDE/origin" mod
	mkdir -p .vscode .claude .husky keys/a
	echo {} | tee .vscode/settings.json .claude/settings.local.json .mcp.json \
	    .sbx-run.json .husky/pre-commit .git/hooks/pre-commit .env >keys/a/k.pem
	echo '{"permissions": {"deny": ["Read(./.env*)", "Edit(./keys/**/*.pem)"]}}' \
	    >.claude/settings.json
	git add -f .env
	echo >included
	git config include.path ../included
	git config core.hooksPath .husky

	for paths in '.claude/settings.local.json .sbx-run.json .mcp.json' \
	    '.claude .vscode .husky' '.env included .git/index .gitmodules' \
	    'keys/a/k.pem keys/a keys' '.git/config .git/hooks/pre-commit .git/hooks' \
	    '.wt/.git .wt .git/worktrees' 'mod .git/modules/mod/config .git/modules'; do
		# shellcheck disable=SC2086
		background flicker $paths
		for backend in bubblewrap landlock; do
			for i in $(seq 40); do
				sbx-run --backend $backend true || fail "$backend: $paths"
			done
		done
		kill "$PID"
		wait "$PID"
	done
}
