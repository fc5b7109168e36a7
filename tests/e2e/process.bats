# shellcheck disable=SC2016
load ../helpers

@test "a plain run prints nothing of ours" {
	make_repo
	run sbx-run true
	assert_success
	assert_output ""
}

# bats test_tags=vm
@test "arguments arrive byte for byte, and options end at the command" {
	local words=("" "a b" $'new\nline' $'\xff\x01' '$HOME' "*" --version -c)

	printf '<%s>' "${words[@]}" >expected
	sbx-run printf '<%s>' "${words[@]}" >actual
	cmp expected actual
	assert_equal "$(sbx-run -qc 'echo "${BASH_VERSION:+bash}"')" bash
	assert_equal "$(sbx-run -- echo -- x)" "-- x"
}

@test "the three streams stay separate and exact" {
	head -c 1000000 /dev/urandom >"$OUTSIDE/in"
	# shellcheck disable=SC2002
	cat "$OUTSIDE/in" | sbx-run tee /dev/stderr >"$OUTSIDE/out" 2>"$OUTSIDE/err"
	cmp "$OUTSIDE/in" "$OUTSIDE/out"
	cmp "$OUTSIDE/in" "$OUTSIDE/err"
	assert_equal "$(sbx-run sh -c '[ -e /dev/fd/0 ] || echo closed' <&-)" closed
}

@test "the status is the command's own, or says why it did not run" {
	for code in 0 1 42 125 255; do
		run sbx-run sh -c "exit $code"
		assert_status $code
		assert_output ""
	done
	run -127 sbx-run no-such-program
	assert_output "sbx-run: no-such-program: command not found"
	touch plain
	run -126 sbx-run ./plain
	assert_output_has "Permission denied"
}

@test "sbx-run dies of the signal that killed the command" {
	run /usr/bin/python3 -c 'import subprocess as s
for name in "TERM", "KILL", "SEGV", "PIPE":
    print(s.call(["sbx-run", "sh", "-c", f"kill -{name} $$"]), end=" ")'
	assert_output "-15 -9 -11 -13 "
}

@test "TERM, INT and HUP reach the command, whose trap decides the status" {
	local status

	for signal in TERM INT HUP USR1; do
		rm -f ready
		background env --default-signal sbx-run sh -c \
		    "trap 'exit 7' $signal; sleep 100 & : >ready; wait"
		wait_until test -e ready
		kill -$signal "$PID"
		wait "$PID" || status=$?
		assert_equal "$signal $status" "$signal 7"
	done
}

@test "the caller is told of the command's CPU time and memory" {
	for backend in $(backends); do
		python3 -c 'import resource as r, subprocess, sys
subprocess.check_call(sys.argv[1:])
used = r.getrusage(r.RUSAGE_CHILDREN)
assert used.ru_utime + used.ru_stime >= 0.1 and used.ru_maxrss > 60000, used' \
		    sbx-run --backend "$backend" python3 -c 'import time
big = b"x" * (64 << 20)
while time.process_time() < 0.11: pass'
	done
}

# bats test_tags=vm
@test "runs at the same time have process numbers of their own" {
	seq 8 | xargs -P 8 -I{} sbx-run sh -c 'echo {} >tmp.$$'
	assert_equal "$(sort tmp.* | xargs)" '1 2 3 4 5 6 7 8'
}

@test "ignored signals, the umask and limits are inherited, and no others" {
	local show='grep "^Sig[IB]" /proc/self/status; umask; ulimit -Sn'

	caller() {
		(umask 027 && ulimit -Sn 300 && trap '' HUP && "$@" sh -c "$show")
	}
	assert_equal "$(caller sbx-run)" "$(caller env)"
}

# bats test_tags=vm
@test "there are no capabilities and no new privileges" {
	run sbx-run grep -E '^(Cap|NoNew|Seccomp:)' /proc/self/status
	assert_equal "$(grep -c '^Cap.*0000000000000000$' <<<"$output")" 5
	assert_output_has $'NoNewPrivs:\t1'
	assert_output_has $'Seccomp:\t2'
	assert_equal "$(sbx-run id -u)" $EUID
}

# bats test_tags=vm
@test "when the command ends, so does everything that it started" {
	run sbx-run sh -c 'setsid sh -c "trap \"\" TERM HUP; : >ready; exec sleep 4242" &
	    until [ -e ready ]; do sleep 0.01; done'
	assert_success
	run pgrep -f "sleep 4242"
	assert_status 1
}

@test "the command cannot read, steer or kill the init" {
	run sbx-run sh -c 'kill -KILL 1; kill -STOP 1
	    readlink /proc/1/fd/0 || cat /proc/1/environ || cat /proc/1/mem || echo shut
	    ls /proc/self/fd >/dev/null && echo alive'
	assert_success
	assert_output_has $'shut\nalive'
}

@test "/dev/null can stand for a log file" {
	for backend in $(backends); do
		sbx-run --backend "$backend" sh -ec 'touch /dev/null; touch -d 2001-01-01 f; touch f'
		[ "$(date -r f +%Y)" != 2001 ]
		run -1 sbx-run --backend "$backend" chmod 666 /dev/null
		refute_output_has 'a mount is in the way'
	done
}

@test "a closed pipe ends either side at once" {
	assert_equal "$(sbx-run yes | head -n 1)" y
	sbx-run sh -c 'exec >&-; until [ -e seen ]; do sleep 0.01; done' |
	    { cat && touch seen; }
}

