// Sampling, blending and matrices on the arm, against hand calculation.

#include "harness.h"

// Packed keys may be off by 1e-4 of the rig's size.
static const double PACKED = 3e-4;
static const double EXACT = 1e-6;

static ls_clip *elbow_held_at(double degrees) {
    return build_turning_clip("held", "Shoulder/Elbow", turn(0, 0, 1, degrees), turn(0, 0, 1, degrees), 1);
}

static ls_vec3 hand_with_elbow_at(double degrees) {
    return vec3(1 + cos(degrees * PI / 180), 1 + sin(degrees * PI / 180), 0);
}

static void a_pose_starts_at_rest_and_returns_to_it(void) {
    ls_rig *rig = build_arm();
    ls_pose *pose = rest_pose(rig);
    CHECK(ls_pose_rig(pose) == rig);
    ls_mat4 palette[ARM_JOINT_COUNT];
    CHECK_OK(ls_pose_skinning_matrices(pose, palette, COUNT(palette)));
    CHECK_MAT4(palette[ARM_HAND], translation(0, 0, 0), EXACT);

    const ls_transform bent = transform(vec3(1, 0, 0), turn(0, 0, 1, 90));
    CHECK_OK(ls_pose_set_local_transform(pose, ARM_ELBOW, &bent));
    CHECK_VEC3(model_position(pose, ARM_HAND), vec3(1, 2, 0), EXACT);
    CHECK_OK(ls_pose_set_rest(pose));
    CHECK_VEC3(model_position(pose, ARM_HAND), vec3(2, 1, 0), EXACT);
    ls_pose_destroy(pose);
    ls_rig_release(rig);
}

static void matrices_keep_shear_and_mirroring(void) {
    ls_rig *rig = build_arm();
    ls_pose *pose = rest_pose(rig);
    ls_transform locals[ARM_JOINT_COUNT];
    CHECK_OK(ls_pose_local_transforms(pose, locals, COUNT(locals)));
    CHECK_TRANSFORM(locals[ARM_SHOULDER], transform(vec3(0, 1, 0), no_turn()), 0);
    locals[ARM_SHOULDER].scale = vec3(2, 1, -1);
    locals[ARM_ELBOW].rotation = turn(0, 0, 1, 45);
    CHECK_OK(ls_pose_set_local_transforms(pose, locals, COUNT(locals)));

    const double h = sqrt(0.5);
    const ls_vec3 x = vec3(2 * h, h, 0);
    const ls_vec3 y = vec3(-2 * h, h, 0);
    ls_mat4 matrices[ARM_JOINT_COUNT];
    CHECK_OK(ls_pose_model_transforms(pose, matrices, COUNT(matrices)));
    CHECK_MAT4(matrices[ARM_HAND], from_columns(x, y, vec3(0, 0, -1), vec3(2 + 2 * h, 1 + h, 0)), EXACT);

    // The elbow was bound at (1, 1, 0) and is now at (2, 1, 0).
    CHECK_OK(ls_pose_skinning_matrices(pose, matrices, COUNT(matrices)));
    CHECK_MAT4(matrices[ARM_ELBOW], from_columns(x, y, vec3(0, 0, -1), vec3(2, 1 - 2 * h, 0)), EXACT);
    ls_mat3x4 rows[ARM_JOINT_COUNT];
    const double expected[12] = {2 * h, -2 * h, 0, 2, h, h, 0, 1 - 2 * h, 0, 0, -1, 0};
    CHECK_OK(ls_pose_skinning_matrices_3x4(pose, rows, COUNT(rows)));
    for (size_t i = 0; i < COUNT(expected); ++i) {
        CHECK_NEAR(rows[ARM_ELBOW].m[i], expected[i], EXACT);
    }
    ls_pose_destroy(pose);
    ls_rig_release(rig);
}

static void a_palette_needs_only_float_alignment_and_stays_in_its_joints(void) {
    ls_rig *rig = build_arm();
    ls_pose *pose = rest_pose(rig);
    struct {
        float before;
        ls_mat4 palette[ARM_JOINT_COUNT + 1];
    } buffer;
    buffer.before = 7;
    buffer.palette[ARM_JOINT_COUNT] = translation(7, 7, 7);
    CHECK_OK(ls_pose_skinning_matrices(pose, buffer.palette, COUNT(buffer.palette)));
    CHECK_NEAR(buffer.before, 7, 0);
    CHECK_MAT4(buffer.palette[ARM_SHOULDER], translation(0, 0, 0), EXACT);
    CHECK_MAT4(buffer.palette[ARM_JOINT_COUNT], translation(7, 7, 7), 0);
    ls_pose_destroy(pose);
    ls_rig_release(rig);
}

static void a_blend_takes_each_clip_at_its_own_time(void) {
    ls_rig *rig = build_arm();
    ls_pose *pose = rest_pose(rig);
    ls_clip *clip = build_turning_clip("bend", "Shoulder/Elbow", no_turn(), turn(0, 0, 1, 120), 2);
    ls_playhead *early = playhead_at(rig, clip, 0.5);
    ls_playhead *late = playhead_at(rig, clip, 1.5);

    CHECK_OK(ls_pose_set_sample(pose, early));
    CHECK_VEC3(model_position(pose, ARM_HAND), hand_with_elbow_at(30), PACKED);
    const uint64_t sampled = pose_hash(pose);
    CHECK_OK(ls_pose_set_blend(pose, early, late, 0.5F));
    CHECK_VEC3(model_position(pose, ARM_HAND), hand_with_elbow_at(60), PACKED);
    CHECK_OK(ls_pose_set_blend(pose, early, late, 1));
    CHECK_VEC3(model_position(pose, ARM_HAND), hand_with_elbow_at(90), PACKED);
    CHECK_OK(ls_pose_set_blend(pose, early, late, 0));
    CHECK(pose_hash(pose) == sampled);

    ls_playhead_destroy(early);
    ls_playhead_destroy(late);
    ls_clip_release(clip);
    ls_pose_destroy(pose);
    ls_rig_release(rig);
}

