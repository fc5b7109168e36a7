/*
 * What a back end can enforce.  The settings and the policy ask this, and never
 * which back end or operating system they are working for.
 */
#pragma once

#include <stdbool.h>

struct features {
	/*
	 * Rules match names as they are used, so they also cover paths that
	 * appear after launch.  Otherwise a rule is a mount on what exists.
	 */
	bool rules_by_name;
	/* Each sandbox gets a /tmp and a /dev/shm of its own. */
	bool private_tmp;
	/* It cannot, and programs must be led from /tmp to TMPDIR. */
	bool read_only_tmp;
	/* On Linux, with no namespace.  So /dev/shm, for one, is the host's. */
	bool no_namespaces;
	/* It can show other contents at a path than the host has there. */
	bool overrides;
	/* It cannot, but it can give a copy to most opens for reading. */
	bool serves_copies;
	/* It shares its host with one that can, but not its private home. */
	bool second_home;
	/* It has a loopback of its own, with routes that are made at launch. */
	bool own_loopback;
	/* It can report the file calls that it refuses (--explain). */
	bool explains;
	/* The file system is laid out as on macOS, and ignores case. */
	bool macos_paths;
	/* It cannot confine socat, so it uses the built-in relay alone. */
	bool no_socat;
	/* The keys for Mach services, Apple Events and the like apply. */
	bool macos_keys;
};
