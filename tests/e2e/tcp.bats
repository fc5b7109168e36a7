# DNS and plain TCP inside, localhost, and --publish.
# shellcheck disable=SC2016

load ../helpers
load ../harness/terminal
load tcp

setup_file() {
	greeter 203.0.113.20 7000 spare
	greeter 203.0.113.21 7000 spare2
	greeter 203.0.113.20 61873 same-as-proxy
	greeter 2001:db8::10 7000 v6
	greeter 127.0.0.1 7001 host
	greeter ::1 7002 host6
	greeter 127.0.0.1 7003 unlisted
}

# bats test_tags=vm
@test "an allowed name works on any port, and the server may speak first" {
	run sbx-run -d spare.test -d v6.test -c \
	    'head -1 </dev/tcp/spare.test/7000; head -1 </dev/tcp/v6.test/7000
	    head -1 </dev/tcp/spare.test/61873'
	assert_lines spare v6 same-as-proxy
}

@test "a half-closed upload arrives whole, by either relay and either family" {
	run sbx-run --relay socat -d spare.test "${TCP[@]}" upload spare.test 7000
	assert_output spare
	run sbx-run --relay builtin -d '[2001:db8::10]' \
	    "${TCP[@]}" upload 2001:db8::10 7000
	assert_output v6
}

@test "a port that is closed or not allowed refuses the connect itself" {
	run sbx-run -q -d spare.test:7000,spare.test:7009,spare2.test:80 \
	    "${TCP[@]}" greet spare.test:{7000,7009} spare2.test:7000
	assert_lines spare ECONNREFUSED ECONNREFUSED
}

@test "a name that is not allowed fails at lookup, is named once, and is never asked about" {
	background "${TCP[@]}" catch_datagram 203.0.113.53 53 >"$T/queries"
	wait_until grep -q ready "$T/queries"
	run sbx-run -d '*.spare.test,spare.test' --report report.json \
	    "${TCP[@]}" greet spare.test:7000 secret.unlisted.test:7000
	assert_output_has no-such-name
	assert_output_has '(allow: --allow-domain secret.unlisted.test)'
	assert_equal "$(jq -r '(.denials + .connections)[].target' report.json)" \
	    $'secret.unlisted.test\nspare.test:7000'
	[[ $(uname -n) = *.* ]] ||
	    assert_equal "$(jq '.denials[0].count' report.json)" 1
	assert_file "$T/queries" ready

	RES_OPTIONS='timeout:1 attempts:1' background getent hosts control.test
	wait_until grep -q control "$T/queries"
}

# bats test_tags=vm
@test "addresses and ranges work by number, and other numbers are refused" {
	run sbx-run -d 203.0.113.20/32 -d '[2001:db8::/32]' -c '
	    for host in 203.0.113.20 2001:db8::10 203.0.113.21; do
		head -1 </dev/tcp/$host/7000
	    done'
	assert_output_has $'spare\nv6\n'
	refute_output_has spare2
	assert_output_has 'denied connect to 203.0.113.21:7000'
}

@test "allowing a name does not allow its address" {
	run sbx-run -d spare.test "${TCP[@]}" greet {spare.test,203.0.113.20}:7000
	assert_output_has spare
	assert_output_has ECONNREFUSED
	assert_output_has 'denied connect to 203.0.113.20:7000'
}

@test "a refused number is named even if the command looks up no name" {
	run sbx-run -d spare.test -c '
	    until ip route get 203.0.113.20 ipproto 6; do :; done &>/dev/null
	    : </dev/tcp/203.0.113.20/7000'
	assert_output_has 'denied connect to 203.0.113.20:7000'
}

@test "where the user can be asked, the question comes at connect" {
	local get='getent hosts spare.test spare2.test >/dev/null && echo resolved
	    head -1 </dev/tcp/spare.test/7000; head -1 </dev/tcp/spare2.test/7000'

	run on_terminal expect:resolved expect:spare.test:7000 'send:y\n' \
	    expect:spare2.test:7000 'send:n\n' -- sbx-run -c "$get"
	assert_output_has $'\nspare'
	assert_output_has 'Connection refused'
}

