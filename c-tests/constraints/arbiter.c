// Several goals on one chain, and chains that overlap.

#include "chains.h"

static ls_goal_id add_lift(figure *arm, double height, double weight, int32_t priority) {
    ls_goal_desc desc = lift_goal(height);
    desc.weight = (float)weight;
    desc.priority = priority;
    return add_goal(arm, &desc);
}

static void goals_of_one_priority_average_by_weight_and_additive_ones_sum_on_top(void) {
    figure arm = bent_arm();
    add_lift(&arm, 1, 1, 0);
    add_lift(&arm, -0.5, 0.5, 0);
    settle(&arm);
    CHECK_NEAR(lift(&arm), (1 - 0.25) / 1.5, EXACT);
    ls_goal_desc recoil = position_goal(HAND, vec3(0, 0, 0.1));
    recoil.is_additive = 1;
    add_goal(&arm, &recoil);
    add_goal(&arm, &recoil);
    settle(&arm);
    CHECK_NEAR(lift(&arm), 0.7, EXACT);
    destroy_figure(&arm);
}

static void each_of_three_levels_gets_what_all_higher_ones_leave(void) {
    figure arm = bent_arm();
    const ls_goal_id goals[] = {add_lift(&arm, -1, 1, -3), add_lift(&arm, 1, 0.5, 10),
                                add_lift(&arm, 0.5, 0.4, 2)};
    settle(&arm);
    CHECK_NEAR(lift(&arm), 0.5 * 1 + 0.2 * 0.5 + 0.3 * -1, EXACT);
    CHECK_EQUAL(stack_info(&arm).applied_count, 3);
    CHECK_EQUAL(stack_info(&arm).resolved_count, 3);
    const double shares[] = {0.5, 0.2, 0.3};
    const double residuals[] = {0.7, 0.2, 1.3};
    for (uint32_t rank = 0; rank < 3; ++rank) {
        ls_goal_report report;
        ls_goal_report_init(&report, sizeof report);
        CHECK_OK(ls_constraints_resolved_goal(arm.stack, rank, &report));
        CHECK(report.goal == goals[(rank + 1) % 3]);
        CHECK_NEAR(report.share, shares[rank], EXACT);
        CHECK_NEAR(report.position_residual, residuals[rank], EXACT);
    }

    // A full top priority wins.
    CHECK_OK(ls_constraints_set_goal_weight(arm.stack, goals[1], 1));
    settle(&arm);
    CHECK_NEAR(lift(&arm), 1, EXACT);
    CHECK_EQUAL(stack_info(&arm).applied_count, 1);
    destroy_figure(&arm);
}

static void a_maximum_weight_caps_what_goals_add_up_to(void) {
    figure arm = bent_arm();
    ls_goal_desc desc = lift_goal(1);
    desc.max_weight = 0.6F;
    for (int goals = 1; goals <= 2; ++goals) {
        add_goal(&arm, &desc);
        settle(&arm);
        CHECK_NEAR(lift(&arm), 0.6, EXACT);
    }
    destroy_figure(&arm);
}

static void a_higher_region_confines_a_lower_goal_and_otherwise_leaves_it_free(void) {
    figure arm = bent_arm();
    ls_goal_desc box = lift_goal(0);
    box.region = vec3(1, 1, 0.5);
    box.priority = 1;
    add_goal(&arm, &box);
    const ls_goal_id inside = add_lift(&arm, 0.3, 1, 0);
    settle(&arm);
    CHECK_NEAR(lift(&arm), 0.3, EXACT);
    CHECK_OK(ls_constraints_release_goal(arm.stack, inside));
    add_lift(&arm, 0.9, 1, 0);
    settle(&arm);
    CHECK_NEAR(lift(&arm), 0.5, EXACT);
    destroy_figure(&arm);
}

static ls_goal_desc goal_for(const figure *body, const char *joint, ls_vec3 position, int32_t priority) {
    ls_goal_desc desc = position_goal(joint_named(body->rig, joint), position);
    desc.priority = priority;
    return desc;
}