static void one_joint_is_read_without_a_pose(void) {
    ls_rig *rig = build_arm();
    ls_clip *clip = build_turning_clip("bend", "Shoulder/Elbow", no_turn(), turn(0, 0, 1, 80), 2);
    ls_playhead *playhead = playhead_at(rig, clip, 0.5);
    ls_transform elbow;
    CHECK_OK(ls_playhead_local_transform(playhead, rig, ARM_ELBOW, &elbow));
    CHECK_TRANSFORM(elbow, transform(vec3(1, 0, 0), turn(0, 0, 1, 20)), PACKED);
    CHECK_FAILS(ls_playhead_local_transform(playhead, rig, ARM_JOINT_COUNT, &elbow), LS_ERROR_BAD_INDEX,
                "joint");
    ls_playhead_destroy(playhead);
    ls_clip_release(clip);
    ls_rig_release(rig);
}

static void a_masked_sample_sets_only_the_masks_joints(void) {
    ls_rig *rig = build_arm();
    ls_pose *pose = rest_pose(rig);
    ls_clip *clip = elbow_held_at(60);
    ls_playhead *playhead = playhead_at(rig, clip, 0);
    ls_mask *mask = NULL;
    CHECK_OK(ls_mask_create(rig, &mask));
    CHECK_OK(ls_pose_set_sample_masked(pose, playhead, mask));
    CHECK_VEC3(model_position(pose, ARM_HAND), hand_with_elbow_at(0), EXACT);
    CHECK_OK(ls_mask_set_joint(mask, ARM_ELBOW, 0.5F));
    CHECK_OK(ls_pose_set_sample_masked(pose, playhead, mask));
    CHECK_VEC3(model_position(pose, ARM_HAND), hand_with_elbow_at(60), PACKED);
    ls_mask_destroy(mask);
    ls_playhead_destroy(playhead);
    ls_clip_release(clip);
    ls_pose_destroy(pose);
    ls_rig_release(rig);
}

// Blends the elbow between two angles.
static ls_pose *blended(const ls_pose_options *options, double from_degrees, double to_degrees,
                        float weight) {
    ls_rig *rig = build_arm();
    ls_clip *clips[] = {elbow_held_at(from_degrees), elbow_held_at(to_degrees)};
    ls_playhead *playheads[] = {playhead_at(rig, clips[0], 0), playhead_at(rig, clips[1], 0)};
    ls_pose *pose = NULL;
    CHECK_OK(ls_pose_create(rig, options, &pose));
    CHECK_OK(ls_pose_set_blend(pose, playheads[0], playheads[1], weight));
    for (int i = 0; i < 2; ++i) {
        ls_playhead_destroy(playheads[i]);
        ls_clip_release(clips[i]);
    }
    ls_rig_release(rig);
    return pose;
}

static void check_elbow(ls_pose *pose, double degrees) {
    CHECK_VEC3(model_position(pose, ARM_HAND), hand_with_elbow_at(degrees), PACKED);
    ls_pose_destroy(pose);
}

static void blends_take_the_short_arc_by_nlerp_or_slerp(void) {
    check_elbow(blended(NULL, 170, -170, 0.5F), 180);
    // A quarter of the way along the chord from 0 to 120 degrees.
    check_elbow(blended(NULL, 0, 120, 0.25F), 2 * atan(sqrt(3) / 7) * 180 / PI);
    ls_pose_options options;
    ls_pose_options_init(&options, sizeof options);
    options.rotation_blend = LS_BLEND_SLERP;
    check_elbow(blended(&options, 0, 120, 0.25F), 30);
}

static void every_simd_level_gives_the_same_bits_or_is_refused(void) {
    ls_rig *rig = build_arm();
    ls_pose *automatic = blended(NULL, 17, 101, 0.3F);
    CHECK(ls_pose_simd_level(automatic) != LS_SIMD_AUTO);
    CHECK(ls_simd_is_available(LS_SIMD_PLAIN));
    CHECK(!ls_simd_is_available(99));
    ls_pose_options options;
    ls_pose_options_init(&options, sizeof options);
    for (options.simd_level = LS_SIMD_PLAIN; options.simd_level <= LS_SIMD_WASM; ++options.simd_level) {
        ls_pose *pose = NULL;
        if (ls_simd_is_available(options.simd_level)) {
            pose = blended(&options, 17, 101, 0.3F);
            CHECK_EQUAL(ls_pose_simd_level(pose), options.simd_level);
            CHECK(pose_hash(pose) == pose_hash(automatic));
        } else {
            CHECK_FAILS(ls_pose_create(rig, &options, &pose), LS_ERROR_UNSUPPORTED, "SIMD");
        }
        ls_pose_destroy(pose);
    }
    ls_pose_destroy(automatic);
    ls_rig_release(rig);
}

int main(void) {
    RUN(a_pose_starts_at_rest_and_returns_to_it);
    RUN(matrices_keep_shear_and_mirroring);
    RUN(a_palette_needs_only_float_alignment_and_stays_in_its_joints);
    RUN(a_blend_takes_each_clip_at_its_own_time);
    RUN(one_joint_is_read_without_a_pose);
    RUN(a_masked_sample_sets_only_the_masks_joints);
    RUN(blends_take_the_short_arc_by_nlerp_or_slerp);
    RUN(every_simd_level_gives_the_same_bits_or_is_refused);
    return 0;
}
