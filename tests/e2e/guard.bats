# The guard makes the command's writes for it, and no route leads round it.

load ../helpers
load paths

GUARD=(/usr/bin/python3 -IS "$SRC/tests/e2e/guard.py")

setup() {
	common_setup
	sbx-run --set filesystem.guard=calls --why read:. >/dev/null 2>&1 ||
	    skip "this host cannot run the guard"
}

# bats test_tags=vm
@test "no call, link or descriptor changes a protected file that has no mount" {
	files sub/{.cursor,plain,control}/file
	before=$(stat -c '%i %s %a %h' sub/.cursor/file)
	run --separate-stderr sbx-run "${GUARD[@]}" routes sub/.cursor/file
	assert_success
	assert_output ''
	assert_equal "$(stat -c '%i %s %a %h' sub/.cursor/file)" "$before"
	run sbx-run "${GUARD[@]}" routes sub/plain/file
	assert_output "$("${GUARD[@]}" routes sub/control/file 2>/dev/null)"
}

# bats test_tags=vm
@test "nor does a thread that swaps the path, a link or the descriptor" {
	local top

	# In /tmp and /dev/shm, the right to write there must not reach it.
	for top in "$PROJECT" {/tmp,/dev/shm}/"guard-$EUID"; do
		mkdir -p "$top" && cd "$top"
		files sub/.mcp.json
		chmod 644 sub/.mcp.json
		run sbx-run -q "${GUARD[@]}" race sub/.mcp.json 300
		assert_output raced
		assert_file sub/.mcp.json sub/.mcp.json
		assert_equal "$(stat -c %a sub/.mcp.json)" 644
	done
}

# bats test_tags=vm
@test "32-bit calls are judged and made like the others" {
	files plain sub/.mcp.json
	write32 plain >/dev/null || skip "this machine has no i386 calls"
	files plain
	run sbx-run -q -c 'write32 plain; write32 sub/.mcp.json'
	assert_equal "${lines[0]}" 'open 0 chmod 0 truncate 0 truncate64 0'
	assert_equal "${lines[1]}" 'open 30 chmod 30 truncate 30 truncate64 30'
	assert_equal "$(stat -c '%s %a' plain)" '2 600'
}

# bats test_tags=vm
@test "permitted calls have the results and modes of an unsandboxed run" {
	run sbx-run "${GUARD[@]}" calls
	assert_success
	assert_output "$(cd "$OUTSIDE" && "${GUARD[@]}" calls)"
}

# bats test_tags=vm
@test "a FIFO's writer waits, and a program runs as soon as it is written" {
	run sbx-run "${GUARD[@]}" fifo
	assert_output $'EINTR\nblocking'
	sbx-run -c 'set -e; for i in {1..20}; do
	    cp /bin/true a$i; ./a$i; echo "#!/bin/sh" >b$i; chmod +x b$i; ./b$i
	    done'
}

# bats test_tags=vm
@test "a command that confines itself with Landlock gets no right back" {
	mkdir -p a/b
	run sbx-run bash -c '"$@" confine a bash -c "ulimit -x 5; touch no a/yes
	    $* confine a/b touch a/no a/b/yes"; touch yes' sh "${GUARD[@]}"
	assert_equal "$(find . -type f | sort | xargs)" './a/b/yes ./a/yes ./yes'
}

@test "a descriptor from outside leads nowhere new" {
	mkdir "/tmp/kept-$EUID"
	files "/tmp/kept-$EUID/file"
	run sbx-run --keep-fd 5 -c 'echo x >/dev/fd/5/file; echo x >/dev/fd/5/new
	    echo said >/dev/stdout' 5<"/tmp/kept-$EUID"
	assert_output_has said
	assert_equal "$(cat "/tmp/kept-$EUID"/*)" "/tmp/kept-$EUID/file"
}

@test "truncate keeps to limits.fileSize" {
	files big
	run sbx-run --set limits.fileSize=1M perl -e \
	    'truncate "big", 1 << 19 and !truncate "big", 1 << 21 or exit 1'
	assert_success
}

@test "if the guard dies, writes fail" {
	hold one
	kill -KILL "$(pgrep -P "$PID" sbx-notify)"
	finish one '! { echo x >new; } 2>&-'
	refute_exists new
}

@test "filesystem.guard picks the mechanism, and --doctor names it" {
	run sbx-run --doctor
	assert_matches "$output" 'guard +calls'
	run without landlock sbx-run --doctor
	assert_matches "$output" 'guard +mounts.*Landlock'
	run without landlock sbx-run --set filesystem.guard=calls touch ran
	assert_status 125
	assert_output_has 'the guard cannot run'
	without landlock sbx-run -c 'touch new && ! touch .mcp.json/x 2>&-'
	assert_equal "$(ls -A)" new
}

@test "a long run of new files leaves the command all its processors" {
	local script='for n in $(seq 200); do : >$n; done; grep Cpus_allowed: /proc/self/status'

	assert_equal "$(sbx-run sh -c "$script")" "$(sh -c "$script")"
	assert_equal "$(taskset -c 0 sbx-run sh -c "$script")" \
	    "$(taskset -c 0 sh -c "$script")"
}
