// What each kind of goal does, on the bent arm whose hand is at (1, 1, 0).

#include "chains.h"

static ls_vec3 hand(const figure *arm) {
    return model_position(arm->pose, HAND);
}

static ls_goal_report solve_one(figure *arm, const ls_goal_desc *desc) {
    const ls_goal_id goal = add_goal(arm, desc);
    settle(arm);
    const ls_goal_report report = goal_report(arm, goal);
    CHECK_OK(ls_constraints_release_goal(arm->stack, goal));
    return report;
}

static void half_weight_goes_halfway_however_often_it_is_solved(void) {
    figure arm = bent_arm();
    const uint64_t animated = pose_hash(arm.pose);
    ls_goal_desc desc = position_goal(HAND, vec3(1, 0, 1));
    desc.weight = 0.5F;
    const ls_goal_id goal = add_goal(&arm, &desc);
    settle(&arm);
    CHECK_VEC3(hand(&arm), vec3(1, 0.5, 0.5), EXACT);
    const ls_goal_report report = goal_report(&arm, goal);
    CHECK_NEAR(report.position_residual, sqrt(0.5), EXACT);
    CHECK_VEC3(report.effector, vec3(1, 0.5, 0.5), EXACT);
    CHECK_VEC3(report.target, desc.position, EXACT);

    const uint64_t solved = pose_hash(arm.pose);
    for (int frame = 0; frame < 10000; ++frame) {
        step(&arm, 1.0 / 60);
    }
    CHECK(pose_hash(arm.pose) == solved);
    CHECK_OK(ls_constraints_set_goal_weight(arm.stack, goal, 0));
    step(&arm, 0.25);
    CHECK(pose_hash(arm.pose) == animated);
    destroy_figure(&arm);
}

static void an_offset_and_a_pole_count(void) {
    figure arm = bent_arm();
    ls_goal_desc desc = position_goal(HAND, vec3(0, 1.5, 0));
    desc.offset = vec3(0.5, 0, 0);
    desc.pole_kind = LS_POLE_DIRECTION;
    desc.pole = Z_AXIS;
    const ls_goal_id goal = add_goal(&arm, &desc);
    settle(&arm);
    // Bones of 1 and 1.5 span 1.5.
    CHECK_VEC3(model_position(arm.pose, ELBOW), vec3(0, 1.0 / 3, sqrt(8) / 3), EXACT);
    const ls_vec3 left = vec3(-1, 0, 0);
    CHECK_OK(ls_constraints_set_goal_pole(arm.stack, goal, &left));
    step(&arm, 0);
    CHECK_VEC3(model_position(arm.pose, ELBOW), vec3(-sqrt(8) / 3, 1.0 / 3, 0), EXACT);
    destroy_figure(&arm);
}

static void a_region_pulls_only_from_outside(void) {
    figure arm = bent_arm();
    const uint64_t animated = pose_hash(arm.pose);
    ls_goal_desc desc = position_goal(HAND, vec3(0.75, 0.5, 0));
    desc.region = vec3(0.5, 1, 0.25);
    desc.pole_kind = LS_POLE_DIRECTION;
    desc.pole = Z_AXIS;
    CHECK_NEAR(solve_one(&arm, &desc).position_residual, 0, 0);
    CHECK(pose_hash(arm.pose) == animated);
    CHECK_EQUAL(stack_info(&arm).applied_count, 0);
    // Turned about X, the box reaches only 0.25 along Y.
    desc.rotation = turn(1, 0, 0, 90);
    CHECK_NEAR(solve_one(&arm, &desc).position_residual, 0, EXACT);
    CHECK_VEC3(hand(&arm), vec3(1, 0.75, 0), EXACT);
    destroy_figure(&arm);
}

static void an_orientation_stops_at_its_tolerance(void) {
    figure arm = bent_arm();
    const uint64_t animated = pose_hash(arm.pose);
    ls_goal_desc desc = orientation_goal(HAND, turn(0, 0, 1, 20));
    CHECK_NEAR(solve_one(&arm, &desc).orientation_residual, 0, EXACT);
    CHECK_QUAT(local_transform(arm.pose, HAND).rotation, turn(0, 0, 1, -70), EXACT);
    desc.tolerance = (float)radians(30);
    CHECK_NEAR(solve_one(&arm, &desc).orientation_residual, 0, EXACT);
    CHECK_QUAT(local_transform(arm.pose, HAND).rotation, turn(0, 0, 1, -40), EXACT);
    desc.tolerance = (float)radians(71);
    solve_one(&arm, &desc);
    CHECK(pose_hash(arm.pose) == animated);
    destroy_figure(&arm);
}

