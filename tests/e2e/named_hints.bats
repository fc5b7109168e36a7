# In a named sandbox, a hint goes to the command that it is about.
# shellcheck disable=SC2016

load ../helpers
load ../harness/terminal
load named
load tcp

PORT_HINT="(allow: --allow-domain localhost:7001)"

setup_file() {
	greeter 127.0.0.1 7001 host
}

@test "a port of the host's localhost is named to each command that fails after it" {
	local connect=': </dev/tcp/127.0.0.1/7001' round

	leave 8101
	for round in {1..10}; do
		run -1 box bash -c "$connect || exit 1"
		assert_output_has "$PORT_HINT"
		run -0 box bash -c "$connect || echo $round"
		refute_output_has allow
		run -1 box false
		assert_output ""
	done
	serve 7001
	run -1 box bash -c "$connect; exit 1"
	assert_output ""
}

@test "a command that ends meanwhile neither gets nor takes another's hints" {
	local tries=': </dev/tcp/127.0.0.1/7001; unshare --user true; touch tried
	    until [ -e go ]; do sleep 0.01; done; exit 1'

	leave 8102
	box bash -c "$tries" 2>said &
	wait_until test -e tried
	run -0 box true
	assert_output ""
	run -1 box false
	assert_output ""
	touch go
	wait $! || true
	run cat said
	assert_output_has "$PORT_HINT"
	assert_output_has "refused a user namespace"
}

@test "a command that runs alongside is not told of another's user namespace" {
	local status

	for status in 0 1; do
		box -c "touch began; until [ -e go ]; do sleep 0.01; done; exit $status" 2>said &
		wait_until test -e began
		run -1 box unshare --user true
		assert_output_has "refused a user namespace"
		touch go
		wait $! || assert_equal $? $status
		assert_file said ""
		rm began go
	done
}

@test "a refused user namespace is named in every compartment" {
	local rules

	for rules in --allow-write=. --deny-write=x; do
		run -1 box "$rules" unshare --user true
		assert_output_has "(allow: --set sandbox.allowNestedUserNamespaces=true)"
		run -0 box "$rules" -c 'unshare --user true 2>/dev/null || true'
		assert_output ""
		run -1 box "$rules" false
		assert_output ""
	done
}

@test "a hidden file that a failed command may have needed is named" {
	mkdir ~/.aws
	touch ~/.aws/config
	run -1 box cat ~/.aws/config
	assert_output_has "may have needed $HOME/.aws/config, which is hidden"
	run -1 box --explain cat ~/.aws/config
	assert_output_has "denied read of $HOME/.aws/config"
}

@test "on a terminal, each server that is not published is pointed out once" {
	local named=(sbx-run --name box --owner $$)

	serve 7100 --publish 7100
	serve 7101
	run -0 box sleep 1.2
	assert_output ""
	on_terminal 'expect:add --publish 7101' 'send:\n' -- "${named[@]}" sh -c 'read -r _' 3>&-
	box --publish 7102 true
	serve 7102
	serve 7103
	on_terminal 'expect:add --publish 7103' 'send:\n' -- "${named[@]}" sh -c 'read -r _' 3>&-
}
