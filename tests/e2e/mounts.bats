# shellcheck disable=SC2016
load ../helpers
load ../harness/held

teardown() {
	rm -rf /tmp/fixture
	common_teardown
}

@test "TMPDIR is private to the project, lasts, and has the same path outside" {
	temp=$(sbx-run sh -c 'echo kept >"$TMPDIR/file"; echo "$TMPDIR"')
	assert_file "$temp/file" kept
	assert_equal "$(stat -c '%a %u' "$temp")" "700 $EUID"
	assert_equal "$(sbx-run sh -c 'cat "$TMPDIR/file"')" kept
	cd "$OUTSIDE"
	run sbx-run cat "$temp/file"
	assert_failure
}

@test "a planted TMPDIR is refused" {
	temp=$(sbx-run printenv TMPDIR)
	rmdir "$temp"
	ln -s "$OUTSIDE" "$temp"
	run sbx-run touch ran
	assert_status 125
	assert_output_has "$temp"
	rm "$temp"
	need_real_root
	as_root install -d -m 777 -o 54321 "$temp"
	run sbx-run touch ran
	assert_status 125
	assert_output_has "belongs to user 54321"
	refute_exists ran
}

# bats test_tags=vm
@test "the host's /tmp is readable and stays unchanged, and losses are named" {
	mkdir /tmp/fixture
	echo host >/tmp/fixture/file
	run sbx-run sh -c 'cat /tmp/fixture/file; echo new >/tmp/fixture/file
	    echo mine >/tmp/left; cat /tmp/left'
	assert_success
	assert_equal "${lines[*]:0:2}" "host mine"
	assert_equal "${#lines[@]}" 3
	assert_contains "${lines[2]}" /tmp/left
	assert_contains "${lines[2]}" /tmp/fixture
	assert_file /tmp/fixture/file host
	refute_exists /tmp/left

	run sbx-run sh -c 'mkdir /tmp/empty /tmp/hsperfdata_me
	    touch /tmp/gone /tmp/hsperfdata_me/1; rm /tmp/gone'
	assert_output ""
}

@test "a working directory or a grant under /tmp is the host's own" {
	mkdir -p /tmp/fixture/{work,granted}
	cd /tmp/fixture/work
	run sbx-run -w ../granted touch here ../granted/there
	assert_output ""
	assert_exists here
	assert_exists ../granted/there
}

@test "a /tmp with mounts under it is read-only, and the run goes on" {
	mkdir /tmp/fixture
	add_mount -t tmpfs none /tmp/fixture
	touch /tmp/fixture/seen
	run sbx-run sh -c 'ls /tmp/fixture && touch /tmp/new'
	assert_failure
	assert_output_has seen
	common_teardown
}

@test "with / writable, protections and the kernel's trees still hold" {
	make_repo
	cd /
	run sbx-run --deny-write "$PROJECT/.git/config" sh -c 'touch "$OUTSIDE/file"
	    mv "$PROJECT" "$HOME/moved"; echo x >>"$PROJECT/.git/config"
	    grep -c "^[^ ]* /sys [^ ]* ro" /proc/mounts; echo /proc/[0-9]*
	    echo x >/dev/null && ls /dev | wc -l'
	assert_exists "$OUTSIDE/file"
	assert_output_has "Device or resource busy"
	assert_output_has "Read-only file system"
	assert_matches "${lines[-2]}" '^/proc/1 /proc/[0-9]+$'
	assert_equal "${lines[-1]}" 13
}

# bats test_tags=vm
@test "kernels without mount_setattr or Landlock keep the same boundary" {
	mkdir -p locked/mounted secret
	add_mount -t tmpfs none locked/mounted
	echo key >secret/key
	run without landlock,mount_setattr sbx-run --deny-write locked \
	    --deny-read secret sh -c 'cat secret/key
	    touch made locked/file locked/mounted/file "$OUTSIDE/file" secret/file'
	assert_failure
	refute_output_has $'key\n'
	assert_equal "$(find . "$OUTSIDE" -type f | sort | xargs)" "./made ./secret/key"
}

