/*
 * A changeset is one run's held changes, stored in STATE/changes/ID: each
 * layer's upper and work directories, a record of the run from before it began,
 * and the manifest from after it.  A set with no lock and no manifest is
 * recovered from its record.  With no record or no files it is stale, and a
 * later run removes it.
 */
#pragma once

#include "review/change.h"
#include "review/review.h"

/* How far an apply has got. */
enum apply_stage {
	STAGE_PENDING,
	STAGE_APPLYING,
	STAGE_SETTING_MODES, /* of directories; everything else is in place */
	STAGE_APPLIED,
};

/* A layer's root as the run began. */
struct layer_root {
	mode_t mode;	/* of the upper layer's root */
	uint64_t inode; /* of the real path */
};

/* What a scan needs to know besides the manifest's header. */
struct run_record {
	struct {
		VEC_OF(struct layer_root);
	} roots; /* of each layer */
	/* Only when loaded: the regions' paths and access, and start_up. */
	struct layout layout;
};

struct changeset {
	char *id, *dir;
	int fd; /* of dir */
	enum apply_stage stage;
	struct run_record run;
	bool edited;	      /* the changes differ from the saved ones */
	struct strv included; /* the paths of --include; never saved */

	/* The manifest. */
	char *cwd, *line;
	char *temp_name;  /* the name under which apply writes each file */
	uint64_t started; /* in nanoseconds */
	struct layers layers;
	struct changes changes;
};

struct changesets {
	VEC_OF(struct changeset *);
};

/* A new set, locked and with no layers. */
struct changeset *changeset_create(const struct context *, struct error *);
/* Adds a layer to the list, without creating its directories. */
void changeset_add_layer(struct changeset *, const char *lower);
/* Writes the record of a run that is about to begin under this layout. */
int changeset_save_run(
    const struct changeset *, const struct layout *, struct error *);
int changeset_load_run(struct changeset *, struct error *);
/* Writes the manifest. */
int changeset_save(struct changeset *, struct error *);

/*
 * Lists the saved sets, oldest first, without their changes; removes stale
 * ones.
 */
int changeset_list(const struct context *, struct changesets *, struct error *);
void changeset_list_free(struct changesets *);
void changeset_remove_stale(const struct context *);
/*
 * Opens the set id, or with NULL the latest made in this directory.  Call
 * changeset_load_changes before using its manifest's fields.
 */
struct changeset *changeset_find(
    const struct context *, const char *id, struct error *);
/* Whether the set was made in this directory or elsewhere in its project. */
bool changeset_is_here(const struct changeset *, const struct context *);

/* Fails at once if another process has the set. */
int changeset_lock(struct changeset *, struct error *);
/* Recovers the set if it has no manifest. */
int changeset_load_changes(struct changeset *, struct error *);
/* Records on disk how far the apply has got. */
int changeset_set_stage(struct changeset *, enum apply_stage, struct error *);
/* Saves what an apply has left of the changes, for another to start afresh. */
int changeset_restart(struct changeset *, struct error *);
int changeset_remove(struct changeset *, struct error *);
void changeset_free(struct changeset *);

/* Where the command's version of a path is kept.  The caller frees it. */
char *changeset_upper_path(const struct changeset *, const struct change *);
/* A path relative to the run's directory, if it lies there. */
const char *changeset_short_path(const struct changeset *, const char *path);
