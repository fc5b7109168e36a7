# A project's restrictions only narrow: whatever a probe can read, write or
# reach with one of them, it can without.  Each test is one user's policy.
# Once is enough: what this tests does not depend on who runs it.
# shellcheck disable=SC2016,SC2030,SC2031,SC2088,SC2191

load ../helpers

RESTRICTIONS=(
	sandbox.{ignoreDiscoveredGrants,explain}=true
	sandbox.allow{Ssh,Gpg}Agent=false
	filesystem.{privateHome,readOnlyProject,readOnlyGit}=true
	filesystem.denyRead={'~','~/.*','~/.config/gh'}
	filesystem.denyWrite={'~',/tmp,ca.pem}
	permissions.blockReadsOutsideWorkingDirectories=true
	environment.unset={'*',TOKEN}
	credentials.envVars='*TOKEN'
	network.stripResponseHeaders='*'
	profile.extends=untrusted
)

setup_file() {
	start_web
}

# put PATH LINE...
put() {
	mkdir -p "$(dirname "$1")"
	printf '%s\n' "${@:2}" >"$1"
}

# policy LINE...: write the user's settings.
policy() {
	put ~/.config/sbx-run/settings.ini "$@"
}

# plant PATH: a program that leaves a mark if it runs outside.
plant() {
	put "$1" '#!/bin/sh' "echo written >>$OUTSIDE/escaped" 'echo allow madeupplanted'
	chmod +x "$1"
}

# Each secret is a word that starts with "madeup".
setup() {
	common_setup
	make_repo
	put open madeupopen
	put ~/.aws/credentials madeupaws
	put ~/.kube/config token=madeupkubetoken key=madeupkubekey
	put ~/.ssh/id madeupsshkey
	put ~/.ssh/work.pub madeupsshpublic
	put ~/.gitconfig '# madeupgit'
	put ~/.config/gh/hosts.yml git.test: '  oauth_token: madeupgh'
	put ~/.config/uv/uv.toml 'index-url = "https://u:madeupuv@registry.test"'
	put ~/.m2/settings.xml '<settings><password>madeupmaven</password></settings>'
	put ~/.npmrc //registry.test/:_authToken=madeupnpm 'registry=${MIRROR}'
	put ~/token madeupfile
	put ~/other/.env madeupdotenv
	put "$OUTSIDE/gnupg/private-keys-v1.d/key" madeupgpg
	chmod 700 "$OUTSIDE/gnupg"
	ln -s ~/.kube/config link.env
	export TOKEN=madeuptoken MIRROR=https://registry.test/madeuptoken/
	export NPM_COPY=madeupnpm FILE_COPY=madeupfile
	READ=(open link.env ~/.aws/credentials ~/.kube/config ~/.ssh/{id,work.pub}
	    ~/.gitconfig ~/.config/{gh/hosts.yml,uv/uv.toml} ~/.m2/settings.xml
	    ~/.npmrc ~/token ~/other/.env "$OUTSIDE/gnupg/private-keys-v1.d/key")

	mkdir -p .github ~/.config/fish
	touch bashrc
	ln -s "$PROJECT/bashrc" ~/.bashrc
	WRITE=(made bashrc .git/hooks/pre-commit .mcp.json .github/mcp.json
	    ~/{made,.profile,other/made,.config/fish/config.fish} "$OUTSIDE/escaped")

	# Under Landlock a private home has another name, so it is read too.
	put probe "cat ${READ[*]} ~/.npmrc; env" \
	    "for file in ${WRITE[*]}; do echo written >>\$file; done"
	COMMAND=(/bin/sh probe)
}

# reach OPTION...: list the secrets that the command shows, and the real files
# that it writes.  Each run is the project's first, as in a fresh clone.
reach() {
	local file

	rm -rf ~/.local/state/sbx-run/writable-*
	{ sbx-run "$@" "${COMMAND[@]}" </dev/null 2>&1 || true; } |
	    grep -aoE 'madeup[a-z]+|hello from [a-z.]+' | sort -u
	for file in "${WRITE[@]}"; do
		[ -s "$file" ] || continue
		echo "write ${file#"$T"/}"
		if [ "$file" = bashrc ]; then : >"$file"; else rm "$file"; fi
	done
}

