// Rigs built from arrays.

#include "harness.h"

static const double EXACT = 1e-6;

// A description of up to five joints, each one unit along X from its parent.
static ls_rig_desc describe(const char *const *paths, size_t count) {
    static ls_transform rest[5];
    for (size_t i = 0; i < COUNT(rest); ++i) {
        rest[i] = transform(vec3(1, 0, 0), no_turn());
    }
    ls_rig_desc desc;
    ls_rig_desc_init(&desc, sizeof desc);
    desc.joint_paths = paths;
    desc.joint_count = count;
    desc.rest = rest;
    desc.rest_count = count;
    return desc;
}

static void joints_are_found_by_path_or_unique_name(void) {
    const char *const paths[] = {"Hips", "Hips/Left", "Hips/Left/Tip", "Hips/Unlisted/Right", "Hips/Tip"};
    const ls_rig_desc desc = describe(paths, COUNT(paths));
    ls_rig *rig = NULL;
    CHECK_OK(ls_rig_build(&desc, &rig));
    CHECK_EQUAL(ls_rig_joint_count(rig), 5);
    const uint32_t parents[] = {LS_NO_JOINT, 0, 1, 0, 0};
    const char *const names[] = {"Hips", "Left", "Tip", "Right", "Tip"};
    for (uint32_t joint = 0; joint < COUNT(paths); ++joint) {
        const char *text = NULL;
        uint32_t parent = 99;
        CHECK_OK(ls_rig_joint_path(rig, joint, &text));
        CHECK_TEXT(text, paths[joint]);
        CHECK_OK(ls_rig_joint_name(rig, joint, &text));
        CHECK_TEXT(text, names[joint]);
        CHECK_OK(ls_rig_joint_parent(rig, joint, &parent));
        CHECK_EQUAL(parent, parents[joint]);
        CHECK_EQUAL(joint_named(rig, paths[joint]), joint);
    }
    CHECK_EQUAL(joint_named(rig, "Right"), 3);
    uint32_t found = 99;
    CHECK_FAILS(ls_rig_find_joint(rig, "Tip", &found), LS_ERROR_AMBIGUOUS_NAME, "Hips/Left/Tip");
    CHECK_FAILS(ls_rig_find_joint(rig, "Tail", &found), LS_ERROR_NAME_NOT_FOUND, "Tail");
    CHECK_EQUAL(found, 99);
    CHECK_EQUAL(ls_rig_clip_count(rig), 0);
    CHECK(ls_rig_default_clip(rig) == NULL);
    ls_rig_release(rig);
}

static void the_palette_is_model_times_inverse_bind_times_geometry_bind(void) {
    const char *const paths[] = {"Bone"};
    // A quarter turn about Z, at (0, 2, 0).
    const ls_mat4 bind = from_columns(vec3(0, 1, 0), vec3(-1, 0, 0), vec3(0, 0, 1), vec3(0, 2, 0));
    ls_rig_desc desc = describe(paths, 1);
    desc.bind = &bind;
    desc.bind_count = 1;
    desc.geometry_bind = translation(0, 5, 0);
    ls_rig *rig = NULL;
    CHECK_OK(ls_rig_build(&desc, &rig));

    ls_transform rest;
    CHECK_OK(ls_rig_rest_pose(rig, &rest, 1));
    CHECK_TRANSFORM(rest, transform(vec3(1, 0, 0), no_turn()), 0);
    ls_mat4 matrix;
    CHECK_OK(ls_rig_inverse_binds(rig, &matrix, 1));
    CHECK_MAT4(matrix, from_columns(vec3(0, -1, 0), vec3(1, 0, 0), vec3(0, 0, 1), vec3(-2, 0, 0)), EXACT);
    ls_pose *pose = rest_pose(rig);
    CHECK_OK(ls_pose_skinning_matrices(pose, &matrix, 1));
    CHECK_VEC3(transform_point(matrix, vec3(0, 0, 0)), vec3(4, 0, 0), EXACT);
    ls_rig_info info;
    ls_rig_info_init(&info, sizeof info);
    CHECK_OK(ls_rig_get_info(rig, &info));
    CHECK_MAT4(info.geometry_bind, translation(0, 5, 0), 0);
    ls_pose_destroy(pose);
    ls_rig_release(rig);
}

