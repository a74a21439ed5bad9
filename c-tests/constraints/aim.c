// The aim solver, called alone on a spine of three joints that rises along Y and looks along Z.

#include "chains.h"

enum { SPINE, NECK, HEAD };

static ls_aim_desc look_at(ls_vec3 target) {
    ls_aim_desc desc;
    ls_aim_desc_init(&desc, sizeof desc);
    desc.end = HEAD;
    desc.target = target;
    return desc;
}

static ls_ik_result aim(ls_pose *pose, const ls_aim_desc *desc, const ls_ik_options *options) {
    ls_ik_result result;
    ls_ik_result_init(&result, sizeof result);
    CHECK_OK(ls_ik_aim(pose, desc, options, &result));
    return result;
}

static void weight_and_limit_take_a_share_of_the_angle(void) {
    figure spine = make_figure(build_line(3, Y_AXIS));
    ls_aim_desc desc = look_at(vec3(4, 2, 0));
    CHECK_EQUAL(aim(spine.pose, &desc, NULL).outcome, LS_OUTCOME_REACHED);
    CHECK_QUAT(local_transform(spine.pose, HEAD).rotation, turn(0, 1, 0, 90), EXACT);
    desc.weight = 1.0F / 3;
    CHECK_NEAR(aim(spine.pose, &desc, NULL).orientation_residual, radians(60), EXACT);

    desc.weight = 1;
    desc.max_angle = (float)radians(60);
    const ls_ik_result result = aim(spine.pose, &desc, NULL);
    CHECK_EQUAL(result.outcome, LS_OUTCOME_LIMITED);
    CHECK_NEAR(result.orientation_residual, radians(30), EXACT);
    CHECK_NEAR(result.position_residual, 2, EXACT);
    destroy_figure(&spine);
}

static void the_turn_is_spread_over_the_chain(void) {
    figure spine = make_figure(build_line(3, Y_AXIS));
    ls_aim_desc desc = look_at(vec3(4, 2, 0));
    desc.root = SPINE;
    const float spread[] = {1, 2, 3};
    for (size_t count = 0; count <= 3; count += 3) {
        desc.spread = spread;
        desc.spread_count = count;
        CHECK_EQUAL(aim(spine.pose, &desc, NULL).outcome, LS_OUTCOME_REACHED);
        for (uint32_t joint = 0; joint < 3; ++joint) {
            const double degrees = count ? 15 * spread[joint] : 30;
            CHECK_QUAT(local_transform(spine.pose, joint).rotation, turn(0, 1, 0, degrees), EXACT);
        }
    }
    desc.spread_count = 2;
    CHECK_FAILS(ls_ik_aim(spine.pose, &desc, NULL, NULL), LS_ERROR_INVALID_ARGUMENT, "spread");
    destroy_figure(&spine);
}

static void the_ray_from_an_offset_eye_meets_the_target(void) {
    figure spine = make_figure(build_line(3, Y_AXIS));
    // An eye 1 to the side sees a target 2 straight ahead of its joint after a turn of asin(1 / 2).
    ls_aim_desc desc = look_at(vec3(0, 2, 2));
    desc.origin = X_AXIS;
    CHECK_EQUAL(aim(spine.pose, &desc, NULL).outcome, LS_OUTCOME_REACHED);
    CHECK_QUAT(local_transform(spine.pose, HEAD).rotation, turn(0, 1, 0, -30), EXACT);

    desc.root = SPINE;
    desc.origin = vec3(0.1, 0.2, 0.1);
    desc.target = vec3(-2, 0.5, 1);
    aim(spine.pose, &desc, NULL);
    const ls_vec3 eye = transform_point(model_transform(spine.pose, HEAD), desc.origin);
    CHECK_VEC3(model_axis(spine.pose, HEAD, Z_AXIS), unit(minus(desc.target, eye)), EXACT);

    desc = look_at(vec3(0, 2, 0.5));
    desc.origin = X_AXIS;
    CHECK_EQUAL(aim(spine.pose, &desc, NULL).outcome, LS_OUTCOME_UNREACHABLE);
    destroy_figure(&spine);
}

static void the_up_axis_leans_to_the_pole(void) {
    figure spine = make_figure(build_line(3, Y_AXIS));
    ls_aim_desc desc = look_at(vec3(3, 2, 0));
    desc.pole_kind = LS_POLE_DIRECTION;
    desc.pole = vec3(1, 0, 1);
    aim(spine.pose, &desc, NULL);
    CHECK_MAT4(model_transform(spine.pose, HEAD), from_columns(Y_AXIS, Z_AXIS, X_AXIS, vec3(0, 2, 0)), EXACT);
    destroy_figure(&spine);
}

static void a_target_behind_turns_about_the_up_axis_and_one_at_the_eye_does_nothing(void) {
    figure spine = make_figure(build_line(3, Y_AXIS));
    ls_aim_desc desc = look_at(vec3(0, 2, -5));
    CHECK_EQUAL(aim(spine.pose, &desc, NULL).outcome, LS_OUTCOME_REACHED);
    CHECK_QUAT(local_transform(spine.pose, HEAD).rotation, turn(0, 1, 0, 180), EXACT);
    desc.target = vec3(0, 2, 0);
    CHECK_EQUAL(aim(spine.pose, &desc, NULL).outcome, LS_OUTCOME_DEGENERATE);
    CHECK_QUAT(local_transform(spine.pose, HEAD).rotation, no_turn(), 0);
    destroy_figure(&spine);
}

static void later_joints_make_up_for_a_limited_one(void) {
    figure spine = make_figure(build_line(3, Y_AXIS));
    const ls_limit_desc stiff = hinge(SPINE, Y_AXIS, -10, 10);
    ls_limits *limits = build_limits(spine.rig, &stiff, 1);
    ls_ik_options options = ik_options();
    options.limits = limits;
    ls_aim_desc desc = look_at(vec3(4, 2, 0));
    desc.root = SPINE;
    CHECK_EQUAL(aim(spine.pose, &desc, &options).outcome, LS_OUTCOME_REACHED);
    CHECK_QUAT(local_transform(spine.pose, SPINE).rotation, turn(0, 1, 0, 10), EXACT);
    CHECK_QUAT(local_transform(spine.pose, NECK).rotation, turn(0, 1, 0, 40), EXACT);
    ls_limits_release(limits);
    destroy_figure(&spine);
}

static void a_mirrored_chain_aims_its_own_axis(void) {
    figure spine = make_figure(build_line(3, Y_AXIS));
    set_scale(spine.pose, NECK, vec3(1, 1, -1));
    ls_aim_desc desc = look_at(vec3(3, 1, -2));
    desc.root = SPINE;
    CHECK_EQUAL(aim(spine.pose, &desc, NULL).outcome, LS_OUTCOME_REACHED);
    const ls_vec3 line = unit(minus(desc.target, model_position(spine.pose, HEAD)));
    CHECK_VEC3(model_axis(spine.pose, HEAD, Z_AXIS), line, EXACT);
    destroy_figure(&spine);
}

int main(void) {
    RUN(weight_and_limit_take_a_share_of_the_angle);
    RUN(the_turn_is_spread_over_the_chain);
    RUN(the_ray_from_an_offset_eye_meets_the_target);
    RUN(the_up_axis_leans_to_the_pole);
    RUN(a_target_behind_turns_about_the_up_axis_and_one_at_the_eye_does_nothing);
    RUN(later_joints_make_up_for_a_limited_one);
    RUN(a_mirrored_chain_aims_its_own_axis);
    return 0;
}
