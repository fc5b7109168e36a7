# The guard's verdicts hold against a second run, and against calls that it
# does not see: deleting a name, and binding a socket to one.

load ../helpers
load paths

RACE=(/usr/bin/python3 -IS "$SRC/tests/e2e/guard_races.py")

setup() {
	common_setup
	sbx-run --set filesystem.guard=calls --why read:. >/dev/null 2>&1 ||
	    skip "this host cannot run the guard"
	make_repo
}

@test "'..' is judged where it leads, while another run moves the directory" {
	mkdir -p a/b
	before=$(cat .git/config)
	RACE_SECONDS=60 background sbx-run -q "${RACE[@]}" move
	wait_until test -e .git/b
	sbx-run -q "${RACE[@]}" climb
	assert_equal "$(cat .git/config)" "$before"
}

@test "another run cannot pass the host's directory off as one that was made" {
	files hosts/original
	RACE_SECONDS=60 background sbx-run -q "${RACE[@]}" exchange
	wait_until test -e exchange.began
	RACE_SECONDS=1 sbx-run -q sh -c 'mkdir new && echo x >new/.mcp.json &&
	    mv new/.mcp.json new/control && mv new made && exec "$@"' \
	    - "${RACE[@]}" pass_off
	stop "$PID"
	assert_equal "$(find hosts made -name control | wc -l)" 1
	original=$(find hosts made -name original)
	refute_exists "${original%/*}/.mcp.json"
}

@test "nor can it swap that directory in while the guard makes one" {
	files hosts/original
	RACE_SECONDS=60 background sbx-run -q "${RACE[@]}" exchange
	wait_until test -e exchange.began
	RACE_SECONDS=1 sbx-run -q "${RACE[@]}" remake
	stop "$PID"
	original=$(find . -name original)
	assert_exists "$original"
	refute_exists "${original%/*}/.mcp.json"

	sbx-run -q sh -c 'mkdir control && echo x >control/.mcp.json'
}

@test "another run cannot fill a directory on its way to a protected parent" {
	mkdir -p prepared/workflows
	sbx-run -q perl -e 'rename "prepared", ".github" or die'
	mv .github prepared
	RACE_SECONDS=60 background sbx-run -q "${RACE[@]}" fill
	wait_until test -e fill.began
	RACE_SECONDS=1 sbx-run -q "${RACE[@]}" install
	stop "$PID"
	refute_exists got-in
	refute_exists .github/mcp.json
}

@test "nor supply the missing source of a rename" {
	ln -s "$OUTSIDE/file" link
	RACE_SECONDS=60 background sbx-run -q "${RACE[@]}" blink
	wait_until test -e blink.began
	RACE_SECONDS=1 sbx-run -q "${RACE[@]}" deliver
	stop "$PID"
	refute_exists .git/arrived
	assert_equal "$(find . -type l | wc -l)" 1
}

@test "a lock that comes and goes never yields the real file" {
	sbx-run -q "${RACE[@]}" plant lock
	refute_exists got-lock
}

@test "one run cannot make the repository look unborn to the next" {
	sbx-run -c 'rm -rf .git/HEAD .git/objects .git/config'
	expect -- -write:.git/{config,hooks/pre-commit}
}

@test "nor can it leave something at HEAD for the next to write over" {
	sbx-run python3 -c 'import socket as s; s.socket(s.AF_UNIX).bind("HEAD")'
	run sbx-run -c 'cp .git/HEAD new; mv new HEAD'
	[ -S HEAD ]
	rm HEAD
	cp /bin/bash git
	run sbx-run ./git -c 'set -C; echo x >HEAD'
	assert_failure
}

@test "a repository is named however its parts came together" {
	git init -q --bare bare
	files {pointed,common}/x
	run sbx-run -c 'risk() { printf "[core]\nfsmonitor = x\n" >"$1/config"; }
	    git init -q --bare "$TMPDIR/r"; risk "$TMPDIR/r"
	    echo "gitdir: $TMPDIR/r" >pointed/.git
	    mkdir -p split/.git common/objects common/refs; risk common
	    cp .git/HEAD split/.git; echo ../../common >split/.git/commondir
	    mv bare/refs bare/r; risk bare
	    python3 -c "import socket as s; s.socket(s.AF_UNIX).bind(\"bare/refs\")"'
	assert_output_has 'repository pointed/.git, which sets core.fsmonitor'
	assert_output_has 'repository split/.git, which sets core.fsmonitor'
	assert_output_has 'repository bare, which sets core.fsmonitor'
}