@test "a mount that the host makes mid-run is not writable inside" {
	mkdir "$OUTSIDE/later"
	as_root mount --make-rshared /
	hold 'touch "$OUTSIDE/later/file"'
	add_mount -t tmpfs none "$OUTSIDE/later"
	go
	assert_failure
	refute_exists "$OUTSIDE/later/file"
}

@test "Landlock is a second wall: a pipe on a read-only mount is shut" {
	[[ $(sbx-run --doctor) != *Landlock*[Nn]one* ]] || skip "no Landlock"
	mkfifo "$OUTSIDE/pipe" pipe
	sbx-run sh -c ': <>pipe'
	without landlock sbx-run sh -c ': <>"$OUTSIDE/pipe"'
	run sbx-run sh -c ': <>"$OUTSIDE/pipe"'
	assert_failure
}

# bats test_tags=vm
@test "root gains nothing from /proc, /sys or device nodes" {
	only_as_root
	need_real_root
	# Each change would leave things as they are, if it were allowed.
	run sbx-run -q sh -c 'exec 2>/dev/null
	    for file in /proc/sys/kernel/core_pattern /proc/sysrq-trigger \
		/proc/irq/default_smp_affinity /sys/kernel/mm/*/enabled; do
		[ -w $file ] && echo "writable $file"
	    done
	    for file in /proc/cpuinfo /dev/null /dev/zero /dev/stdin /sys/kernel; do
		chmod u+r $file && echo "changed $file"
	    done
	    for file in /proc/kmsg /proc/slabinfo /proc/kpageflags /etc/shadow; do
		head -c 0 $file && echo "opened $file"
	    done
	    mknod node c 1 3 && echo "made a device"
	    echo name >/proc/self/comm && grep -c . /proc/cpuinfo >/dev/null && echo fine
	' </dev/null
	assert_output fine
}

@test "only --allow-device passes a device through" {
	need_real_root
	as_root mknod -m 666 "$OUTSIDE/zero" c 1 5
	as_root mknod -m 666 zero c 1 5
	head -c 1 zero >/dev/null || skip "this file system allows no devices"
	for device in "$OUTSIDE/zero" zero; do
		run sbx-run head -c 1 "$device"
		assert_failure
		sbx-run --allow-device "$device" sh -c 'head -c 1 "$0" >"$0"' "$device"
	done
	run sbx-run test -e /dev/kmsg
	assert_failure
	sbx-run --allow-device /dev/kmsg test -c /dev/kmsg
}

@test "/dev/shm and new terminals work, and are the run's own" {
	run sbx-run /usr/bin/python3 -c 'import os
open("/dev/shm/private", "w").close()
print(os.ttyname(os.openpty()[1]))'
	assert_output /dev/pts/0
	refute_exists /dev/shm/private
}

@test "thousands of rules work within a small descriptor limit" {
	mkdir -p "$OUTSIDE"/{1..500}/inner
	printf '[filesystem]\n' >rules.ini
	printf 'denyRead = %s\n' "$OUTSIDE"/{1..499} >>rules.ini
	run bash -c 'ulimit -n 128; sbx-run -s rules.ini sh -c "echo $OUTSIDE/*/inner"'
	assert_output "$OUTSIDE/500/inner"
}

@test "a mount that the host makes during start-up is not writable inside" {
	mkdir "$OUTSIDE/later"
	mkfifo "$OUTSIDE/settings"
	as_root mount --make-rshared /
	as_root mount --make-shared "$(findmnt -no TARGET -T "$OUTSIDE")"
	background without landlock sbx-run -s "$OUTSIDE/settings" \
	    touch ran "$OUTSIDE/later/file"
	exec 5>"$OUTSIDE/settings"
	wait_until pgrep -f '^[^ ]*/sbx-run --[a-z-]*init'
	add_mount -t tmpfs none "$OUTSIDE/later"
	echo '{}' >&5
	exec 5>&-
	wait "$PID" || true
	assert_exists ran
	refute_exists "$OUTSIDE/later/file"
}

@test "what a command leaves in a private home cannot block a later run" {
	echo text >~/notes
	sbx-run --set filesystem.privateHome=true sh -c 'mkdir -p ~/notes/inner'
	run sbx-run --set filesystem.privateHome=true --allow-read ~/notes cat ~/notes
	assert_output text
}
