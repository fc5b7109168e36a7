# A real container, made by crun as Docker would make it.

# in_container COMMAND...: run it as this user, with Docker's capabilities and
# masked paths, under as_container's filter.  It has the world's files and
# network.
in_container() {
	local bundle

	bundle=$(mktemp -d "$T/bundle.XXXXXX")
	mkdir "$bundle/root"
	printf '%s\0' as_container "$@" |
	    jq -Rs -f "$SRC/tests/harness/container.jq" --argjson uid $EUID \
	    --arg cwd "$PWD" >"$bundle/config.json"
	# crun refuses to start beside cgroups of version 1.
	# shellcheck disable=SC2016
	as_root unshare --mount sh -ec 'mount -t cgroup2 none /sys/fs/cgroup
	    mount --rbind / "$0/root"
	    exec crun --root /run/crun --cgroup-manager=disabled run \
		--bundle "$0" "${0##*.}"' "$bundle"
}
