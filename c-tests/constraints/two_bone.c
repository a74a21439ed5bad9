// The analytic limb, called alone.

#include "chains.h"

// With two bones of 1 and a target 1 away, the elbow is this far off the line.
#define HEIGHT sqrt(0.75)

static void the_elbow_faces_the_pole(void) {
    figure arm = bent_arm();
    ls_reach_desc desc = reach_desc(HAND, Y_AXIS);
    desc.pole_kind = LS_POLE_POINT;
    desc.pole = vec3(0, 7, 3);
    const ls_ik_result result = reach(arm.pose, &desc, NULL);
    CHECK_EQUAL(result.outcome, LS_OUTCOME_REACHED);
    CHECK_EQUAL(result.iterations, 1);
    CHECK_NEAR(result.position_residual, 0, EXACT);
    CHECK_VEC3(model_position(arm.pose, ELBOW), vec3(0, 0.5, HEIGHT), EXACT);
    CHECK_VEC3(model_position(arm.pose, HAND), Y_AXIS, EXACT);

    desc.pole_kind = LS_POLE_DIRECTION;
    desc.pole = vec3(-2, 0, 0);
    reach(arm.pose, &desc, NULL);
    CHECK_VEC3(model_position(arm.pose, ELBOW), vec3(-HEIGHT, 0.5, 0), EXACT);
    destroy_figure(&arm);
}

static void without_a_pole_or_with_one_along_the_limb_it_keeps_its_plane(void) {
    figure arm = bent_arm();
    ls_reach_desc desc = reach_desc(HAND, Y_AXIS);
    reach(arm.pose, &desc, NULL);
    CHECK_VEC3(model_position(arm.pose, ELBOW), vec3(HEIGHT, 0.5, 0), EXACT);
    desc.pole_kind = LS_POLE_POINT;
    desc.pole = vec3(0, 5, 0);
    reach(arm.pose, &desc, NULL);
    CHECK_VEC3(model_position(arm.pose, ELBOW), vec3(HEIGHT, 0.5, 0), EXACT);
    destroy_figure(&arm);
}

static void half_weight_goes_halfway_and_never_compounds(void) {
    figure arm = bent_arm();
    ls_reach_desc desc = reach_desc(HAND, vec3(1, 0, 1));
    desc.weight = 0.5F;
    for (int again = 0; again < 3; ++again) {
        CHECK_NEAR(reach(arm.pose, &desc, NULL).position_residual, sqrt(0.5), EXACT);
        CHECK_VEC3(model_position(arm.pose, HAND), vec3(1, 0.5, 0.5), EXACT);
    }
    CHECK_OK(ls_pose_keep_corrections(arm.pose));
    reach(arm.pose, &desc, NULL);
    CHECK_VEC3(model_position(arm.pose, HAND), vec3(1, 0.25, 0.75), EXACT);
    destroy_figure(&arm);
}

static void a_far_target_is_pointed_at_softly_or_by_stretching(void) {
    figure arm = bent_arm();
    ls_reach_desc desc = reach_desc(HAND, vec3(0, 0, 3));
    ls_ik_result result = reach(arm.pose, &desc, NULL);
    CHECK_EQUAL(result.outcome, LS_OUTCOME_UNREACHABLE);
    CHECK_NEAR(result.position_residual, 1, EXACT);
    CHECK_VEC3(model_position(arm.pose, HAND), vec3(0, 0, 2), EXACT);

    desc.chain.max_stretch = 1.25F;
    CHECK_NEAR(reach(arm.pose, &desc, NULL).position_residual, 0.5, EXACT);
    desc.chain.max_stretch = 2;
    CHECK_EQUAL(reach(arm.pose, &desc, NULL).outcome, LS_OUTCOME_REACHED);
    CHECK_VEC3(local_transform(arm.pose, HAND).translation, vec3(1.5, 0, 0), EXACT);

    // The last 0.2 of the length is soft, and the target is one such zone into it.
    desc = reach_desc(HAND, vec3(0, 0, 2));
    desc.chain.softness = 0.1F;
    CHECK_EQUAL(reach(arm.pose, &desc, NULL).outcome, LS_OUTCOME_LIMITED);
    CHECK_VEC3(model_position(arm.pose, HAND), vec3(0, 0, 2 - 0.2 * exp(-1)), EXACT);
    destroy_figure(&arm);
}