static void the_pelvis_goes_before_the_legs_and_an_aim_before_the_hands(void) {
    figure body = load_figure(mannequin_path(), NULL);
    const ls_goal_desc foot = goal_for(&body, "foot_l", vec3(0.1, 0.08, 0.1), 5);
    const ls_goal_desc hand = goal_for(&body, "hand_r", vec3(-0.1, 1.1, 0.35), 5);
    ls_goal_desc pelvis = goal_for(&body, "pelvis", vec3(0, 0.8, 0), 0);
    pelvis.chain.method = LS_METHOD_TRANSLATE;
    ls_goal_desc look = aim_goal(joint_named(body.rig, "head"), Z_AXIS, vec3(2, 1.2, 2));
    look.chain.root = joint_named(body.rig, "spine");
    // Added in the wrong order, and with the priorities against them.
    const ls_goal_id goals[] = {add_goal(&body, &hand), add_goal(&body, &foot), add_goal(&body, &look),
                                add_goal(&body, &pelvis)};
    settle(&body);
    for (size_t i = 0; i < COUNT(goals); ++i) {
        CHECK_NEAR(goal_report(&body, goals[i]).position_residual, 0, 1e-4);
    }
    CHECK_VEC3(model_position(body.pose, foot.chain.end), foot.position, 1e-4);
    CHECK_VEC3(model_position(body.pose, hand.chain.end), hand.position, 1e-4);
    destroy_figure(&body);
}

static void a_lower_priority_does_not_undo_a_higher_one_on_another_chain(void) {
    for (int is_elbow_higher = 0; is_elbow_higher < 2; ++is_elbow_higher) {
        figure body = load_figure(mannequin_path(), NULL);
        // Both turn the upper arm, and no forearm spans the two places.
        const ls_goal_desc elbow = goal_for(&body, "forearm_l", vec3(0.35, 1.3, -0.15), is_elbow_higher);
        const ls_goal_desc hand = goal_for(&body, "hand_l", vec3(0.2, 1.4, 0.3), !is_elbow_higher);
        add_goal(&body, &elbow);
        add_goal(&body, &hand);
        settle(&body);
        const ls_goal_desc *higher = is_elbow_higher ? &elbow : &hand;
        const ls_goal_desc *lower = is_elbow_higher ? &hand : &elbow;
        CHECK_VEC3(model_position(body.pose, higher->chain.end), higher->position, 1e-4);
        CHECK(distance(model_position(body.pose, lower->chain.end), lower->position) > 0.05);
        destroy_figure(&body);
    }
}

static void a_hand_follows_the_other_hand_whichever_comes_first(void) {
    for (int is_left_first = 0; is_left_first < 2; ++is_left_first) {
        figure body = load_figure(mannequin_path(), NULL);
        const ls_goal_desc leader =
            goal_for(&body, is_left_first ? "hand_l" : "hand_r", vec3(0, 1.2, 0.3), 0);
        ls_goal_desc follower = goal_for(&body, is_left_first ? "hand_r" : "hand_l", ORIGIN, 0);
        follower.frame = LS_FRAME_JOINT;
        follower.frame_joint = leader.chain.end;
        add_goal(&body, &follower);
        add_goal(&body, &leader);
        settle(&body);
        CHECK_VEC3(model_position(body.pose, follower.chain.end), leader.position, 1e-4);
        destroy_figure(&body);
    }
}

int main(void) {
    RUN(goals_of_one_priority_average_by_weight_and_additive_ones_sum_on_top);
    RUN(each_of_three_levels_gets_what_all_higher_ones_leave);
    RUN(a_maximum_weight_caps_what_goals_add_up_to);
    RUN(a_higher_region_confines_a_lower_goal_and_otherwise_leaves_it_free);
    RUN(the_pelvis_goes_before_the_legs_and_an_aim_before_the_hands);
    RUN(a_lower_priority_does_not_undo_a_higher_one_on_another_chain);
    RUN(a_hand_follows_the_other_hand_whichever_comes_first);
    return 0;
}
