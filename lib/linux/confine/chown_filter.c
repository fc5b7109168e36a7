#include <endian.h>
#include <errno.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <seccomp.h>
#include <stddef.h>
#include <unistd.h>

#include "linux/confine/chown_filter.h"
#include "util/alloc.h"

#define UNCHANGED UINT32_MAX
#define LOW_HALF (BYTE_ORDER == BIG_ENDIAN ? 4 : 0)

#define LOAD(offset) BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offset)
#define LOAD_ARG(n) \
	LOAD((uint32_t)offsetof(struct seccomp_data, args) + 8 * (n) + LOW_HALF)
#define IF(value, yes, no) BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, value, yes, no)
#define RETURN(action) BPF_STMT(BPF_RET | BPF_K, action)

/* Each call, and which argument is the user.  The group is the next. */
static const struct {
	const char *name;
	uint32_t user;
} calls[] = { { "fchownat", 2 }, { "fchown", 1 }, { "chown", 1 },
	{ "lchown", 1 }, { "fchown32", 1 }, { "chown32", 1 },
	{ "lchown32", 1 } };

static void
add_call(struct buf *out, uint32_t number, uint32_t user, uid_t uid, gid_t gid)
{
	const struct sock_filter steps[] = {
		LOAD(offsetof(struct seccomp_data, nr)), IF(number, 0, 7),
		LOAD_ARG(user), IF(uid, 1, 0), IF(UNCHANGED, 0, 3),
		LOAD_ARG(user + 1), IF(gid, 2, 0), IF(UNCHANGED, 1, 0),
		RETURN(SECCOMP_RET_ERRNO | (uid == 0 ? 0 : EPERM))
	};

	buf_add(out, steps, sizeof(steps));
}

/* By hand, since libseccomp would add a millisecond to each start. */
void
chown_filter_build(bool nested, struct buf *out)
{
	autobuf struct buf all = { 0 };
	uid_t uid = geteuid();
	gid_t gid = getegid();

	if (nested && uid != 0)
		return;
	for (size_t i = 0; i < NITEMS(calls); i++) {
		int number = seccomp_syscall_resolve_name(calls[i].name);

		if (number >= 0)
			add_call(&all, number, calls[i].user, uid, gid);
	}

	const struct sock_filter start[] = { LOAD(offsetof(
						 struct seccomp_data, arch)),
		IF(seccomp_arch_native(), 0,
		    (uint8_t)(all.len / sizeof(struct sock_filter))) };
	buf_add(out, start, sizeof(start));
	buf_add(out, all.data, all.len);
}
