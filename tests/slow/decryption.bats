# The limits of decryption, and secrets on the less common routes.
# shellcheck disable=SC2016,SC2154
# Once is enough: what this tests does not depend on who runs it.
load ../helpers
load ../e2e/secrets

@test "maxTunnels refuses one more connection, until another has closed" {
	local script="curl -sN $A/events | { read -r line
	    curl -s $A/ || echo refused; curl -s $PLAIN/release >/dev/null; cat >/dev/null; }
	    curl -s --retry 5 --retry-all-errors $A/"

	with_secret "$script" --set network.tlsTerminate.maxTunnels=1
	assert_output $'refused\nok'
	assert_contains "$stderr" 'more than maxTunnels are open'
	with_secret "$script" --set network.tlsTerminate.maxTunnels=2
	assert_output $'ok\nok'
}

@test "handshakeTimeoutMs ends a stalled handshake, but no idle connection" {
	cat >stall.py <<-'EOF'
		import contextlib, os, socket, ssl, urllib.parse
		context = ssl.create_default_context()
		def connect():
		    return socket.create_connection(("allowed.test", 8443), 20)
		idle = context.wrap_socket(connect(), server_hostname="allowed.test")
		out = ssl.MemoryBIO()
		try:
		    context.wrap_bio(ssl.MemoryBIO(), out, False, "allowed.test").do_handshake()
		except ssl.SSLWantReadError:
		    hello = out.read()
		proxy = urllib.parse.urlsplit(os.environ["http_proxy"])
		stalled = [connect(), connect(),
		    socket.create_connection((proxy.hostname, proxy.port), 10)]
		stalled[0].sendall(hello[:20])
		stalled[1].sendall(hello)
		stalled[2].sendall(b"CONNECT allowed.test:8443 HTTP/1.1\r\n\r\n" + hello)
		for s in stalled:
		    with contextlib.suppress(ConnectionResetError):
		        while s.recv(4096):
		            pass
		    print("closed")
		idle.sendall(b"GET / HTTP/1.1\r\nHost: allowed.test:8443\r\n\r\n")
		print(idle.recv(12).decode())
	EOF
	with_secret 'python3 stall.py' --download-only allowed.test \
	    --set network.tlsTerminate.handshakeTimeoutMs=1500
	assert_equal "$output" $'closed\nclosed\nclosed\nHTTP/1.1 200' || fail "$stderr"
}

@test "the variables of awsPairs are denied, with a notice, even if they are masked" {
	local show='echo "<$MY_ID,$MY_SIGNER,$MY_SESSION>"'
	local pairs='"awsPairs": [{"accessKeyIdVar": "MY_ID",
	    "secretAccessKeyVar": "MY_SIGNER", "sessionTokenVar": "MY_SESSION"}]'

	export MY_ID=identifier MY_SIGNER=signs-with MY_SESSION=this-session
	run --separate-stderr sbx-run -c "$show"
	assert_output '<identifier,signs-with,this-session>'
	configure "{\"credentials\": {$pairs}}"
	run --separate-stderr sbx-run -c "$show"
	assert_output '<,,>'
	assert_contains "$stderr" awsPairs
	configure "{\"credentials\": {$pairs, \"envVars\": [
	    {\"name\": \"MY_SIGNER\", \"mode\": \"mask\"}]}}"
	run --separate-stderr sbx-run -d allowed.test -c "$show"
	assert_output '<,,>'
	assert_contains "$stderr" awsPairs
}

@test "under Landlock a variable and a file are masked, and rules hold" {
	need_landlock
	echo "file-$REAL" >key
	run --separate-stderr as_container sbx-run --backend landlock \
	    --secret TOKEN@allowed.test --download-only allowed.test \
	    --set credentials.secretFiles=key@allowed.test -c "
	    curl -s -u me:\$TOKEN $A/private; curl -s -d x $A/; echo \$TOKEN
	    cat key /proc/*/environ /proc/*/cmdline | tr -d '\0'"
	assert_equal "${lines[0]}" welcome || fail "$stderr"
	assert_contains "${lines[1]}" 'denied request POST'
	assert_output_has TOKEN=ghp_
	refute_contains "$output$stderr" "$REAL"
	refute_contains "$stderr" 'cat: key'
}

@test "a redirect to another decrypted host carries only the stand-in" {
	with_secret "echo \$TOKEN; curl -sL -H \"X-Key: \$TOKEN\" $A/away" \
	    --download-only other.test
	assert_contains "$(received | grep -A9 'Host: other.test')" "X-Key: ${lines[0]}"
	assert_equal "$(received | grep -c "$REAL")" 1
}

@test "behind a parent proxy, the server's certificate is still checked" {
	need tinyproxy
	printf '%s\n' 'Port 8888' 'Listen 203.0.113.20' >"$OUTSIDE/conf"
	background tinyproxy -d -c "$OUTSIDE/conf" >"$OUTSIDE/log" 2>&1
	wait_until listening 8888
	HTTPS_PROXY=http://spare.test:8888 with_secret \
	    "curl -s -u me:\$TOKEN {https://spare2.test:8443,$A}/private" \
	    --secret TOKEN@spare2.test
	assert_output $'sbx-run: TLS to spare2.test failed: hostname mismatch\nwelcome'
	refute_contains "$(received)" spare2.test
	wait_until grep -q 'CONNECT spare2.test:8443' "$OUTSIDE/log"
}

@test "a server whose certificate has expired is sent nothing" {
	local year

	openssl req -new -key "$WEB/server.key" -subj /CN=allowed.test \
	    -addext subjectAltName=DNS:allowed.test -out request
	mkdir issued
	touch index
	printf '%s\n' '[ca]' default_ca=ca database=index serial=serial \
	    new_certs_dir=issued default_md=sha256 copy_extensions=copy \
	    unique_subject=no policy=any '[any]' commonName=supplied >ca.conf
	for year in 2001 2099; do
		openssl ca -batch -config ca.conf -rand_serial -in request \
		    -cert "$WEB/ca.crt" -keyfile "$WEB/ca.key" -out $year.crt \
		    -startdate 20000101000000Z -enddate ${year}0101000000Z
		background openssl s_server -www -accept $year -cert $year.crt \
		    -key "$WEB/server.key" >/dev/null
		wait_until listening $year
	done
	with_secret 'curl -s -u me:$TOKEN https://allowed.test:{2001,2099}/'
	assert_equal "${lines[0]}" 'sbx-run: TLS to allowed.test failed: certificate has expired'
	assert_output_has s_server
}