static void an_offset_meets_the_target_with_and_without_an_orientation(void) {
    figure arm = bent_arm();
    ls_reach_desc desc = reach_desc(HAND, vec3(0.5, 0.5, 1));
    desc.offset = vec3(0.25, 0.1, 0.2);
    CHECK_EQUAL(reach(arm.pose, &desc, NULL).outcome, LS_OUTCOME_REACHED);
    CHECK_VEC3(transform_point(model_transform(arm.pose, HAND), desc.offset), desc.target, EXACT);
    CHECK_QUAT(local_transform(arm.pose, HAND).rotation, no_turn(), 0);

    // A quarter turn about Y takes the offset to (0.2, 0.1, -0.25).
    desc.orientation = turn(0, 1, 0, 90);
    desc.orientation_weight = 1;
    const ls_ik_result result = reach(arm.pose, &desc, NULL);
    CHECK_EQUAL(result.outcome, LS_OUTCOME_REACHED);
    CHECK_NEAR(result.orientation_residual, 0, EXACT);
    CHECK_MAT4(model_transform(arm.pose, HAND),
               from_columns(vec3(0, 0, -1), Y_AXIS, X_AXIS, vec3(0.3, 0.4, 1.25)), EXACT);
    destroy_figure(&arm);
}

static void twist_joints_stay_and_lengths_come_from_the_pose(void) {
    figure arm = make_figure(build_line(5, X_AXIS));
    set_rotation(arm.pose, 1, turn(1, 0, 0, 40));
    set_rotation(arm.pose, 2, turn(0, 0, 1, 30));
    const ls_transform longer = transform(vec3(2, 0, 0), turn(1, 0, 0, -25));
    CHECK_OK(ls_pose_set_local_transform(arm.pose, 3, &longer));
    // Bones of 2 and 3: at rest the limb would fall short.
    ls_reach_desc desc = reach_desc(4, vec3(0, 4.5, 0));
    desc.chain.root = 0;
    desc.chain.mid = 2;
    CHECK_EQUAL(reach(arm.pose, &desc, NULL).outcome, LS_OUTCOME_REACHED);
    CHECK_VEC3(model_position(arm.pose, 4), desc.target, EXACT);
    CHECK_NEAR(model_position(arm.pose, 2).y, (4 + 4.5 * 4.5 - 9) / 9, EXACT);
    CHECK_TRANSFORM(local_transform(arm.pose, 3), longer, 0);
    CHECK_QUAT(local_transform(arm.pose, 1).rotation, turn(1, 0, 0, 40), 0);
    destroy_figure(&arm);
}

static void straight_and_folded_limbs_make_a_stable_choice(void) {
    for (int bend = 0; bend <= 180; bend += 180) {
        figure arm = make_figure(build_line(3, X_AXIS));
        ls_reach_desc desc = reach_desc(HAND, X_AXIS);
        set_rotation(arm.pose, ELBOW, turn(0, 0, 1, bend));
        CHECK_EQUAL(reach(arm.pose, &desc, NULL).outcome, LS_OUTCOME_REACHED);
        const ls_vec3 elbow = model_position(arm.pose, ELBOW);
        // Noise in the animation does not pick another side.
        CHECK_OK(ls_pose_set_rest(arm.pose));
        set_rotation(arm.pose, ELBOW, turn(0, 0, 1, bend - 0.001));
        reach(arm.pose, &desc, NULL);
        CHECK_VEC3(model_position(arm.pose, ELBOW), elbow, 1e-3);
        destroy_figure(&arm);
    }
    figure arm = make_figure(build_line(3, X_AXIS));
    ls_reach_desc desc = reach_desc(HAND, X_AXIS);
    desc.chain.bend_axis = Y_AXIS;
    reach(arm.pose, &desc, NULL);
    CHECK_VEC3(model_position(arm.pose, ELBOW), vec3(0.5, 0, HEIGHT), EXACT);
    destroy_figure(&arm);
}

