# Changes to the private Linux machine that harness/world makes.  Each is
# undone when the test ends.

# put_etc PATH: write stdin to /etc/PATH, as root.
put_etc() {
	local top=/etc/${1%%/*}

	if [ -e "/etc/$1" ]; then
		defer as_root mv "/etc/$1.saved" "/etc/$1"
		as_root cp -p "/etc/$1" "/etc/$1.saved"
	elif [ -e "$top" ]; then
		defer as_root rm -f "/etc/$1"
	else
		defer as_root rm -rf "$top"
	fi
	# shellcheck disable=SC2016
	as_root sh -c 'mkdir -p "${0%/*}" && cat >"$0"' "/etc/$1"
}

# add_host ADDRESS NAME...: for the rest of the file.
add_host() {
	as_root tee -a /etc/hosts <<<"$*" >/dev/null
}

# add_mount ARG... TARGET: as mount(8).
add_mount() {
	as_root mount "$@"
	defer as_root umount -l "${!#}"
}

# replace_program PATH FILE: FILE takes the place of PATH.
replace_program() {
	add_mount --bind "$2" "$1"
}

# remove_program PATH: it no longer exists.
remove_program() {
	local path layer

	path=$(realpath "$1")
	layer=$(as_root mktemp -d /srv/test/layer.XXXXXX)
	as_root chmod 755 "$layer"
	as_root mknod "$layer/${path##*/}" c 0 0
	add_mount -t overlay -o "lowerdir=$layer:${path%/*}" layer "${path%/*}"
}

# listening PORT: whether a TCP server is ready there.
listening() {
	[ -n "$(ss -Hltn "sport = :$1")" ]
}

# socket_listens PATH: the same for a Unix socket.  "test -S" and "ss -l" are
# satisfied by one that is only bound.
socket_listens() {
	[ -n "$(ss -Hx state listening src "$1")" ]
}

only_as_root() {
	[ $EUID = 0 ] || skip "it is about root"
}

only_as_user() {
	[ $EUID != 0 ] || skip "it is about ordinary users"
}

has_landlock() {
	[ "$(python3 -S "$SRC/tests/e2e/landlock.py" abi)" -ge 2 ]
}

need_landlock() {
	has_landlock || skip "Landlock is older than Linux 5.19's"
}

# backends: the ones that this machine can run.
backends() {
	echo bubblewrap
	! has_landlock || echo landlock
}

# Under a user namespace there is one uid, and no device can be made.
need_real_root() {
	[ -n "$REAL_ROOT" ] || skip "the suite was not started by root"
}

# For servers that refuse to run as root.
as_ordinary_user() {
	if [ $EUID = 0 ]; then
		setpriv --reuid tester --regid tester --clear-groups "$@"
	else
		"$@"
	fi
}
