# Named sandboxes under load.
# shellcheck disable=SC2016

load ../helpers
load ../e2e/named

# at_once COUNT ARG...: run that many commands together, with $N set.
at_once() {
	local N pids=()

	for N in $(seq "$1"); do
		N=$N box "${@:2}" &
		pids+=($!)
	done
	for N in "${pids[@]}"; do
		wait "$N"
	done
}

# The descriptors, and the KiB of private memory, of the sandbox's processes.
footprint() {
	as_root sh -c 'for p in $(pgrep -r R,S,D "^sbx-"); do
		ls /proc/$p/fd | sed "s/.*/fd 1/"; grep RssAnon /proc/$p/status
	done' | awk '/^fd/ { fds++ } /RssAnon/ { kib += $2 } END { print fds, kib }'
}

idle() {
	sbx-run --running | grep -q idle
}

@test "fifty first commands at once make one sandbox, and one compartment" {
	at_once 50 -c 'readlink /proc/self/ns/net >net.$N'
	assert_equal "$(cat net.* | sort | uniq -c | awk '{ print $1 }')" 50
	assert_equal "$(sbx-run --running | wc -l)" 1
	at_once 50 -w "$OUTSIDE" -c 'readlink /proc/self/ns/mnt >"$OUTSIDE/$N"'
	assert_equal "$(cat "$OUTSIDE"/* | sort | uniq -c | awk '{ print $1 }')" 50
}

@test "10,000 commands leave memory and descriptors flat" {
	local fds kib fds_after kib_after
	local repeat='for i in $(seq $1); do sbx-run --name box -d host$i.test true || exit; done'

	[ -z "${ASAN_OPTIONS-}" ] || skip 'the sanitizer keeps freed memory'
	box true
	sh -c "$repeat" sh 200
	wait_until idle
	read -r fds kib < <(footprint)
	# Root's sandbox runs the same code, so a tenth will do there.
	sh -c "$repeat" sh $((EUID == 0 ? 1000 : 10000))
	wait_until idle
	read -r fds_after kib_after < <(footprint)
	echo "# $fds descriptors and $kib KiB, then $fds_after and $kib_after" >&3
	[ "$fds" -gt 0 ]
	[ "$fds_after" -le $((fds + 2)) ]
	[ "$kib_after" -le $((kib + 256)) ]
}

@test "one-off grants do not pile up" {
	local n

	leave 601
	for n in $(seq 12); do
		mkdir "$OUTSIDE/$n"
		box -w "$OUTSIDE/$n" touch "$OUTSIDE/$n/file"
	done
	sleeping 601
	wait_until sh -c '[ "$(pgrep -cr R,S,D sbx-mount)" -le 5 ]'
}

@test "whichever of its processes is killed, nothing is left" {
	local victim

	for victim in '-ox sbx-init' '-ox sbx-mount' '-ox sbx-notify' \
	    '-nx sbx-run' '-x sbx-run' '^sbx-[^s]|^bwrap'; do
		leave 601
		leave 602 -w "$OUTSIDE"
		wait_until sh -c '[ "$(pgrep -cr R,S,D sbx-init)" = 2 ]'
		# shellcheck disable=SC2086
		pkill -9 -r R,S,D $victim
		wait_until nothing_left
		not_sleeping 601
		not_sleeping 602
		assert_equal "$(ls "$(sockets)")" ''
	done
}

@test "if a further compartment loses a guard, its processes end" {
	local victim

	for victim in sbx-init sbx-mount sbx-notify; do
		leave 602
		leave 601 -w "$OUTSIDE"
		pkill -9 -r R,S,D -nx $victim
		wait_until not_sleeping 601
		box -w "$OUTSIDE" touch "$OUTSIDE/$victim"
		sbx-run --stop box
		wait_until nothing_left
	done
}

@test "commands that join while inits are killed do not restart it" {
	local server n

	box true
	server=$(server_pid)
	for n in $(seq 20); do
		box -w "$OUTSIDE" -c 'kill -9 $(ps -o ppid= $PPID)' &>/dev/null &
		run box -w "$OUTSIDE" true
		run box true
		wait $! || true
	done
	assert_equal "$(server_pid)" "$server"
}

@test "commands that race with --stop each run or fail cleanly" {
	local n

	for n in $(seq 30); do
		sbx-run -q --stop box 3>&- &
		run box true
		assert_matches "$status" '^(0|125|137)$'
		wait $!
	done
	sbx-run -q --stop box
	wait_until nothing_left
}

@test "a one-off grant works by mounts alone, and with the host's /proc" {
	local key

	for key in filesystem.guard=mounts sandbox.enableWeakerNestedSandbox=true; do
		leave 601 --set $key
		leave 602 --set $key -w "$OUTSIDE"
		box --set $key -w "$OUTSIDE" touch "$OUTSIDE/granted"
		run box --set $key --timeout 0.3 -c 'touch "$OUTSIDE/leaked"; setsid sleep 603 & wait'
		assert_status 124
		sleeping 601
		not_sleeping 602
		not_sleeping 603
		sbx-run --stop box
		assert_equal "$(find . "$OUTSIDE" -mindepth 1)" "$OUTSIDE/granted"
	done
}

@test "without Landlock, other path rules restart it" {
	local nested=(--set sandbox.allowNestedUserNamespaces=true)

	leave 601 "${nested[@]}"
	box "${nested[@]}" --report "$T/report" true
	sleeping 601
	run box "${nested[@]}" -w "$OUTSIDE" touch "$OUTSIDE/granted"
	assert_success
	assert_output_has 'only Landlock can keep'
	not_sleeping 601
	run box "${nested[@]}" touch "$OUTSIDE/leaked"
	assert_failure
}

@test "a command's Unix socket serves the next, which can list its descriptors" {
	box -c 'socat UNIX-LISTEN:/tmp/socket,fork "SYSTEM:echo served" >/dev/null 2>&1 &
	    until ss -Hx state listening | grep -q /tmp/socket; do sleep 0.01; done'
	run box -c 'socat -u UNIX-CONNECT:/tmp/socket -; readlink /proc/$(pgrep -ox socat)/fd/*'
	assert_output_has served
	assert_output_has socket:
}
