/* macOS has no overlay, and so never a change to compare or apply. */
#include <errno.h>

#include "review/attributes.h"
#include "util/alloc.h"

bool
attributes_differ(UNUSED int a, UNUSED int b)
{
	return false;
}

int
attributes_replace(UNUSED int from, UNUSED int to)
{
	errno = ENOTSUP;
	return -1;
}
