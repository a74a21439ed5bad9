// Real characters of glTF and FBX, with their meshes and with clips of other formats.

#include "harness.h"

// The head stays at a human height, and the character moves.
static void check_walks(const ls_rig *rig, const char *clip, const char *head, const char *foot) {
    ls_pose *pose = rest_pose(rig);
    ls_vec3 feet[2];
    for (int i = 0; i < 2; ++i) {
        ls_playhead *playhead = playhead_at(rig, clip_named(rig, clip), 0.5 * i);
        CHECK_OK(ls_pose_set_sample(pose, playhead));
        CHECK_NEAR(placed_position(pose, joint_named(rig, head)).y, 1.55, 0.2);
        feet[i] = placed_position(pose, joint_named(rig, foot));
        ls_playhead_destroy(playhead);
    }
    CHECK(distance(feet[0], feet[1]) > 0.1);
    ls_pose_destroy(pose);
}

static ls_rig *load_with_clip(const char *rig_file, const char *clip_file) {
    const char *clip_path = corpus_path(clip_file);
    ls_load_options options;
    ls_load_options_init(&options, sizeof options);
    options.clip_files = &clip_path;
    options.clip_file_count = 1;
    options.name_rules = LS_NAMES_IGNORE_PUNCTUATION;
    ls_rig *rig;
    CHECK_OK(ls_rig_load(corpus_path(rig_file), &options, &rig));
    return rig;
}

static void the_gltf_humanoid_plays_its_own_clips_and_usd_ones(void) {
    ls_rig *rig = load_with_clip("gltf/quaternius/human-base-animations.glb", "usd/human/walk.usdc");
    CHECK_EQUAL(ls_rig_joint_count(rig), 53);
    CHECK_EQUAL(ls_rig_clip_count(rig), 51);
    CHECK_EQUAL(ls_rig_mesh_count(rig), 3);
    check_walks(rig, "Walk_Loop", "DEF-head", "DEF-foot.L");
    check_walks(rig, "walk", "DEF-head", "DEF-foot.L");
    ls_rig_release(rig);
}

static void an_fbx_walk_plays_in_centimetres_and_in_metres(void) {
    const char *rigs[] = {"fbx/pab/skeleton.fbx", "usd/pab/rig.usdc"};
    for (size_t i = 0; i < COUNT(rigs); ++i) {
        ls_rig *rig = load_with_clip(rigs[i], "fbx/pab/walk.fbx");
        CHECK_EQUAL(ls_rig_joint_count(rig), 67);
        check_walks(rig, "walk", "Head", "LeftFoot");
        ls_rig_release(rig);
    }
}

int main(void) {
    RUN(the_gltf_humanoid_plays_its_own_clips_and_usd_ones);
    RUN(an_fbx_walk_plays_in_centimetres_and_in_metres);
    return 0;
}
