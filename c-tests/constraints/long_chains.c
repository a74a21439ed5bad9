// CCD and FABRIK on a straight tail of eight bones of 0.25.

#include "chains.h"

enum { JOINTS = 9, TIP = JOINTS - 1 };

static uint32_t method;

static figure make_tail(void) {
    return make_figure(build_line(JOINTS, vec3(0.25, 0, 0)));
}

static ls_reach_desc curl_to(ls_vec3 target) {
    ls_reach_desc desc = reach_desc(TIP, target);
    desc.chain.root = 0;
    desc.chain.method = method;
    desc.chain.max_iterations = 200;
    return desc;
}

static void the_tip_arrives_even_along_the_tails_own_line(void) {
    figure tail = make_tail();
    const ls_vec3 targets[] = {vec3(0.5, 1, 0.5), vec3(1.2, 0, 0), vec3(-1, 0, 0), vec3(0, -0.2, 0.1)};
    for (size_t i = 0; i < COUNT(targets); ++i) {
        const ls_reach_desc desc = curl_to(targets[i]);
        const ls_ik_result result = reach(tail.pose, &desc, NULL);
        CHECK_EQUAL(result.outcome, LS_OUTCOME_REACHED);
        CHECK(result.iterations >= 1 && result.iterations < 200);
        CHECK_VEC3(model_position(tail.pose, TIP), targets[i], 1.1e-4);
        CHECK_VEC3(model_position(tail.pose, 0), ORIGIN, 0);
        CHECK_VEC3(local_transform(tail.pose, 4).translation, vec3(0.25, 0, 0), 0);
    }
    destroy_figure(&tail);
}

static void a_short_budget_and_a_far_target_are_told_apart(void) {
    figure tail = make_tail();
    ls_reach_desc desc = curl_to(vec3(0, 1.95, 0));
    desc.chain.max_iterations = 1;
    ls_ik_result result = reach(tail.pose, &desc, NULL);
    CHECK_EQUAL(result.outcome, LS_OUTCOME_BUDGET_EXHAUSTED);
    CHECK_EQUAL(result.iterations, 1);
    CHECK_NEAR(result.position_residual, distance(model_position(tail.pose, TIP), desc.target), EXACT);

    desc = curl_to(vec3(0, 0, 5));
    result = reach(tail.pose, &desc, NULL);
    CHECK_EQUAL(result.outcome, LS_OUTCOME_UNREACHABLE);
    CHECK_NEAR(result.position_residual, 3, 1e-2);
    destroy_figure(&tail);
}

static void the_tail_bulges_towards_its_pole(void) {
    figure tail = make_tail();
    ls_reach_desc desc = curl_to(vec3(1.2, 0, 0));
    desc.pole_kind = LS_POLE_DIRECTION;
    for (int side = -1; side <= 1; side += 2) {
        desc.pole = vec3(0, 0, side);
        reach(tail.pose, &desc, NULL);
        CHECK(side * model_position(tail.pose, 4).z > 0.5);
    }
    destroy_figure(&tail);
}

static void limits_hold_inside_the_loop(void) {
    figure tail = make_tail();
    ls_limit_desc cones[TIP];
    for (uint32_t joint = 0; joint < TIP; ++joint) {
        cones[joint] = cone(joint, X_AXIS, 15, 0);
    }
    ls_limits *limits = build_limits(tail.rig, cones, TIP);
    ls_ik_options options = ik_options();
    options.limits = limits;
    // Where a bend of 10 degrees at every joint leads.
    ls_vec3 within = ORIGIN;
    for (int bone = 1; bone <= TIP; ++bone) {
        within = plus(within, vec3(0.25 * cos(radians(10 * bone)), 0.25 * sin(radians(10 * bone)), 0));
    }
    const ls_vec3 targets[] = {within, vec3(-0.5, 0.2, 0)};
    for (size_t i = 0; i < COUNT(targets); ++i) {
        const ls_reach_desc desc = curl_to(targets[i]);
        const ls_ik_result result = reach(tail.pose, &desc, &options);
        CHECK_EQUAL(result.outcome, i == 0 ? LS_OUTCOME_REACHED : LS_OUTCOME_LIMITED);
        CHECK_NEAR(result.position_residual, distance(model_position(tail.pose, TIP), targets[i]), EXACT);
        for (uint32_t joint = 0; joint < TIP; ++joint) {
            const ls_vec3 before = joint ? model_axis(tail.pose, joint - 1, X_AXIS) : X_AXIS;
            CHECK(degrees_between(before, model_axis(tail.pose, joint, X_AXIS)) < 15.001);
        }
    }
    ls_limits_release(limits);
    destroy_figure(&tail);
}

int main(void) {
    for (method = LS_METHOD_CCD; method <= LS_METHOD_FABRIK; ++method) {
        printf("method %u\n", method);
        RUN(the_tip_arrives_even_along_the_tails_own_line);
        RUN(a_short_budget_and_a_far_target_are_told_apart);
        RUN(the_tail_bulges_towards_its_pole);
        RUN(limits_hold_inside_the_loop);
    }
    return 0;
}