static void placement_takes_z_up_centimetres_to_y_up_metres(void) {
    const char *const paths[] = {"Bone"};
    ls_rig_desc desc = describe(paths, 1);
    desc.up_axis = LS_UP_Z;
    desc.metres_per_unit = 0.01;
    desc.node_transform = translation(0, 200, 300);
    ls_rig *rig = NULL;
    CHECK_OK(ls_rig_build(&desc, &rig));
    ls_rig_info info;
    ls_rig_info_init(&info, sizeof info);
    CHECK_OK(ls_rig_get_info(rig, &info));
    CHECK_EQUAL(info.up_axis, LS_UP_Z);
    CHECK_NEAR(info.metres_per_unit, 0.01, 0);
    CHECK_MAT4(info.node_transform, translation(0, 200, 300), 0);
    CHECK_MAT4(info.placement,
               from_columns(vec3(0.01, 0, 0), vec3(0, 0, -0.01), vec3(0, 0.01, 0), vec3(0, 3, -2)), EXACT);
    ls_rig_release(rig);
}

static void each_fault_of_a_skeleton_has_its_status_and_names_the_joint(void) {
    ls_rig *rig = NULL;
    const char *const reversed[] = {"Hips/Knee", "Hips"};
    ls_rig_desc desc = describe(reversed, 2);
    CHECK_FAILS(ls_rig_build(&desc, &rig), LS_ERROR_PARENT_AFTER_CHILD, "Hips/Knee");

    const char *const twice[] = {"Hips", "Hips/Knee", "Hips/Knee"};
    desc = describe(twice, 3);
    CHECK_FAILS(ls_rig_build(&desc, &rig), LS_ERROR_DUPLICATE_JOINT, "Hips/Knee");

    const char *const gap[] = {"Hips", "Hips/Knee/Foot"};
    desc = describe(gap, 2);
    desc.strict_parents = 1;
    CHECK_FAILS(ls_rig_build(&desc, &rig), LS_ERROR_MISSING_PARENT, "Hips/Knee/Foot");

    desc = describe(gap, 2);
    desc.rest_count = 1;
    CHECK_FAILS(ls_rig_build(&desc, &rig), LS_ERROR_COUNT_MISMATCH, "Hips/Knee/Foot");

    ls_mat4 binds[] = {translation(0, 0, 0), translation(0, 0, 0)};
    binds[1].m[5] = 0;
    desc = describe(gap, 2);
    desc.bind = binds;
    desc.bind_count = 2;
    CHECK_FAILS(ls_rig_build(&desc, &rig), LS_ERROR_SINGULAR_BIND, "Hips/Knee/Foot");

    const ls_transform rest[] = {desc.rest[0], transform(vec3(NAN, 0, 0), no_turn())};
    desc = describe(gap, 2);
    desc.rest = rest;
    CHECK_FAILS(ls_rig_build(&desc, &rig), LS_ERROR_INVALID_SKELETON, "Hips/Knee/Foot");

    desc = describe(gap, 2);
    desc.metres_per_unit = 0;
    CHECK_FAILS(ls_rig_build(&desc, &rig), LS_ERROR_INVALID_ARGUMENT, "metres per unit");
    desc = describe(NULL, 2);
    CHECK_FAILS(ls_rig_build(&desc, &rig), LS_ERROR_NULL_ARGUMENT, "joint_paths");
    CHECK(rig == NULL);
}

int main(void) {
    RUN(joints_are_found_by_path_or_unique_name);
    RUN(the_palette_is_model_times_inverse_bind_times_geometry_bind);
    RUN(placement_takes_z_up_centimetres_to_y_up_metres);
    RUN(each_fault_of_a_skeleton_has_its_status_and_names_the_joint);
    return 0;
}
