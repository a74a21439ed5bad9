// An arbiter, a chain solver and pose modifiers written in C, and scratch memory lent by the host.

#include "chains.h"

// The shortest pull wins outright, whatever the priorities.
static ls_bool nearest_wins(void *user, uint32_t root, uint32_t end, uint32_t freedom,
                            const ls_claim *const *claims, size_t count, float *shares) {
    CHECK(root == SHOULDER && end == HAND && freedom == LS_FREEDOM_POSITION);
    size_t nearest = 0;
    for (size_t i = 1; i < count; ++i) {
        nearest = distance(claims[i]->pull, ORIGIN) < distance(claims[nearest]->pull, ORIGIN) ? i : nearest;
    }
    shares[nearest] = claims[nearest]->weight;
    *(ls_goal_id *)user = claims[nearest]->goal;
    return 1;
}

static int32_t turns_first(void *user, uint32_t root, uint32_t end, uint32_t freedom) {
    (void)user, (void)root, (void)end;
    return freedom != LS_FREEDOM_ORIENTATION;
}

static void the_host_replaces_the_arbiter(void) {
    figure arm = bent_arm();
    ls_goal_desc desc = lift_goal(-0.2);
    const ls_goal_id near = add_goal(&arm, &desc);
    desc = lift_goal(1);
    desc.priority = 9;
    add_goal(&arm, &desc);
    ls_goal_id winner = 0;
    ls_arbiter arbiter;
    ls_arbiter_init(&arbiter, sizeof arbiter);
    arbiter.arbitrate = nearest_wins;
    arbiter.user = &winner;
    CHECK_OK(ls_constraints_set_arbiter(arm.stack, &arbiter));
    settle(&arm);
    CHECK(winner == near);
    CHECK_NEAR(lift(&arm), -0.2, EXACT);
    CHECK_OK(ls_constraints_set_arbiter(arm.stack, NULL));
    settle(&arm);
    CHECK_NEAR(lift(&arm), 1, EXACT);

    desc = orientation_goal(HAND, no_turn());
    const ls_goal_id facing = add_goal(&arm, &desc);
    arbiter.arbitrate = NULL;
    arbiter.rank = turns_first;
    CHECK_OK(ls_constraints_set_arbiter(arm.stack, &arbiter));
    settle(&arm);
    ls_goal_report first;
    ls_goal_report_init(&first, sizeof first);
    CHECK_OK(ls_constraints_resolved_goal(arm.stack, 0, &first));
    CHECK(first.goal == facing);
    destroy_figure(&arm);
}

// A planar arm with bones of 1, which bends the other way than the animation does.
static ls_bool bend_backwards(void *user, const ls_chain_request *request, ls_pose *pose, uint32_t *outcome) {
    CHECK_FAILS(ls_constraints_reset(user), LS_ERROR_INVALID_ARGUMENT, "its own callbacks");
    const ls_vec3 target = request->position;
    if (fabsf(target.z) > 1e-6) {
        return 0;
    }
    const double half_bend = acos(hypot(target.x, target.y) / 2) * 180 / PI;
    set_rotation(pose, request->chain.root, turn(0, 0, 1, atan2(target.y, target.x) * 180 / PI + half_bend));
    set_rotation(pose, request->chain.mid, turn(0, 0, 1, -2 * half_bend));
    *outcome = LS_OUTCOME_REACHED;
    return 1;
}

static void the_host_replaces_the_chain_solver(void) {
    figure arm = bent_arm();
    const uint64_t animated = pose_hash(arm.pose);
    ls_chain_solver solver;
    ls_chain_solver_init(&solver, sizeof solver);
    solver.reach = bend_backwards;
    solver.user = arm.stack;
    CHECK_OK(ls_constraints_set_chain_solver(arm.stack, &solver));
    ls_goal_desc desc = position_goal(HAND, vec3(1, -1, 0));
    desc.weight = 0.5F;
    const ls_goal_id goal = add_goal(&arm, &desc);
    settle(&arm);
    CHECK_VEC3(model_position(arm.pose, ELBOW), vec3(0.5, sqrt(0.75), 0), EXACT);
    CHECK_NEAR(goal_report(&arm, goal).position_residual, 1, EXACT);

    // What it declines is left to the stack.
    const ls_vec3 above = vec3(1, 1, 1);
    CHECK_OK(ls_constraints_set_goal_target(arm.stack, goal, &above, NULL));
    step(&arm, 0);
    CHECK_NEAR(lift(&arm), 0.5, EXACT);
    CHECK_OK(ls_constraints_release_goal(arm.stack, goal));
    settle(&arm);
    CHECK(pose_hash(arm.pose) == animated);
    destroy_figure(&arm);
}

