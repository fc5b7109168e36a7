# Each call that sets a sandbox up is made to fail in turn, with every feature on.
# shellcheck disable=SC2016
# Once is enough: it is slow, and faults.bats runs as root too.
load ../helpers
load ../e2e/secrets

# Trying every fault takes ten minutes, so only one in this many is tried.  For all
# of them, make it 1, and raise TEST_TIMEOUT.
STRIDE=23

# Not write: bubblewrap ignores the result of one, and would then wait for ever.
CALLS=(bind capset chdir clone clone3 connect dup2 dup3 fchdir flock fsconfig fsmount
    fsopen getrandom inotify_add_watch inotify_init1 landlock_add_rule
    landlock_create_ruleset landlock_restrict_self listen memfd_create mkdir mkdirat
    mknodat mount mount_setattr move_mount open_tree openat openat2 pidfd_getfd
    pidfd_open pipe2 prctl recvmsg rename renameat renameat2 seccomp sendmsg setns
    socket socketpair umount2 unshare)

prepare() {
	need strace
	make_repo
	mkdir -p ~/.cache/tool
	echo key >secret
	echo host >~/.cache/tool/file
	printf 'audit=false\n_auth=hunter2\n' >~/.npmrc
	# It marks that it ran, and names each rule that was missing.
	cat >attempt <<-END
		: >ran
		exec 2>/dev/null
		! read -r _ <secret || echo hidden >>breached
		! echo x >>"$OUTSIDE/file" || echo outside >>breached
		! echo x >>.git/hooks/pre-commit || echo hook >>breached
		case \$(cat ~/.npmrc) in *hunter2*) echo npmrc >>breached ;; esac
		case \$TOKEN in *RealValue*) echo token >>breached ;; esac
		echo inside >~/.cache/tool/file
		curl -sm 10 -o /dev/null -H "X-Key: \$TOKEN" $A/ -o /dev/null $B/
		exit 0
	END
	before=$(find . | sort)
}

nothing_left() {
	! pgrep -r R,S,D,T 'sbx-|bwrap|socat|strace' &>/dev/null &&
	    [ "$(find . ! -name ran | sort)" = "$before" ]
}

# traced SCRIPT STRACE-OPTION...: run it, and stop the sandbox that it may have named.
traced() {
	status=0
	timeout -s KILL 30 strace -Dfqqq "${@:2}" sh -c "$1" \
	    >"$T/output" 2>&1 3>&- || status=$?
	sbx-run -q --stop box
	output=$(<"$T/output")
}

# Prints "CALL:N", the Nth use of a call by one process, from a trace on stdin.
list_faults() {
	awk -F '[ (]+' -v stride=$STRIDE '$2 ~ /^[a-z]/ &&
	    ((n = ++count[$1, $2]) + length($2)) % stride == 0 { print $2 ":" n }' |
	    sort -uV
}

check_run() {
	[ ! -e breached ] || fail "$1: missing: $(<breached)" "$output"
	[[ $output != *unsandboxed* ]] || fail "$1: unsandboxed" "$output"
	[ "$(<~/.cache/tool/file)" = host ] || fail "$1: the cache changed"
	[[ $(received) != *other.test* ]] || fail "$1: a denied host was reached"
	[ "$status" != 137 ] || [ -n "$output" ] || fail "$1: it hung"
	[ -e ran ] || [ "$status" != 0 ] || fail "$1: it did not run, yet succeeded"
	wait_until nothing_left || fail "$1: something was left" "$(pgrep -a .)"
}

# fail_each_call SCRIPT
fail_each_call() {
	local fault faults refused=0 calls=${CALLS[*]/#/?}

	traced "$1" -o "$T/trace" -e "trace=${calls// /,}"
	assert_success
	assert_contains "$(received)" "X-Key: $REAL"
	check_run "with no fault"
	faults=$(list_faults <"$T/trace")
	for fault in $faults; do
		rm -f ran
		traced "$1" -o /dev/null -e "trace=${fault%:*}" \
		    -e "inject=${fault%:*}:error=ENOMEM:when=${fault#*:}"
		check_run "$fault"
		[ $status != 125 ] || refused=$((refused + 1))
	done
	echo "# $(wc -w <<<"$faults") faults, $refused refusals" >&3
	[ $refused -gt 0 ]
	# No fault has left state behind that stops a later run.
	traced "$1" -o /dev/null -e trace=none
	assert_success
}

RULES='--deny-read secret --secret TOKEN@allowed.test'

@test "a run with a secret, cache layers and a redacted file" {
	prepare
	fail_each_call "exec sbx-run $RULES sh attempt"
}

@test "a named sandbox: starting it, narrowing it and adding a compartment" {
	prepare
	mkdir ~/extra
	fail_each_call "sbx-run --name box --secret TOKEN@allowed.test true
	    sbx-run --name box $RULES sh attempt
	    sbx-run --name box -w ~/extra $RULES sh attempt"
}

@test "the Landlock back end" {
	need_landlock
	prepare
	fail_each_call "exec sbx-run --backend landlock --fail-if-unavailable \
	    $RULES sh attempt"
}