static void a_zero_length_bone_and_a_target_at_the_root_stay_finite(void) {
    figure arm = bent_arm();
    ls_reach_desc desc = reach_desc(HAND, ORIGIN);
    CHECK_EQUAL(reach(arm.pose, &desc, NULL).outcome, LS_OUTCOME_REACHED);
    CHECK_VEC3(model_position(arm.pose, HAND), ORIGIN, EXACT);

    CHECK_OK(ls_pose_set_rest(arm.pose));
    const ls_transform none = transform(ORIGIN, no_turn());
    CHECK_OK(ls_pose_set_local_transform(arm.pose, HAND, &none));
    desc.target = vec3(0, 0.5, 0);
    CHECK_EQUAL(reach(arm.pose, &desc, NULL).outcome, LS_OUTCOME_DEGENERATE);
    CHECK_VEC3(model_position(arm.pose, HAND), Y_AXIS, EXACT);

    CHECK_OK(ls_pose_set_local_transform(arm.pose, ELBOW, &none));
    const ls_ik_result result = reach(arm.pose, &desc, NULL);
    CHECK_EQUAL(result.outcome, LS_OUTCOME_DEGENERATE);
    CHECK_NEAR(result.position_residual, 0.5, EXACT);
    destroy_figure(&arm);
}

static void uniform_scale_and_mirroring_work_and_other_scale_is_reported(void) {
    const ls_vec3 scales[] = {vec3(2, 2, 2), vec3(-1, -1, -1), vec3(-1, 1, 1), vec3(1.5, -1.5, -1.5)};
    ls_reach_desc desc = reach_desc(HAND, vec3(0.3, 1.1, -0.6));
    desc.offset = vec3(0.1, 0.1, 0);
    for (size_t i = 0; i < 3 * COUNT(scales); ++i) {
        figure arm = bent_arm();
        set_scale(arm.pose, i % 3, scales[i / 3]);
        CHECK_EQUAL(reach(arm.pose, &desc, NULL).outcome, LS_OUTCOME_REACHED);
        CHECK_VEC3(transform_point(model_transform(arm.pose, HAND), desc.offset), desc.target, EXACT);
        destroy_figure(&arm);
    }
    figure arm = bent_arm();
    set_scale(arm.pose, ELBOW, vec3(1, 2, 1));
    const uint64_t before = pose_hash(arm.pose);
    desc = reach_desc(HAND, vec3(1, 1, 0.5));
    const ls_ik_result result = reach(arm.pose, &desc, NULL);
    CHECK_EQUAL(result.outcome, LS_OUTCOME_UNSUPPORTED_SCALE);
    CHECK_NEAR(result.position_residual, 0.5, EXACT);
    CHECK(pose_hash(arm.pose) == before);
    destroy_figure(&arm);
}

static void uneven_scale_above_the_chain_and_a_world_transform_are_harmless(void) {
    figure arm = make_figure(build_line(4, X_AXIS));
    set_scale(arm.pose, 0, vec3(1, 2, 0.5));
    set_rotation(arm.pose, 2, turn(0, 0, 1, 60));
    const ls_mat4 world = heading(90, vec3(10, 0, 0));
    ls_ik_options options = ik_options();
    options.world = &world;
    const ls_reach_desc desc = reach_desc(3, vec3(10.25, 2, -2));
    CHECK_EQUAL(reach(arm.pose, &desc, &options).outcome, LS_OUTCOME_REACHED);
    CHECK_VEC3(model_position(arm.pose, 3), vec3(2, 2, 0.25), EXACT);
    destroy_figure(&arm);
}

static void an_orbiting_pole_moves_the_elbow_smoothly_about_either_up_axis(void) {
    for (int is_z_up = 0; is_z_up < 2; ++is_z_up) {
        figure arm = bent_arm();
        const ls_vec3 up = is_z_up ? Z_AXIS : Y_AXIS;
        ls_reach_desc desc = reach_desc(HAND, up);
        desc.pole_kind = LS_POLE_DIRECTION;
        for (int tenth = 0; tenth <= 3600; ++tenth) {
            const double angle = radians(tenth / 10.0);
            desc.pole = plus(scaled(X_AXIS, cos(angle)), scaled(cross(up, X_AXIS), sin(angle)));
            reach(arm.pose, &desc, NULL);
            CHECK_VEC3(model_position(arm.pose, ELBOW), plus(scaled(up, 0.5), scaled(desc.pole, HEIGHT)),
                       EXACT);
        }
        destroy_figure(&arm);
    }
}

