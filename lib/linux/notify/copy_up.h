/*
 * An unprivileged overlay refuses, with EXDEV, to rename a directory that has a
 * part in its lower layer.  mv(1) then copies, but "git mv" just fails.
 */
#pragma once

#include "linux/notify/file_name.h"

/*
 * Renames such a directory, in the steps that review/rename_record.h lists.
 * flags are those of renameat2(2).  Returns 0, or -1 and errno.  Only after EIO
 * has anything changed: the new name is then whole, and the old one remains.
 */
int copy_up_rename(
    const struct file_name *from, const struct file_name *to, unsigned flags);
