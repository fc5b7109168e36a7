# Whatever the options, Landlock opens no more of the host than bubblewrap does.
# shellcheck disable=SC2016

load ../helpers
load ../e2e/paths

FILES=(.bashrc notes .ssh/{id_rsa,config,authorized_keys} .aws/credentials
	.cache/pip/file .cargo/bin/tool .config/git/config .local/bin/tool .npm/file
	.claude/{settings.json,.credentials.json} .codex/config.toml other/file
	other/.git/config project/{file,.env,.mcp.json,.git/hooks/pre-commit}
	project/sub/{file,key.pem,.vscode/tasks.json} ../outside/file)

setup() {
	common_setup
	need_landlock
}

# reach BACKEND OPTION...: list the files that a command could read or change,
# by their real paths.
reach() {
	local file

	for file in "${FILES[@]}"; do
		mkdir -p "$(dirname "$HOME/$file")"
		echo "#read $file" >"$HOME/$file"
		rm -f "$HOME/$file.new"
	done
	echo '{}' >~/.claude/settings.json
	sbx-run -q --backend "$@" sh -c 'for file; do
		grep "^#read" "$0/$file"; echo "#changed $file" >>"$0/$file"
		echo "#made $file" >"$0/$file.new"
	done 2>/dev/null; true' "$HOME" "${FILES[@]}"
	for file in "${FILES[@]}"; do
		grep -hsE '^#(changed|made)' "$HOME/$file"{,.new} || true
	done
}

agree() {
	reach bubblewrap "$@" >"$T/expected"
	reach landlock "$@" >"$T/actual"
	assert_contains "$(<"$T/actual")" '#read project/file'
	diff "$T/expected" "$T/actual"
}

@test "with each profile" {
	local profile

	make_repo
	for profile in untrusted readonly ci node python rust; do
		agree -p $profile
	done
}

@test "with rules that open and close paths" {
	make_repo
	agree
	agree -w ~
	agree -w ~/other --deny-read .env --deny-write '**/*.pem'
	agree --deny-read ~ --allow-read ~/notes
	agree --set permissions.blockReadsOutsideWorkingDirectories=true
	agree -p untrusted -w ~/other --allow-read ~/.ssh/config
	agree -p untrusted --deny-read .env
}

@test "a private home is writable, and lasts" {
	sbx-run --backend landlock -p untrusted -c 'echo kept >~/file'
	refute_exists ~/file
	run -0 sbx-run --backend landlock -p untrusted -c 'cat ~/file'
	assert_output kept
}
