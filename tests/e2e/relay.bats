# socat and the built-in relay do the same job.

load ../helpers
load proxy

setup_file() {
	start_proxy_servers
}

with_each_relay() {
	client "$@" --relay socat
	client "$@" --relay builtin
}

@test "a server may speak first, and answer long after a half-close" {
	with_each_relay half_close
}

@test "no byte is lost to a slow reader, in either direction at once" {
	with_each_relay both_ways
}

@test "small socket buffers do not deadlock socat" {
	local wmem=/proc/sys/net/ipv4/tcp_wmem

	defer as_root sh -c "echo $(<$wmem) >$wmem"
	as_root sh -c "echo 4096 16384 200000 >$wmem"
	client both_ways --relay socat
}

@test "urgent data does not stall a relay" {
	with_each_relay urgent
}

@test "what the command sent before it ended still arrives" {
	with_each_relay leave
	wait_until sh -c "[ \$(wc -l <'$LOGS/sink') = 2 ]"
	assert_file "$LOGS/sink" $'6000000\n6000000'
}

@test "bytes are counted exactly, whichever relay carries them" {
	local relay

	for relay in auto socat builtin; do
		client count --relay $relay --report report.json
		run jq -c '.connections[] | [.target, .count, .bytesIn, .bytesOut]' \
		    report.json
		assert_output '["spare.test:7002",1,19,300000]'
	done
}

@test "socat has only its two sockets, and dies with a killed supervisor" {
	background sbx-run -d spare.test "${CLIENT[@]}" hold 1
	paused holding
	wait_until has_socats 1
	local socat
	socat=$(socats)
	assert_equal "$(wc -c <"/proc/$socat/environ")" 0
	assert_equal "$(ps -o sid= -p "$socat" | xargs)" "$socat"
	assert_equal "$(readlink "/proc/$socat/fd/"[012] | uniq)" /dev/null
	assert_equal "$(ss -Htnp | grep -c "pid=$socat,")" 1
	# Two are ours, and two are socat's own pair.
	assert_equal "$(find "/proc/$socat/fd/" -type l | wc -l)" 7
	kill -STOP "$socat"
	stop "$PID"
	wait_until sh -c "! ps -o stat= -p $socat | grep -qv Z"
}

@test "a command cannot have socat started without bound" {
	background sbx-run -d spare.test "${CLIENT[@]}" hold 80
	paused holding
	assert_matches "$(socats | wc -l)" '^(1[6-9]|[2-5][0-9]|6[0-4])$'
	rm holding
	wait "$PID"
}

@test "without socat, auto uses the built-in relay and socat is an error" {
	remove_program "$(command -v socat)"
	client early
	run sbx-run --relay socat touch ran
	assert_status 125
	assert_output_has "no usable socat"
	refute_exists ran
}

@test "a killed socat costs one connection" {
	background sbx-run -d spare.test "${CLIENT[@]}" lose_relay
	paused first
	wait_until has_socats 1
	local first
	first=$(socats)
	rm first
	paused second
	kill -KILL "$first"
	rm second
	wait "$PID"
}

@test "resets and closed ports leak nothing and leave nothing spinning" {
	local relay before in_worker

	client see_reset --relay builtin
	for relay in auto builtin; do
		background sbx-run -d spare.test --relay $relay "${CLIENT[@]}" faults
		paused before
		before=$(descriptors) in_worker=$(descriptors "$(worker)")
		rm before
		paused after
		wait_until has_descriptors "$before"
		# The one pipe that all connections share may be new.
		wait_until has_descriptors $((in_worker + 2)) "$(worker)"
		wait_until is_asleep
		rm after
		wait "$PID"
	done
}

@test "past the descriptor limit new connections are refused and old ones live" {
	# The client's descriptor is the one too many, or else the server's.
	for limit in 400 401; do
		run prlimit --nofile=$limit sbx-run -d spare.test "${CLIENT[@]}" exhaust
		assert_success
		assert_output_has "too many open files (fix:"
	done
}

@test "the descriptor limit also refuses tunnels to a server inside" {
	local limit reply='too many connections are open'

	# A tunnel takes two descriptors.  Under about half of these limits, the
	# client's fits and the server's does not.
	for limit in {400..419}; do
		run -0 prlimit --nofile="$limit" sbx-run --relay builtin "${CLIENT[@]}" exhaust_inside
		[[ $output != *"$reply"* ]] || break
	done
	assert_output_has "$reply"
}
