#include "chains.h"

enum { MOST_JOINTS = 16 };

ls_rig *build_line(size_t count, ls_vec3 bone) {
    char names[MOST_JOINTS][2 * MOST_JOINTS];
    const char *paths[MOST_JOINTS];
    ls_transform rest[MOST_JOINTS];
    CHECK(count <= MOST_JOINTS);
    for (size_t joint = 0; joint < count; ++joint) {
        for (size_t depth = 0; depth <= joint; ++depth) {
            names[joint][2 * depth] = (char)('a' + depth);
            names[joint][2 * depth + 1] = depth == joint ? '\0' : '/';
        }
        paths[joint] = names[joint];
        rest[joint] = transform(joint == 0 ? ORIGIN : bone, no_turn());
    }
    return build_rig(paths, rest, count);
}

figure bent_arm(void) {
    figure arm = make_figure(build_line(3, X_AXIS));
    set_rotation(arm.pose, ELBOW, turn(0, 0, 1, 90));
    return arm;
}

void set_rotation(ls_pose *pose, uint32_t joint, ls_quat rotation) {
    ls_transform local = local_transform(pose, joint);
    local.rotation = rotation;
    CHECK_OK(ls_pose_set_local_transform(pose, joint, &local));
}

void set_scale(ls_pose *pose, uint32_t joint, ls_vec3 scale) {
    ls_transform local = local_transform(pose, joint);
    local.scale = scale;
    CHECK_OK(ls_pose_set_local_transform(pose, joint, &local));
}

ls_reach_desc reach_desc(uint32_t end, ls_vec3 target) {
    ls_reach_desc desc;
    ls_reach_desc_init(&desc, sizeof desc);
    desc.chain.end = end;
    desc.target = target;
    return desc;
}

ls_ik_options ik_options(void) {
    ls_ik_options options;
    ls_ik_options_init(&options, sizeof options);
    return options;
}

ls_ik_result reach(ls_pose *pose, const ls_reach_desc *desc, const ls_ik_options *options) {
    ls_ik_result result;
    ls_ik_result_init(&result, sizeof result);
    CHECK_OK(ls_ik_reach(pose, desc, options, &result));
    return result;
}

ls_limit_desc hinge(uint32_t joint, ls_vec3 axis, double min, double max) {
    ls_limit_desc desc;
    ls_limit_desc_init(&desc, sizeof desc);
    CHECK_OK(ls_limit_desc_hinge(joint, &axis, (float)radians(min), (float)radians(max), &desc));
    return desc;
}

ls_limit_desc cone(uint32_t joint, ls_vec3 axis, double half_angle, double twist) {
    ls_limit_desc desc;
    ls_limit_desc_init(&desc, sizeof desc);
    const float most = (float)radians(twist);
    CHECK_OK(ls_limit_desc_cone(joint, &axis, (float)radians(half_angle), -most, most, &desc));
    return desc;
}

ls_limits *build_limits(const ls_rig *rig, const ls_limit_desc *descs, size_t count) {
    ls_limits *limits = NULL;
    CHECK_OK(ls_limits_build(rig, descs, count, &limits));
    return limits;
}

ls_goal_desc lift_goal(double height) {
    return position_goal(HAND, vec3(1, 1, height));
}

double lift(const figure *arm) {
    const ls_vec3 hand = model_position(arm->pose, HAND);
    CHECK_VEC3(hand, vec3(1, 1, hand.z), EXACT);
    return hand.z;
}