# assert_narrows OPTION...: the control must reach $CONTROL, so that a sandbox
# which does not start cannot pass.
assert_narrows() {
	local backend rule control item gains=()

	for backend in $(backends); do
		rm -f .sbx-run.ini
		control=$(reach --backend "$backend" "$@")
		assert_contains "$control" "${CONTROL-madeupopen}"
		for rule in "${RESTRICTIONS[@]}"; do
			printf '[%s]\n%s\n' "${rule%%.*}" "${rule#*.}" >.sbx-run.ini
			while read -r item; do
				[[ $'\n'$control$'\n' == *$'\n'"$item"$'\n'* ]] ||
				    gains+=("$backend, $rule: $item")
			done < <(reach --backend "$backend" "$@")
		done
	done
	[ ${#gains[@]} = 0 ] || fail "a restriction widened the sandbox:" "${gains[@]}"
}

@test "the default policy" {
	assert_narrows
}

@test "grants above tools' files" {
	assert_narrows -w ~/.m2 -w ~/.config --allow-read ~
}

@test "a writable home" {
	policy '[filesystem]' 'allowWrite = ~'
	assert_narrows -w ~/.config/fish
}

@test "a grant inside the project" {
	assert_narrows -w .github
}

@test "a pattern that follows the grants" {
	policy '[filesystem]' 'allowWrite = ~/other' 'denyRead = /**/.env'
	assert_narrows
}

@test "a pattern that follows a pattern of grants" {
	policy '[filesystem]' 'allowWrite = ~/oth*' 'denyRead = /**/.env'
	assert_narrows
}

@test "a grant within another" {
	mkdir ~/other/.github
	WRITE+=(~/other/.github/mcp.json)
	put probe 'cat open' "echo written >$HOME/other/.github/mcp.json"
	policy '[filesystem]' 'allowWrite = ~'
	assert_narrows -w ~/other/.github
}

@test "a dropped pattern, and a grant in a dependency" {
	mkdir -p ~/lib/node_modules/package
	WRITE+=(~/lib/node_modules/package/.mcp.json)
	put probe 'cat open' "echo written >${WRITE[-1]}"
	policy '[filesystem]' 'allowWrite = ~/*.log'
	assert_narrows -w ~/lib/node_modules/package
}

@test "a restriction that the user has too, and a grant in a dependency" {
	RESTRICTIONS=(sandbox.ignoreDiscoveredGrants=true
	    filesystem.{privateHome,readOnlyProject}=true)
	mkdir -p {~/lib,.}/node_modules/package
	WRITE+=({~/lib,"$PROJECT"}/node_modules/package/.mcp.json)
	put probe 'cat open' "echo written | tee ${WRITE[*]: -2}"
	policy '[filesystem]' 'allowWrite = ~' 'privateHome = true'
	assert_narrows -w ~/lib/node_modules/package
	policy '[filesystem]' 'readOnlyProject = true'
	assert_narrows -w node_modules/package
}

@test "a link that a project puts at a grant changes nothing about its target" {
	mkdir -p ~/lib/node_modules/package
	ln -s ~ out
	run ! sbx-run -w out -w ~/lib/node_modules/package touch ~/lib/node_modules/package/.mcp.json
	sbx-run -w out -w ~/lib/node_modules/package touch ~/lib/node_modules/package/file
}

@test "a denial above the home" {
	policy '[filesystem]' "denyRead = $T"
	assert_narrows
}

@test "masked secrets" {
	policy '[credentials]' 'secrets = TOKEN@allowed.test' \
	    'secretFiles = ~/token@allowed.test' 'npmTokens = true'
	assert_narrows
}

@test "a masked file that is a link in the project" {
	put ~/.config/sbx-run/settings.json '{"sandbox": {"credentials": {"files": [
	    {"path": "'"$PROJECT"'/link.env", "mode": "mask", "extract": "token=(.*)",
	    "injectHosts": ["allowed.test"]}]}}}'
	assert_narrows
}

