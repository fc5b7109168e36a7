# A cache that the host clears is cleared in the layer too, and nothing else is.
load ../helpers

setup() {
	common_setup
	mkdir -p ~/.cache/tool/sub ~/.npm
	echo old | tee ~/.cache/tool/{index,other,sub/file} ~/.npm/index >/dev/null
}

# shows EXPECTED: each file of ~/.cache/tool and its text, as a command sees them.
shows() {
	run -0 sbx-run -c 'cd ~/.cache; grep -r . tool | sort | xargs'
	assert_output "$1"
}

@test "a command's files stay, whatever the host does beside them or to them" {
	sbx-run -c 'cd ~/.cache/tool; echo layer >index; mv other mine
	    mkdir temp; echo layer >temp/own; mv temp made; mv sub renamed'
	echo host | tee ~/.cache/tool/{index,new}
	mkdir ~/.cache/tool/made
	ln ~/.cache/tool/other "$OUTSIDE"
	chmod -R go-r ~/.cache/tool
	for _ in 1 2; do
		shows "$(echo tool/{index:layer,made/own:layer,mine:old,new:host,renamed/file:old})"
	done
}

@test "a directory that the host deletes or replaces takes the layer's part along" {
	local fill='echo layer | tee ~/.cache/tool/own ~/.npm/own ~/.cache/kept'

	sbx-run -c "$fill"
	rm -r ~/.cache/tool ~/.npm
	mkdir ~/.cache/tool ~/.npm
	echo host >~/.cache/tool/new
	shows tool/new:host
	sbx-run test ! -e ~/.npm/own
	sbx-run -c "$fill"
	rm -r ~/.cache/tool
	sbx-run test ! -e ~/.cache/tool -a -e ~/.npm/own -a -e ~/.cache/kept
}

@test "a directory that the layer had first is kept when the host makes one too" {
	sbx-run -c 'mkdir ~/.cache/tool/both; echo layer >~/.cache/tool/both/own'
	rm -r ~/.cache/tool/{index,other,sub}
	mkdir ~/.cache/tool/both
	echo host >~/.cache/tool/both/new
	shows "tool/both/new:host tool/both/own:layer"
	echo newer >~/.cache/tool/both/new
	touch ~/.cache/tool/both
	shows "tool/both/new:newer tool/both/own:layer"
}

@test "a layer that a sandbox uses is left alone until that ends" {
	mkfifo go
	background sbx-run -c 'cd ~/.cache/tool; echo layer >index
	    touch "$PROJECT/ready"; cat "$PROJECT/go" index' >"$T/out"
	wait_until test -e ready
	rm -r ~/.cache/tool
	sbx-run true
	: >go
	wait "$PID"
	assert_file "$T/out" layer
	sbx-run test ! -e ~/.cache/tool
}

@test "a link in a layer leads the comparison to nothing outside" {
	mkdir "$OUTSIDE/sub"
	echo kept | tee "$OUTSIDE"/{index,sub/file}
	sbx-run -c "rm -r ~/.cache/tool; ln -s $OUTSIDE ~/.cache/tool"
	rm -r ~/.cache/tool/sub
	sbx-run test -L ~/.cache/tool
	assert_equal "$(cat "$OUTSIDE"/{index,sub/file} | xargs)" "kept kept"
}

@test "a directory that the layer had first is kept if the host makes one during a run" {
	sbx-run -c 'mkdir ~/.cache/new; echo layer >~/.cache/new/own'
	mkfifo go
	background sbx-run -c 'touch ready; cat go ~/.cache/new/own'
	wait_until test -e ready
	mkdir ~/.cache/new
	: >go
	wait "$PID"
	sbx-run test -e ~/.cache/new/own
}

@test "a deletion by an overlapping run leaves no entry behind" {
	sbx-run -c 'mkdir ~/.cache/new; touch ~/.cache/new/own'
	mkfifo go
	background sbx-run -c 'touch ready; cat go'
	wait_until test -e ready
	sbx-run rm ~/.cache/{new/own,tool/index}
	: >go
	wait "$PID"
	sbx-run -c 'rmdir ~/.cache/new && test ! -e ~/.cache/tool/index'
}

@test "an environment never shows two versions of a package" {
	local dir record

	sbx-run -c 'mkdir -p ~/.cache/tool/env/envs; touch ~/.cache/tool/env/envs/mine'
	for record in lib/python3.11/site-packages/dep-%s.dist-info conda-meta/a-dep-%s-0.json; do
		dir=~/.cache/tool/env/${record%/*} record=${record##*/}
		mkdir -p "$dir"
		touch ~/.cache/tool/env/pyvenv.cfg
		touch "$dir/${record/\%s/1}"
		sbx-run mv "$dir/${record/\%s/1}" "$dir/${record/\%s/2}"
		touch "$dir/other-${record/\%s/1}"
		assert_equal "$(sbx-run ls "$dir" | xargs)" "${record/\%s/2} other-${record/\%s/1}"
		rm "$dir/${record/\%s/1}"
		touch "$dir/${record/\%s/3}"
		assert_equal "$(sbx-run ls "$dir")" "$(ls "$dir")"
	done
	sbx-run test -e ~/.cache/tool/env/envs/mine
}
