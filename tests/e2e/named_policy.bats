# Each command of a named sandbox gets the policy as it stands then.
# shellcheck disable=SC2016

load ../helpers
load ../harness/terminal
load named

setup_file() {
	start_web
}

@test "ordinary work neither restarts it nor adds a compartment" {
	make_repo
	mkdir sub
	leave 601
	local first
	first=$(box readlink /proc/self/ns/mnt)

	box -c 'echo a >sub/file; git add .; git commit -qm second; git checkout -qb topic'
	git commit -q --allow-empty -m outside
	cd sub
	run box -c 'touch ../top; readlink /proc/self/ns/mnt'
	assert_output "$first"
	box -c 'git init -q nested; mkdir -p node_modules/a'
	run box true
	assert_output ''
	sleeping 601
}

@test "a file that a rule comes to match is hidden, from old processes too" {
	local rules=(--deny-read '**/.env' --deny-write '**/*.lock')

	mkfifo go
	box "${rules[@]}" -c '{ read -r <go; cat .env || echo hidden; } >old 2>/dev/null &'
	echo secret >.env
	echo kept >a.lock
	run box "${rules[@]}" -c 'cat .env a.lock; echo lost >a.lock'
	assert_output_has kept
	refute_output_has secret
	refute_output_has ended
	assert_file a.lock kept
	echo >go
	wait_until test -s old
	assert_file old hidden
}

@test "a one-off write grant shares the sandbox, and does not outlast its command" {
	serve 7001
	box sh -c 'echo one >/tmp/named-file'
	run box -w "$OUTSIDE" -c 'touch "$OUTSIDE/granted" && socat -u TCP:127.0.0.1:7001 - &&
	    echo two >>/tmp/named-file && pgrep -x socat >/dev/null'
	assert_success
	assert_output served
	run box -q -c 'touch "$OUTSIDE/leaked" 2>/dev/null; socat -u TCP:127.0.0.1:7001 -; cat /tmp/named-file'
	assert_output $'served\none\ntwo'
	assert_equal "$(ls "$OUTSIDE")" granted
}

@test "an older process cannot borrow a newer command's grant" {
	mkfifo go over
	box -c '{ read -r pid <go; echo x >"/proc/$pid/root$OUTSIDE/stolen"; echo >over; } >/dev/null 2>&1 &'
	box -w "$OUTSIDE" -c 'echo $$ >go; read -r <over; echo x >"$OUTSIDE/granted"'
	assert_equal "$(ls "$OUTSIDE")" granted
}

@test "what runs under wider rules is ended, and the user is told" {
	leave 601
	leave 602 -w "$OUTSIDE"
	run box true
	assert_output 'sbx-run: ended 1 process that ran in the sandbox box under wider rules (allowWrite)'
	not_sleeping 602
	sleeping 601

	box sh -c 'echo kept >/tmp/named-file'
	echo secret >file
	mkdir -p ~/.config/sbx-run
	echo "{\"sandbox\": {\"filesystem\": {\"denyRead\": [\"$PROJECT/file\"]}}}" >~/.config/sbx-run/settings.json
	run box cat file /tmp/named-file
	assert_output_has 'wider rules (denyRead)'
	assert_output_has kept
	refute_output_has secret
	not_sleeping 601
}

@test "a setting that cannot change restarts it" {
	leave 601
	run box --set filesystem.privateHome=true true
	assert_success
	assert_output_has 'restarting the sandbox box, which ends its processes: privateHome has changed'
	not_sleeping 601
}

@test "a one-off host serves its command only, and ends nothing" {
	leave 601
	box -d allowed.test curl -fso /dev/null https://allowed.test/
	box -d other.test curl -fso /dev/null --noproxy '*' http://other.test/
	run box curl -fso /dev/null https://other.test/
	assert_output_has 'denied connect to other.test:443'
	assert_output_has '(allow: --allow-domain other.test)'
	sleeping 601
}

@test "a newer command's host opens for an older process too" {
	mkfifo go answer
	box -c 'while read -r <go; do curl -fso /dev/null http://other.test/; echo $? >answer; done &>/dev/null &'
	run box -q -c 'echo >go; cat answer'
	assert_output 22
	run box -d other.test -c 'echo >go; cat answer'
	assert_output 0
}

@test "a connection that an older command left is cut when its host goes" {
	box -d allowed.test -c '{ exec 5<>/dev/tcp/allowed.test/80; touch open; cat <&5; touch cut; } >/dev/null 2>&1 &
	    until [ -e open ]; do sleep 0.01; done'
	box -d allowed.test true
	refute_exists cut
	box true
	wait_until test -e cut
}

