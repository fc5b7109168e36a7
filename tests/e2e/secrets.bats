# Secrets that the proxy adds to requests, and the TLS that this needs.
# shellcheck disable=SC2016,SC2154
load ../helpers
load secrets

@test "a secret reaches its host in any header and in Basic, however the client connects" {
	with_secret "
	    curl -s -H \"Authorization: Bearer \$TOKEN\" $A/private
	    curl -s -u me:\$TOKEN --noproxy '*' $A/private
	    curl -s -u me:\$TOKEN -x socks5h\${http_proxy#http} $A/private
	    curl -s -H \"X-Key: a=\$TOKEN;\" $A/; curl -s $A/private"
	assert_output $'welcome\nwelcome\nwelcome\nok\nwho?'
	assert_contains "$(received)" "X-Key: a=$REAL;"
}

@test "a secret that is a user and a password can be split and joined again" {
	TOKEN=me:$REAL with_secret "curl -s -u \"\${TOKEN%%:*}:\${TOKEN#*:}\" $A/private"
	assert_output welcome
}

@test "no restriction in a project uncovers a secret" {
	local rule

	echo AnotherRealValue0123456789 >~/token
	export COPY=$REAL FILE_COPY
	FILE_COPY=$(<~/token)
	configure '{"sandbox": {"credentials": {"secrets": ["TOKEN@allowed.test"],
	    "secretFiles": ["~/token@allowed.test"]}}}'
	for rule in environment.unset=TOKEN filesystem.denyRead=~/token \
	    sandbox.ignoreDiscoveredGrants=true; do
		printf '[%s]\n%s\n' "${rule%%.*}" "${rule#*.}" >.sbx-run.ini
		run sbx-run --keep-env TOKEN -c 'env; cat ~/token'
		assert_output_has FILE_COPY=
		refute_output_has "$REAL"
		refute_output_has "$FILE_COPY"
	done
}

@test "ignoreDiscoveredGrants drops a rule's host, and not its limit" {
	local how

	configure '{"sandbox": {"network": {"allowRead": ["allowed.test"]}}}'
	printf '[sandbox]\nignoreDiscoveredGrants = true\n' >.sbx-run.ini
	for how in --profile=default --profile=untrusted; do
		run ! sbx-run $how curl -fs "$A/"
		run -0 sbx-run $how -d allowed.test curl -fs "$A/"
		run ! sbx-run $how -d allowed.test curl -fs -d x "$A/"
		assert_output_has 'not in network.allowWrite'
	done
}

@test "--why refuses a request that may not be decrypted, as the proxy does" {
	local options=(--download-only allowed.test --set network.tlsTerminate.excludeDomains=allowed.test)

	run ! sbx-run "${options[@]}" curl -fs "$A/"
	run -1 sbx-run "${options[@]}" --why "request:$A/"
	run -0 sbx-run --download-only allowed.test --why "request:$A/"
}

