# What the host will later execute or trust stays as it is.

load ../helpers
load paths

add_submodule() {
	make_repo "$OUTSIDE/origin"
	git -c protocol.file.allow=always submodule -q add "$OUTSIDE/origin" "$1"
	git commit -qm submodule
}

# bats test_tags=vm
@test "git's hooks, config and pointers are read-only, existing or not" {
	make_repo
	expect -- -write:.git/{config,commondir,config.worktree,hooks/pre-commit} \
	    -move:.git{,/hooks,/config} +write:.git/{description,new}
	rm -r .git/hooks
	expect -- -write:.git/hooks/pre-commit
}

@test "so are core.hooksPath, included files and the targets of linked hooks" {
	make_repo
	files scripts/{check,other} conf/other
	ln -s ../../scripts/check .git/hooks/pre-push
	git config --global core.hooksPath .githooks
	git config include.path ../conf/one
	git config 'includeIf.onbranch:x.path' ../conf/absent
	printf '[include]\npath = one\npath = two\n' >conf/one
	printf '[core]\nhooksPath = "tools/my hooks"\n' >conf/two
	expect -- -write:{conf/{one,two,absent},'tools/my hooks/x',.githooks/x} \
	    -write:scripts/check +write:{conf,tools,scripts}/other -move:{conf,tools}
}

@test "so are those of submodules and worktrees" {
	make_repo
	add_submodule lib/sub
	make_repo embedded
	git submodule -q add ./embedded embedded
	git worktree add -q trees/w
	expect -- -write:{lib/sub,trees/w}/.git -move:{lib,lib/sub,trees,.git/modules} \
	    -write:{.git/modules/lib/sub,embedded/.git}/{config,commondir,hooks/x} \
	    -write:.git/worktrees/w/{commondir,gitdir,config.worktree} \
	    +write:{lib/sub,trees/w}/x
}

@test "so are those of a bare repository, an added one and an enclosing one" {
	git init -q --bare
	make_repo "$OUTSIDE"
	make_repo "$OUTSIDE/inner"
	expect -w "$OUTSIDE" -- -write:{.,"$OUTSIDE/.git"}/{config,hooks/x}
	assert_equal "$(sbx-run git rev-parse --is-bare-repository)" true
	cd "$OUTSIDE/inner"
	expect -w .. -- -write:{.,..}/.git/config
}

@test "editor and agent files are protected at the top, and ordinary below" {
	make_repo
	files .vscode/tasks.json sub/x
	expect -- -write:{.claude/x,.mcp.json,.vscode/{tasks.json,x},.idea/x} \
	    -move:.vscode +write:node_modules/p/{.vscode/x,.mcp.json} +write:.bashrc
	sbx-run -c 'git clone -q . fresh 2>&1 && rm -rf fresh'
	cd sub
	expect -w .. -- -write:{.,..}/{.claude/x,.mcp.json}
}

@test "a working directory under .claude/worktrees stays writable" {
	make_repo
	git worktree add -q .claude/worktrees/w
	mkdir .claude/worktrees/plain
	cd .claude/worktrees/w
	expect -- +write:x -write:{.claude/x,.git,../../x}
	cd ../plain
	expect -w "$PROJECT" -- +write:x -write:{.claude/x,../../x}
}

# bats test_tags=bubblewrap
@test "start-up files are protected when the home is writable" {
	files ~/.zshrc
	echo 'echo from profile' >~/.profile
	expect -w ~ -- "+write:$HOME"/{notes,.config/other/x} \
	    "-write:$HOME"/.{bashrc,bash_profile,profile,zshrc,gitconfig,ssh/config} \
	    "-write:$HOME"/.config/{autostart,systemd/user,git}/x \
	    "-write:$HOME/.claude/settings.json"
	run sbx-run -w ~ --set filesystem.guard=mounts bash -lc 'git config --global -l'
	assert_success
	assert_output 'from profile'
	assert_equal "$(cd && echo .[a-z]*)" '.cache .config .local .profile .zshrc'
	expect -w ~/.zshrc -- "+write:$HOME/.zshrc"
	expect -w ~/.config -- "-write:$HOME/.config/autostart/x"
}

