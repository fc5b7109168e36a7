#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#include "linux/mount/layer_environment.h"
#include "linux/os/file_id.h"
#include "review/overlay.h"
#include "util/dir.h"
#include "util/fd.h"
#include "util/text.h"

/* A record is NAME-VERSION.dist-info, or NAME-VERSION-BUILD.json. */
struct record_form {
	const char *suffix;
	int fields; /* after the name */
};

static const struct record_form python = { ".dist-info", 1 };
static const struct record_form conda = { ".json", 2 };

/* The length of the package's name, or 0 if this is no record. */
static size_t
name_len(const char *record, const struct record_form *form)
{
	const char *end = text_ends(record, form->suffix) ?
	    record + strlen(record) - strlen(form->suffix) :
	    NULL;

	for (int i = 0; end != NULL && i < form->fields; i++)
		end = memrchr(record, '-', (size_t)(end - record));
	return end != NULL ? (size_t)(end - record) : 0;
}

/* Whether the layer shows an older record of the package that real is about. */
static bool
has_rival(int layer, const struct strv *own, int host, const char *real,
    const struct record_form *form)
{
	size_t len = name_len(real, form);
	struct file_id ours, theirs;
	struct stat st;

	VEC_FOREACH(name, own)
		if (len > 0 && strncmp(*name, real, len + 1) == 0 &&
		    name_len(*name, form) == len &&
		    fstatat(layer, *name, &st, AT_SYMLINK_NOFOLLOW) == 0 &&
		    !overlay_is_whiteout(&st) &&
		    file_id_of(layer, *name, &ours) == 0 &&
		    file_id_of(host, real, &theirs) == 0 &&
		    ours.birth <= theirs.birth)
			return true;
	return false;
}

static bool
has_two_versions(
    int layer, int host, const char *name, const struct record_form *form)
{
	autoclose int dir = dir_open(layer, name);
	autoclose int hosts = dir < 0 ? -1 : dir_open(host, name);
	autostrv struct strv own = { 0 }, real = { 0 };

	if (hosts < 0 || (overlay_marks(layer, name) & OVERLAY_OPAQUE) ||
	    dir_list(dir, ".", &own) < 0 || dir_list(hosts, ".", &real) < 0)
		return false;
	VEC_FOREACH(record, &real)
		if (!strv_has(&own, *record) &&
		    has_rival(dir, &own, hosts, *record, form))
			return true;
	return false;
}

bool
layer_environment_is_mixed(int layer, int host)
{
	autoclose int own_lib = dir_open(layer, "lib");
	autoclose int real_lib = own_lib < 0 ? -1 : dir_open(host, "lib");
	autostrv struct strv names = { 0 };

	/* A prefix such as ~/.local has site-packages too, and much else. */
	if (real_lib >= 0 &&
	    (faccessat(host, "pyvenv.cfg", F_OK, 0) == 0 ||
		faccessat(host, "conda-meta", F_OK, 0) == 0))
		dir_list(own_lib, ".", &names);
	VEC_FOREACH(name, &names) {
		autoclose int own = text_starts(*name, "python") ?
		    dir_open(own_lib, *name) :
		    -1;
		autoclose int real = own < 0 ? -1 : dir_open(real_lib, *name);

		if (real >= 0 &&
		    has_two_versions(own, real, "site-packages", &python))
			return true;
	}
	return has_two_versions(layer, host, "conda-meta", &conda);
}