static void a_turned_hand_keeps_its_offset_on_the_target(void) {
    figure arm = bent_arm();
    ls_goal_desc grip = position_goal(HAND, vec3(0.5, 0.5, 1));
    grip.offset = vec3(0.25, 0.1, 0.2);
    const ls_goal_desc facing = orientation_goal(HAND, turn(0, 1, 0, 90));
    add_goal(&arm, &facing);
    CHECK_NEAR(solve_one(&arm, &grip).position_residual, 0, EXACT);
    CHECK_MAT4(model_transform(arm.pose, HAND),
               from_columns(vec3(0, 0, -1), Y_AXIS, X_AXIS, vec3(0.3, 0.4, 1.25)), EXACT);
    destroy_figure(&arm);
}

static void a_deviation_hits_the_same_spot_from_any_distance(void) {
    figure arm = bent_arm();
    for (int far = 1; far <= 64; far *= 4) {
        ls_goal_desc desc = aim_goal(HAND, X_AXIS, vec3(1, 1, far));
        // From 4 away, these angles miss by 1 to the left and 0.5 above.
        desc.deviation[0] = (float)atan(0.25);
        desc.deviation[1] = (float)atan(0.125);
        desc.deviation_distance = 4;
        const ls_goal_report report = solve_one(&arm, &desc);
        CHECK_NEAR(report.orientation_residual, 0, EXACT);
        CHECK_VEC3(model_axis(arm.pose, HAND, X_AXIS), unit(vec3(1, 0.5, far)), EXACT);
    }
    destroy_figure(&arm);
}

static void an_aim_has_an_origin_a_spread_and_a_limit(void) {
    figure spine = make_figure(build_line(3, Y_AXIS));
    ls_goal_desc desc = aim_goal(2, Z_AXIS, vec3(0, 2, 2));
    desc.offset = X_AXIS;
    solve_one(&spine, &desc);
    CHECK_QUAT(local_transform(spine.pose, 2).rotation, turn(0, 1, 0, -30), EXACT);

    desc = aim_goal(2, Z_AXIS, vec3(4, 2, 0));
    desc.chain.root = 0;
    desc.spread[0] = 1;
    desc.spread[2] = 2;
    desc.max_angle = (float)radians(60);
    const ls_goal_report report = solve_one(&spine, &desc);
    CHECK_EQUAL(report.outcome, LS_OUTCOME_LIMITED);
    CHECK_NEAR(report.orientation_residual, radians(30), EXACT);
    CHECK_QUAT(local_transform(spine.pose, 0).rotation, turn(0, 1, 0, 20), EXACT);
    CHECK_QUAT(local_transform(spine.pose, 1).rotation, no_turn(), EXACT);
    destroy_figure(&spine);
}

static void two_joints_keep_between_two_distances(void) {
    figure arm = bent_arm();
    const double bounds[][3] = {{0, 1, 1}, {1.8, 2, 1.8}, {1, 2, sqrt(2)}};
    for (size_t i = 0; i < COUNT(bounds); ++i) {
        ls_goal_desc desc = position_goal(HAND, ORIGIN);
        desc.kind = LS_GOAL_DISTANCE;
        desc.frame = LS_FRAME_JOINT;
        desc.frame_joint = SHOULDER;
        desc.min_distance = (float)bounds[i][0];
        desc.max_distance = (float)bounds[i][1];
        CHECK_NEAR(solve_one(&arm, &desc).position_residual, 0, EXACT);
        CHECK_VEC3(hand(&arm), scaled(unit(vec3(1, 1, 0)), bounds[i][2]), EXACT);
    }
    destroy_figure(&arm);
}

static void two_recoils_add_each_in_its_own_frame(void) {
    figure arm = bent_arm();
    const ls_mat4 world = heading(90, vec3(5, 0, 0));
    CHECK_OK(ls_constraints_set_world(arm.stack, &world));
    // The world's X is the character's Z, and the hand's X is the character's Y.
    ls_goal_desc recoil = position_goal(HAND, vec3(0.1, 0, 0));
    recoil.is_additive = 1;
    add_goal(&arm, &recoil);
    recoil.frame = LS_FRAME_JOINT;
    recoil.frame_joint = HAND;
    recoil.position = vec3(-0.4, 0, 0);
    recoil.weight = 0.5F;
    add_goal(&arm, &recoil);
    settle(&arm);
    CHECK_VEC3(hand(&arm), vec3(1, 0.8, 0.1), EXACT);
    destroy_figure(&arm);

    arm = bent_arm();
    ls_goal_desc kick = orientation_goal(HAND, turn(0, 0, 1, 10));
    kick.is_additive = 1;
    add_goal(&arm, &kick);
    add_goal(&arm, &kick);
    settle(&arm);
    CHECK_QUAT(local_transform(arm.pose, HAND).rotation, turn(0, 0, 1, 20), EXACT);
    destroy_figure(&arm);
}

