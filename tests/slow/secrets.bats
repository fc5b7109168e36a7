# Real clients through the proxy's TLS, with no setting of their own.
# shellcheck disable=SC2016,SC2154
# Once is enough: what this tests does not depend on who runs it.
load ../helpers
load ../e2e/secrets

# admitted SCRIPT [OPTION...]: it prints "welcome", with the proxy variables and
# without them.
admitted() {
	export URL=$A/private
	with_secret "$1; unset {http,https,all}_proxy {HTTP,HTTPS,ALL}_PROXY; $1" "${@:2}"
	assert_equal "$output" $'welcome\nwelcome' || fail "$stderr"
}

@test "Python trusts the CA, under its strictest checks" {
	cat >get.py <<-'EOF'
		import os, ssl, urllib.request as r
		c = ssl.create_default_context()
		c.verify_flags |= ssl.VERIFY_X509_STRICT
		h = {"Authorization": "Bearer " + os.environ["TOKEN"]}
		print(r.urlopen(r.Request(os.environ["URL"], headers=h), context=c).read().decode(), end="")
	EOF
	admitted 'python3 get.py'
}

@test "Node trusts the CA" {
	need node
	cat >get.js <<-'EOF'
		fetch(process.env.URL, {headers: {authorization: "Bearer " + process.env.TOKEN}})
		    .then(r => r.text()).then(t => process.stdout.write(t))
	EOF
	admitted 'node get.js'
}

@test "Go trusts the CA" {
	need go
	cat >get.go <<-'EOF'
		package main
		import ("io"; "net/http"; "os")
		func main() {
			q, _ := http.NewRequest("GET", os.Getenv("URL"), nil)
			q.SetBasicAuth("me", os.Getenv("TOKEN"))
			r, err := http.DefaultClient.Do(q)
			if err != nil { panic(err) }
			io.Copy(os.Stdout, r.Body)
		}
	EOF
	go build get.go
	admitted ./get
}

@test "Java trusts the CA" {
	need java
	cat >Get.java <<-'EOF'
		import java.net.*;
		import java.net.http.*;
		class Get {
			public static void main(String[] a) throws Exception {
				System.out.print(HttpClient.newHttpClient().send(
				    HttpRequest.newBuilder(URI.create(System.getenv("URL")))
					.header("Authorization", "Bearer " + System.getenv("TOKEN")).build(),
				    HttpResponse.BodyHandlers.ofString()).body());
			}
		}
	EOF
	admitted 'java Get.java'
}

@test "git trusts the CA" {
	make_repo
	publish_git . both
	admitted 'git push -q https://me:$TOKEN@allowed.test:8443/git/both.git main && echo welcome'
}

@test "pip trusts the CA" {
	python3 -m pip --version || skip "pip is not installed"
	mkdir -p "$WEB/root/npm/simple" tiny-1.dist-info
	printf 'Metadata-Version: 2.1\nName: tiny\nVersion: 1\n' >tiny-1.dist-info/METADATA
	echo 'Wheel-Version: 1.0' >tiny-1.dist-info/WHEEL
	python3 -m zipfile -c "$WEB/root/npm/tiny-1-py3-none-any.whl" tiny-1.dist-info
	admitted 'python3 -m pip -q --no-cache-dir --disable-pip-version-check download -d $(mktemp -d) \
	    https://me:$TOKEN@allowed.test:8443/npm/tiny-1-py3-none-any.whl && echo welcome'
}

@test "cargo trusts the CA" {
	need cargo
	make_repo tiny
	printf '[package]\nname = "tiny"\nversion = "1.0.0"\n[lib]\npath = "l.rs"\n' >tiny/Cargo.toml
	touch tiny/l.rs l.rs
	git -C tiny add .
	git -C tiny commit -q -m crate
	publish_git tiny crate
	sed s/tiny/app/ tiny/Cargo.toml >Cargo.toml
	printf '[dependencies]\ntiny = { git = "%s" }\n' "$A/git/crate.git" >>Cargo.toml
	admitted 'CARGO_HOME=$(mktemp -d) cargo -q fetch && echo welcome'
	assert_contains "$(received)" 'POST /git/crate.git/git-upload-pack'
}