@test "each report has its own command's refusals and connections" {
	box -d allowed.test --report "$T/one" -c 'curl -s https://allowed.test/ https://other.test/; touch "$OUTSIDE/x"; true'
	box --report "$T/two" -c 'curl -s https://denied.test/; true'
	run jq -r '.denials[].target, (.connections[] | select(.bytesIn > 0).target)' "$T/one" "$T/two"
	assert_output "other.test:443
$OUTSIDE/x
allowed.test:443
denied.test:443"
}

@test "the running command's reviewer is asked, and its answer ends with it" {
	printf '#!/bin/sh\necho allow\n' >"$OUTSIDE/reviewer"
	chmod +x "$OUTSIDE/reviewer"
	box true
	box --set sandbox.reviewer="$OUTSIDE/reviewer" curl -fso /dev/null https://unlisted.test/
	run box curl -fso /dev/null https://unlisted.test/
	assert_failure
}

@test "macOS: commands join, wider ones are ended, and --stop ends the rest" {
	export PROGRAM=sbx-run-standin

	leave 601
	leave 602 -w "$OUTSIDE"
	box -w "$OUTSIDE" -d allowed.test curl -fso /dev/null https://allowed.test/
	run box -w "$OUTSIDE" curl -fso /dev/null https://allowed.test/
	assert_output_has 'denied connect to allowed.test:443'
	run box --timeout 0.1 sleep 603
	assert_status 124
	assert_output_has 'ended 1 process'
	not_sleeping 602
	sleeping 601
	sbx-run-standin --stop box
	not_sleeping 601
}

@test "macOS: a compartment's processes end with its server, even if their leader cannot act" {
	export PROGRAM=sbx-run-standin

	leave 601
	leave 602 -w "$OUTSIDE"
	kill -STOP "$(ps -o sid= "$(pgrep -xf 'sleep 602')" | tr -d ' ')"
	kill -KILL "$(server_pid)"
	wait_until not_sleeping 602
	wait_until not_sleeping 601
}

@test "commands that run side by side each get their own refusals" {
	local name work='touch $1.ready; until [ -e one.ready -a -e two.ready ]; do sleep 0.01; done
	    curl -s https://$1.test/ https://allowed.test/; curl -s --noproxy "*" http://dns.$1.test/
	    curl -s --noproxy "*" http://203.0.113.$2/; echo >"$OUTSIDE/$1"
	    touch $1.over; until [ -e one.over -a -e two.over ]; do sleep 0.01; done'

	box -d allowed.test --report "$T/one" bash -c "$work" - one 11 &
	box -d allowed.test --report "$T/two" bash -c "$work" - two 12
	wait $!
	for name in one:11 two:12; do
		run jq -r '.denials[].target, .connections[].count' "$T/${name%:*}"
		assert_equal "$(sort <<<"$output")" "$(printf '%s\n' "${name%:*}.test:443" "dns.${name%:*}.test" \
		    "203.0.113.${name#*:}:80" "$OUTSIDE/${name%:*}" 1 | sort)"
	done
}

@test "a question about a host reaches the command's terminal, and Ctrl-C its job" {
	leave 601
	run on_terminal 'expect:allow a connection to unlisted.test:443' 'send:yes\n' \
	    expect:fetched 'send:\x03' -- sbx-run --name box \
	    -c 'curl -fso /dev/null https://unlisted.test/ && echo fetched && exec sleep 602'
	assert_status 130
	not_sleeping 602
	sleeping 601
}

@test "a pattern finds each new match, however it came" {
	local rule=(--deny-read '**/.env' --deny-read '**/keys/*.pem')

	mkdir -p a/b old/deep "$OUTSIDE/tree/deep" "$OUTSIDE/real"
	echo secret | tee old/deep/.env "$OUTSIDE"/{tree/deep/.env,real/x.pem} >file
	box "${rule[@]}" true
	box "${rule[@]}" true
	cp file a/b/.env
	mkdir -p c/d/keys
	cp file c/d/.env
	cp file c/d/keys/x.pem
	mv "$OUTSIDE/tree" a/tree
	mv old new
	ln -s "$OUTSIDE/real" a/keys
	run box "${rule[@]}" cat {a/b,c/d,a/tree/deep,new/deep}/.env {c/d,a}/keys/x.pem
	refute_output_has secret
	rm -r c/d
	mkdir c/d
	cp file c/d/.env
	cp file new/.env
	run box "${rule[@]}" cat c/d/.env new/.env
	refute_output_has secret
	run box "${rule[@]}" cat file
	assert_output secret
}

@test "a report in the project is protected for its own command only" {
	echo old >report
	run box --report report -c 'echo x >report'
	assert_failure
	box rm report
}

@test "--log has a connection while it is still open, and each refusal" {
	box true
	background sbx-run --name box -d allowed.test --log "$T/log" \
	    -c 'curl -s https://other.test/; exec 5<>/dev/tcp/allowed.test/80; sleep 600'
	wait_until grep -qs allowed.test:80 "$T/log"
	assert_contains "$(<"$T/log")" other.test:443
}
