# Named sandboxes: what their commands share, what each keeps, and their end.
# shellcheck disable=SC2016,SC2154

load ../helpers
load ../harness/terminal
load named

@test "commands share loopback, /tmp and processes; other sandboxes do not" {
	serve 7001
	box sh -c 'echo kept >/tmp/named-file'
	run box -c 'socat -u TCP:127.0.0.1:7001 -; cat /tmp/named-file'
	assert_output $'served\nkept'
	refute_exists /tmp/named-file
	run sbx-run --name other --owner $$ -c 'socat -u TCP:127.0.0.1:7001 - || cat /tmp/named-file'
	assert_failure
	sbx-run --stop other
	box pkill -x socat
	run box socat -u TCP:127.0.0.1:7001 -
	assert_failure
}

@test "each command has its own arguments, variables, streams, umask and status" {
	FIRST=1 box true
	mkdir sub
	cd sub
	umask 027
	ulimit -Sn 99
	SECOND=2 run --separate-stderr box --project "$PROJECT" \
	    sh -c 'cat; echo "$1 $FIRST$SECOND $(umask) $(ulimit -n) ${PWD##*/}" >&2; exit 65' sh 'a  b' <<<input
	assert_status 65
	assert_output input
	assert_equal "$stderr" 'a  b 2 0027 99 sub'
	run box --project "$PROJECT" sh -c 'kill -TERM $$'
	assert_status 143
	run -127 box --project "$PROJECT" no-such-program
}

@test "a file outside works as a stream, and gains no rights" {
	printf 'one\ntwo\n' >"$OUTSIDE/in"
	box true
	{
		box -c 'read -r a; echo $a >/dev/stdout; echo x >/proc/self/fd/0' \
		    >"$OUTSIDE/out" 2>/dev/null || echo refused >>"$OUTSIDE/out"
		cat >>"$OUTSIDE/out"
	} <"$OUTSIDE/in"
	assert_file "$OUTSIDE/out" $'one\nrefused\ntwo'
	assert_file "$OUTSIDE/in" $'one\ntwo'
	box -c 'echo inside >/dev/stdout' >file
	assert_file file inside
}

@test "a command can tell its output file from its input, and open no other that way" {
	local out

	box true
	for out in all.txt "$OUTSIDE/all.txt"; do
		echo old >"$out"
		# shellcheck disable=SC2094
		box --timeout 5 cat "$out" >>"$out" 2>"$T/error" || true
		assert_file "$out" old
		grep -q 'input file is output file' "$T/error"
		box -c 'exec 7>&1 >/dev/null; true <>/dev/fd/7 && echo a >>/dev/fd/7; echo b >>/proc/$$/fd/7' >>"$out"
		assert_file "$out" $'old\na\nb'
	done
	run -1 box --keep-fd 5 bash -c 'echo x >>/dev/fd/5' 5<"$OUTSIDE/all.txt"
	assert_file "$OUTSIDE/all.txt" $'old\na\nb'
}

@test "without the guard, /dev/stdout opens, also for what a command leaves" {
	use_mounts
	mkfifo go
	box -c '{ read -r <go; echo later >/dev/stdout; } & echo first >/dev/stdout' >"$OUTSIDE/out" 2>&1
	assert_file "$OUTSIDE/out" first
	echo >go
	wait_until grep -q later "$OUTSIDE/out"
}

@test "what a command leaves can still write to its output file" {
	mkfifo go
	box -c '{ read -r <go; echo later; } & echo first' >"$OUTSIDE/out" 2>&1
	assert_file "$OUTSIDE/out" first
	echo >go
	wait_until grep -q later "$OUTSIDE/out"
}

@test "a timeout ends all that its command started, and nothing else" {
	leave 601
	run box --timeout 0.3 -c 'setsid sleep 602 & kill -STOP $PPID; sleep 603'
	assert_status 124
	not_sleeping 602
	sleeping 601
}

@test "TERM ends all that its command started, and nothing else" {
	local script

	leave 601
	for script in 'sleep 602; echo end' 'trap "exit 7" TERM; sleep 602 & wait'; do
		background sbx-run --name box -c "$script"
		wait_until sleeping 602
		kill "$PID"
		wait "$PID" || true
		not_sleeping 602
	done
	sleeping 601
}

