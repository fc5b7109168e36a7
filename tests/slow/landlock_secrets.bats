# The tests of secrets again, on the Landlock back end.

load ../helpers
load landlock_again

@test "secrets" {
	again secrets
}