@test "past the descriptor limit, new connections are refused and old ones live" {
	run prlimit --nofile=256 sbx-run -q --relay builtin -d spare.test \
	    "${TCP[@]}" exhaust spare.test 7000
	assert_output "True spare $(sha1sum </dev/null | head -c 40)"
}

@test "UDP has no way out, even to an allowed host" {
	background "${TCP[@]}" catch_datagram 203.0.113.20 7000 >"$T/caught"
	wait_until grep -q ready "$T/caught"
	run sbx-run -d spare.test -d 203.0.113.20 -c '
	    echo inside >/dev/udp/spare.test/7000 ||
	    echo inside >/dev/udp/203.0.113.20/7000'
	assert_failure
	assert_output_has 'Network is unreachable'
	echo control >/dev/udp/203.0.113.20/7000
	wait_until grep -q control "$T/caught"
	refute_contains "$(<"$T/caught")" inside
}

@test "only TCP has a route, so ICMP has none" {
	# By number, because a minimal system has no /etc/protocols.
	local tcp=6 icmp=1
	run sbx-run -d 203.0.113.20 ip route get 203.0.113.20 ipproto $tcp
	assert_success
	run sbx-run -d 203.0.113.20 ip route get 203.0.113.20 ipproto $icmp
	assert_failure
	assert_output_has 'Network is unreachable'
}

@test "lookups that ask for configured families work, and so does the host's own name" {
	run sbx-run -d spare.test -c 'getent ahostsv4 spare.test &&
	    getent ahostsv6 ::1 && getent ahosts "$(uname -n)" app.localhost'
	assert_success
	refute_output_has sbx-run:
}

@test "resolv.conf may be a link, dangle or be missing" {
	local get='head -1 </dev/tcp/spare.test/7000'

	put_etc resolv.conf <<<'nameserver 203.0.113.53'
	as_root mv /etc/resolv.conf /run/resolv.test
	run sbx-run -d spare.test -c "$get"
	assert_output spare
	as_root ln -s ../run/resolv.test /etc/resolv.conf
	run sbx-run -d spare.test -c "$get"
	assert_output spare
	run sbx-run -d spare.test --deny-read /run -c "$get"
	assert_output spare
	as_root rm /run/resolv.test
	run sbx-run -d spare.test -c "$get"
	assert_output spare
}

@test "names still work after the host has replaced resolv.conf and hosts" {
	mkfifo go
	put_etc resolv.conf <<<'nameserver 203.0.113.53'
	background sbx-run -d spare.test -c 'touch started; read -r _ <go
	    until grep -q 127.0.0.53 /etc/resolv.conf &&
		! grep -q spare /etc/hosts; do ((SECONDS < 20)) || exit; done
	    head -1 </dev/tcp/spare.test/7000' >out
	wait_until test -e started
	as_root sed -i '' /etc/resolv.conf /etc/hosts
	echo >go
	wait "$PID"
	assert_file out spare
}

@test "other name services and search domains do not get in the way" {
	put_etc resolv.conf <<<$'nameserver 203.0.113.53\nsearch corp.test'
	put_etc nsswitch.conf <<<'hosts: files [NOTFOUND=return] resolve dns'
	run sbx-run -d spare.test "${TCP[@]}" greet spare.test:7000 unlisted:1
	assert_output_has spare
	refute_output_has corp.test
}

@test "nscd is not asked, even where every Unix socket is allowed" {
	as_root mkdir -m 777 /run/nscd
	defer as_root rm -r /run/nscd
	background socat UNIX-LISTEN:/run/nscd/socket,fork "SYSTEM:touch $T/asked"
	wait_until socket_listens /run/nscd/socket
	run sbx-run --set network.allowAllUnixSockets=true getent hosts other.test
	assert_failure
	run sbx-run getent hosts localhost
	refute_output_has sbx-run:
	rm -f "$T/asked"
	getent hosts other.test
	wait_until test -e "$T/asked"
}

@test "a server inside does not catch, or block, connections to the same port outside" {
	run sbx-run -d spare.test -d '[2001:db8::10]' "${TCP[@]}" beside :: 7000 \
	    {spare.test,2001:db8::10,127.0.0.1,::1}:7000
	assert_lines spare v6 inside inside
}

@test "servers inside have low ports, and the host's names for loopback" {
	run sbx-run "${TCP[@]}" beside 0.0.0.0 80 {localhost,loopback.test}:80
	assert_lines inside inside
}