@test "a signal reaches its own command only, and kill -9 ends that command" {
	leave 601
	background sbx-run --name box -c 'trap "exit 7" TERM; touch ready; while sleep 0.02; do :; done'
	wait_until test -e ready
	kill "$PID"
	wait "$PID" || assert_equal $? 7
	background sbx-run --name box sleep 602
	wait_until sleeping 602
	kill -9 "$PID"
	wait_until not_sleeping 602
	sleeping 601
}

@test "a command that kills its leader ends with it" {
	leave 601
	run box -c 'kill -9 $PPID; sleep 602'
	assert_status 137
	wait_until not_sleeping 602
	sleeping 601
}

@test "a command gets a terminal, and what it leaves outlives that terminal" {
	mkfifo go
	run python3 -c 'import pty, sys; pty.spawn(sys.argv[1:])' sbx-run --name box --owner $$ \
	    -c 'echo shown >/dev/tty; { read -r <go; echo lost && touch survived; } &'
	assert_output_has shown
	echo >go
	wait_until test -e survived
}

@test "limits are each command's own" {
	run box --set limits.fileSize=1K -c 'head -c 5000 /dev/zero >big'
	assert_output_has "hit limits.fileSize"
	box -c 'head -c 5000 /dev/zero >big'
	run box --set limits.memory=64M python3 -S -c 'bytearray(b"x") * (200 << 20)'
	assert_failure
	box --set limits.memory=64M python3 -S -c 'bytearray(b"x") * (2 << 20)'
}

@test "--running lists it, and after --stop nothing is left" {
	leave 601
	run sbx-run --running
	assert_matches "$output" $'^box\t[0-9]+\tbusy\t'"$PROJECT\$"
	sbx-run --stop box
	not_sleeping 601
	run sbx-run --running
	assert_output ''
	assert_equal "$(ls -A)" ''
	wait_until nothing_left
	run sbx-run --stop box
	assert_success
	assert_output_has 'no sandbox named box'
}

@test "it ends with its owner, and when its server is killed" {
	background sleep 600
	leave 601 --owner "$PID"
	kill -9 "$PID"
	wait_until nothing_left
	not_sleeping 601

	leave 602
	leave 603 -w "$OUTSIDE"
	test -n "$(find "$(sockets)" -type s)"
	kill -9 "$(server_pid)"
	wait_until nothing_left
	not_sleeping 602
	not_sleeping 603
	assert_equal "$(find . "$OUTSIDE" "$(sockets)" -mindepth 1)" ''
	box true
}

@test "it ends when idle, but not while a process is left" {
	leave 601 --idle-timeout 0.2
	box sleep 0.01
	sleep 0.3
	sleeping 601
	pkill -xf 'sleep 601'
	wait_until nothing_left
}

@test "--publish lasts as long as the sandbox, and a later command can add to it" {
	serve 7001 --publish 7101:7001
	box --publish 7102:7001 true
	box true
	run sh -c 'socat -u TCP:127.0.0.1:7101 -; socat -u TCP:127.0.0.1:7102 -'
	assert_output $'served\nserved'
	sbx-run --stop box
	run socat -u TCP:127.0.0.1:7101 -
	assert_failure
}

@test "no sandboxed command can join or stop one" {
	local open=(--set network.allowAllUnixSockets=true)

	leave 601 "${open[@]}"
	run box "${open[@]}" sbx-run --stop box
	run sbx-run "${open[@]}" -c 'sbx-run --stop box; sbx-run --name box pkill sleep'
	run sbx-run "${open[@]}" -w /var/tmp -c 'sbx-run --stop box; sbx-run --name box pkill sleep'
	sleeping 601
	# Even with the directory in sight, another user namespace is refused.
	run unshare -c sbx-run --stop box
	assert_status 125
	assert_output_has 'another user or user namespace'
	sleeping 601
}

@test "a command cannot stop one by killing an init, nor outlive its rules" {
	local server

	box sh -c 'echo kept >/tmp/named-file'
	server=$(server_pid)
	leave 602 -w "$OUTSIDE"
	run box -w "$OUTSIDE" -c 'kill -9 $(ps -o ppid= $PPID); sleep 603'
	assert_status 137
	run box -c 'kill -9 1; prlimit --pid 1 --nofile=0; prlimit --pid $$ --nofile=9 && cat /tmp/named-file'
	assert_output_has 'not permitted'
	assert_output_has kept
	not_sleeping 602
	leave 601
	run box -w "$OUTSIDE" -c 'kill -9 -1; sleep 603'
	assert_status 137
	box -w "$OUTSIDE" cp /tmp/named-file "$OUTSIDE"
	assert_equal "$(server_pid)" "$server"
}

