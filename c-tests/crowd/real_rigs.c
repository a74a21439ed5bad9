// Two real rigs, shuffled in one batch, against the calls for one character; and what a character costs.

#include "crowd.h"

enum { MANY = 45, STRIDE = 80 };

static ls_rig *load(const char *rig_file, const char *walk, const char *jog) {
    const char *clips[] = {corpus_path(walk), corpus_path(jog)};
    ls_load_options options;
    ls_load_options_init(&options, sizeof options);
    options.clip_files = clips;
    options.clip_file_count = 2;
    options.skip_meshes = 1;
    ls_rig *rig = NULL;
    CHECK_OK(ls_rig_load(corpus_path(rig_file), &options, &rig));
    return rig;
}

static size_t live_bytes(void) {
    ls_memory_info info;
    ls_memory_info_init(&info, sizeof info);
    CHECK_OK(ls_memory_get_info(&info));
    return info.live_bytes;
}

int main(void) {
    begin_case("real rigs");
    ls_rig *rigs[] = {load("usd/pab/rig.usdc", "usd/pab/walk.usdc", "usd/pab/jog.usdc"),
                      load("usd/human/rig.usdc", "usd/human/walk.usdc", "usd/human/jog.usdc")};
    static ls_character characters[MANY];
    static ls_mat4 palettes[MANY * STRIDE];
    for (size_t i = 0; i < MANY; ++i) {
        characters[i] = playing(rigs[i % 3 / 2], "walk", "jog", 0.017 * (double)i, (float)i / (MANY - 1));
    }
    ls_batch *batch = create_batch(NULL);
    const ls_batch_frame frame = frame_into(palettes, STRIDE, MANY);
    CHECK_OK(ls_batch_run(batch, characters, MANY, &frame));
    for (size_t i = 0; i < MANY; ++i) {
        const size_t before = live_bytes();
        ls_character single =
            playing(characters[i].rig, "walk", "jog", 0.017 * (double)i, characters[i].weight);
        single.pose = rest_pose(single.rig);
        CHECK(live_bytes() - before <= 8000);
        ls_mat4 expected[STRIDE];
        CHECK_OK(ls_pose_skinning_matrices(pose_singly(&single, NULL), expected, STRIDE));
        for (uint32_t joint = 0; joint < ls_rig_joint_count(single.rig); ++joint) {
            CHECK_MAT4(palettes[i * STRIDE + joint], expected[joint], 0);
        }
        destroy_character(&single);
        destroy_character(&characters[i]);
    }
    ls_batch_destroy(batch);
    ls_rig_release(rigs[0]);
    ls_rig_release(rigs[1]);
    return 0;
}
