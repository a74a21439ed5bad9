// Goals coming and going. A weight is the smooth step of its ease time: 0.15625 at a quarter, 0.5 at half.

#include "chains.h"

static void a_goal_eases_in_and_lives_until_it_has_faded(void) {
    figure arm = bent_arm();
    const uint64_t animated = pose_hash(arm.pose);
    const ls_goal_desc desc = lift_goal(1);
    const ls_goal_id goal = add_goal(&arm, &desc);
    step(&arm, 0);
    CHECK(pose_hash(arm.pose) == animated);
    const double rising[] = {0.15625, 0.5, 0.84375, 1};
    for (size_t i = 0; i < COUNT(rising); ++i) {
        step(&arm, 0.15 / 4);
        CHECK_NEAR(lift(&arm), rising[i], EXACT);
    }
    CHECK_OK(ls_constraints_release_goal(arm.stack, goal));
    CHECK_OK(ls_constraints_release_goal(arm.stack, goal));
    step(&arm, 0.125);
    CHECK_NEAR(lift(&arm), 0.5, EXACT);
    CHECK(goal_report(&arm, goal).is_released);
    step(&arm, 0.125);
    CHECK(pose_hash(arm.pose) == animated);
    CHECK_EQUAL(stack_info(&arm).goal_count, 0);

    // The next goal takes the same place, and the old id does not reach it.
    const ls_goal_id next = add_goal(&arm, &desc);
    CHECK_FAILS(ls_constraints_set_goal_weight(arm.stack, goal, 0), LS_ERROR_STALE_HANDLE, "goal");
    CHECK_OK(ls_constraints_release_goal(arm.stack, goal));
    CHECK(!goal_report(&arm, next).is_released);
    destroy_figure(&arm);
}

static void a_target_is_followed_at_once_or_glided_to(void) {
    figure arm = bent_arm();
    const ls_goal_desc desc = lift_goal(1);
    const ls_goal_id goal = add_goal(&arm, &desc);
    settle(&arm);
    const ls_vec3 low = vec3(1, 1, 0.2);
    CHECK_OK(ls_constraints_set_goal_target(arm.stack, goal, &low, NULL));
    step(&arm, 0);
    CHECK_NEAR(lift(&arm), 0.2, EXACT);
    CHECK_OK(ls_constraints_glide_goal_target(arm.stack, goal, &desc.position, NULL));
    step(&arm, 0.075);
    CHECK_NEAR(lift(&arm), 0.6, EXACT);
    step(&arm, 0.075);
    CHECK_NEAR(lift(&arm), 1, EXACT);
    destroy_figure(&arm);
}

static void a_goal_fades_out_of_its_lod_range_and_back(void) {
    figure arm = bent_arm();
    ls_goal_desc desc = lift_goal(1);
    desc.max_lod = 1;
    const ls_goal_id goal = add_goal(&arm, &desc);
    CHECK_OK(ls_constraints_set_lod(arm.stack, 1));
    settle(&arm);
    CHECK_OK(ls_constraints_set_lod(arm.stack, 2));
    step(&arm, 0.125);
    CHECK_NEAR(lift(&arm), 0.5, EXACT);
    CHECK(!goal_report(&arm, goal).is_resolved);
    CHECK_EQUAL(stack_info(&arm).estimated_cost, 1);
    step(&arm, 0.125);
    CHECK_EQUAL(stack_info(&arm).estimated_cost, 0);
    CHECK_OK(ls_constraints_set_lod(arm.stack, 0));
    step(&arm, 0.075);
    CHECK_NEAR(lift(&arm), 0.5, EXACT);
    destroy_figure(&arm);
}

