// Poses from one rig to another, and over a network.

#include "harness.h"

static ls_pose *raised_arm(const ls_rig *rig) {
    ls_pose *pose = rest_pose(rig);
    const ls_transform raised = transform(vec3(0, 1, 0), turn(0, 0, 1, 90));
    CHECK_OK(ls_pose_set_local_transform(pose, ARM_SHOULDER, &raised));
    return pose;
}

static void a_map_aims_bones_that_rest_otherwise(void) {
    const char *const paths[] = {"Wing", "Wing/Tip"};
    const ls_transform rest[] = {transform(vec3(0, 0, 0), turn(0, 1, 0, 30)),
                                 transform(vec3(0, -3, 0), no_turn())};
    ls_rig *arm = build_arm();
    ls_rig *wing = build_rig(paths, rest, 2);
    ls_retargeter *retargeter = NULL;
    CHECK_FAILS(ls_retargeter_create(arm, wing, NULL, &retargeter), LS_ERROR_INVALID_JOINT_MAP,
                "pairs no joints");

    ls_retarget_options options;
    ls_retarget_options_init(&options, sizeof options);
    options.joint_map = "map Shoulder -> Wing aim\nmap Hand -> Tip\n";
    options.bone_lengths = LS_BONES_SOURCE;
    CHECK_OK(ls_retargeter_create(arm, wing, &options, &retargeter));
    CHECK_TEXT(ls_retargeter_joint_map(retargeter), options.joint_map);
    ls_pose *from = raised_arm(arm);
    ls_pose *to = rest_pose(wing);
    CHECK_OK(ls_retargeter_pose(retargeter, from, to));
    CHECK_VEC3(model_position(to, 1), vec3(0, 2, 0), 1e-5);

    CHECK_FAILS(ls_retargeter_pose(retargeter, to, from), LS_ERROR_WRONG_RIG, "source pose");
    CHECK_FAILS(ls_retargeter_pose(retargeter, from, from), LS_ERROR_INVALID_ARGUMENT, "another pose");
    CHECK_FAILS(ls_retargeter_pose(retargeter, NULL, to), LS_ERROR_NULL_ARGUMENT, "the source");
    ls_rig_release(arm);
    ls_rig_release(wing);
    ls_pose_destroy(from);
    ls_pose_destroy(to);
    ls_retargeter_destroy(retargeter);
}

static void a_rotation_takes_48_bits(void) {
    ls_quat48 code;
    ls_quat back;
    CHECK_OK(ls_quat_encode(turn(0.6, 0, 0.8, 200), &code));
    CHECK_OK(ls_quat_decode(code, &back));
    CHECK_QUAT(back, turn(0.6, 0, 0.8, 200), 1e-4);
    memset(&code, 0xff, sizeof code);
    CHECK_FAILS(ls_quat_decode(code, &back), LS_ERROR_INVALID_ARGUMENT, "code");
}

static void a_pose_is_sent_and_a_bad_one_is_refused(void) {
    ls_rig *arm = build_arm();
    ls_pose *sent = raised_arm(arm);
    ls_pose *received = rest_pose(arm);
    uint8_t bytes[128];
    size_t size = 0;
    CHECK(ls_rig_encoded_pose_capacity(arm) <= sizeof bytes);
    CHECK_OK(ls_pose_encode(sent, NULL, bytes, sizeof bytes, &size));
    CHECK_EQUAL(size, 10);
    CHECK_FAILS(ls_pose_decode(received, bytes, size - 1), LS_ERROR_INVALID_ARGUMENT, "cut short");
    CHECK_VEC3(model_position(received, ARM_HAND), vec3(2, 1, 0), 0);
    CHECK_OK(ls_pose_decode(received, bytes, size));
    CHECK_VEC3(model_position(received, ARM_HAND), vec3(0, 3, 0), 3e-4);

    ls_pose_encoding coarse;
    ls_pose_encoding_init(&coarse, sizeof coarse);
    coarse.component_bits = 7;
    CHECK_OK(ls_pose_encode(sent, &coarse, bytes, sizeof bytes, &size));
    CHECK_EQUAL(size, 7);
    CHECK_FAILS(ls_pose_encode(sent, NULL, bytes, 9, &size), LS_ERROR_BUFFER_TOO_SMALL, "10 are needed");
    ls_pose_destroy(sent);
    ls_pose_destroy(received);
    ls_rig_release(arm);
}

int main(void) {
    RUN(a_map_aims_bones_that_rest_otherwise);
    RUN(a_rotation_takes_48_bits);
    RUN(a_pose_is_sent_and_a_bad_one_is_refused);
    return 0;
}