@test "a logger that ends by itself gets to finish" {
	for backend in $(backends); do
		sbx-run --backend "$backend" bash -c 'exec > >(: >"$0"; sleep 0.3; cat >"$0")
		    until [ -e "$0" ]; do sleep 0.01; done; echo last' "$backend"
		assert_file "$backend" last
	done
}

@test "the URL that a server on 0.0.0.0 prints leads to that server" {
	for backend in $(backends); do
		run -0 sbx-run --backend "$backend" python3 -c 'import http.server as s
import threading, urllib.request
server = s.ThreadingHTTPServer(("127.0.0.1", 0), s.SimpleHTTPRequestHandler)
threading.Thread(target=server.serve_forever, daemon=True).start()
urllib.request.urlopen(f"http://0.0.0.0:{server.server_port}/")'
	done
}

@test "each name of this machine leads to a server inside, through the proxy too" {
	local serve='import http.server as s, socket, subprocess, sys, threading
class Server(s.ThreadingHTTPServer): address_family = socket.AF_INET6
s.SimpleHTTPRequestHandler.log_message = lambda *_: None
server = Server(("::", 0), s.SimpleHTTPRequestHandler)
threading.Thread(target=server.serve_forever, daemon=True).start()
for host in sys.argv[1:]:
    subprocess.check_call(["curl", "-fsSg", f"http://{host}:{server.server_port}/f"])'

	echo -n . >f
	{ cat "$SRC/tests/harness/hosts"; echo "192.0.2.9 full.corp.test $HOSTNAME"
	    echo 203.0.113.30 app.localhost far.test; } >"$T/hosts"
	put_etc hosts <"$T/hosts"
	for backend in $(backends); do
		run -0 sbx-run --backend "$backend" python3 -c "$serve" \
		    '[::]' loopback.test "$HOSTNAME" full.corp.test
		assert_output ....
		run -1 sbx-run --backend "$backend" python3 -c "$serve" far.test
		assert_output_has 'denied connect to far.test'
		run -1 sbx-run --backend "$backend" --deny-domain full.corp.test \
		    python3 -c "$serve" full.corp.test
		assert_output_has 'denied connect to full.corp.test'
		run -0 sbx-run --backend "$backend" hostname -f
		assert_output "$(hostname -f)"
		run -0 sbx-run --backend "$backend" getent hosts loopback.test
		refute_output_has denied
	done
}

@test "--timeout sends TERM to every process, and gives 124" {
	run sbx-run --timeout 100 sh -c 'exit 3'
	assert_status 3
	run sbx-run --timeout 0.5 sh -c 'trap : TERM
	    setsid sh -c "trap \"echo child; exit\" TERM; sleep 100 & wait" &
	    wait; wait'
	assert_status 124
	assert_output_has "timed out after 0.5 s"
	assert_output_has child
	run sbx-run --timeout 0.1 sh -c 'kill -STOP $$'
	assert_status 124
	run sbx-run --no-sandbox --timeout 0.1 sh -c 'sleep 4243; :'
	assert_status 124
}

@test "mistakes on the command line are 125, name the cause, and run nothing" {
	while IFS='|' read -r options cause; do
		# shellcheck disable=SC2086
		run sbx-run $options touch ran </dev/null
		assert_status 125
		assert_output_has "$cause"
		refute_exists ran
	done <<-'EOF'
		--bogus|unknown option --bogus
		-Z|unknown option -Z
		--yes=1|takes no argument
		--deny-read=|needs PATH
		--relay fast|not one of auto
		--set oops|is not KEY=VALUE
		--keep-fd x|is not a descriptor
		--keep-fd 77|is not open
		--doctor|runs no command
		-c true|unexpected "touch"
		--review --discard|cannot be used with
		--review --no-sandbox|cannot be used with
		--backend seatbelt|cannot run here
		--timeout soon|soon
	EOF
	run sbx-run </dev/null
	assert_status 125
	assert_output_has usage
}

@test "--dry-run prints the arguments and mounts, and changes nothing" {
	mkdir secret
	run sbx-run --dry-run --deny-read secret -w new/ touch ran
	assert_success
	assert_matches "${lines[0]}" "^/usr/bin/bwrap .*--unshare-net"
	assert_matches "$output" "writable +$PROJECT"$'\n'
	assert_matches "$output" "hidden +$PROJECT/secret"$'\n'
	assert_equal "$(ls -A)" secret
}

@test "--help and the manual name every option" {
	run sbx-run --version
	assert_matches "$output" '^sbx-run [0-9]+\.[0-9]+\.[0-9]+$'
	manual=$(<"$SRC/man/sbx-run.1")
	options=$(sbx-run --help | sed -n 's/^ *\(-., \)\{0,1\}-\(-[a-z-]*\).*/\2/p')
	assert_contains "$options" -fail-if-unavailable
	for option in $options; do
		[[ $manual == *"Fl $option"* ]] || fail "not in the manual: -$option"
	done
}

@test "a signal that the caller ignores reaches a command that handles it" {
	background env --ignore-signal=HUP sbx-run /usr/bin/python3 -c '
import signal, sys, time
signal.signal(signal.SIGHUP, lambda *_: sys.exit(7))
open("ready", "w").close()
time.sleep(999)'
	wait_until test -e ready
	kill -HUP "$PID"
	wait_until gone "$PID"
	wait "$PID" || assert_equal $? 7
}
