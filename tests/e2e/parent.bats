# Company proxies, against a real tinyproxy.
# Once is enough: what this tests does not depend on who runs it.

load ../helpers
load proxy

PARENT=http://me:s3cret-word@spare.test:3128

setup_file() {
	need tinyproxy
	start_web
	start_proxy_servers
	start_tinyproxy 203.0.113.20 3128 'BasicAuth me s3cret-word'
	start_tinyproxy 127.0.0.1 3129
}

start_tinyproxy() {
	printf '%s\n' "Listen $1" "Port $2" "LogFile \"$LOGS/$2\"" \
	    'LogLevel Connect' "${3-}" >"$LOGS/$2.conf"
	tinyproxy -c "$LOGS/$2.conf" 3>&- 4>&-
	wait_until listening "$2"
}

setup() {
	common_setup
	SEEN=$(cat "$LOGS"/312[89] | grep -c Request || true)
}

# assert_asked PORT LINE...: the parents have had just these requests.
assert_asked() {
	local port=$1

	shift
	assert_equal "$(cat "$LOGS"/312[89] | grep -c Request)" $((SEEN + $#))
	assert_equal "$(sed -n 's/.*Request ([^)]*): \(.*\) HTTP.*/\1/p' \
	    "$LOGS/$port" | tail -n $#)" "$(printf '%s\n' "$@")"
}

@test "allowed traffic goes through the caller's proxy, and denied never does" {
	HTTP_PROXY=$PARENT HTTPS_PROXY=${PARENT/-/%2D} \
	    run sbx-run -qd allowed.test -c '
	    curl -fs http://allowed.test/ http://allowed.test/ https://allowed.test/
	    curl -fs --noproxy "*" https://allowed.test/
	    curl -fs http://denied.test/ https://denied.test/'
	assert_output "$(yes 'hello from allowed.test' | head -n 4)"
	assert_asked 3128 'GET http://allowed.test/' 'GET http://allowed.test/' \
	    'CONNECT allowed.test:443' 'CONNECT allowed.test:443'
}

@test "git uses the sandbox's proxy where its own settings name the caller's" {
	make_repo
	publish_git . app
	git config --global http.proxy "$PARENT"
	git ls-remote https://git.test/app.git
	HTTPS_PROXY=$PARENT run -0 sbx-run -d git.test git ls-remote https://git.test/app.git
	assert_output_has refs/heads/main
	HTTPS_PROXY=$PARENT run ! sbx-run git ls-remote https://git.test/app.git
	assert_output_has '--allow-domain git.test'
}

@test "an allowed host that cannot be reached is named after a failure" {
	run ! sbx-run -d allowed.test curl -s https://allowed.test:1/
	assert_output "sbx-run: allowed.test:1 is allowed, but cannot be reached: Connection refused"
	run -0 sbx-run -d allowed.test -c 'curl -s https://allowed.test:1/ || true'
	assert_output ''
}

@test "a private home has the certificates that kept settings name, and no key" {
	local backend

	make_repo
	publish_git . corp
	mkdir ~/certs
	cat "$WEB/ca.crt" "$WEB/ca.key" | tee ~/certs/git.pem >~/certs/curl.pem
	unset SSL_CERT_FILE GIT_SSL_CAINFO
	git config --global http.sslCAInfo ~/certs/git.pem
	export CURL_CA_BUNDLE=~/certs/curl.pem
	for backend in $(backends); do
		run -0 sbx-run --backend "$backend" -p untrusted -d git.test -c "
		    git ls-remote https://git.test/corp.git &&
		    curl -fsS https://git.test/corp.git/HEAD && cat $HOME/certs/git.pem $CURL_CA_BUNDLE"
		refute_output_has 'PRIVATE KEY'
	done
	run ! sbx-run -p untrusted --deny-read ~/certs cat "$CURL_CA_BUNDLE"
}

@test "the command never sees the password" {
	# shellcheck disable=SC2016
	all_proxy=$PARENT run sbx-run -vd allowed.test,spare.test -c '
	    env; cat /proc/*/environ /proc/*/cmdline | tr -d "\0"
	    curl -si http://allowed.test/ http://spare.test:7003/
	    curl -sv https://spare.test:1/'
	assert_output_has "hello from allowed.test"
	refute_output_has s3cret
	refute_output_has "$(printf me:s3cret-word | base64)"
	refute_contains "$(<"$LOGS/web")" Authorization
}

@test "no answer that would quote the password is passed on" {
	local ask='curl -sX TRACE http://spare.test:7003/ -w "%{http_code}\n"
	    curl -s http://spare.test:7003/squid'

	HTTP_PROXY=$PARENT run sbx-run -qd spare.test -c "$ask"
	assert_output_has 501
	assert_output_has "HTTP_PROXY: it answered 503"
	refute_output_has quoted
	assert_asked 3128 'GET http://spare.test:7003/squid'
	HTTP_PROXY=http://127.0.0.1:3129 run sbx-run -d spare.test -c "$ask"
	assert_output_has $'200\nthe request, quoted'
}

@test "an upgrade goes through the parent in a tunnel" {
	HTTP_PROXY=$PARENT client upgrade
	assert_asked 3128 'CONNECT spare.test:7003' 'CONNECT spare.test:7003'
}

@test "NO_PROXY names the hosts that are dialled directly" {
	https_proxy=$PARENT NO_PROXY=.other.test run sbx-run -d '*.test' \
	    curl -fsS https://{other,allowed}.test/
	assert_success
	assert_asked 3128 'CONNECT allowed.test:443'
}

@test "parentProxy comes before the variables" {
	echo "{\"network\": {\"parentProxy\": {\"http\": \"$PARENT\",
	    \"noProxy\": \"203.0.113.0/24\"}}}" >s.json
	HTTPS_PROXY=http://spare.test:1 run sbx-run -s s.json -d '*' \
	    curl -fsS https://{allowed.test,203.0.113.10}/
	assert_success
	assert_asked 3128 'CONNECT allowed.test:443'
}

@test "httpProxyPort is the upstream, and the lists still apply" {
	run sbx-run --set network.httpProxyPort=3129 -d allowed.test \
	    curl -fs https://{allowed,unlisted}.test/
	assert_output_has "hello from allowed.test"
	assert_asked 3129 'CONNECT allowed.test:443'
}

@test "a SOCKS5 parent gets the name unresolved, and the login" {
	background socat TCP-LISTEN:1080,bind=127.0.0.1,fork TCP:spare.test:7007
	ALL_PROXY=socks5h://me:word@spare.test:7007 \
	    run sbx-run -d '*.allowed.test' curl -fsS http{,s}://far.allowed.test/
	assert_output "$(yes 'hello from far.allowed.test' | head -n 2)"
	assert_file "$LOGS/socks" "$(yes 'me:word far.allowed.test' | head -n 2)"
	refute_exists "$LOGS/resolver"

	wait_until listening 1080
	run sbx-run --set network.socksProxyPort=1080 -d allowed.test \
	    curl -fs https://allowed.test/
	assert_output_has "socksProxyPort: it wants a valid user name"
}

@test "a parent's interim answers are skipped, and its first bytes are kept" {
	printf 'HTTP/1.1 %b\r\n\r\n' '100 Continue' '103\r\nA: b' '200 OK\r\nC: d' \
	    '200 OK\r\nContent-Length: 6\r\n\r\ninside' >"$T/answer"
	background socat TCP-LISTEN:3131,bind=127.0.0.1 "SYSTEM:cat $T/answer -"
	wait_until listening 3131
	HTTPS_PROXY=http://127.0.0.1:3131 \
	    run sbx-run -d allowed.test curl -sSp http://allowed.test/
	assert_output inside
}

@test "a long URL reaches the parent whole" {
	local url

	url="http://allowed.test/?$(seq -s , 150)"
	HTTP_PROXY=$PARENT run sbx-run -d allowed.test curl -fsS "$url"
	assert_success
	assert_asked 3128 "GET $url"
}

@test "an address is still checked before a parent gets it" {
	ALL_PROXY=$PARENT run sbx-run -d '*' curl -s http://192.0.2.1/
	assert_output_has "an address of this machine"
	assert_asked 3128
}

@test "a parent that cannot be used is named, and never bypassed" {
	local url

	for url in http://spare.test:3128 http://me:s3cret@spare.test:1 \
	    https://me:s3cret@spare.test 'me:s3cret@:'; do
		HTTPS_PROXY=$url run sbx-run -d allowed.test \
		    curl -s https://allowed.test/
		assert_failure
		assert_output_has "through the proxy in HTTPS_PROXY: "
		refute_output_has s3cret
	done
	refute_served allowed.test

	run sbx-run --set network.parentProxy.https=ftp://me:s3cret@spare.test true
	assert_status 125
	refute_output_has s3cret
}

@test "another sbx-run is a parent like any other" {
	# shellcheck disable=SC2016
	background sbx-run -qd allowed.test --publish 3130 -c '
	    socat TCP-LISTEN:3130,fork "TCP:${HTTP_PROXY#*//}" &
	    until ss -Hltn | grep -q 3130; do sleep 0.02; done
	    touch ready; wait'
	wait_until test -e ready
	HTTP_PROXY=http://127.0.0.1:3130 NO_PROXY=localhost,127.0.0.1,::1 \
	    run sbx-run -d '*.test' curl -fs http{,s}://{allowed,other}.test/
	assert_equal "$(grep -c 'hello from allowed.test' <<<"$output")" 2
	assert_output_has "other.test:443 through the proxy in HTTP_PROXY: it answered 403"
	refute_served other.test
}
