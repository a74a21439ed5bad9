// Clips built from arrays, and how they bind.

#include "harness.h"

static const double PACKED = 3e-4;
static const double TIMES[] = {10, 12};
static const float SLIDE[] = {1, 0, 0, 5, 2, 0};
static const char *const ELBOW[] = {"Shoulder/Elbow"};

static ls_transform sampled(const ls_clip *clip, double time, uint32_t joint) {
    ls_rig *rig = build_arm();
    ls_pose *pose = rest_pose(rig);
    ls_playhead *playhead = playhead_at(rig, clip, time);
    CHECK_OK(ls_pose_set_sample(pose, playhead));
    const ls_transform local = local_transform(pose, joint);
    ls_playhead_destroy(playhead);
    ls_pose_destroy(pose);
    ls_rig_release(rig);
    return local;
}

static ls_binding_info binding_to_arm(const ls_clip *clip) {
    ls_rig *rig = build_arm();
    ls_binding_info info;
    ls_binding_info_init(&info, sizeof info);
    CHECK_OK(ls_clip_binding_info(clip, rig, &info));
    ls_rig_release(rig);
    return info;
}

static ls_clip_desc describe(const ls_track_desc *only_track) {
    ls_clip_desc desc;
    ls_clip_desc_init(&desc, sizeof desc);
    desc.name = "slide";
    desc.joint_paths = ELBOW;
    desc.joint_count = 1;
    desc.tracks = only_track;
    desc.track_count = 1;
    return desc;
}

static void time_starts_at_the_first_key_and_what_is_absent_rests(void) {
    const float grow[] = {1, 1, 1, 3, 1, -1};
    const ls_track_desc tracks[] = {track(LS_CHANNEL_TRANSLATION, 0, TIMES, 2, SLIDE),
                                    track(LS_CHANNEL_SCALE, 0, TIMES, 2, grow)};
    ls_clip *clip = build_clip("slide", ELBOW, 1, tracks, COUNT(tracks));
    CHECK_TEXT(ls_clip_name(clip), "slide");
    CHECK_NEAR(ls_clip_duration(clip), 2, 0);
    const ls_transform elbow = {vec3(2, 0.5, 0), no_turn(), vec3(1.5, 1, 0.5)};
    CHECK_TRANSFORM(sampled(clip, 0.5, ARM_ELBOW), elbow, PACKED);
    CHECK_TRANSFORM(sampled(clip, 0.5, ARM_SHOULDER), transform(vec3(0, 1, 0), no_turn()), PACKED);
    ls_clip_release(clip);
}

static void steps_hold_until_the_next_key(void) {
    ls_track_desc steps = track(LS_CHANNEL_TRANSLATION, 0, TIMES, 2, SLIDE);
    steps.interpolation = LS_INTERPOLATION_STEP;
    ls_clip *clip = build_clip("steps", ELBOW, 1, &steps, 1);
    CHECK(!binding_to_arm(clip).is_packed);
    CHECK_VEC3(sampled(clip, 1.999, ARM_ELBOW).translation, vec3(1, 0, 0), 0);
    CHECK_VEC3(sampled(clip, 2, ARM_ELBOW).translation, vec3(5, 2, 0), 0);
    ls_clip_release(clip);
}

static void keys_are_packed_unless_kept_exact(void) {
    const ls_track_desc slide = track(LS_CHANNEL_TRANSLATION, 0, TIMES, 2, SLIDE);
    ls_clip_desc desc = describe(&slide);
    for (desc.keep_exact_keys = 0; desc.keep_exact_keys < 2; ++desc.keep_exact_keys) {
        ls_clip *clip = NULL;
        CHECK_OK(ls_clip_build(&desc, &clip));
        CHECK_EQUAL(binding_to_arm(clip).is_packed, !desc.keep_exact_keys);
        CHECK(binding_to_arm(clip).key_bytes > 0);
        CHECK_VEC3(sampled(clip, 1, ARM_ELBOW).translation, vec3(3, 1, 0), desc.keep_exact_keys ? 0 : PACKED);
        ls_clip_release(clip);
    }
}

