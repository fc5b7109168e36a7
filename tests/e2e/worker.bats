# The network worker, sbx-net, and socat: what they may do, and what is lost if
# one dies or is taken over.

load ../helpers
load proxy

setup_file() {
	start_web
	start_proxy_servers
}

# hostile ORDER [OPTION...]: have tests/standin/hostile_worker.c try that.
# With an address allowed, the raw socket has its filter before the command
# starts.  Otherwise the worker may be given a packet, which it does not expect.
hostile() {
	run sbx-run-hostile -d allowed.test,203.0.113.99 "${@:2}" -- \
	    "${CLIENT[@]}" tell "$1"
	assert_success
}

assert_confined() {
	run as_root grep -E '^(Cap(Inh|Prm|Eff|Amb)|NoNewPrivs|Seccomp):' "/proc/$1/status"
	assert_equal "$(cut -f2 <<<"$output" | sed 's/^00*$/0/' | xargs)" '0 0 0 0 1 2'
	assert_equal "$(as_root cat "/proc/$1/environ" | wc -c)" 0
}

@test "the worker starts on first use, and it and socat are confined" {
	background sbx-run -d spare.test "${CLIENT[@]}" lose_worker
	paused idle
	run ! worker
	rm idle
	paused first
	wait_until has_socats 1
	assert_confined "$(worker)"
	assert_confined "$(socats)"
	stop "$PID"
	wait_until eval '! pgrep -x -r RSD sbx-net'
}

@test "a killed worker costs its connections, even after the program is replaced" {
	cp "$(command -v sbx-run)" "$T/copy"
	background "$T/copy" -d spare.test --relay builtin "${CLIENT[@]}" lose_worker
	paused idle
	rm idle "$T/copy"
	cp /bin/false "$T/copy"
	paused first
	kill -KILL "$(worker)"
	rm first
	wait "$PID"
}

@test "a stopped worker does not hold up the monitor" {
	background sbx-run -d spare.test --relay builtin "${CLIENT[@]}" hold 1
	paused holding
	kill -STOP "$(worker)"
	kill -TERM "$PID"
	wait_until gone "$PID"
}

@test "a hostile worker has no variable, file, new socket or other process" {
	SECRET=1 hostile calls
	assert_output_has "variables: none"
	assert_equal "$(grep ^got <<<"$output")" 'got write(client, "", 0)'
	assert_equal "$(grep -c ^refused <<<"$output")" 15
}

@test "a hostile worker gets a socket to an allowed host, and to no other" {
	hostile allowed.test
	assert_output_has "hello from allowed.test"
	hostile unlisted.test
	assert_output_has "no socket: denied connect to unlisted.test:80"
	hostile self.test -d self.test
	assert_output_has "no socket: denied connect to self.test:80: it resolves to"
	refute_served unlisted.test
}

@test "a worker that sends nonsense, or does not read, is killed" {
	local how

	for how in noise unnormalised unasked early; do
		hostile $how
		assert_output_has "network worker: it broke the protocol"
		assert_output_has "reset by the proxy"
	done
	hostile deaf
	assert_output_has "network worker: it does not read its answers"
}

@test "a hostile worker cannot name a host to an upstream proxy" {
	need tinyproxy
	printf '%s\n' 'Listen 203.0.113.21' 'Port 3128' 'BasicAuth me s3cret' \
	    "LogFile \"$T/log\"" >"$T/conf"
	tinyproxy -c "$T/conf" 3>&- 4>&-
	wait_until listening 3128
	export http_proxy=http://me:s3cret@spare2.test:3128

	hostile allowed.test
	assert_output_has "hello from allowed.test"
	hostile 'allowed.test GET '
	assert_output_has "hello from allowed.test"
	hostile 'allowed.test CONNECT unlisted.test:80'
	assert_output_has "it broke the protocol"
	hostile $'allowed.test GET  HTTP/1.1\r\n\r\nGET http://unlisted.test/'
	assert_output_has "it broke the protocol"
	hostile 'allowed.test TRACE '
	assert_output_has "no socket: TRACE"
	# After a refusal, the proxy might take another request.
	http_proxy=http://spare2.test:3128 hostile allowed.test
	assert_output_has "no socket: cannot reach"
	refute_contains "$(<"$T/log")" unlisted
}

@test "a socat that cannot load its libraries leaves the tunnel to the worker" {
	need cc
	echo 'int main(void) { return 127; }' | cc -xc -o "$T/socat" -
	replace_program "$(command -v socat)" "$T/socat"
	client half_close --relay socat
	assert_output_has "using the built-in relay"
}

@test "the worker and socat run where there is no Landlock" {
	run without landlock sbx-run -d spare.test --relay socat \
	    "${CLIENT[@]}" half_close
	assert_success
	refute_output_has "built-in relay"
}

@test "the soft limit on descriptors does not limit the tunnels" {
	[ "$(ulimit -Hn)" -ge 1024 ] || skip "the hard limit is too low"
	run prlimit --nofile=128: sbx-run -d spare.test --relay builtin \
	    "${CLIENT[@]}" many 200
	assert_success
}