@test "sbx-run, the settings in use and the --learn file are protected" {
	mkdir bin conf
	cp "$(command -v sbx-run)" bin/
	echo '{}' | tee conf/s.json >.sbx-run.json
	PATH=$PWD/bin:$PATH expect -s conf/s.json --learn learned.json -- \
	    -write:{conf/s.json,.sbx-run.json,learned.json} -move:{bin,bin/sbx-run,conf}
}

# bats test_tags=vm
@test "denyWrite holds for a missing path, and no parent can be swapped" {
	files a/b/keep hid/den/x file
	expect --deny-write a/b/keep --deny-write new/deep/x --deny-write file/x \
	    --deny-read hid/den/x -- -write:{a/b/keep,new/deep/x} \
	    -move:{a,a/b,new,new/deep,file,hid,hid/den} +write:{a/b,new/deep}/other
	assert_equal "$(find new | sort | xargs)" 'new new/deep new/deep/other'
	assert_equal "$(stat -c %a new/deep)" "$(stat -c %a a)"
}

@test "a protected link protects itself and its target: relative, chained, dangling" {
	files real/code/x real/secret up/x
	ln -s real/code .vscode
	ln -s hop .idea
	ln -s up/../real/idea hop
	ln -s nowhere/mcp .mcp.json
	ln -s loop loop
	ln -s real/secret .env
	expect --deny-read .env --deny-write loop -- \
	    -move:{.vscode,.idea,hop,up,.mcp.json,loop,.env,real} \
	    -write:{real/{code,idea}/x,nowhere/mcp} -read:{.env,real/secret} +write:real/x
}

@test "unprotect and allowGitConfig each lift one protection" {
	make_repo
	files .vscode/x
	ln -s .git/hooks .idea
	expect --set filesystem.unprotect=.vscode --set filesystem.unprotect=.idea -- \
	    +write:.vscode/x +move:.idea -write:{.claude/x,.git/config,.git/hooks/x}
	sbx-run --set filesystem.allowGitConfig=true -c \
	    'git config a.b c && ! touch .git/hooks/x'
	assert_equal "$(git config a.b)" c
}

@test "readOnlyGit closes the whole git directory" {
	make_repo
	expect --set filesystem.readOnlyGit=true -- -write:.git/{HEAD,new} +write:x
}

@test "a subdirectory opens the git directory, and not the rest of the tree" {
	make_repo
	files sub/x
	cd sub
	expect --deny-read ~ -- -write:../{x,.git/config} +write:../.git/x
	sbx-run -c 'git add x && git commit -qm x'
	assert_equal "$(git log -1 --format=%s)" x
}

@test "a forged .git opens nothing" {
	make_repo "$OUTSIDE/victim"
	local git=$OUTSIDE/victim/.git

	git -C "$git/.." worktree add -q "$OUTSIDE/tree"
	for target in "$git" "$git/worktrees/tree" own/worktrees/w; do
		mkdir -p own/worktrees/w
		echo "$PWD/.git" >own/worktrees/w/gitdir
		echo "$git" >own/worktrees/w/commondir
		echo "gitdir: $target" >.git
		expect -- "-write:$git"/{x,worktrees/tree/x}
	done
	rm .git
	ln -s "$git" .git
	expect -- "-write:$git/x"
	assert_contains "$stderr" 'does not name it in return'
}

@test "a hostile git config neither hangs us nor goes unread" {
	make_repo
	mkfifo fifo
	git config include.path ../fifo
	printf '[include]\npath = /dev/zero\npath = /proc/kmsg\npath = config\n' >>.git/config
	expect -- -move:fifo
	truncate -s 1G huge
	echo 'path = ../huge' >>.git/config
	run sbx-run touch ran
	assert_status 125
	assert_output_has "$PROJECT/huge: File too large"
	refute_exists ran
}

