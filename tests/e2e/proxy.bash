# Shared by the proxy's tests.

# Call it from setup_file.  The servers end with the file's namespaces.
start_proxy_servers() {
	export LOGS=$SCRATCH/logs
	mkdir "$LOGS"
	python3 -BS "$SRC/tests/e2e/proxy_servers.py" "$LOGS" 3>&- 4>&- \
	    >"$LOGS/output" 2>&1 &
	disown
	wait_until listening 7008
}

# shellcheck disable=SC2034
CLIENT=(python3 -BS "$SRC/tests/e2e/proxy_clients.py")

# client NAME [OPTION...]: run that client inside, with spare.test allowed.
client() {
	run sbx-run -d spare.test "${@:2}" -- "${CLIENT[@]}" "$1"
	assert_success
}

# paused NAME: wait for the client to pause there.  "rm NAME" resumes it.
paused() {
	wait_until test -e "$1"
}

socats() {
	pgrep -P "$PID" -x socat
}

worker() {
	pgrep -P "$PID" -x sbx-net
}

has_socats() {
	[ "$(socats | wc -l)" = "$1" ]
}

# descriptors [PID]: how many the monitor, or that process, has.
descriptors() {
	# The monitor opens one more for this late child.
	wait_until pgrep -P "$PID" -x sbx-group >/dev/null
	as_root ls "/proc/${1:-$PID}/fd" | wc -l
}

has_descriptors() {
	[ "$(descriptors "${2-}")" -le "$1" ]
}

is_asleep() {
	grep -q '^State:.S' "/proc/$PID/status" &&
	    grep -q '^State:.S' "/proc/$(worker)/status"
}
