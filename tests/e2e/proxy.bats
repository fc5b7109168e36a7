# The proxy: who gets through, and what a client is told.
# Once is enough: what this tests does not depend on who runs it.

load ../helpers
load proxy

setup_file() {
	start_web
	start_proxy_servers
	add_host 2001:db8::10 dual.test
	add_host 203.0.113.20 dual.test
	add_host 127.0.0.2 mixed.test
	add_host 203.0.113.10 mixed.test
}

# bats test_tags=vm
@test "HTTP, CONNECT and SOCKS5 reach an allowed host, and no other" {
	# shellcheck disable=SC2016
	run sbx-run -d allowed.test,v6.test -c '
	    for host in allowed.test unlisted.test v6.test; do
		curl -fs http://$host/ || echo http $?
		curl -s https://$host/ -w "%{http_connect}\n"
		curl -sx socks5h://${ALL_PROXY#*//} https://$host/ || echo socks $?
	    done 2>&1' 2>&1
	for host in allowed v6; do
		assert_output_has "$(printf 'hello from %s.test\n' $host $host)
200
hello from $host.test"
	done
	assert_output_has "http 22"
	assert_output_has 403
	assert_output_has "socks 97"
	refute_served unlisted.test
}

@test "a refusal names the host and the flag, or gives the rule's reason" {
	echo '{"network": {"allowedDomains": ["allowed.test:443"],
	    "deniedDomains": ["denied.test"],
	    "deniedDomainReasons": {"denied.test": "use the mirror"}}}' >s.json
	run --separate-stderr sbx-run -s s.json curl -sw '%{http_code}\n' \
	    http://{unlisted,allowed,denied}.test/
	assert_output "\
sbx-run: denied connect to unlisted.test:80: not in allowedDomains (allow: --allow-domain unlisted.test)
403
sbx-run: denied connect to allowed.test:80: not in allowedDomains (allow: --allow-domain allowed.test:80)
403
sbx-run: denied connect to denied.test:80: use the mirror
403"
	# shellcheck disable=SC2154
	assert_contains "$stderr" "denied connect to denied.test:80: use the mirror"
	assert_file "$WEB/access.log" ""
}

@test "a name may not lead to loopback or to this machine without an entry" {
	local host

	for host in 127.0.0.2 192.0.2.1; do
		background socat "TCP-LISTEN:80,bind=$host,fork,reuseaddr" \
		    TCP:203.0.113.10:80
		wait_until sh -c "ss -Hltn src $host:80 | grep -q ."
	done
	run sbx-run -d '*' curl -s --noproxy '' http://{loopback,self}.test/ \
	    http://{127.0.0.2,192.0.2.1}/
	assert_output_has "it resolves to 127.0.0.2, a loopback address (allow: --allow-domain 127.0.0.2:80)"
	assert_output_has "it resolves to 192.0.2.1, an address of this machine"
	assert_file "$WEB/access.log" ""

	run sbx-run -d '*' -d 127.0.0.2:80,192.0.2.0/24 \
	    curl -s http://{loopback,self}.test/
	assert_output "$(printf 'hello from %s.test\n' loopback self)"
}

@test "only the permitted addresses of a name are dialled" {
	run sbx-run -d '*.test' --set network.deniedResolvedAddresses=203.0.113.11 \
	    --deny-domain 203.0.113.12/31 \
	    curl -s http://{mixed,other,denied}.test/
	assert_output_has "hello from mixed.test"
	assert_output_has "203.0.113.11, in deniedResolvedAddresses"
	assert_output_has "203.0.113.12, in deniedDomains"
	refute_served other.test
	refute_served denied.test
}

@test "a dead address does not keep the next from being tried" {
	client dead_route -d dual.test
}

@test "a denied name is never looked up, and a dead resolver holds nothing up" {
	export RES_OPTIONS='timeout:30 attempts:5'
	run sbx-run -d spare.test curl -s http://secret.test/
	assert_output_has "denied connect"
	background sbx-run -d 'spare.test,*.dead.test' "${CLIENT[@]}" dead_lookup
	paused asked
	wait_until grep -qs n4 "$LOGS/resolver"
	rm asked
	wait_until gone "$PID"
	wait "$PID"
	run grep -c secret "$LOGS/resolver"
	assert_output 0
}

@test "each plain request is judged, and Host cannot name another" {
	client keep_alive -d allowed.test
	refute_served denied.test
}

@test "bodies are streamed, and one with a doubtful end goes no further" {
	client stream
	run grep -c smuggled "$LOGS/web"
	assert_output 0
	head -c 5000000 /dev/urandom >sent
	sbx-run -d allowed.test -c 'curl -fsST sent http://allowed.test/a &&
	    curl -fsST - http://allowed.test/b <sent &&
	    curl -fsS http://allowed.test/a http://allowed.test/b' >received
	cat sent sent | cmp - received
}

@test "responses end as the server ended them, and upgrades become tunnels" {
	client responses
	assert_file "$LOGS/early" late
	client upgrade
}

@test "a request may come with its data, or a byte at a time" {
	client early
}

@test "a malformed, oversized or stalled request costs only its own connection" {
	client bad_requests
}

@test "unfinished requests cannot fill our memory" {
	client hoard
}

@test "a client that has the proxy fetch another scheme is told what to do" {
	run sbx-run -d allowed.test curl -s ftp://allowed.test/ -o /dev/null
	assert_output_has "a client asked the proxy for a URL that is neither http:// nor https://"
}

@test "the TLS name must be allowed too" {
	local front=(curl -sS --connect-to ::allowed.test: https://other.test/)

	run sbx-run -d allowed.test "${front[@]}"
	assert_failure
	assert_output_has "denied connect to other.test:443: not in allowedDomains, and named by TLS in a tunnel to allowed.test"
	run sbx-run -d allowed.test "${front[@]}" --noproxy '*'
	assert_failure
	assert_output_has "denied connect to other.test:443"
	refute_served other.test

	run sbx-run -d allowed.test,other.test "${front[@]}"
	assert_output "hello from other.test"
	run sbx-run -d allowed.test --set network.checkServerName=false "${front[@]}"
	assert_output "hello from other.test"
}

@test "a hello that is split over records and packets is checked" {
	run sbx-run -qd spare.test "${CLIENT[@]}" split_hello spare.test
	assert_output passed
	run sbx-run -qd spare.test "${CLIENT[@]}" split_hello other.test
	assert_output 15030300020231
}

@test "a failure of plain HTTP names the server that cannot be reached" {
	run -22 sbx-run -d allowed.test curl -fs http://allowed.test:1/
	assert_output 'sbx-run: allowed.test:1 is allowed, but cannot be reached: Connection refused'
}

@test "curl --retry waits for a server that is still starting" {
	background sbx-run -d allowed.test curl -fsS -o got --retry 60 --retry-delay 1 \
	    --retry-connrefused http://allowed.test:7101/ 2>"$T/errors"
	wait_until grep -q '^curl: ' "$T/errors"
	echo up >index.html
	background python3 -m http.server -b 203.0.113.10 7101 2>/dev/null
	wait_until grep -qsx up got
}
