# Real clients that know no proxy, and plain TCP under load.
# shellcheck disable=SC2016

load ../helpers
load ../e2e/tcp

setup_file() {
	# shellcheck disable=SC2119
	start_web
}

direct() {
	sbx-run "${NO_PROXY_VARIABLES[@]}" "$@"
}

@test "the proxy variables are really gone" {
	run direct -d allowed.test env
	refute_contains "${output,,}" proxy=
}

@test "Node's fetch" {
	need node
	run direct -d allowed.test node -e \
	    'fetch("https://allowed.test").then(r => r.text()).then(console.log)'
	assert_output 'hello from allowed.test'
}

@test "Java's HttpClient" {
	need java javac
	cat >Get.java <<-'EOF'
		import java.net.http.*;
		class Get {
			public static void main(String[] url) throws Exception {
				System.out.print(HttpClient.newHttpClient().send(
				    HttpRequest.newBuilder(java.net.URI.create(url[0])).build(),
				    HttpResponse.BodyHandlers.ofString()).body());
			}
		}
	EOF
	run direct -d allowed.test java -XX:TieredStopAtLevel=1 Get.java \
	    http://allowed.test/
	assert_output 'hello from allowed.test'
}

@test "a static Go program" {
	need go
	cat >get.go <<-'EOF'
		package main
		import ("io"; "net"; "os")
		func main() {
			c, err := net.Dial("tcp", "allowed.test:80")
			if err != nil { panic(err) }
			io.WriteString(c, "GET / HTTP/1.0\r\nHost: allowed.test\r\n\r\n")
			io.Copy(os.Stdout, c)
		}
	EOF
	CGO_ENABLED=0 go build get.go
	run direct -d allowed.test ./get
	assert_output_has 'hello from allowed.test'
	run without landlock sbx-run -d allowed.test ./get
	assert_output_has 'hello from allowed.test'
}

@test "git over OpenSSH" {
	need ssh /usr/sbin/sshd
	[ $EUID != 0 ] || need_real_root
	ssh-keygen -q -t ed25519 -N '' -f "$T/host"
	ssh-keygen -q -t ed25519 -N '' -f key
	as_root mkdir -p /run/sshd
	background /usr/sbin/sshd -D -e -f /dev/null -h "$T/host" \
	    -o ListenAddress=203.0.113.20:2222 -o StrictModes=no -o PidFile=none \
	    -o "AuthorizedKeysFile=$PWD/key.pub"
	make_repo "$OUTSIDE/repo"
	echo "[spare.test]:2222 $(<"$T/host.pub")" >known
	wait_until listening 2222
	export GIT_SSH_COMMAND="ssh -i $PWD/key -o UserKnownHostsFile=$PWD/known"
	run direct -d spare.test:2222 git clone -q \
	    "ssh://spare.test:2222$OUTSIDE/repo"
	assert_success
	assert_equal "$(git -C repo log --format=%s)" first
}

@test "psql to PostgreSQL, by name and on localhost" {
	local bin=(/usr/lib/postgresql/*/bin) data

	need psql "${bin[0]}/postgres"
	[ $EUID != 0 ] || need_real_root
	data=$(as_ordinary_user mktemp -d /var/tmp/postgres.XXXXXX)
	cd "$data"
	as_ordinary_user "${bin[0]}/initdb" -N -A trust -U db db >/dev/null
	echo 'host all all all trust' >>db/pg_hba.conf
	as_ordinary_user "${bin[0]}/pg_ctl" -s -D db -l log -w start \
	    -o "-F -k $data -h 203.0.113.20,127.0.0.1" 3>&- 4>&-
	defer as_ordinary_user "${bin[0]}/pg_ctl" -s -D "$data/db" -m immediate stop
	cd "$PROJECT"
	run direct -d spare.test:5432,localhost:5432 -c '
	    for host in spare.test localhost; do
		psql -At -h $host -U db postgres -c "select inet_server_addr()"
	    done'
	assert_lines 203.0.113.20 127.0.0.1
}

@test "a first-act connect succeeds 500 times of 500 under load" {
	local get='exec 5<>/dev/tcp/allowed.test/80' workers=()

	background sh -c 'while :; do :; done'
	for _ in 1 2 3 4; do
		for _ in {1..125}; do
			sbx-run --relay builtin -d allowed.test -c "$get" && echo
		done >>connected &
		workers+=($!)
	done
	wait "${workers[@]}"
	assert_equal "$(wc -l <connected)" 500
}

@test "5,000 connections started at once all work" {
	[ "$(ulimit -Hn)" -ge 12000 ] || skip "the descriptor limit is too low"
	background "${TCP[@]}" hold 203.0.113.20 7000
	wait_until listening 7000
	run direct -d spare.test "${TCP[@]}" burst spare.test 7000 5000
	assert_output 5000
}