static void the_hinge_axis_stays_normal_to_the_bend_plane(void) {
    figure arm = bent_arm();
    for (int i = 0; i < 500; ++i) {
        const ls_vec3 direction = unit(vec3(sin(1.1 * i), cos(2.3 * i), sin(0.7 * i + 1)));
        ls_reach_desc desc = reach_desc(HAND, scaled(direction, 1 + 0.9 * sin(3.1 * i)));
        desc.pole_kind = i % 2 ? LS_POLE_DIRECTION : LS_POLE_NONE;
        desc.pole = vec3(cos(i), 1, sin(i));
        CHECK_EQUAL(reach(arm.pose, &desc, NULL).outcome, LS_OUTCOME_REACHED);
        const ls_vec3 elbow = model_position(arm.pose, ELBOW);
        const ls_vec3 normal = unit(cross(elbow, minus(model_position(arm.pose, HAND), elbow)));
        CHECK_VEC3(model_axis(arm.pose, SHOULDER, Z_AXIS), normal, 1e-4);
        CHECK_VEC3(model_axis(arm.pose, ELBOW, Z_AXIS), normal, 1e-4);
    }
    destroy_figure(&arm);
}

static void equal_frames_do_not_drift_and_no_weight_gives_the_input_bits(void) {
    figure arm = bent_arm();
    ls_ik_options options = ik_options();
    CHECK_OK(ls_solver_state_create(arm.rig, &options.state));
    const uint64_t animated = pose_hash(arm.pose);
    ls_reach_desc desc = reach_desc(HAND, vec3(0.3, 0.4, 1.2));
    desc.weight = 0.7F;
    reach(arm.pose, &desc, &options);
    const uint64_t solved = pose_hash(arm.pose);
    CHECK(solved != animated);
    for (int frame = 0; frame < 10000; ++frame) {
        reach(arm.pose, &desc, &options);
    }
    CHECK(pose_hash(arm.pose) == solved);
    desc.weight = 0;
    reach(arm.pose, &desc, &options);
    CHECK(pose_hash(arm.pose) == animated);
    ls_solver_state_destroy(options.state);
    destroy_figure(&arm);
}

// The elbow's Y after a solve of the arm, animated to this bend.
static double elbow_side(figure *arm, const ls_ik_options *options, double time) {
    CHECK_OK(ls_playhead_seek(arm->playhead, time));
    animate(arm, 0);
    const ls_reach_desc desc = reach_desc(HAND, X_AXIS);
    reach(arm->pose, &desc, options);
    return model_position(arm->pose, ELBOW).y;
}

static void state_keeps_the_bend_side_until_a_seek_or_a_reset(void) {
    figure arm = make_figure(build_line(3, X_AXIS));
    ls_clip *clip = build_turning_clip("overstretch", "a/b", turn(0, 0, 1, 20), turn(0, 0, 1, -20), 1);
    arm.playhead = playhead_at(arm.rig, clip, 0);
    ls_ik_options options = ik_options();
    CHECK_OK(ls_solver_state_create(arm.rig, &options.state));
    for (int frame = 0; frame <= 50; ++frame) {
        CHECK_NEAR(elbow_side(&arm, &options, frame / 50.0), -HEIGHT, EXACT);
    }
    CHECK_NEAR(elbow_side(&arm, NULL, 1), HEIGHT, EXACT);
    CHECK_NEAR(elbow_side(&arm, &options, 1), -HEIGHT, EXACT);
    CHECK_OK(ls_solver_state_reset(options.state));
    CHECK_NEAR(elbow_side(&arm, &options, 1), HEIGHT, EXACT);
    CHECK_NEAR(elbow_side(&arm, &options, 0), -HEIGHT, EXACT);
    ls_solver_state_destroy(options.state);
    ls_clip_release(clip);
    destroy_figure(&arm);
}

int main(void) {
    RUN(the_elbow_faces_the_pole);
    RUN(without_a_pole_or_with_one_along_the_limb_it_keeps_its_plane);
    RUN(half_weight_goes_halfway_and_never_compounds);
    RUN(a_far_target_is_pointed_at_softly_or_by_stretching);
    RUN(an_offset_meets_the_target_with_and_without_an_orientation);
    RUN(twist_joints_stay_and_lengths_come_from_the_pose);
    RUN(straight_and_folded_limbs_make_a_stable_choice);
    RUN(a_zero_length_bone_and_a_target_at_the_root_stay_finite);
    RUN(uniform_scale_and_mirroring_work_and_other_scale_is_reported);
    RUN(uneven_scale_above_the_chain_and_a_world_transform_are_harmless);
    RUN(an_orbiting_pole_moves_the_elbow_smoothly_about_either_up_axis);
    RUN(the_hinge_axis_stays_normal_to_the_bend_plane);
    RUN(equal_frames_do_not_drift_and_no_weight_gives_the_input_bits);
    RUN(state_keeps_the_bend_side_until_a_seek_or_a_reset);
    return 0;
}
