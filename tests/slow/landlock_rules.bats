# The tests of rules and of the terminal again, on the Landlock back end.
# shellcheck disable=SC2016

load ../helpers
load ../harness/terminal
load landlock_again

@test "protected paths" {
	again protected
}

@test "rules on requests" {
	again requests
}

@test "the terminal" {
	again terminal
}

@test "lines that are typed ahead are left for the caller, beside a process that polls" {
	background python3 -c 'import select; select.select([], [], [])'
	run on_terminal 'send:a\nb\n\4' -- bash -c \
	    'while read -r x; do sbx-run --backend landlock sh -c "sleep 0.8; echo saw-$x"; done'
	assert_output_has $'saw-a\nsaw-b'
}
