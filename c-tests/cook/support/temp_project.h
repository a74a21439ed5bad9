// What the cooker's tests share: a folder to write in, and checks of a package against its source.

#ifndef LISSOM_TESTS_TEMP_PROJECT_H
#define LISSOM_TESTS_TEMP_PROJECT_H

#include "harness.h"

// A file of this program's own, which is removed when it ends. The path lasts until then.
const char *scratch_path(const char *name);
const char *write_text(const char *name, const char *text);

// With exact keys, and the clips of these files too.
ls_rig *load_source(const char *path, const char *const *clip_files, size_t count);
ls_rig *open_result(const ls_cook_result *result);
ls_cooked_clip cooked_clip(const ls_cook_result *result, uint32_t index);

// The furthest that a point 3 cm along an axis of a joint strays in the cooked rig's clip from the source's,
// in metres after placement, over so many times a second.
double worst_error(const ls_rig *source, const ls_rig *cooked, const char *clip, double rate);

// Whether the library is optimised. If not, it says that `what` was skipped, for cooking it would take
// minutes.
int has_time_for(const char *what);

#endif
