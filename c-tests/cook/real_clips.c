// Real clips through the whole cooker: their sizes beside ACL's, and their error between keys.

#include "temp_project.h"

// Cooks at the standard profile, and checks each clip of the package against its source.
static ls_cook_result *cook_and_check(const char *rig_file, const char *clip_file) {
    ls_load_options load;
    ls_load_options_init(&load, sizeof load);
    load.clip_files = &clip_file;
    load.clip_file_count = clip_file != NULL;
    ls_cook_options options;
    ls_cook_options_init(&options, sizeof options);
    options.load = &load;
    ls_cook_result *result = NULL;
    CHECK_OK(ls_cook(rig_file, NULL, &options, &result));

    ls_rig *source = load_source(rig_file, &clip_file, load.clip_file_count);
    ls_rig *rig = open_result(result);
    CHECK_EQUAL(ls_cook_result_clip_count(result), ls_rig_clip_count(source));
    for (uint32_t index = 0; index < ls_rig_clip_count(source); ++index) {
        const ls_cooked_clip clip = cooked_clip(result, index);
        const double error = worst_error(source, rig, clip.name, 211);
        printf("%s: %u bytes, %.4f mm\n", clip.name, (unsigned)clip.bytes, error * 1e3);
        CHECK(error <= 1e-4 && clip.max_error <= 1e-4F);
    }
    ls_rig_release(rig);
    ls_rig_release(source);
    return result;
}

// The sizes are those of ACL 2.1 with the bind pose as its default, which are below those of its default
// settings.
static void pab_is_smaller_than_in_acl(void) {
    const struct {
        const char *file;
        uint64_t acl_bytes;
    } clips[] = {{"usd/pab/run.usdc", 4204},
                 {"usd/pab/jog.usdc", 4410},
                 {"usd/pab/walk.usdc", 6445},
                 {"usd/pab/atlas.usdc", 91843}};
    for (size_t at = 0; at < COUNT(clips) && (at == 0 || has_time_for(clips[at].file)); ++at) {
        ls_cook_result *result = cook_and_check(corpus_path("usd/pab/rig.usdc"), corpus_path(clips[at].file));
        CHECK(cooked_clip(result, 0).bytes <= clips[at].acl_bytes);
        ls_cook_result_destroy(result);
    }
}

static void the_humanoid_and_the_motion_capture_hold_the_bound(void) {
    const char *const files[] = {"gltf/quaternius/human-base-animations.glb", "fbx/cmu/91_48.fbx",
                                 "fbx/cmu/91_50.fbx"};
    for (size_t at = 0; at < COUNT(files) && has_time_for(files[at]); ++at) {
        ls_cook_result *result = cook_and_check(corpus_path(files[at]), NULL);
        CHECK_EQUAL(ls_cook_result_clip_count(result), at == 0 ? 50 : 1);
        ls_cook_result_destroy(result);
    }
}

int main(void) {
    RUN(pab_is_smaller_than_in_acl);
    RUN(the_humanoid_and_the_motion_capture_hold_the_bound);
    return 0;
}
