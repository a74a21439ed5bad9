#include "temp_project.h"

#include <stdlib.h>

#ifdef _WIN32
#include <process.h>
#define getpid _getpid
#else
#include <unistd.h>
#endif

enum { MOST_FILES = 16, MOST_JOINTS = 128 };

static char paths[MOST_FILES][128];
static size_t path_count;

static void remove_files(void) {
    for (size_t file = 0; file < path_count; ++file) {
        (void)remove(paths[file]);
    }
}

const char *scratch_path(const char *name) {
    CHECK(path_count < MOST_FILES && (path_count > 0 || atexit(remove_files) == 0));
    CHECK(snprintf(paths[path_count], sizeof paths[0], "scratch-%ld-%s", (long)getpid(), name) > 0);
    return paths[path_count++];
}

const char *write_text(const char *name, const char *text) {
    const char *path = scratch_path(name);
    FILE *file = fopen(path, "wb");
    CHECK(file != NULL);
    const int written = fputs(text, file);
    CHECK(fclose(file) == 0 && written >= 0);
    return path;
}

ls_rig *load_source(const char *path, const char *const *clip_files, size_t count) {
    ls_load_options options;
    ls_load_options_init(&options, sizeof options);
    options.keep_exact_keys = options.skip_meshes = 1;
    options.clip_files = clip_files;
    options.clip_file_count = count;
    ls_rig *rig = NULL;
    CHECK_OK(ls_rig_load(path, &options, &rig));
    return rig;
}

ls_rig *open_result(const ls_cook_result *result) {
    ls_rig *rig = NULL;
    CHECK_OK(ls_rig_load_memory("cooked", ls_cook_result_package(result), ls_cook_result_package_size(result),
                                NULL, &rig));
    return rig;
}

ls_cooked_clip cooked_clip(const ls_cook_result *result, uint32_t index) {
    ls_cooked_clip clip;
    ls_cooked_clip_init(&clip, sizeof clip);
    CHECK_OK(ls_cook_result_clip(result, index, &clip));
    return clip;
}

static void models_at(const ls_rig *rig, const char *clip, double time, ls_mat4 *models) {
    ls_playhead *playhead = playhead_at(rig, clip_named(rig, clip), time);
    ls_pose *pose = rest_pose(rig);
    CHECK_OK(ls_pose_set_sample(pose, playhead));
    CHECK_OK(ls_pose_model_transforms(pose, models, MOST_JOINTS));
    ls_pose_destroy(pose);
    ls_playhead_destroy(playhead);
}

// The length of `first` plus `factor` times `second`, where both are columns, after placement.
static double placed_length(const ls_mat4 *placement, const float *first, const float *second,
                            double factor) {
    double square = 0;
    for (int row = 0; row < 3; ++row) {
        double sum = 0;
        for (int at = 0; at < 3; ++at) {
            sum += placement->m[4 * at + row] * (first[at] + factor * second[at]);
        }
        square += sum * sum;
    }
    return sqrt(square);
}

double worst_error(const ls_rig *source, const ls_rig *cooked, const char *clip, double rate) {
    ls_rig_info info;
    ls_rig_info_init(&info, sizeof info);
    CHECK_OK(ls_rig_get_info(source, &info));
    const double duration = ls_clip_duration(clip_named(source, clip));
    const int steps = (int)ceil(duration * rate) + 1;
    double worst = 0;
    for (int step = 0; step <= steps; ++step) {
        ls_mat4 wanted[MOST_JOINTS];
        ls_mat4 error[MOST_JOINTS];
        models_at(source, clip, duration * step / steps, wanted);
        models_at(cooked, clip, duration * step / steps, error);
        for (uint32_t joint = 0; joint < ls_rig_joint_count(source); ++joint) {
            for (int at = 0; at < 16; ++at) {
                error[joint].m[at] -= wanted[joint].m[at];
            }
            for (size_t axis = 0; axis < 12; axis += 4) {
                const float *along = &wanted[joint].m[axis];
                const double reach = 0.03 / placed_length(&info.placement, along, along, 0);
                const float *shift = &error[joint].m[12];
                worst = fmax(worst, placed_length(&info.placement, shift, &error[joint].m[axis], reach));
                worst = fmax(worst, placed_length(&info.placement, shift, &error[joint].m[axis], -reach));
            }
        }
    }
    return worst;
}

int has_time_for(const char *what) {
#ifdef NDEBUG
    (void)what;
    return 1;
#else
    // CI optimises the library of a Debug build.
    const char *level = getenv("CARGO_PROFILE_DEV_OPT_LEVEL");
    if (level && strcmp(level, "3") == 0) {
        return 1;
    }
    printf("skipped %s: it needs a release build\n", what);
    return 0;
#endif
}
