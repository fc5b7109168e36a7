/* Decides which of the loaded entries count, by trust and by precedence. */
#pragma once

#include "settings/loader.h"

struct settings {
	struct entries lists[KEY_COUNT]; /* a scalar's last entry decides */
	struct entries dropped;		 /* see settings_dropped */
	struct strv strings, files;
	struct features features;
};

/* Fills the settings' lists.  The loader still owns the entries' strings. */
int merge_loader(struct loader *, struct settings *);
