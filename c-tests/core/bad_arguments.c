// NULL, NaN, a bad index, a short buffer and a wrong rig each give a status and a message, and change
// nothing.

#include "harness.h"

static ls_rig *rig;
static ls_clip *clip;
static ls_playhead *playhead;
static ls_pose *pose;
static uint64_t posed;

#define REFUSED(call, status, part) (CHECK_FAILS(call, status, part), CHECK(pose_hash(pose) == posed))
#define NULL_REFUSED(call) REFUSED(call, LS_ERROR_NULL_ARGUMENT, "NULL")

static void null_in_pose_calls(void) {
    ls_pose *created = NULL;
    ls_transform locals[ARM_JOINT_COUNT] = {local_transform(pose, 0)};
    ls_mat4 matrices[ARM_JOINT_COUNT];
    NULL_REFUSED(ls_pose_create(NULL, NULL, &created));
    NULL_REFUSED(ls_pose_create(rig, NULL, NULL));
    NULL_REFUSED(ls_pose_set_rest(NULL));
    NULL_REFUSED(ls_pose_set_sample(NULL, playhead));
    NULL_REFUSED(ls_pose_set_sample(pose, NULL));
    NULL_REFUSED(ls_pose_set_blend(NULL, playhead, playhead, 0));
    NULL_REFUSED(ls_pose_set_blend(pose, NULL, playhead, 1));
    NULL_REFUSED(ls_pose_set_blend(pose, playhead, NULL, 0));
    NULL_REFUSED(ls_pose_set_local_transforms(pose, NULL, 3));
    NULL_REFUSED(ls_pose_set_local_transform(NULL, 0, locals));
    NULL_REFUSED(ls_pose_set_local_transform(pose, 0, NULL));
    NULL_REFUSED(ls_pose_local_transforms(NULL, locals, 3));
    NULL_REFUSED(ls_pose_local_transforms(pose, NULL, 3));
    NULL_REFUSED(ls_pose_local_transform(pose, 0, NULL));
    NULL_REFUSED(ls_pose_model_transform(NULL, 0, matrices));
    NULL_REFUSED(ls_pose_model_transform(pose, 0, NULL));
    NULL_REFUSED(ls_pose_model_transforms(pose, NULL, 3));
    NULL_REFUSED(ls_pose_skinning_matrices(NULL, matrices, 3));
    NULL_REFUSED(ls_pose_skinning_matrices(pose, NULL, 3));
    NULL_REFUSED(ls_pose_skinning_matrices_3x4(pose, NULL, 3));
    CHECK(created == NULL);
}

static void null_in_other_calls(void) {
    ls_rig *new_rig = NULL;
    ls_clip *new_clip = NULL;
    ls_playhead *new_playhead = NULL;
    ls_attachments *props = NULL;
    const ls_clip *found = NULL;
    uint32_t index = 0;
    NULL_REFUSED(ls_rig_build(NULL, &new_rig));
    NULL_REFUSED(ls_rig_load(NULL, NULL, &new_rig));
    NULL_REFUSED(ls_rig_load(mannequin_path(), NULL, NULL));
    NULL_REFUSED(ls_rig_load_memory("a.usda", NULL, 10, NULL, &new_rig));
    NULL_REFUSED(ls_rig_with_clips(NULL, NULL, 0, NULL, &new_rig));
    NULL_REFUSED(ls_rig_with_clips(rig, &found, 1, NULL, &new_rig));
    NULL_REFUSED(ls_rig_get_info(rig, NULL));
    NULL_REFUSED(ls_rig_find_joint(NULL, "Hand", &index));
    NULL_REFUSED(ls_rig_find_joint(rig, NULL, &index));
    NULL_REFUSED(ls_rig_joint_path(rig, 0, NULL));
    NULL_REFUSED(ls_rig_rest_pose(rig, NULL, 3));
    NULL_REFUSED(ls_rig_find_clip(rig, NULL, &found));
    NULL_REFUSED(ls_clip_build(NULL, &new_clip));
    NULL_REFUSED(ls_clip_list_load(mannequin_path(), NULL, NULL));
    NULL_REFUSED(ls_clip_undriven_joints(clip, NULL, &index, 1));
    NULL_REFUSED(ls_file_sink_write(NULL, "a", 1));
    NULL_REFUSED(ls_playhead_create(NULL, clip, NULL, &new_playhead));
    NULL_REFUSED(ls_playhead_create(rig, NULL, NULL, &new_playhead));
    NULL_REFUSED(ls_playhead_advance(NULL, 0));
    NULL_REFUSED(ls_playhead_seek(NULL, 0));
    NULL_REFUSED(ls_attachments_create(NULL, NULL, &props));
    NULL_REFUSED(ls_attachments_remove(NULL, 1));
    CHECK(!new_rig && !new_clip && !new_playhead && !props);
}

