#!/usr/bin/env bats
# The Landlock back end shares /dev/pts with the host, so the guard opens it.

load ../helpers

setup() {
	common_setup
	[ "$(python3 -S "$SRC/tests/e2e/landlock.py" abi)" -ge 2 ] ||
	    skip "Landlock is older than Linux 5.19's"
	touch .env
}

box() {
	as_container sbx-run --backend landlock "$@"
}

# in_new_session CODE: a program that runs it in a child which has no descriptor
# of a new terminal but its name, and that types a line there.
in_new_session() {
	printf '%s' "import fcntl, os, termios
master, slave = os.openpty()
name = os.ttyname(slave)
os.write(master, b'typed\n')
if os.fork() == 0:
    os.setsid(); os.close(master); os.close(slave)
    $1
    os._exit(0)
os._exit(os.wait()[1] != 0)"
}

# bats test_tags=vm
@test "a process in a new session opens a terminal that another inside has" {
	local code
	code=$(in_new_session 'os.write(1, os.read(os.open(name, os.O_RDWR), 9))')

	assert_equal "$(python3 -Sc "$code")" typed
	assert_equal "$(box python3 -Sc "$code")" typed
}

# bats test_tags=vm
@test "/dev/tty opens for reading although the project has a hidden file" {
	local code
	code=$(in_new_session 'fcntl.ioctl(os.open(name, os.O_RDWR), termios.TIOCSCTTY, 0)
    os.write(1, os.read(os.open("/dev/tty", os.O_RDONLY), 9))')

	assert_equal "$(python3 -Sc "$code")" typed
	assert_equal "$(box --deny-read .env python3 -Sc "$code")" typed
	run -1 box --deny-read .env setsid -w cat /dev/tty
	assert_output_has 'No such device or address'
}

# bats test_tags=vm
@test "the terminal of another run stays closed" {
	background sbx-run --backend landlock python3 -Sc 'import os, signal
with open("new", "w") as file: file.write(os.ttyname(os.openpty()[1]))
os.rename("new", "name"); signal.pause()'
	wait_until test -e name
	echo control >"$(<name)"
	run -1 box tee "$(<name)" </dev/null
	assert_output_has 'Permission denied'
}

@test "the command can give its own terminal to its group" {
	local code='import os; os.chown(os.ttyname(os.openpty()[1]), -1, os.getgid())'

	python3 -Sc "$code"
	box python3 -Sc "$code"
}
