// The spaces that targets are given in, and what happens when one is lost.

#include "chains.h"

static ls_goal_desc lift_in(uint32_t frame, const char *name) {
    ls_goal_desc desc = lift_goal(0);
    desc.frame = frame;
    desc.frame_name = name;
    return desc;
}

static void the_world_transform_carries_targets_and_scales_residuals(void) {
    figure arm = bent_arm();
    const ls_mat4 world = from_columns(vec3(0, 0, -100), vec3(0, 100, 0), vec3(100, 0, 0), vec3(700, 0, 0));
    CHECK_OK(ls_constraints_set_world(arm.stack, &world));
    ls_goal_desc desc = position_goal(HAND, vec3(800, 100, -100));
    desc.weight = 0.75F;
    const ls_goal_id goal = add_goal(&arm, &desc);
    settle(&arm);
    CHECK_NEAR(lift(&arm), 0.75, EXACT);
    CHECK_NEAR(goal_report(&arm, goal).position_residual, 25, 100 * EXACT);
    CHECK_VEC3(goal_report(&arm, goal).effector, vec3(775, 100, -100), 100 * EXACT);
    CHECK_OK(ls_constraints_release_goal(arm.stack, goal));

    desc = lift_goal(0.3);
    desc.frame = LS_FRAME_MODEL;
    add_goal(&arm, &desc);
    settle(&arm);
    CHECK_NEAR(lift(&arm), 0.3, EXACT);
    destroy_figure(&arm);
}

static void a_lost_slot_fades_from_where_it_last_was(void) {
    figure arm = bent_arm();
    ls_goal_desc desc = lift_in(LS_FRAME_SLOT, "prop");
    desc.frame_site = "grip";
    const ls_goal_id goal = add_goal(&arm, &desc);
    const ls_mat4 prop = translation(0, 0, 0.3);
    const ls_mat4 grip = translation(0, 0, 0.5);
    CHECK_OK(ls_constraints_bind(arm.stack, "prop", 7, &prop));
    settle(&arm);
    CHECK(!goal_report(&arm, goal).is_resolved && lift(&arm) == 0);
    CHECK_OK(ls_constraints_bind_socket(arm.stack, "prop", "grip", &grip));
    step(&arm, 0.15);
    CHECK_NEAR(lift(&arm), 0.8, EXACT);

    CHECK_OK(ls_constraints_unbind(arm.stack, "prop"));
    step(&arm, 0.125);
    CHECK_NEAR(lift(&arm), 0.4, EXACT);
    CHECK(!goal_report(&arm, goal).is_resolved);
    step(&arm, 0.125);
    CHECK_NEAR(lift(&arm), 0, 0);
    CHECK_EQUAL(stack_info(&arm).goal_count, 1);
    destroy_figure(&arm);
}

static void a_moving_entity_is_tracked_and_another_is_glided_to(void) {
    figure arm = bent_arm();
    const ls_goal_desc desc = lift_in(LS_FRAME_SLOT, "prop");
    add_goal(&arm, &desc);
    const ls_mat4 places[] = {translation(0, 0, 1), translation(0, 0, 0.5), translation(0, 0, -0.3)};
    CHECK_OK(ls_constraints_bind(arm.stack, "prop", 1, &places[0]));
    settle(&arm);
    CHECK_OK(ls_constraints_bind(arm.stack, "prop", 1, &places[1]));
    step(&arm, 0);
    CHECK_NEAR(lift(&arm), 0.5, EXACT);
    CHECK_OK(ls_constraints_bind(arm.stack, "prop", 2, &places[2]));
    step(&arm, 0.075);
    CHECK_NEAR(lift(&arm), 0.1, EXACT);
    destroy_figure(&arm);
}

static void a_provided_frame_lasts_one_solve(void) {
    figure arm = bent_arm();
    const ls_goal_desc desc = lift_in(LS_FRAME_PROVIDED, "ledge");
    add_goal(&arm, &desc);
    const ls_mat4 ledge = translation(0, 0, 1);
    CHECK_OK(ls_constraints_provide_frame(arm.stack, "ledge", &ledge));
    step(&arm, 0.15);
    CHECK_NEAR(lift(&arm), 1, EXACT);
    step(&arm, 0.125);
    CHECK_NEAR(lift(&arm), 0.5, EXACT);
    destroy_figure(&arm);
}

// Key 7 rises with the phase, up to the height that the user pointer gives.
static ls_bool rising_frame(void *user, uint64_t key, float phase, ls_mat4 *out) {
    *out = translation(0, 0, *(const double *)user * phase);
    return key == 7;
}

static void a_callback_gets_the_key_and_the_phase(void) {
    figure arm = bent_arm();
    double height = 0.8;
    CHECK_OK(ls_constraints_set_frame_callback(arm.stack, rising_frame, &height));
    ls_goal_desc desc = lift_in(LS_FRAME_CALLBACK, NULL);
    const ls_goal_id unknown = add_goal(&arm, &desc);
    desc.frame_key = 7;
    const ls_goal_id goal = add_goal(&arm, &desc);
    CHECK_OK(ls_constraints_set_goal_phase(arm.stack, goal, 0.5F));
    settle(&arm);
    CHECK_NEAR(lift(&arm), 0.4, EXACT);
    CHECK(!goal_report(&arm, unknown).is_resolved);
    height = NAN;
    step(&arm, 0.125);
    CHECK_NEAR(lift(&arm), 0.2, EXACT);
    destroy_figure(&arm);
}

int main(void) {
    RUN(the_world_transform_carries_targets_and_scales_residuals);
    RUN(a_lost_slot_fades_from_where_it_last_was);
    RUN(a_moving_entity_is_tracked_and_another_is_glided_to);
    RUN(a_provided_frame_lasts_one_solve);
    RUN(a_callback_gets_the_key_and_the_phase);
    return 0;
}