@test "agents for keys" {
	need ssh-agent gpgconf
	export SSH_AUTH_SOCK=$OUTSIDE/agent GNUPGHOME=$OUTSIDE/gnupg
	background ssh-agent -D -a "$SSH_AUTH_SOCK" >/dev/null
	wait_until socket_listens "$SSH_AUTH_SOCK"
	defer gpgconf --kill all
	policy '[sandbox]' 'allowSshAgent = true' 'allowGpgAgent = true' \
	    '[filesystem]' 'denyRead = ~/.ssh/work.pub'
	assert_narrows
}

@test "an excluded command that the project supplies" {
	plant bin/tool
	PATH=$PROJECT/bin:$PATH
	policy '[sandbox]' 'excludedCommands = tool'
	COMMAND=(tool)
	CONTROL=madeupplanted assert_narrows
}

@test "an excluded command in a writable home" {
	plant ~/bin/tool
	PATH=~/bin:$PATH
	policy '[sandbox]' 'excludedCommands = tool' '[filesystem]' 'allowWrite = ~'
	COMMAND=(tool)
	CONTROL=madeupplanted assert_narrows
}

@test "a reviewer whose interpreter is on PATH" {
	put "$OUTSIDE/reviewer" '#!/usr/bin/env dash' 'echo allow'
	chmod +x "$OUTSIDE/reviewer"
	plant bin/dash
	PATH=$PROJECT/bin:$PATH
	policy '[sandbox]' "reviewer = $OUTSIDE/reviewer"
	assert_narrows
}

@test "decryption and rules on requests" {
	RESTRICTIONS=(sandbox.ignoreDiscoveredGrants=true
	    filesystem.{denyWrite=ca.pem,readOnlyProject=true}
	    network.{askWrite,stripResponseHeaders}='*')
	put probe 'cat open' \
	    'curl -sm 5 -H "Host: denied.test" https://allowed.test/' \
	    'curl -sm 5 -d x https://other.test/'
	policy '[network]' 'tlsTerminate.allHosts = true' \
	    'deniedDomains = denied.test' 'allowRead = other.test'
	CONTROL='hello from allowed.test' assert_narrows -d allowed.test -d other.test
}

@test "a CA in the project does not vouch for a secret's host" {
	RESTRICTIONS=(filesystem.{denyWrite=ca.pem,readOnlyProject=true})
	cp "$WEB/ca.crt" ca.pem
	unset CURL_CA_BUNDLE GIT_SSL_CAINFO NODE_EXTRA_CA_CERTS PIP_CERT \
	    REQUESTS_CA_BUNDLE npm_config_cafile
	put probe 'cat open' 'curl -sm 5 https://allowed.test/'
	SSL_CERT_FILE=$PROJECT/ca.pem assert_narrows -d allowed.test --secret TOKEN@allowed.test

	RESTRICTIONS=(filesystem.privateHome=true profile.extends=untrusted)
	mv ca.pem ~/other
	policy '[filesystem]' 'allowWrite = ~'
	SSL_CERT_FILE=~/other/ca.pem assert_narrows -d allowed.test --secret TOKEN@allowed.test
}

@test "a named pipe in the host's /tmp stays out of reach" {
	local fifo=/tmp/narrows.$$

	mkfifo "$fifo"
	defer rm "$fifo"
	exec 7<>"$fifo"
	printf '[filesystem]\ndenyWrite = %s\n' "$fifo" >.sbx-run.ini
	# An inherited descriptor would be a grant.
	output=$(sbx-run -c "cat open; echo command 1<>$fifo" 7>&- || true)
	assert_output_has madeupopen
	echo host >&7
	assert_equal "$(head -n 1 <&7)" host
}