@test "npm installs and audits with the tokens of ~/.npmrc, and cannot publish" {
	need npm
	local registry=//registry.test:8443/npm/
	local options=(-d registry.test -p node -p github -p download-only)

	mkdir -p "$OUTSIDE/tiny" "$WEB/root/npm/@scope"
	echo '{"name": "@scope/tiny", "version": "1.0.0"}' >"$OUTSIDE/tiny/package.json"
	publish_npm "$OUTSIDE/tiny"
	echo '{"name": "app", "version": "1.0.0"}' >package.json
	printf '%s\n' "registry=https:$registry" "$registry:_authToken=$REAL" >~/.npmrc
	unset TOKEN npm_config_cafile
	export npm_config_fetch_retries=0 npm_config_update_notifier=false
	run sbx-run "${options[@]}" npm install @scope/tiny
	assert_output_has E401
	run sbx-run "${options[@]}" --npm-tokens -c \
	    'cat ~/.npmrc; npm install @scope/tiny && npm audit && ! npm publish'
	assert_success
	assert_exists node_modules/@scope/tiny
	assert_output_has 'found 0 vulnerabilities'
	assert_output_has "denied request PUT https:${registry}app"
	refute_output_has "$REAL"

	printf '%s\n' "registry=https:$registry" "$registry:username=me" \
	    "$registry:_password=\"$(printf %s "$REAL" | base64)\"" >~/.npmrc
	run sbx-run -d registry.test --npm-tokens -c \
	    'unset {http,https,all}_proxy {HTTP,HTTPS,ALL}_PROXY; npm publish'
	assert_success
	assert_contains "$(received)" 'PUT /npm/app'
}

@test "npm logs in from a file that a variable names, by a reference or a stand-in" {
	need npm
	local registry=//registry.test:8443/npm/ view=(-d registry.test npm view named version)

	mkdir "$T/named"
	echo '{"name": "named", "version": "1.0.0"}' >"$T/named/package.json"
	publish_npm "$T/named"
	export NPM_CONFIG_USERCONFIG=$OUTSIDE/npmrc
	printf '%s\n' "registry=https:$registry" "$registry:_authToken=\${NODE_AUTH_TOKEN}" \
	    update-notifier=false fetch-retries=0 >"$OUTSIDE/npmrc"
	NODE_AUTH_TOKEN=$REAL run -0 sbx-run "${view[@]}"
	assert_output 1.0.0

	npm config set "$registry:_authToken" "$REAL"
	sbx-run --clean
	run -1 sbx-run "${view[@]}"
	assert_output_has E401
	run -0 sbx-run --allow-read "$OUTSIDE/npmrc" "${view[@]}"
	unset npm_config_cafile
	for profile in default untrusted; do
		run -0 sbx-run -p $profile --npm-tokens -d registry.test -c \
		    "cat $OUTSIDE/npmrc; npm view named version"
		refute_output_has "$REAL"
	done
}

@test "a gibibyte passes in bounded memory, beside many other connections" {
	truncate -s 1G "$WEB/root/large"
	background sbx-run --secret TOKEN@allowed.test -c "
	    curl -sZ --parallel-max 60 -u me:\$TOKEN '$A/private?[1-300]' 2>/dev/null | grep -c welcome >count &
	    curl -s https://allowed.test/large | wc -c >size; wait; touch ended; sleep inf"
	TEST_PATIENCE=120 wait_until test -e ended
	assert_file size $((1 << 30))
	assert_file count 300
	peak=$(awk '/VmHWM/ { print $2 }' "/proc/$(pgrep -P "$PID" -x sbx-net)/status")
	((peak < 65536)) || fail "the worker grew to $peak KiB"
}
