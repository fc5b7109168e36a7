# The tests of git again, with a newer git and git-lfs than Debian's.
# Once is enough: those files run as root with Debian's.
load ../helpers

NEWER=/opt/sbx-run-tests/git/bin

again() {
	[ -x $NEWER/git-lfs ] || skip ".ci/run has not installed git in $NEWER"
	mkdir "$T/bin" "$T/scratch"
	ln -s $NEWER/git $NEWER/git-lfs "$T/bin"
	PATH=$T/bin:$PATH SCRATCH=$T/scratch run bats "$SRC/tests/$1.bats"
	assert_success
}

@test "everyday git works with the newer one" {
	again e2e/git
}

@test "so do changes to protected files" {
	again e2e/git_held
}

@test "references can be moved to a reftable, and back" {
	[ -x $NEWER/git ] || skip ".ci/run has not installed git in $NEWER"
	make_repo
	git commit -q --allow-empty -m one
	for format in reftable files; do
		sbx-run $NEWER/git refs migrate --ref-format=$format
		assert_equal "$($NEWER/git rev-parse --show-ref-format)" $format
		assert_equal "$($NEWER/git log -1 --format=%s)" one
	done
}

@test "so do the less common commands" {
	again slow/git_commands
}