static void curves_count_for_the_duration_and_clamp(void) {
    const double blink_times[] = {11, 15};
    const float blink[] = {0, 1};
    const float smile[] = {0.5F};
    ls_track_desc tracks[] = {track(LS_CHANNEL_TRANSLATION, 0, TIMES, 2, SLIDE),
                              track(LS_CHANNEL_CURVE, 0, blink_times, 2, blink),
                              track(LS_CHANNEL_CURVE, 0, TIMES, 1, smile)};
    tracks[1].curve_name = "blink";
    tracks[2].curve_name = "smile";
    ls_clip *clip = build_clip("face", ELBOW, 1, tracks, COUNT(tracks));
    CHECK_NEAR(ls_clip_duration(clip), 5, 0);
    CHECK_EQUAL(ls_clip_curve_count(clip), 2);
    const char *name = NULL;
    CHECK_OK(ls_clip_curve_name(clip, 0, &name));
    CHECK_TEXT(name, "blink");
    uint32_t curve = 0;
    CHECK_OK(ls_clip_find_curve(clip, "smile", &curve));
    CHECK_EQUAL(curve, 1);
    float values[2];
    CHECK_OK(ls_clip_sample_curves(clip, 99, values, 2));
    CHECK_NEAR(values[0], 1, 0);
    CHECK_OK(ls_clip_sample_curves(clip, 2, values, 2));

    CHECK_FAILS(ls_clip_find_curve(clip, "frown", &curve), LS_ERROR_NAME_NOT_FOUND, "frown");
    CHECK_FAILS(ls_clip_curve_name(clip, 2, &name), LS_ERROR_BAD_INDEX, "curve 2");
    CHECK_FAILS(ls_clip_sample_curves(clip, NAN, values, 2), LS_ERROR_NOT_FINITE, "time");
    CHECK_FAILS(ls_clip_sample_curves(clip, 0, values, 1), LS_ERROR_BUFFER_TOO_SMALL, "2 are needed");
    CHECK_NEAR(values[0], 0.25, 1e-7);
    CHECK_NEAR(values[1], 0.5, 0);
    ls_clip_release(clip);
}

static void a_binding_lists_unmatched_and_undriven_joints(void) {
    const char *const paths[] = {"Shoulder/Elbow", "Tail"};
    const ls_track_desc tracks[] = {track(LS_CHANNEL_TRANSLATION, 0, TIMES, 2, SLIDE),
                                    track(LS_CHANNEL_TRANSLATION, 1, TIMES, 2, SLIDE)};
    ls_clip *clip = build_clip("partial", paths, 2, tracks, 2);
    CHECK_EQUAL(ls_clip_joint_count(clip), 2);
    const ls_binding_info info = binding_to_arm(clip);
    CHECK_EQUAL(info.unmatched_joint_count, 1);
    CHECK_EQUAL(info.undriven_joint_count, 2);
    CHECK(!info.matches_nothing);

    ls_rig *rig = build_arm();
    uint32_t joints[2];
    const char *path = NULL;
    CHECK_OK(ls_clip_unmatched_joints(clip, rig, joints, 1));
    CHECK_OK(ls_clip_joint_path(clip, joints[0], &path));
    CHECK_TEXT(path, "Tail");
    CHECK_OK(ls_clip_undriven_joints(clip, rig, joints, 2));
    CHECK_EQUAL(joints[0], ARM_SHOULDER);
    CHECK_EQUAL(joints[1], ARM_HAND);
    CHECK_FAILS(ls_clip_undriven_joints(clip, rig, joints, 1), LS_ERROR_BUFFER_TOO_SMALL, "2 are needed");
    CHECK_FAILS(ls_clip_joint_path(clip, 2, &path), LS_ERROR_BAD_INDEX, "joint 2");

    ls_clip *foreign = build_turning_clip("wag", "Tail", no_turn(), turn(0, 1, 0, 30), 1);
    CHECK(binding_to_arm(foreign).matches_nothing);
    ls_clip_release(foreign);
    ls_rig_release(rig);
    ls_clip_release(clip);
}

static void malformed_keys_are_refused_with_the_joint(void) {
    const double falling[] = {12, 10};
    const float not_finite[] = {1, 0, 0, 5, INFINITY, 0};
    ls_track_desc faulty[] = {track(LS_CHANNEL_TRANSLATION, 0, falling, 2, SLIDE),
                              track(LS_CHANNEL_TRANSLATION, 0, TIMES, 2, not_finite),
                              track(LS_CHANNEL_TRANSLATION, 0, TIMES, 2, SLIDE)};
    faulty[2].value_count = 3;
    ls_clip *clip = NULL;
    for (size_t i = 0; i < COUNT(faulty); ++i) {
        const ls_clip_desc desc = describe(&faulty[i]);
        CHECK_FAILS(ls_clip_build(&desc, &clip), LS_ERROR_MALFORMED_CLIP, "Shoulder/Elbow");
        CHECK_CONTAINS(ls_last_error_message(), "slide");
    }
    const ls_track_desc unknown = track(99, 0, TIMES, 2, SLIDE);
    const ls_clip_desc desc = describe(&unknown);
    CHECK_FAILS(ls_clip_build(&desc, &clip), LS_ERROR_INVALID_ARGUMENT, "channel");
    CHECK(clip == NULL);
}

int main(void) {
    RUN(time_starts_at_the_first_key_and_what_is_absent_rests);
    RUN(steps_hold_until_the_next_key);
    RUN(keys_are_packed_unless_kept_exact);
    RUN(curves_count_for_the_duration_and_clamp);
    RUN(a_binding_lists_unmatched_and_undriven_joints);
    RUN(malformed_keys_are_refused_with_the_joint);
    return 0;
}
