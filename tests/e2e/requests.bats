# Rules on requests.  tests/unit/requests_test.c has the spellings of a path.
# shellcheck disable=SC2016,SC2154
# Once is enough: what this tests does not depend on who runs it.
load ../helpers
load secrets
load ../harness/terminal

# statuses NETWORK REQUEST...: under that "network" object, print the status of
# each request, which is given as curl's arguments.
statuses() {
	local request script=

	configure "{\"network\": $1}"
	for request in "${@:2}"; do
		script+="curl -s --path-as-is -o /dev/null -w '%{http_code} ' $request; "
	done
	run --separate-stderr sbx-run --report "$OUTSIDE/report" -c "$script"
}

@test "allowRead lets only reads through, and needs no other entry" {
	statuses '{"allowRead": ["allowed.test"], "allowWrite": ["allowed.test/in"]}' \
	    "$A/" "-I $A/" "-d x $A/in/x" "-d no $A/" "-X GET -d no $A/" \
	    "-X DELETE $A/no" "-H 'X_HTTP_Method_Override: PUT' $A/no" \
	    "-H 'Connection: Upgrade' -H 'Upgrade: websocket' $A/no" \
	    "-d no $PLAIN/" "-p -d no $PLAIN/" "--noproxy '*' -d no $PLAIN/" \
	    "--noproxy '*' -d no $A/" "--noproxy '*' $PLAIN/"
	assert_output '200 200 200 403 403 403 403 403 403 403 403 403 200 '
	assert_equal "$(received | grep -c "/no\|'no'")" 0
}

@test "a denial beats a grant, and names the request everywhere" {
	statuses '{"allowWrite": ["allowed.test"], "denyRead": [{"path": "allowed.test/admin",
	    "unless": ["allowed.test/admin/help"], "reason": "Staff only"}]}' \
	    "$A/%41dmin?q" "$A/x/../admin" "$A/admin/help" "$A/administer" \
	    "-H 'X-Original-URL: /admin' $A/"
	assert_output '403 403 200 200 403 '
	assert_contains "$stderr" "denied request GET $A/admin: Staff only"
	assert_equal "$(jq -c '.denials[0] | [.kind, .method, .path]' "$OUTSIDE/report")" \
	    '["request","GET","/admin"]'
	run sbx-run --why "request:GET $A/admin"
	assert_status 1
	assert_output_has "denied: request GET $A/admin: Staff only"
	sbx-run --why "request:$A/admin/help"
}

@test "each request on a kept connection is judged" {
	run --separate-stderr sbx-run --download-only allowed.test -c "
	    printf 'GET /a HTTP/1.1\r\n\r\nPUT /b HTTP/1.1\r\n\r\n' |
		openssl s_client -quiet -connect allowed.test:8443 | grep -o '^HTTP.... ...'"
	assert_output $'HTTP/1.1 200\nHTTP/1.1 403'
	refute_contains "$(received)" PUT
}

@test "the reviewer is asked about a request, for as long as a yes lasts" {
	cat >"$OUTSIDE/reviewer" <<-EOF
		#!/bin/sh
		jq -c 'select(.kind != "command")' | tee -a "$OUTSIDE/asked" |
		    jq .path | grep -q /no && echo deny || echo allow
	EOF
	chmod +x "$OUTSIDE/reviewer"
	statuses "{\"allowedDomains\": [\"allowed.test\"], \"askWrite\": [\"allowed.test\",
	    {\"path\": \"allowed.test/yes/each\", \"yesLasts\": \"request\"}]},
	    \"reviewer\": \"$OUTSIDE/reviewer\"" \
	    "$A/" "-d x $A/no" "-d x $A/yes" "-d x $A/yes" "-d x $A/yes/each" "-d x $A/yes/each"
	assert_output '200 403 200 200 200 200 '
	assert_equal "$(jq -j '.path + " "' "$OUTSIDE/asked")" '/no /yes /yes/each /yes/each '
	assert_equal "$(jq -sc '.[0] | [.kind, .method, .url, .hosts]' "$OUTSIDE/asked")" \
	    "[\"request\",\"POST\",\"$A/no\",[\"allowed.test:8443\"]]"
}

@test "a host with rules is refused when its requests cannot be read" {
	statuses '{"allowedDomains": ["allowed.test", "other.test", "git.test"],
	    "denyWrite": ["allowed.test"], "tlsTerminate": {"allHosts": false,
	    "excludeDomains": ["allowed.test"]}}' "$A/" "$PLAIN/" "$B/" \
	    "--connect-to allowed.test:8443:other.test:8443 $A/" \
	    "--connect-to git.test:8443:other.test:8443 https://git.test:8443/"
	assert_output '000 200 200 000 200 '
	assert_contains "$stderr" 'this connection hides them'
}