@test "another user can neither join nor stop one" {
	local other=(as_root setpriv --reuid 4243 --regid 4243 --clear-groups
	    env HOME="$T/other" sbx-run)

	need_real_root
	as_root install -d -o 4243 "$T/other"
	leave 601
	run "${other[@]}" --name box --owner $$ -c 'echo ran; pgrep sleep'
	assert_output ran
	"${other[@]}" --stop box
	sleeping 601
	# Even with the socket in its own directory, and open to all.
	as_root sh -c 'ln "$0"/* /var/tmp/sbx-run-4243/named && chmod 666 "$0"/*' "$(sockets)"
	for request in '--stop box' '--name box pkill sleep'; do
		# shellcheck disable=SC2086
		run "${other[@]}" $request
		assert_status 125
		assert_output_has 'another user'
	done
	sleeping 601
}

@test "--stop does not take a lost request for success" {
	need strace
	# LeakSanitizer cannot run under a tracer.
	export ASAN_OPTIONS=${ASAN_OPTIONS-}:detect_leaks=0
	leave 601
	strace -qqq -o /dev/null -e inject=sendmsg:error=ENOMEM:when=1 sbx-run --stop box
	not_sleeping 601
	leave 601
	run strace -qqq -o /dev/null -e inject=sendmsg:error=ENOMEM sbx-run --stop box
	assert_status 125
	assert_output_has 'does not answer'
	sleeping 601
}

@test "a sandbox of another build is ended, and never joined" {
	leave 601
	cp "$(command -v sbx-run)" "$OUTSIDE/sbx-run"
	touch -d yesterday "$OUTSIDE/sbx-run"
	run "$OUTSIDE/sbx-run" --name box --owner $$ pgrep sleep
	assert_status 1
	assert_output_has 'another version'
	not_sleeping 601
}

@test "options that cannot work with it are refused" {
	local options

	for options in '--name a --review' '--name a --discard' '--name a --control-fd 9' \
	    '--name ../a' '--owner 1' '--name a --owner 4194304' '--name a --idle-timeout 0'; do
		# shellcheck disable=SC2086
		run sbx-run $options touch ran
		assert_status 125
	done
	refute_exists ran
}

@test "lines typed ahead are left for the caller, though a server is polling" {
	serve 7001
	run on_terminal expect:ready 'send:ahead\n' expect:ahead 'run:touch typed' -- sh -c '
	    sbx-run --name box -c "echo ready; until [ -e typed ]; do sleep 0.01; done; sleep 0.1"
	    read -r line; echo "saw-$line"'
	assert_output_has saw-ahead
}

@test "limits.processes counts only the command's processes" {
	only_as_user
	leave 601
	leave 602
	run --separate-stderr box --set limits.processes=5 sh -c \
	    'i=1; while [ $i -lt 20 ]; do sleep 100 >/dev/null 2>&1 & i=$((i + 1)); echo $i; done'
	assert_failure
	assert_equal "${lines[-1]}" 5
}

# bats test_tags=vm
@test "each command sees /tmp and the caches as the host has them now, with the sandbox's own files" {
	local dir place rules

	mkdir -p ~/.cache
	for place in {/tmp,~/.cache}:{--allow-write=.,--deny-write=x}; do
		dir=$(mktemp -dp "${place%:*}") rules=${place#*:}
		echo old | tee "$dir/edited" >"$dir/removed"
		run -1 box "$rules" sh -c "cd $dir; echo own >own; cat edited removed added"
		sed -i s/old/new/ "$dir/edited"
		rm "$dir/removed"
		echo added >"$dir/added"
		# The sandbox learns a moment later that the last command has gone.
		wait_until box "$rules" sh -c "cd $dir; test ! -e removed"
		run -0 box "$rules" sh -c "cd $dir; cat edited added own"
		assert_output $'new\nadded\nown'
	done
	box -c "sleep 100 >/dev/null 2>&1 & mkdir /tmp/made; ! test -e $dir/later"
	touch "$dir/later"
	box test -e "$dir/later"
	assert_equal "$(box stat -c %i /tmp/made)" "$(box stat -c %i /tmp/made)"
}