static void calls_without_a_status_accept_null(void) {
    CHECK(!ls_rig_retain(NULL) && !ls_rig_joint_count(NULL) && !ls_rig_clip_count(NULL) &&
          !ls_rig_default_clip(NULL));
    CHECK(!ls_clip_retain(NULL) && !ls_clip_name(NULL) && ls_clip_duration(NULL) == 0);
    CHECK(!ls_clip_joint_count(NULL) && !ls_clip_curve_count(NULL));
    CHECK(!ls_clip_list_count(NULL) && !ls_clip_list_clips(NULL));
    CHECK(ls_playhead_time(NULL) == 0 && ls_playhead_rate(NULL) == 0);
    CHECK(!ls_playhead_is_finished(NULL) && !ls_playhead_clip(NULL));
    CHECK(!ls_pose_rig(NULL) && !ls_pose_simd_level(NULL));
    ls_rig_release(NULL);
    ls_clip_release(NULL);
    ls_clip_list_destroy(NULL);
    ls_playhead_destroy(NULL);
    ls_pose_destroy(NULL);
    ls_attachments_destroy(NULL);
    ls_pose_options_init(NULL, sizeof(ls_pose_options));
}

static void numbers_that_are_not_finite_or_out_of_range(void) {
    REFUSED(ls_pose_set_blend(pose, playhead, playhead, NAN), LS_ERROR_NOT_FINITE, "weight");
    REFUSED(ls_pose_set_blend(pose, playhead, playhead, 1.5F), LS_ERROR_INVALID_ARGUMENT, "weight");
    REFUSED(ls_pose_set_blend(pose, playhead, playhead, -0.5F), LS_ERROR_INVALID_ARGUMENT, "weight");

    // The fault is in the last joint, so a call that wrote as it checked would be caught.
    const ls_transform good = transform(vec3(4, 5, 6), no_turn());
    ls_transform locals[] = {good, good, good};
    locals[2].scale.z = NAN;
    REFUSED(ls_pose_set_local_transforms(pose, locals, 3), LS_ERROR_NOT_FINITE, "finite");
    REFUSED(ls_pose_set_local_transform(pose, 0, &locals[2]), LS_ERROR_NOT_FINITE, "finite");
    locals[2] = good;
    locals[2].rotation.w = 0;
    REFUSED(ls_pose_set_local_transforms(pose, locals, 3), LS_ERROR_INVALID_ARGUMENT, "quaternion");
    REFUSED(ls_pose_set_local_transforms(pose, locals, 2), LS_ERROR_INVALID_ARGUMENT, "joint count");
}

static void bad_indices_and_names(void) {
    ls_transform local = transform(vec3(4, 5, 6), no_turn());
    ls_mat4 model;
    const char *text = NULL;
    const ls_clip *found = NULL;
    uint32_t index = 0;
    REFUSED(ls_pose_set_local_transform(pose, 3, &local), LS_ERROR_BAD_INDEX, "joint 3");
    REFUSED(ls_pose_local_transform(pose, 3, &local), LS_ERROR_BAD_INDEX, "joint 3");
    REFUSED(ls_pose_model_transform(pose, LS_NO_JOINT, &model), LS_ERROR_BAD_INDEX, "there are 3");
    REFUSED(ls_rig_joint_path(rig, 3, &text), LS_ERROR_BAD_INDEX, "joint 3");
    REFUSED(ls_rig_joint_name(rig, 3, &text), LS_ERROR_BAD_INDEX, "joint 3");
    REFUSED(ls_rig_joint_parent(rig, 3, &index), LS_ERROR_BAD_INDEX, "joint 3");
    REFUSED(ls_rig_clip(rig, 0, &found), LS_ERROR_BAD_INDEX, "clip 0");
    REFUSED(ls_rig_find_clip(rig, "dance", &found), LS_ERROR_NAME_NOT_FOUND, "dance");
    REFUSED(ls_rig_find_joint(rig, "\xff", &index), LS_ERROR_INVALID_ARGUMENT, "UTF-8");
    CHECK(!text && !found && local.translation.x == 4);
}