static void limits_enlarge_the_residual(void) {
    figure arm = bent_arm();
    const ls_goal_desc desc = position_goal(HAND, X_AXIS);
    CHECK_NEAR(solve_one(&arm, &desc).position_residual, 0, EXACT);
    const ls_limit_desc elbow = hinge(ELBOW, Z_AXIS, 0, 90);
    ls_limits *limits = build_limits(arm.rig, &elbow, 1);
    CHECK_OK(ls_constraints_set_limits(arm.stack, limits));
    ls_limits_release(limits);
    const ls_goal_report report = solve_one(&arm, &desc);
    CHECK_EQUAL(report.outcome, LS_OUTCOME_LIMITED);
    CHECK_NEAR(report.position_residual, sqrt(2) - 1, EXACT);
    destroy_figure(&arm);
}

static void bad_goals_and_calls_are_refused_and_change_nothing(void) {
    figure arm = bent_arm();
    ls_goal_desc desc = position_goal(HAND, X_AXIS);
    ls_goal_id goal = add_goal(&arm, &desc);
    settle(&arm);
    const uint64_t solved = pose_hash(arm.pose);
    const ls_vec3 nowhere = vec3(NAN, 0, 0);
    const ls_mat4 flat = from_columns(X_AXIS, X_AXIS, Z_AXIS, ORIGIN);
    CHECK_FAILS(ls_constraints_set_goal_target(arm.stack, goal, &nowhere, NULL), LS_ERROR_NOT_FINITE,
                "target");
    CHECK_FAILS(ls_constraints_set_goal_weight(arm.stack, goal, 2), LS_ERROR_INVALID_ARGUMENT, "weight");
    CHECK_FAILS(ls_constraints_set_goal_weight(arm.stack, 0, 1), LS_ERROR_STALE_HANDLE, "goal");
    CHECK_FAILS(ls_constraints_set_world(arm.stack, &flat), LS_ERROR_INVALID_ARGUMENT, "inverted");
    CHECK_FAILS(ls_constraints_solve(arm.stack, arm.pose, NAN), LS_ERROR_NOT_FINITE, "time step");
    CHECK_FAILS(ls_constraints_solve(arm.stack, arm.pose, -1), LS_ERROR_INVALID_ARGUMENT, "time step");
    CHECK_FAILS(ls_constraints_solve(arm.stack, NULL, 0), LS_ERROR_NULL_ARGUMENT, "pose");
    CHECK_FAILS(ls_constraints_solve(NULL, arm.pose, 0), LS_ERROR_NULL_ARGUMENT, "stack");
    figure other = make_figure(build_line(4, X_AXIS));
    CHECK_FAILS(ls_constraints_solve(other.stack, arm.pose, 0), LS_ERROR_WRONG_RIG, "stack");
    destroy_figure(&other);

    desc.chain.end = 3;
    CHECK_FAILS(ls_constraints_add_goal(arm.stack, &desc, &goal), LS_ERROR_BAD_INDEX, "joint 3");
    desc.chain.end = ELBOW;
    CHECK_FAILS(ls_constraints_add_goal(arm.stack, &desc, &goal), LS_ERROR_INVALID_ARGUMENT,
                "two joints above");
    desc.chain.end = HAND;
    desc.kind = 99;
    CHECK_FAILS(ls_constraints_add_goal(arm.stack, &desc, &goal), LS_ERROR_INVALID_ARGUMENT, "kind");
    CHECK(pose_hash(arm.pose) == solved);
    step(&arm, 0.1);
    CHECK(pose_hash(arm.pose) == solved);

    desc.kind = LS_GOAL_POSITION;
    while (stack_info(&arm).goal_count < 16) {
        add_goal(&arm, &desc);
    }
    CHECK_FAILS(ls_constraints_add_goal(arm.stack, &desc, &goal), LS_ERROR_CAPACITY_EXCEEDED, "16");
    destroy_figure(&arm);
}

int main(void) {
    RUN(half_weight_goes_halfway_however_often_it_is_solved);
    RUN(an_offset_and_a_pole_count);
    RUN(a_region_pulls_only_from_outside);
    RUN(an_orientation_stops_at_its_tolerance);
    RUN(a_turned_hand_keeps_its_offset_on_the_target);
    RUN(a_deviation_hits_the_same_spot_from_any_distance);
    RUN(an_aim_has_an_origin_a_spread_and_a_limit);
    RUN(two_joints_keep_between_two_distances);
    RUN(two_recoils_add_each_in_its_own_frame);
    RUN(limits_enlarge_the_residual);
    RUN(bad_goals_and_calls_are_refused_and_change_nothing);
    return 0;
}
