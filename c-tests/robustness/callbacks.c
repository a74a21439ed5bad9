// What a stack's callbacks may do with the pose that is being solved, through the host's own handle.

#include "figure.h"

static figure arm;
static ls_constraints *other_stack;
static int calls;

// A modifier has raised the shoulder from 1 to 1.5 by the time that any other callback runs.
static void raise_shoulder(void *user, ls_pose *pose, double delta_seconds) {
    (void)user, (void)pose, (void)delta_seconds;
    const ls_transform raised = transform(vec3(0, 1.5, 0), no_turn());
    CHECK_OK(ls_pose_set_local_transform(arm.pose, ARM_SHOULDER, &raised));
    ls_pose_destroy(arm.pose);
}

static void read_and_try_to_write(void) {
    ls_mat4 matrices[ARM_JOINT_COUNT];
    CHECK_OK(ls_pose_model_transforms(arm.pose, matrices, COUNT(matrices)));
    CHECK_MAT4(matrices[ARM_HAND], translation(2, 1.5, 0), 0);
    CHECK_VEC3(model_position(arm.pose, ARM_ELBOW), vec3(1, 1.5, 0), 0);

    const uint64_t before = pose_hash(arm.pose);
    const ls_transform moved = transform(vec3(9, 9, 9), no_turn());
    ls_pose *copy = rest_pose(arm.rig);
    ls_reach_desc reach;
    ls_reach_desc_init(&reach, sizeof reach);
    reach.chain.end = ARM_HAND;
    CHECK_FAILS(ls_pose_set_rest(arm.pose), LS_ERROR_INVALID_ARGUMENT, "being solved");
    CHECK_FAILS(ls_pose_set_local_transform(arm.pose, 0, &moved), LS_ERROR_INVALID_ARGUMENT, "being solved");
    CHECK_FAILS(ls_pose_copy(arm.pose, copy), LS_ERROR_INVALID_ARGUMENT, "being solved");
    CHECK_FAILS(ls_ik_reach(arm.pose, &reach, NULL, NULL), LS_ERROR_INVALID_ARGUMENT, "being solved");
    CHECK_FAILS(ls_constraints_solve(other_stack, arm.pose, 0), LS_ERROR_INVALID_ARGUMENT, "being solved");
    ls_pose_destroy(arm.pose);
    CHECK_OK(ls_pose_copy(copy, arm.pose));
    CHECK(pose_hash(arm.pose) == before && pose_hash(copy) == before);
    ls_pose_destroy(copy);
    calls++;
}

static ls_bool on_frame(void *user, uint64_t key, float phase, ls_mat4 *out) {
    (void)user, (void)key, (void)phase;
    read_and_try_to_write();
    *out = translation(0, 0, 0);
    return 1;
}

static ls_bool on_arbitrate(void *user, uint32_t root, uint32_t end, uint32_t freedom,
                            const ls_claim *const *claims, size_t count, float *shares) {
    (void)user, (void)root, (void)end, (void)freedom, (void)claims, (void)count;
    read_and_try_to_write();
    shares[0] = 1;
    return 1;
}

static int32_t on_rank(void *user, uint32_t root, uint32_t end, uint32_t freedom) {
    (void)user, (void)root, (void)end, (void)freedom;
    read_and_try_to_write();
    return 0;
}

static uint32_t on_root(void *user, ls_mat4 *placement) {
    (void)user, (void)placement;
    read_and_try_to_write();
    return LS_ROOT_REFUSE;
}

static ls_goal_desc start(void) {
    arm = make_figure(build_arm());
    calls = 0;
    ls_modifier modifier;
    ls_modifier_init(&modifier, sizeof modifier);
    modifier.modify = raise_shoulder;
    CHECK_OK(ls_constraints_set_modifiers(arm.stack, &modifier, 1));
    CHECK_OK(ls_constraints_create(arm.rig, NULL, &other_stack));
    return position_goal(ARM_HAND, vec3(1, 2, 0));
}

static void solve_and_finish(const ls_goal_desc *goal) {
    add_goal(&arm, goal);
    settle(&arm);
    CHECK(calls > 0);
    const ls_vec3 hand = goal->subject == LS_SUBJECT_ROOT ? vec3(2, 1.5, 0) : goal->position;
    CHECK_VEC3(model_position(arm.pose, ARM_HAND), hand, 1e-5);
    CHECK_OK(ls_pose_set_rest(arm.pose));
    ls_constraints_destroy(other_stack);
    destroy_figure(&arm);
}

static void a_frame_callback_only_reads(void) {
    ls_goal_desc goal = start();
    goal.frame = LS_FRAME_CALLBACK;
    CHECK_OK(ls_constraints_set_frame_callback(arm.stack, on_frame, NULL));
    solve_and_finish(&goal);
}

static void an_arbiter_only_reads(void) {
    for (int ranks = 0; ranks < 2; ranks++) {
        const ls_goal_desc goal = start();
        ls_arbiter arbiter;
        ls_arbiter_init(&arbiter, sizeof arbiter);
        arbiter.arbitrate = ranks ? NULL : on_arbitrate;
        arbiter.rank = ranks ? on_rank : NULL;
        CHECK_OK(ls_constraints_set_arbiter(arm.stack, &arbiter));
        solve_and_finish(&goal);
    }
}

static void a_root_callback_only_reads(void) {
    ls_goal_desc goal = start();
    goal.subject = LS_SUBJECT_ROOT;
    ls_root_options options;
    ls_root_options_init(&options, sizeof options);
    options.judge = on_root;
    CHECK_OK(ls_constraints_set_root_options(arm.stack, &options));
    solve_and_finish(&goal);
}

int main(void) {
    RUN(a_frame_callback_only_reads);
    RUN(an_arbiter_only_reads);
    RUN(a_root_callback_only_reads);
    return 0;
}
