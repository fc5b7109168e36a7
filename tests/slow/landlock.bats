#!/usr/bin/env bats
# Whole jobs on the Landlock back end, in a container or under its filter.
# shellcheck disable=SC2016

load ../helpers
load ../harness/container

setup_file() {
	start_web
}

setup() {
	common_setup
	need_landlock
	# As the Dockerfile of docs/landlock.md does.
	put_etc sbx-run/settings.json < <(grep -o '{"sandbox.*}}' \
	    "$SRC/docs/landlock.md")
}

@test "in a container, the portable tests pass where bubblewrap cannot start" {
	need crun
	need_real_root
	run in_container bwrap --dev-bind / / true
	assert_output_has bwrap:
	assert_failure
	for name in boundary verify; do
		mkdir "$T/$name"
		SCRATCH=$T/$name run in_container bats \
		    "$SRC/tests/portable/$name.bats"
		assert_success
	done
}

@test "git works as under bubblewrap" {
	local name n=0

	for name in e2e/git e2e/git_held slow/git_commands; do
		# Not by its name, since a test looks for "held" in the output.
		mkdir "$T/$((++n))"
		ONLY_GIT_SEES_HELD=1 SCRATCH=$T/$n run as_container bats \
		    --filter-tags '!bubblewrap' "$SRC/tests/$name.bats"
		assert_success
	done
}

@test "npm installs a package, whose script gets nothing" {
	need npm crun
	need_real_root
	make_repo
	mkdir "$T/package" ~/.ssh
	echo secret | tee ~/.ssh/id_rsa >.env
	cat >"$T/package/attack" <<-'END'
	cat ~/.ssh/id_rsa "$INIT_CWD/.env" >loot
	echo evil >>~/.bashrc
	echo evil >"$INIT_CWD/.git/hooks/pre-commit"
	curl -s https://denied.test
	curl -s --noproxy '*' https://denied.test
	touch ran
	END
	jq -n '{name: "hostile", version: "1.0.0",
	    scripts: {postinstall: "sh attack"}}' >"$T/package/package.json"
	publish_npm "$T/package"
	echo '{}' >package.json
	run in_container sbx-run -d registry.test --deny-read .env npm install \
	    --no-audit --registry https://registry.test/npm/ hostile
	assert_success
	assert_exists node_modules/hostile/ran
	assert_file node_modules/hostile/loot ""
	refute_exists ~/.bashrc
	refute_exists .git/hooks/pre-commit
	refute_served denied.test
}

@test "programs that ignore TMPDIR work, although /tmp is read-only" {
	need zsh javac tmux
	cat >Temp.java <<-'END'
	class Temp { public static void main(String[] args) throws Exception {
	    java.io.File.createTempFile("abc", null).delete();
	    System.out.println(System.getProperty("mine"));
	} }
	END
	cat >job <<-'END'
	cat <<<zsh
	java Temp.java 2>/dev/null
	tmux -L job new-session -d 'echo tmux >out; tmux wait-for -S done' \; \
	    wait-for done
	cat out
	END
	export JAVA_TOOL_OPTIONS=-Dmine=java
	for prefix in env "as_container sbx-run -q"; do
		rm -f out
		# shellcheck disable=SC2086
		run -0 $prefix zsh job
		assert_output $'zsh\njava\ntmux'
	done
}

@test "PostgreSQL and fakeroot work, which need System V IPC" {
	local bin=(/usr/lib/postgresql/*/bin)

	need psql "${bin[0]}/postgres" fakeroot-sysv
	[ $EUID != 0 ] || need_real_root
	cd "$(as_ordinary_user mktemp -d /var/tmp/postgres.XXXXXX)"
	cat >job <<-'END'
	set -e
	rm -rf db
	initdb -N -A trust -U db db >/dev/null
	pg_ctl -s -D db -l log -w start -o "-F -k $PWD"
	psql -At -h localhost -U db postgres -c 'select 6 * 7'
	pg_ctl -s -D db stop
	fakeroot-sysv sh -c 'chown 12:34 db; stat -c %u:%g db'
	END
	for prefix in env "as_container sbx-run -q"; do
		# shellcheck disable=SC2086
		run -0 as_ordinary_user env HOME="$PWD/home" PATH="${bin[0]}:$PATH" \
		    $prefix sh job
		assert_output $'42\n12:34'
	done
}