// Doubles the shoulder's height and then adds to it, so that the result shows the order of calls.
static void raise_shoulder(void *user, ls_pose *pose, double delta_seconds) {
    CHECK_NEAR(delta_seconds, 0.5, 0);
    ls_transform shoulder = local_transform(pose, SHOULDER);
    shoulder.translation.z = 2 * shoulder.translation.z + *(const float *)user;
    CHECK_OK(ls_pose_set_local_transform(pose, SHOULDER, &shoulder));
}

static void modifiers_run_before_and_after_the_goals_in_list_order(void) {
    figure arm = bent_arm();
    float rises[] = {0.3F, 0.1F, 0.05F};
    ls_modifier modifiers[3];
    for (size_t i = 0; i < 3; ++i) {
        ls_modifier_init(&modifiers[i], sizeof modifiers[i]);
        modifiers[i].stage = i == 0 ? LS_STAGE_AFTER_GOALS : LS_STAGE_BEFORE_GOALS;
        modifiers[i].modify = raise_shoulder;
        modifiers[i].user = &rises[i];
    }
    CHECK_OK(ls_constraints_set_modifiers(arm.stack, modifiers, 3));
    CHECK_OK(ls_constraints_set_interval(arm.stack, 2));
    const ls_goal_desc desc = lift_goal(0);
    add_goal(&arm, &desc);
    for (int frame = 0; frame < 3; ++frame) {
        // The goal sees the shoulder at 0.25, and the last modifier takes it from there to 0.8.
        step(&arm, 0.5);
        CHECK_NEAR(model_position(arm.pose, SHOULDER).z, 0.8, EXACT);
        CHECK_NEAR(lift(&arm), 0.55, EXACT);
    }
    destroy_figure(&arm);
}

static void the_host_lends_the_scratch_memory(void) {
    figure arm = bent_arm();
    ls_constraints_destroy(arm.stack);
    ls_constraints_options options;
    ls_constraints_options_init(&options, sizeof options);
    options.lends_scratch = 1;
    CHECK_OK(ls_constraints_create(arm.rig, &options, &arm.stack));
    ls_goal_desc desc = position_goal(HAND, vec3(1, 0, 0.5));
    desc.frame = LS_FRAME_JOINT;
    desc.frame_joint = ELBOW;
    add_goal(&arm, &desc);
    CHECK_FAILS(ls_constraints_solve(arm.stack, arm.pose, 1), LS_ERROR_INVALID_ARGUMENT, "scratch");
    ls_mat4 scratch[3];
    ls_solve_options solve;
    ls_solve_options_init(&solve, sizeof solve);
    solve.scratch = scratch;
    solve.scratch_capacity = 2;
    CHECK_FAILS(ls_constraints_solve_with(arm.stack, arm.pose, 1, &solve), LS_ERROR_BUFFER_TOO_SMALL, "3");
    solve.scratch_capacity = 3;
    CHECK_OK(ls_constraints_solve_with(arm.stack, arm.pose, 1, &solve));
    CHECK_NEAR(lift(&arm), 0.5, EXACT);
    CHECK_OK(ls_constraints_set_importance(arm.stack, 2.5F));
    CHECK_NEAR(stack_info(&arm).importance, 2.5, 0);
    destroy_figure(&arm);
}

int main(void) {
    RUN(the_host_replaces_the_arbiter);
    RUN(the_host_replaces_the_chain_solver);
    RUN(modifiers_run_before_and_after_the_goals_in_list_order);
    RUN(the_host_lends_the_scratch_memory);
    return 0;
}