# bats test_tags=vm
@test "localhost:PORT reaches that port of the host and no other" {
	run sbx-run -d localhost:7001,localhost:7002,localhost:7009 -c '
	    for to in {127.0.0.1,::1,localhost}/{7001,7002,7003,7009}; do
		head -1 2>/dev/null </dev/tcp/$to || echo refused
	    done 2>/dev/null'
	assert_lines host host6 refused refused host host6 refused refused \
	    host host6 refused refused
}

@test "localhost with no port opens them all but the denied, and * opens none" {
	run sbx-run -q -d localhost --deny-domain localhost:7003 \
	    "${TCP[@]}" greet localhost:{7001,7002,7003,7009}
	assert_lines host host6 ECONNREFUSED ECONNREFUSED
	run sbx-run -q -d '*' "${TCP[@]}" greet {localhost,loopback.test}:7001
	assert_lines ECONNREFUSED ECONNREFUSED
}

@test "a listener inside wins over the host's, in either family" {
	local host

	for host in 127.0.0.1 ::1 0.0.0.0; do
		run sbx-run -d localhost:7001 "${TCP[@]}" take_over $host 7001
		assert_lines host inside 40
	done
}

@test "localhost is the same through the proxy as past it" {
	local get='curl -s --http0.9 --noproxy "" -p localhost:7001 | head -1'

	run sbx-run -d localhost:7001 socat -u \
	    PROXY:127.0.0.1:localhost:7001,proxyport=61873,readbytes=5 -
	assert_output host
	run sbx-run -q -d localhost:7001 -c "
	    socat TCP-LISTEN:7001,fork 'SYSTEM:echo inside; read -r _' 2>&- &
	    until ss -Hltn | grep -q :7001; do :; done
	    $get"
	assert_output inside
}

@test "--publish opens a port on the host's loopback only, until the run ends" {
	background sbx-run --publish 7100:3000 --publish 7101 -c "
	    ${TCP[*]} serve ::1 7101 six & exec ${TCP[*]} serve 127.0.0.1 3000 four"
	published() {
		[ "$("${TCP[@]}" greet {127.0.0.1,::1}:{7100,7101} | xargs)" = \
		    'four six four six' ]
	}
	wait_until published
	run "${TCP[@]}" upload localhost 7100
	assert_output four
	run "${TCP[@]}" greet self.test:7100
	assert_output ECONNREFUSED
	kill "$PID"
	wait "$PID" || true
	run "${TCP[@]}" greet localhost:7100
	assert_output ECONNREFUSED
}

@test "a published port that is in use is an error, and nothing runs" {
	local port

	for port in 7001 7002; do
		run sbx-run --publish $port touch ran
		assert_status 125
		assert_matches "$output" "localhost:$port: Address (already )?in use"
		refute_exists ran
	done
}

@test "a port that is both published and forwarded makes no loop" {
	run sbx-run --publish 7100 -d localhost:7100 --report report.json \
	    "${TCP[@]}" greet localhost:7100
	assert_success
	assert_equal "$(jq '[.connections[].count] | add <= 2' report.json)" true
}

@test "connections survive a storm of signals" {
	[[ $(sbx-run --doctor) = *'Landlock keeps'* ]] ||
	    skip "every connect is trapped on this kernel"
	run sbx-run -d spare.test "${TCP[@]}" storm spare.test 7000 200
	assert_output 'connected 200'
	run sbx-run --explain -d localhost:7001 "${TCP[@]}" storm 127.0.0.1 7001 200
	assert_output 'connected 200'
}

@test "plain TCP works through the broker, and where the listener is taken" {
	local allow=(-d 'spare.test,localhost:7001')

	run without landlock sbx-run "${allow[@]}" \
	    "${TCP[@]}" restarted spare.test 7000 100
	assert_output 'connected 100'
	run without landlock with_seccomp unshielded sbx-run "${allow[@]}" \
	    "${TCP[@]}" restarted spare.test 7000 100
	assert_output 'connected 100'
	run without landlock with_seccomp taken sbx-run "${allow[@]}" \
	    "${TCP[@]}" greet spare.test:7000 localhost:7001
	assert_lines spare host
}