@test "a mode that an earlier command set lifts no protection" {
	only_as_user
	make_repo
	defer chmod 755 . .git
	chmod 555 . .git
	sbx-run -c 'chmod 755 . .git; mkdir .claude; echo x >.git/commondir; true'
	refute_exists .claude
	refute_exists .git/commondir
	chmod 0 .git
	run sbx-run true
	assert_status 125
	assert_output_has "$PROJECT/.git is closed (fix: chmod"
}

@test "nor does closing a working tree, or taking a bare repository apart" {
	make_repo
	git worktree add -q trees/w
	make_repo "$OUTSIDE/added"
	git init -q --bare "$OUTSIDE/bare"
	local grants=(-w "$OUTSIDE/added" -w "$OUTSIDE/bare")

	defer chmod 755 trees trees/w "$OUTSIDE/added"
	for step in 'chmod 0 '{trees,trees/w,'"$OUTSIDE/added"'} \
	    'mv "$OUTSIDE"/bare/HEAD{,~}'; do
		sbx-run "${grants[@]}" -c "$step"
		run sbx-run "${grants[@]}" -c 'chmod 755 trees trees/w "$OUTSIDE/added"
		    echo planted | tee trees/w/.git "$OUTSIDE"/{added/.git,bare}/hooks/x ok'
		chmod 755 trees trees/w "$OUTSIDE/added"
	done
	assert_equal "$(grep -rlx planted . "$OUTSIDE")" ./ok
}

@test "GIT_DIR and ZDOTDIR say where else to protect" {
	git init -q --bare ~/.dots
	mkdir ~/zsh
	cd ~
	GIT_DIR=~/.dots ZDOTDIR=~/zsh expect -- +write:{.dots,zsh}/x \
	    -write:{.dots/{config,hooks/x},zsh/.zshrc,.bashrc.d/x}
}

@test "ssh accepts root's included files, and git its system config" {
	need ssh
	put_etc ssh/ssh_config <<<'Include /etc/ssh/ssh_config.d/*.conf'
	put_etc ssh/ssh_config.d/test.conf <<<'Include nested'
	put_etc ssh/nested <<<'User from-nested'
	put_etc gitconfig <<<$'[a]\nb = c'
	run sbx-run -c 'ssh -G allowed.test 2>&1; git config a.b'
	assert_success
	assert_output_has 'user from-nested'
	assert_equal "${lines[-1]}" c
}

@test "everyday git works in a repository, a worktree and a submodule" {
	make_repo
	add_submodule sub
	git worktree add -q "$OUTSIDE/tree"
	for dir in . "$OUTSIDE/tree" sub; do
		cd "$PROJECT" && cd "$dir"
		run sbx-run --deny-write 'odd name/x' -c 'set -e
		    echo 1 >a; git add -A; git commit -qm a
		    echo 2 >b; git stash -qu; test ! -e b
		    echo 3 >c; git clean -qfd; test ! -e c
		    git status --porcelain; git show --format= --name-only'
		assert_success
		assert_output a
	done
}

@test "placeholders do not change how git sees a submodule or a bare repository" {
	make_repo
	add_submodule sub
	files sub/new
	git init -q --bare "$OUTSIDE/bare"
	local ask='git status --porcelain; git -C sub rev-parse --show-toplevel
	    git submodule status; git gc -q; git worktree list
	    git push -q "$OUTSIDE/bare" main; git -C "$OUTSIDE/bare" worktree list'

	run sbx-run -w "$OUTSIDE/bare" -c "$ask"
	assert_output "$(bash -c "$ask" 2>&1)"
	# It always rewrites the submodule's config.
	sbx-run --set filesystem.allowGitConfig=true git submodule update
}

@test "git init works where there is no repository" {
	sbx-run -c 'git init -q && echo 1 >a && git add -A && git commit -qm a'
	assert_equal "$(git ls-files)" a
}
