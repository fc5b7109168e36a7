# What the host changes in a cache wins over the layer's older copy.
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

@test "a file that the host changes, adds or deletes later is the host's again" {
	sbx-run -c 'cd ~/.cache/tool; echo layer | tee index other both own; rm -r sub'
	echo host | tee ~/.cache/tool/{index,both,sub/new}
	rm ~/.cache/tool/other
	shows "$(echo tool/{both:host,index:host,own:layer,sub/file:old,sub/new:host})"
	assert_equal "$(echo ~/.cache/tool/*)" "$(echo ~/.cache/tool/{both,index,sub})"
}

@test "what the layer wrote after the host stays" {
	sbx-run true
	mkdir ~/.cache/tool/sub/late
	sbx-run touch ~/.cache/tool/{other,sub/late/own}
	echo host >~/.cache/tool/index
	sbx-run test -e ~/.cache/tool/sub/late/own
	sbx-run -c 'cd ~/.cache/tool; echo layer | tee index own; rm -r sub other'
	echo host >~/.cache/tool/new
	shows "tool/index:layer tool/new:host tool/own:layer"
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

@test "a start looks deep only after a change near the top, or an hour" {
	local file=~/.npm/a/b/c/d/index

	mkdir -p "${file%/*}"
	echo old >$file
	sbx-run -c "echo layer >$file"
	sbx-run true
	echo host >$file
	assert_equal "$(sbx-run cat $file)" layer
	touch -d '2 hours ago' ~/.local/state/sbx-run/caches-v1/*/*/compared
	assert_equal "$(sbx-run cat $file)" host
	sbx-run -c "echo layer >$file"
	echo newer >$file
	touch ~/.npm/a/b
	assert_equal "$(sbx-run cat $file)" newer
}

@test "a layer that a sandbox uses is left alone until that ends" {
	mkfifo go
	background sbx-run -c 'echo layer >~/.npm/index; touch ready; cat go ~/.npm/index' >"$T/out"
	wait_until test -e ready
	echo host >~/.npm/index
	sbx-run true
	: >go
	wait "$PID"
	assert_equal "$(<"$T/out") $(sbx-run cat ~/.npm/index)" "layer host"
}

@test "a link in a layer leads the comparison to nothing outside" {
	mkdir "$OUTSIDE/sub"
	echo kept | tee "$OUTSIDE"/{index,sub/file}
	sbx-run -c "rm -r ~/.cache/tool; ln -s $OUTSIDE ~/.cache/tool"
	echo host | tee ~/.cache/tool/{index,other,new,sub/file}
	shows "$(echo tool/{index,new,other,sub/file}:host)"
	assert_equal "$(cat "$OUTSIDE"/{index,sub/file} | xargs)" "kept kept"
}