static void labels_are_suppressed_released_and_listed(void) {
    figure arm = bent_arm();
    ls_goal_desc desc = lift_goal(1);
    desc.label = "hands";
    const ls_goal_id first = add_goal(&arm, &desc);
    CHECK_OK(ls_constraints_release_goal(arm.stack, add_goal(&arm, &desc)));
    desc.label = "feet";
    desc.weight = 0;
    add_goal(&arm, &desc);
    ls_goal_id listed[16];
    size_t count = 0;
    CHECK_OK(ls_constraints_goals_with_label(arm.stack, "hands", listed, COUNT(listed), &count));
    CHECK(count == 1 && listed[0] == first);
    CHECK_FAILS(ls_constraints_goals_with_label(arm.stack, "hands", listed, 0, &count),
                LS_ERROR_BUFFER_TOO_SMALL, "goals");

    settle(&arm);
    CHECK_OK(ls_constraints_suppress_label(arm.stack, "hands", 0.25F));
    float share = 0;
    CHECK_OK(ls_constraints_label_share(arm.stack, "hands", &share));
    CHECK_NEAR(share, 0.25, 0);
    step(&arm, 0.125);
    CHECK_NEAR(lift(&arm), 0.5, EXACT);
    step(&arm, 0.125);
    CHECK_NEAR(lift(&arm), 0.25, EXACT);
    CHECK_OK(ls_constraints_release_label(arm.stack, "hands"));
    CHECK_OK(ls_constraints_label_share(arm.stack, "hands", &share));
    CHECK_NEAR(share, 1, 0);
    step(&arm, 0.15);
    CHECK_NEAR(lift(&arm), 1, EXACT);
    destroy_figure(&arm);
}

static void held_frames_lay_the_correction_over_the_live_pose_and_count_for_fades(void) {
    figure arm = bent_arm();
    // The elbow opens to 60 degrees, and the shoulder stays.
    ls_goal_desc desc = position_goal(HAND, vec3(1.5, sqrt(0.75), 0));
    const ls_goal_id goal = add_goal(&arm, &desc);
    CHECK_OK(ls_constraints_set_interval(arm.stack, 3));
    settle(&arm);
    CHECK(!stack_info(&arm).was_held);
    CHECK_OK(ls_constraints_release_goal(arm.stack, goal));
    for (int frame = 1; frame <= 2; ++frame) {
        CHECK_OK(ls_pose_set_rest(arm.pose));
        set_rotation(arm.pose, ELBOW, turn(0, 0, 1, 90 + 5 * frame));
        step(&arm, 0.125 / 3);
        CHECK(stack_info(&arm).was_held);
        CHECK_QUAT(local_transform(arm.pose, ELBOW).rotation, turn(0, 0, 1, 60 + 5 * frame), EXACT);
    }
    step(&arm, 0.125 / 3);
    CHECK(!stack_info(&arm).was_held);
    CHECK_NEAR(goal_report(&arm, goal).weight, 0.5, EXACT);
    destroy_figure(&arm);
}

static void a_reset_forgets_fades_and_held_corrections(void) {
    figure arm = bent_arm();
    const uint64_t animated = pose_hash(arm.pose);
    const ls_goal_desc desc = lift_goal(1);
    add_goal(&arm, &desc);
    const ls_goal_id released = add_goal(&arm, &desc);
    CHECK_OK(ls_constraints_set_interval(arm.stack, 10));
    settle(&arm);
    CHECK_OK(ls_constraints_release_goal(arm.stack, released));
    CHECK_OK(ls_constraints_reset(arm.stack));
    step(&arm, 0);
    CHECK(pose_hash(arm.pose) == animated);
    CHECK_EQUAL(stack_info(&arm).goal_count, 1);
    destroy_figure(&arm);
}

// The furthest that a joint moves in one of so many frames.
static double largest_move(figure *body, const char *joint, int frames, double seconds) {
    double largest = 0;
    for (int frame = 0; frame < frames; ++frame) {
        const ls_vec3 before = model_position(body->pose, joint_named(body->rig, joint));
        step(body, seconds);
        largest = fmax(largest, distance(before, model_position(body->pose, joint_named(body->rig, joint))));
    }
    return largest;
}

static void a_fade_to_the_far_side_of_the_root_goes_round_it(void) {
    figure arm = bent_arm();
    const ls_goal_desc desc = position_goal(HAND, vec3(-1, -1, 0));
    add_goal(&arm, &desc);
    // The way is 2.8 long, and a smooth step's steepest slope 1.5: 0.03 a frame, and some more for the bow.
    CHECK_NEAR(largest_move(&arm, "b", 600, 1.0 / 960), 0, 0.06);
    CHECK_VEC3(model_position(arm.pose, HAND), desc.position, EXACT);
    destroy_figure(&arm);
}

static void an_elbow_does_not_flip_as_its_hand_passes_opposite_the_animation(void) {
    figure arm = bent_arm();
    ls_goal_desc desc = position_goal(HAND, vec3(-1, -1, -0.5));
    const ls_goal_id goal = add_goal(&arm, &desc);
    settle(&arm);
    for (int frame = 0; frame < 100; ++frame) {
        desc.position = vec3(-1.02 + 0.0004 * frame, -1, -0.495 + 0.01 * frame);
        CHECK_OK(ls_constraints_set_goal_target(arm.stack, goal, &desc.position, NULL));
        // 8 radians a second, 0.7 from the axis.
        CHECK_NEAR(largest_move(&arm, "b", 1, 1.0 / 60), 0, 0.11);
        CHECK_VEC3(model_position(arm.pose, HAND), desc.position, EXACT);
    }
    destroy_figure(&arm);
}

