// A real character from the corpus plays: as a rig with five clip files, and as one composed scene.

#include "harness.h"

enum { JOINTS = 53, CLIPS = 5 };

// Model-space positions at 0.3 seconds, from Pixar's UsdSkelSkeletonQuery::ComputeJointSkelTransforms.
static const struct {
    const char *name;
    double frames_at_24_hz;
    ls_vec3 left_hand;
    ls_vec3 right_toe;
} EXPECTED[CLIPS] = {
    {"idle", 60, {0.34330F, 0.88547F, 0.01774F}, {-0.26469F, 0.01518F, -0.15950F}},
    {"walk", 32, {0.32756F, 0.93467F, -0.02907F}, {-0.08899F, 0.16052F, -0.23731F}},
    {"jog", 22, {0.21640F, 1.05305F, 0.38147F}, {-0.09035F, 0.36702F, 0.58713F}},
    {"sprint", 16, {0.25462F, 0.98785F, 0.48564F}, {-0.08174F, 0.20375F, 0.58888F}},
    {"roll_rootmotion", 35, {0.17897F, 0.85468F, 2.60057F}, {-0.16582F, 0.93401F, 0.68101F}},
};

static void check_plays(const ls_rig *rig) {
    CHECK_EQUAL(ls_rig_joint_count(rig), JOINTS);
    CHECK_EQUAL(ls_rig_clip_count(rig), CLIPS);
    const uint32_t hand = joint_named(rig, "DEF_hand_L");
    ls_pose *pose = rest_pose(rig);
    const ls_vec3 bound_hand = model_position(pose, hand);
    for (size_t i = 0; i < CLIPS; ++i) {
        const ls_clip *clip = clip_named(rig, EXPECTED[i].name);
        const double duration = EXPECTED[i].frames_at_24_hz / 24;
        CHECK_NEAR(ls_clip_duration(clip), duration, 1e-9);
        ls_playhead *playhead = NULL;
        CHECK_OK(ls_playhead_create(rig, clip, NULL, &playhead));
        ls_mat4 palette[JOINTS];
        for (int frame = 0; frame < 100; ++frame) {
            CHECK_OK(ls_playhead_advance(playhead, (2 * duration + 0.3) / 100));
            CHECK_OK(ls_pose_set_sample(pose, playhead));
            CHECK_OK(ls_pose_skinning_matrices(pose, palette, JOINTS));
        }
        CHECK_VEC3(model_position(pose, hand), EXPECTED[i].left_hand, 3e-4);
        CHECK_VEC3(model_position(pose, joint_named(rig, "DEF_toe_R")), EXPECTED[i].right_toe, 3e-4);
        CHECK_VEC3(transform_point(palette[hand], bound_hand), EXPECTED[i].left_hand, 3e-4);
        ls_playhead_destroy(playhead);
    }
    ls_pose_destroy(pose);
}

static void the_rig_plays_with_its_five_clip_files(void) {
    const char *const clip_files[CLIPS] = {
        corpus_path("usd/human/idle.usdc"), corpus_path("usd/human/walk.usdc"),
        corpus_path("usd/human/jog.usdc"), corpus_path("usd/human/sprint.usdc"),
        corpus_path("usd/human/roll_rootmotion.usdc")};
    ls_load_options options;
    ls_load_options_init(&options, sizeof options);
    options.clip_files = clip_files;
    options.clip_file_count = CLIPS;
    for (options.keep_exact_keys = 0; options.keep_exact_keys < 2; ++options.keep_exact_keys) {
        ls_rig *rig = NULL;
        CHECK_OK(ls_rig_load(corpus_path("usd/human/rig.usdc"), &options, &rig));
        check_plays(rig);
        ls_binding_info info;
        ls_binding_info_init(&info, sizeof info);
        CHECK_OK(ls_clip_binding_info(clip_named(rig, "walk"), rig, &info));
        CHECK_EQUAL(info.is_packed, !options.keep_exact_keys);
        ls_rig_release(rig);
    }
}

static void the_composed_character_plays(void) {
    ls_rig *rig = NULL;
    CHECK_OK(ls_rig_load(corpus_path("usd/human/character.usda"), NULL, &rig));
    check_plays(rig);
    CHECK_TEXT(ls_clip_name(ls_rig_default_clip(rig)), "walk");
    ls_rig_release(rig);
}

int main(void) {
    RUN(the_rig_plays_with_its_five_clip_files);
    RUN(the_composed_character_plays);
    return 0;
}