@test "another protocol passes only to a host that has no rule" {
	local talk='printf "hello\r\n" | socat -t5 - TCP:allowed.test:80'

	with_secret "$talk"
	assert_output_has '400 Bad Request'
	run --separate-stderr sbx-run --download-only allowed.test -c "$talk"
	assert_output ''
	assert_contains "$stderr" 'denied connect to allowed.test:80'
}

@test "refuseOpaqueTunnels, requireHostMatch and stripResponseHeaders cover every host" {
	statuses '{"allowedDomains": ["allowed.test"], "refuseOpaqueTunnels": true}' \
	    "$A/" "$PLAIN/" "-p $PLAIN/no"
	assert_output '200 200 403 '
	statuses '{"allowedDomains": ["allowed.test"], "requireHostMatch": true}' \
	    "$A/" "-H 'Host: other.test' $A/no" "-H 'Host: other.test' $PLAIN/no"
	assert_output '200 403 403 '
	refute_contains "$(received)" /no
	run sbx-run --set network.stripResponseHeaders=set_cookie curl -si "$A/echo"
	assert_output_has X-Echo
	refute_output_has Set-Cookie
}

@test "under download-only git clones and does not push" {
	make_repo source
	publish_git source public
	run sbx-run -d allowed.test -p download-only -c "
	    git clone -q https://me:\$TOKEN@allowed.test:8443/git/public.git && cd public &&
	    git commit -q --allow-empty -m more && echo cloned && git push
	    curl -s -X PUT -d x $A/x/git-upload-pack"
	assert_output_has cloned
	assert_output_has "denied request POST $A/git/public.git/git-receive-pack"
	assert_output_has "denied request PUT $A/x/git-upload-pack"
	assert_equal "$(git -C "$WEB/root/public.git" log -1 --format=%s)" first
}

@test "a project's rules restrict at once, and grant only when trusted" {
	echo '{"network": {"allowRead": ["other.test"], "askRead": ["git.test"],
	    "denyWrite": ["allowed.test"]}}' >.sbx-run.json
	statuses '{"allowedDomains": ["allowed.test"]}' "$A/" "-d x $A/" "$B/"
	assert_output '200 403 000 '
	sbx-run --trust
	statuses '{}' "$B/" "-d x $B/"
	assert_output '200 403 '
}

@test "--print-policy loads as the same rules and masks" {
	configure '{"network": {"tlsTerminate": {}, "allowRead": ["a.test/x"], "askWrite": [
	    {"path": ["b.test", "*-c.test"], "unless": ["b.test/y"], "yesLasts": "request"}]}}'
	sbx-run --secret TOKEN@a.test --download-only d.test --print-policy >"$OUTSIDE/one"
	sbx-run --no-config -s "$OUTSIDE/one" --print-policy >"$OUTSIDE/two"
	diff <(jq 'del(.sandbox.filesystem)' "$OUTSIDE/one") \
	    <(jq 'del(.sandbox.filesystem)' "$OUTSIDE/two")
	run --separate-stderr sbx-run --no-config -s "$OUTSIDE/one" printenv TOKEN
	assert_matches "$output" '^ghp_'
	refute_output_has "$REAL"
}

@test "--verify agrees with a policy that has rules on requests" {
	run sbx-run -p download-only --secret TOKEN@allowed.test --verify
	assert_matches "$output" 'ok +refused +refused +reach an allowed server'
	run sbx-run -p api-keys --set network.tlsTerminate=true --verify
	assert_matches "$output" 'ok +allowed +allowed +reach an allowed server'
}

# bats test_tags=bubblewrap
@test "a nested run says that it cannot enforce its rules" {
	run sbx-run -d allowed.test sbx-run -d allowed.test true
	assert_success
	run sbx-run -d allowed.test sbx-run --download-only allowed.test true
	assert_success
	assert_output_has 'no rule or secret'
}

# bats test_tags=bubblewrap
@test "the user is asked about a request, in a named sandbox too" {
	local name

	defer sbx-run --stop one
	for name in '' one; do
		run on_terminal "expect:allow the request PUT $A/a" 'send:yes\n' \
		    "expect:allow the request PUT $A/b" 'send:no\n' -- \
		    sbx-run ${name:+--name $name} --set network.allowRead=allowed.test \
		    curl -s -X PUT "$A/a" "$A/b"
		assert_success
		assert_output_has "denied request PUT $A/b: the answer was no"
	done
	assert_equal "$(received | grep ^PUT)" $'PUT /a\nPUT /a'
}
