# The seccomp filter.

load ../helpers

EPERM=1 EBUSY=16 EINVAL=22 ENOSYS=38
ALWAYS=(TIOCSTI TIOCSTI-wide TIOCLINUX add_key request_key keyctl bpf vsock
    vsock-{wide,pair} io_uring_{setup,enter,register})

# assert_refused CALL...: by the errnos in $output.
assert_refused() {
	local call

	for call; do
		assert_contains $'\n'"$output"$'\n' $'\n'"$call=$EPERM"$'\n'
	done
}

refute_refused() {
	local call

	for call; do
		assert_output_has "$call="
		refute_contains $'\n'"$output"$'\n' $'\n'"$call=$EPERM"$'\n'
	done
}

need_i386() {
	surface i386 >/dev/null 2>&1 || skip "this machine has no i386 calls"
}

# bats test_tags=vm
@test "terminal injection, keyrings, io_uring, bpf, vsock and user namespaces are refused" {
	run surface native
	refute_refused TIOCSTI TIOCLINUX keyctl vsock unshare clone
	run sbx-run surface native
	assert_success
	assert_refused "${ALWAYS[@]}" unshare clone
	assert_output_has "clone3=$ENOSYS"
	refute_refused ok-{connect,ioctl,inet} unix-stream
}

# bats test_tags=vm
@test "the 32-bit calls are filtered as well" {
	need_i386
	run surface i386
	refute_refused TIOCSTI keyctl vsock socketcall unshare clone
	run sbx-run surface i386
	assert_refused "${ALWAYS[@]}" socketcall unshare clone
	assert_output_has "clone3=$ENOSYS"
	refute_refused ok-{connect,ioctl,inet} unix-stream
}

# bats test_tags=vm
@test "the command can find the limits of its cgroup, and cannot choose another" {
	assert_equal "$(sbx-run cat /proc/self/cgroup)" "$(</proc/self/cgroup)"
	assert_equal "$(sbx-run readlink /proc/self/ns/cgroup)" "$(readlink /proc/self/ns/cgroup)"
	run sbx-run --set sandbox.allowNestedUserNamespaces=true surface native
	assert_output_has "clone3=$ENOSYS"
}

@test "x32 has no calls at all" {
	need_i386
	run sbx-run surface x32
	assert_success
	assert_equal "$(cut -d = -f 2 <<<"$output" | sort -u)" $ENOSYS
}

@test "every variant of the filter refuses the same calls" {
	local lacks flags

	for lacks in acct landlock landlock,pidfd_getfd; do
		for flags in --explain '-d localhost:1' '--explain -d localhost'; do
			# shellcheck disable=SC2086
			run without $lacks sbx-run $flags surface native
			assert_refused "${ALWAYS[@]}" unshare clone
			refute_refused ok-{connect,ioctl,inet}
		done
	done
}

@test "without Landlock, no ABI can make a Unix socket that needs no connect" {
	run without landlock sbx-run surface native
	assert_refused unix-{datagram,raw} pair-raw
	refute_refused unix-stream ok-connect
	need_i386
	run without landlock sbx-run surface i386
	assert_refused unix-{datagram,raw} pair-raw {pair,connect}-socketcall
	refute_refused unix-stream ok-connect
	run without landlock,pidfd_getfd sbx-run surface i386
	assert_refused unix-{stream,datagram,raw} pair-{raw,socketcall} socketcall
}

@test "the broker's calls can be given to no other listener" {
	run surface native
	assert_output_has "listener=$EINVAL"
	run without landlock sbx-run surface native
	assert_output_has "listener=$EBUSY"
}

@test "allowNestedUserNamespaces lifts that refusal and no other" {
	run sbx-run unshare --user true
	assert_failure
	run sbx-run --set allowNestedUserNamespaces=true \
	    sh -c 'unshare --user true && surface native'
	assert_success
	assert_refused "${ALWAYS[@]}"
	refute_refused unshare clone
}