static void a_limited_shoulder_holds_still_on_a_still_target(void) {
    figure body = load_figure(mannequin_path(), NULL);
    const ls_limit_desc shoulder = cone(joint_named(body.rig, "upper_arm_l"), vec3(0, -1, 0), 100, 60);
    ls_limits *limits = build_limits(body.rig, &shoulder, 1);
    CHECK_OK(ls_constraints_set_limits(body.stack, limits));
    for (int i = 0; i < 200; ++i) {
        const ls_vec3 way = scaled(unit(vec3(sin(1.1 * i), cos(2.3 * i), sin(0.7 * i + 1))), 0.4);
        const ls_goal_desc desc =
            position_goal(joint_named(body.rig, "hand_l"), plus(vec3(0.185, 1.43, 0), way));
        const ls_goal_id goal = add_goal(&body, &desc);
        settle(&body);
        CHECK_NEAR(largest_move(&body, "hand_l", 3, 1.0 / 60), 0, 1e-4);
        CHECK_OK(ls_constraints_release_goal(body.stack, goal));
        CHECK_OK(ls_constraints_reset(body.stack));
    }
    ls_limits_release(limits);
    destroy_figure(&body);
}

static uint64_t run_on(figure *arm) {
    uint64_t hash = 0;
    for (int frame = 0; frame < 20; ++frame) {
        step(arm, 0.01);
        hash = hash * 31 + pose_hash(arm->pose);
    }
    return hash;
}

static void a_state_saved_in_mid_fade_runs_on_with_the_same_bits(void) {
    figure arm = bent_arm();
    ls_goal_desc desc = lift_goal(1);
    desc.frame = LS_FRAME_SLOT;
    desc.frame_name = "prop";
    const ls_mat4 prop = translation(0, -0.5, 0);
    CHECK_OK(ls_constraints_bind(arm.stack, "prop", 1, &prop));
    CHECK_OK(ls_constraints_set_interval(arm.stack, 3));
    const ls_goal_id goal = add_goal(&arm, &desc);
    step(&arm, 0.05);
    step(&arm, 0.01);

    unsigned char saved[2048];
    size_t needed = 0;
    size_t size = 0;
    CHECK_OK(ls_constraints_state_size(arm.stack, &needed));
    CHECK_FAILS(ls_constraints_save_state(arm.stack, saved, needed - 1, &size), LS_ERROR_BUFFER_TOO_SMALL,
                "bytes");
    CHECK_OK(ls_constraints_save_state(arm.stack, saved, sizeof saved, &size));
    CHECK_EQUAL(size, needed);
    const uint64_t first = run_on(&arm);
    CHECK(run_on(&arm) != first);

    figure twin = bent_arm();
    CHECK_FAILS(ls_constraints_restore_state(twin.stack, saved, size - 1), LS_ERROR_INVALID_ARGUMENT,
                "undamaged");
    CHECK_OK(ls_constraints_restore_state(twin.stack, saved, size));
    CHECK(run_on(&twin) == first);
    CHECK_NEAR(goal_report(&twin, goal).weight, 1, 0);
    CHECK_OK(ls_constraints_restore_state(arm.stack, saved, size));
    CHECK(run_on(&arm) == first);
    destroy_figure(&twin);
    destroy_figure(&arm);
}

int main(void) {
    RUN(a_goal_eases_in_and_lives_until_it_has_faded);
    RUN(a_target_is_followed_at_once_or_glided_to);
    RUN(a_goal_fades_out_of_its_lod_range_and_back);
    RUN(labels_are_suppressed_released_and_listed);
    RUN(held_frames_lay_the_correction_over_the_live_pose_and_count_for_fades);
    RUN(a_reset_forgets_fades_and_held_corrections);
    RUN(a_fade_to_the_far_side_of_the_root_goes_round_it);
    RUN(an_elbow_does_not_flip_as_its_hand_passes_opposite_the_animation);
    RUN(a_limited_shoulder_holds_still_on_a_still_target);
    RUN(a_state_saved_in_mid_fade_runs_on_with_the_same_bits);
    return 0;
}
