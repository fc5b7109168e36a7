/*
 * The sandbox has one user and one group, so chown(2) to any other gives
 * EINVAL, which programs do not expect.  This filter gives an ordinary user
 * EPERM, which fakeroot and "cp -p" pass over.  For root, whose tar, cpio and
 * rsync restore each file's owner, the call succeeds and changes nothing.
 */
#pragma once

#include "util/buf.h"

/*
 * Appends instructions that go before another filter's, and fall through to it.
 * nested says that the command may make a user namespace, with other ids.
 */
void chown_filter_build(bool nested, struct buf *);
