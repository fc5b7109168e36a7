# Runs a file of tests/e2e again, where only the Landlock back end can start.

setup() {
	common_setup
	need_landlock
}

# again NAME: a file's servers stay, so a second such file needs a file of its own.
again() {
	put_etc sbx-run/settings.json <<<'{"sandbox": {"backend": "auto", "failIfUnavailable": true}}'
	mkdir "$T/scratch"
	SCRATCH=$T/scratch run as_container bats --filter-tags '!bubblewrap' \
	    "$SRC/tests/e2e/$1.bats"
	assert_success
}