@test "the real value is nowhere inside, nor in a message or a report" {
	COPY="x $REAL" with_secret "echo \$TOKEN; : $REAL; env
	    cat /proc/*/environ /proc/*/cmdline \${SSL_CERT_FILE%/*}/*.pem | tr -d '\0'
	    curl -s -u me:\$TOKEN $A/private" \
	    --keep-env TOKEN -v --report "$OUTSIDE/report"
	assert_matches "${lines[0]}" '^ghp_[A-Za-z0-9]{36}$'
	assert_output_has "COPY=x ${lines[0]}"
	assert_output_has welcome
	refute_output_has 'PRIVATE KEY'
	refute_contains "$output$stderr$(<"$OUTSIDE/report")" "$REAL"
	run sbx-run --secret TOKEN@allowed.test --print-policy
	refute_output_has "$REAL"
}

@test "it goes into no body, URL, TRACE, plain request, other host or redirect" {
	with_secret "H=\"X-Key: \$TOKEN\"
	    curl -s -d \$TOKEN $A/?\$TOKEN --next -X TRACE -H \"\$H\" $A/ \
		--next -H \"\$H\" $PLAIN/ $B/ --next -p -H \"\$H\" $PLAIN/
	    curl -sL -H \"\$H\" $A/away | grep -c \$TOKEN" -d other.test
	assert_output $'ok\nok\nok\nok\nok\n1'
	assert_equal "$(received | grep -c "$REAL")" 1
	assert_contains "$(received | grep -B9 "$REAL")" 'GET /away'
}

@test "it never goes out under another Host" {
	with_secret "curl -s -u me:\$TOKEN -H 'Host: other.test' $A/private \
	    --next --request-target $B/x $A/"
	assert_output $'welcome\nok'
	refute_contains "$(received)" other.test
}

@test "allowPlaintextInject sends it over plain HTTP, but not to a server inside" {
	with_secret "curl -s -u me:\$TOKEN $PLAIN/private
	    socat TCP-LISTEN:8081,bind=127.0.0.1 SYSTEM:'sed /^.\$/q >got; echo HTTP/1.0 200 OK; echo' &
	    until curl -sf --noproxy '' -H \"X: \$TOKEN\" http://localhost:8081/; do sleep .02; done" \
	    --secret TOKEN@localhost:8082 --set credentials.secrets=TOKEN@localhost \
	    --set credentials.allowPlaintextInject=true
	assert_output welcome
	assert_contains "$(<got)" 'X: ghp_'
	refute_contains "$(<got)" "$REAL"
}

@test "a server whose certificate fails is sent nothing" {
	with_secret 'curl -s -u me:$TOKEN https://spare.test:8443/' \
	    --secret TOKEN@spare.test
	assert_output 'sbx-run: TLS to spare.test failed: hostname mismatch'
	cp "$WEB/ca.crt" .
	unset {SSL_CERT_FILE,CURL_CA_BUNDLE,GIT_SSL_CAINFO,npm_config_cafile}
	unset {NODE_EXTRA_CA_CERTS,PIP_CERT,REQUESTS_CA_BUNDLE}
	SSL_CERT_FILE=ca.crt with_secret "curl -s -u me:\$TOKEN $A/"
	assert_contains "$stderr" 'not trusting the certificates in ca.crt'
	assert_contains "$stderr" 'TLS to allowed.test failed: unable to'
	assert_equal "$(received)" ''
	with_secret "curl -s -u me:\$TOKEN $A/private" \
	    --set network.tlsTerminate.extraCaCertPaths="$WEB/ca.crt"
	assert_output welcome
}

@test "an echo comes back as the stand-in" {
	with_secret "echo \$TOKEN; printf me:\$TOKEN | base64 -w0; echo
	    curl -si --compressed -u me:\$TOKEN $A/echo
	    curl -s $A/drip; echo; curl -s $A/unframed"
	assert_success
	refute_output_has "$REAL"
	assert_output_has "X-Echo: me:${lines[0]}"
	assert_output_has "Authorization: Basic ${lines[1]}"
	assert_equal "${lines[-2]}" "<${lines[0]}>ghp_T"
	assert_equal "${lines[-1]}" "${lines[-2]}"
}

@test "how a response is cut up does not confirm a guess at the secret" {
	with_secret "for guess in ${REAL:0:6} ${REAL:0:5}x; do
	    curl -sN --raw -d \$guess $A/guess |
	    { read -r size; echo \$size; curl -s $A/release; cat >/dev/null; }; done"
	assert_success
	assert_equal "${#lines[@]} ${lines[0]}" "2 ${lines[1]}"
}

@test "only hosts with a secret are decrypted, by a CA that is limited to them" {
	local issuers="curl -sv $A/ $B/ 2>&1 | grep -o 'issuer: .*' | cut -c1-18"

	with_secret "$issuers; echo \$SSL_CERT_FILE
	    openssl x509 -in \$SSL_CERT_FILE -noout -ext nameConstraints" \
	    -d other.test
	assert_output_has $'issuer: O=sbx-run \nissuer: CN=Test CA'
	assert_matches "$output" 'critical\s+Permitted:\s+DNS:allowed.test\s+Excluded'
	refute_exists "${lines[2]%/*}"
	configure '{"network": {"tlsTerminate": {"excludeDomains": ["allowed.test"]}}}'
	run sbx-run -d allowed.test,other.test -c "$issuers"
	assert_output $'issuer: CN=Test CA\nissuer: O=sbx-run '
	with_secret "curl -s -u me:\$TOKEN $A/private"
	assert_contains "$stderr" 'allowed.test gets no secret over HTTPS'
}

@test "the user's own CA signs, and its key is hidden" {
	configure "{\"network\": {\"tlsTerminate\": {
	    \"caCertPath\": \"$WEB/ca.crt\", \"caKeyPath\": \"$WEB/ca.key\"}}}"
	with_secret "curl -s --cacert $WEB/ca.crt -u me:\$TOKEN $A/private
	    cat $WEB/ca.key"
	assert_output welcome
	with_secret true --set network.tlsTerminate.caKeyPath="$WEB/server.key"
	assert_status 125
	assert_contains "$stderr" 'caKeyPath does not hold'
}

@test "connections are kept, and bodies and events stream" {
	head -c 5000000 /dev/urandom >big
	with_secret "curl -s $A/port $A/port $A/close $A/ | uniq | wc -l
	    curl -s --data-binary @big $A/mirror | cmp - big &&
	    curl -s -T - $A/mirror <big | cmp - big && echo same
	    curl -sN $A/events | { read -r l; echo \$l; curl -s $A/release; cat; }"
	assert_matches "$output" $'^3\nsame\ndata: first\n\ndata: second'
}

@test "a WebSocket upgrade carries the secret, and does not echo it" {
	with_secret "echo \$TOKEN; printf 'GET /socket HTTP/1.1\r\nX: %s\r\nConnection: Upgrade\r\nUpgrade: websocket\r\n\r\nping\n' \$TOKEN |
	    openssl s_client -quiet -verify_return_error -connect allowed.test:8443"
	assert_output_has $'\r\nping\n'"${lines[0]}"
	assert_contains "$(received)" "X: $REAL"
}

# bats test_tags=bubblewrap
@test "a client may send the proxy an https:// URL, with or without a secret" {
	local ask="curl -s --noproxy '*' -u me:\$TOKEN \$http_proxy --request-target"

	with_secret "$ask $A/private"
	assert_output welcome
	run --separate-stderr sbx-run -d allowed.test -c "$ask $A/private; $ask $B/"
	assert_matches "$output" $'^welcome\nsbx-run: denied connect to other.test:8443'
}

@test "a new worker has the same CA, and is confined" {
	background sbx-run --secret TOKEN@allowed.test -c "curl -s $A/ >first
	    until [ -e go ]; do sleep .02; done
	    curl -s -u me:\$TOKEN $A/private >second" 2>"$OUTSIDE/said"
	wait_until test -s first
	worker=$(pgrep -P "$PID" -x sbx-net)
	assert_matches "$(<"/proc/$worker/status")" $'NoNewPrivs:\t1\nSeccomp:\t2'
	refute_contains "$(as_root cat "/proc/$PID/maps")" libssl
	for child in $(pgrep -P "$PID"); do
		refute_contains "$(as_root cat "/proc/$child/environ" | tr -d '\0')" "$REAL"
	done
	kill -KILL "$worker"
	wait_until grep -q 'it died' "$OUTSIDE/said"
	touch go
	wait "$PID"
	assert_file second welcome
}

@test "without sbx-run-tls nothing runs, and a command cannot replace it" {
	mkdir bin
	cp "$(command -v sbx-run)" bin/
	run bin/sbx-run --secret TOKEN@allowed.test touch ran
	assert_status 125
	assert_output_has "bin/sbx-run-tls: No such file"
	refute_exists ran
	run bin/sbx-run cp /bin/true bin/sbx-run-tls
	assert_failure
	refute_exists bin/sbx-run-tls
	cp "$(command -v sbx-run-tls)" bin/
	run bin/sbx-run --secret TOKEN@allowed.test -c 'touch bin/x; rm bin/sbx-run-tls'
	assert_failure
	assert_exists bin/x
}

@test "git pushes over HTTPS with the stand-in" {
	make_repo
	publish_git . pushed
	git commit -q --allow-empty -m second
	with_secret "git push -q https://me:\$TOKEN@allowed.test:8443/git/pushed.git main"
	assert_success
	assert_equal "$(git -C "$WEB/root/pushed.git" log -1 --format=%s)" second
}

@test "masked files and variables show stand-ins where extract matches" {
	mkdir -p ~/.config/gh
	printf 'user: me\n  token: %s\n# %s\n' "$REAL" "$REAL" >~/.config/gh/hosts.yml
	echo "$REAL" | tee key >~/.config/gh/other
	configure '{"network": {"allowedDomains": ["allowed.test"]}, "credentials": {
	    "files": [{"path": "./key", "mode": "mask"},
		{"path": "~/.config/gh/hosts.yml", "mode": "mask",
		    "extract": "(?:token|key):\\s*([\\w-]+)"}],
	    "envVars": [{"name": "URL", "mode": "mask", "extract": ":([^:@]+)@"}]}}'
	unset TOKEN
	URL=db://me:$REAL@x run --separate-stderr sbx-run -c "
	    cat key ~/.config/gh/hosts.yml ~/.config/gh/other; echo \$URL
	    curl -s -u me:\$(cat key) $A/private; echo x >key"
	local fake=${lines[0]}
	assert_output "$fake"$'\nuser: me\n  token: '"$fake"$'\n# '"$fake"$'\n'"db://me:$fake@x"$'\nwelcome'
	refute_output_has "$REAL"
	assert_file key "$REAL"
}

@test "what cannot be masked is denied, with a notice" {
	echo "key=$REAL" | tee missed ~/.netrc >denied
	ln -s ~/.netrc link
	configure '{"filesystem": {"denyRead": ["./denied"]}, "credentials": {
	    "files": [{"path": "./missed", "mode": "mask", "extract": "no(pe)"},
		{"path": "./denied", "mode": "mask"}, {"path": "./link", "mode": "mask"}],
	    "envVars": [{"name": "AWS_SECRET_ACCESS_KEY", "mode": "mask"},
		{"name": "SHORT", "mode": "mask"}, {"name": "LINES_", "mode": "mask"},
		{"name": "TOKEN", "mode": "mask", "decode": "jwt"}]}}'
	AWS_SECRET_ACCESS_KEY=$REAL SHORT=abc LINES_=$'12345678\r\nX: y' \
	    run --separate-stderr sbx-run -c \
	    'cat missed denied link; echo "<$AWS_SECRET_ACCESS_KEY$SHORT$LINES_$TOKEN>"'
	assert_output '<>'
	assert_equal "$(grep -c 'which cannot be masked' <<<"$stderr")" 7
	configure '{"credentials": {"envVars": [{"name": "TOKEN", "mode": "mask",
	    "extract": "no(pe)", "onExtractNoMatch": "error"}]}}'
	run sbx-run true
	assert_status 125
}

@test "a project's file cannot choose where a secret goes, even if it is trusted" {
	configure '{"network": {"allowedDomains": ["allowed.test"]},
	    "credentials": {"envVars": [{"name": "TOKEN", "mode": "mask"}]}}'
	echo '{"network": {"allowedDomains": ["other.test"]}, "credentials": {
	    "allowPlaintextInject": true, "secrets": ["TOKEN@other.test"]}}' >.sbx-run.json
	sbx-run --trust
	run sbx-run -c 'echo "<$TOKEN>"'
	assert_output_has '<>'
	sed -i 's/, "secrets.*]//' .sbx-run.json
	run --separate-stderr sbx-run -c "curl -s -u me:\$TOKEN {$A,$B,$PLAIN}/private"
	assert_output $'welcome\nwho?\nwho?'
}

@test "bad input names its fault, and does not repeat a secret" {
	local bad

	for bad in "$REAL" "TOKEN=$REAL@a.test" TOKEN@ 'TOKEN@*' TOKEN@a/b; do
		run sbx-run --secret "$bad" touch ran
		assert_status 125
		refute_output_has "$REAL"
	done
	configure '{"credentials": {"envVars": [
	    {"name": "TOKEN", "mode": "mask", "injectHost": ["a.test"]}]}}'
	run sbx-run touch ran
	assert_output_has 'unknown key "injectHost"'
	refute_exists ran
}

# bats test_tags=bubblewrap
@test "the commands of a named sandbox share its secrets, until one changes" {
	local get="curl -s -u me:\$TOKEN $A/private; ls /tmp/mark"

	defer sbx-run --stop one
	with_secret "touch /tmp/mark; $get" --name one
	with_secret "$get" --name one -w "$OUTSIDE"
	assert_output $'welcome\n/tmp/mark'
	TOKEN=${REAL}2 with_secret "$get" --name one
	assert_output 'who?'
	assert_contains "$(received)" "as me:${REAL}2"
}

@test "a secret passes through a parent proxy, inside TLS" {
	need tinyproxy
	printf '%s\n' 'Port 8888' 'Listen 203.0.113.20' >"$OUTSIDE/conf"
	background tinyproxy -d -c "$OUTSIDE/conf" >"$OUTSIDE/log" 2>&1
	wait_until listening 8888
	HTTPS_PROXY=http://spare.test:8888 with_secret \
	    "curl -s -u me:\$TOKEN $A/close $A/private"
	assert_output $'closing\nwelcome'
	wait_until grep -q 'CONNECT allowed.test:8443' "$OUTSIDE/log"
}

@test "the macOS launch code masks a variable, and denies a file" {
	echo "$REAL" >key
	run --separate-stderr sbx-run-standin --secret TOKEN@allowed.test \
	    --set credentials.secretFiles=key@allowed.test \
	    -c "echo \$TOKEN; curl -s -u me:\$TOKEN $A/private"
	assert_equal "${lines[1]}" welcome
	refute_output_has "$REAL"
	assert_contains "$stderr" 'cannot show a copy in place of a file'
}

@test "the api-keys profile masks the keys that are set, and allows no host" {
	ANTHROPIC_API_KEY=sk-ant-api03-$REAL run --separate-stderr sbx-run -p api-keys \
	    -c 'echo $ANTHROPIC_API_KEY; cat ~/.local/state/sbx-run/*; ls -l ~/.local/state/sbx-run
		openssl x509 -in $SSL_CERT_FILE -noout -ext nameConstraints'
	assert_matches "$output" '^sk-ant-api03-[A-Za-z0-9]{40}.*Permitted:\s+DNS:api.anthropic.com\s+Excluded'
	refute_output_has "$REAL"
	refute_output_has salt
	run -1 sbx-run -p api-keys --why host:api.anthropic.com
}