static void short_buffers_are_not_written(void) {
    union {
        ls_transform locals[2];
        ls_mat4 matrices[2];
        ls_mat3x4 rows[2];
        unsigned char bytes[2 * sizeof(ls_mat4)];
    } out;
    memset(out.bytes, 0x5a, sizeof out.bytes);
    const char *const needed = "3 are needed";
    REFUSED(ls_pose_local_transforms(pose, out.locals, 2), LS_ERROR_BUFFER_TOO_SMALL, needed);
    REFUSED(ls_pose_model_transforms(pose, out.matrices, 2), LS_ERROR_BUFFER_TOO_SMALL, needed);
    REFUSED(ls_pose_skinning_matrices(pose, out.matrices, 2), LS_ERROR_BUFFER_TOO_SMALL, needed);
    REFUSED(ls_pose_skinning_matrices_3x4(pose, out.rows, 2), LS_ERROR_BUFFER_TOO_SMALL, needed);
    REFUSED(ls_rig_rest_pose(rig, out.locals, 2), LS_ERROR_BUFFER_TOO_SMALL, needed);
    REFUSED(ls_rig_inverse_binds(rig, out.matrices, 2), LS_ERROR_BUFFER_TOO_SMALL, needed);
    for (size_t i = 0; i < sizeof out.bytes; ++i) {
        CHECK_EQUAL(out.bytes[i], 0x5a);
    }
}

static void a_playhead_fits_an_equal_joint_list_and_no_other(void) {
    const char *const paths[] = {"Shoulder", "Shoulder/Elbow", "Shoulder/Elbow/Hook"};
    ls_transform rest[ARM_JOINT_COUNT];
    CHECK_OK(ls_rig_rest_pose(rig, rest, COUNT(rest)));
    ls_rig *other = build_rig(paths, rest, COUNT(paths));
    ls_clip *swing = build_turning_clip("swing", "Shoulder", turn(0, 1, 0, 40), no_turn(), 1);
    ls_playhead *foreign = playhead_at(other, swing, 0);
    REFUSED(ls_pose_set_sample(pose, foreign), LS_ERROR_WRONG_RIG, "'swing'");
    REFUSED(ls_pose_set_blend(pose, foreign, playhead, 0.5F), LS_ERROR_WRONG_RIG, "'swing'");
    REFUSED(ls_pose_set_blend(pose, playhead, foreign, 0), LS_ERROR_WRONG_RIG, "'swing'");

    ls_rig *twin = build_arm();
    ls_pose *twin_pose = rest_pose(twin);
    CHECK_OK(ls_pose_set_sample(twin_pose, playhead));
    CHECK_VEC3(model_position(twin_pose, ARM_HAND), vec3(1, 2, 0), 3e-4);
    ls_pose_destroy(twin_pose);
    ls_rig_release(twin);
    ls_playhead_destroy(foreign);
    ls_clip_release(swing);
    ls_rig_release(other);
}

int main(void) {
    CHECK_TEXT(ls_last_error_message(), "");
    rig = build_arm();
    clip = build_turning_clip("bend", "Shoulder/Elbow", no_turn(), turn(0, 0, 1, 90), 2);
    playhead = playhead_at(rig, clip, 1);
    pose = rest_pose(rig);
    CHECK_OK(ls_pose_set_sample(pose, playhead));
    posed = pose_hash(pose);
    // Now neither the playhead nor the rest pose gives this pose again.
    CHECK_OK(ls_playhead_seek(playhead, 2));

    RUN(null_in_pose_calls);
    RUN(null_in_other_calls);
    RUN(calls_without_a_status_accept_null);
    RUN(numbers_that_are_not_finite_or_out_of_range);
    RUN(bad_indices_and_names);
    RUN(short_buffers_are_not_written);
    RUN(a_playhead_fits_an_equal_joint_list_and_no_other);
    ls_pose_destroy(pose);
    ls_playhead_destroy(playhead);
    ls_clip_release(clip);
    ls_rig_release(rig);
    return 0;
}
