/*
 * The guard renames one of the host's directories in an overlay in steps, and
 * can be killed at any of them.  So it keeps a record at the overlay's top:
 *
 * 1. It makes the directory RECORD/TREE, and then the symbolic link RECORD/OLD,
 *    which holds the old path, with the overlay as its root.
 * 2. It fills TREE with hard links to the old directory's files.
 * 3. It renames TREE to the new name.  From here on, the rename has happened.
 * 4. It deletes the old directory.
 * 5. It deletes OLD, and then the rest of the record.
 */
#pragma once

#define RENAME_RECORD ".sbx-run-rename-v1"
#define RENAME_RECORD_TREE "tree"
#define RENAME_RECORD_OLD "old"

/*
 * Finishes or undoes a rename that was cut short, in the upper layer of an
 * overlay whose run has ended.  Returns 0, or -1 and errno.
 *
 * A command can forge a record.  That only deletes a name from the overlay,
 * and --apply judges the deletion like any other.
 */
int rename_record_settle(int layer);
