// Joint limits, alone and under a solver.

#include "chains.h"

// One limited elbow.
typedef struct bench {
    figure arm;
    ls_limits *limits;
    ls_solver_state *state;
} bench;

static bench make_bench(ls_limit_desc limit) {
    bench self = {make_figure(build_line(3, X_AXIS)), NULL, NULL};
    self.limits = build_limits(self.arm.rig, &limit, 1);
    CHECK_OK(ls_solver_state_create(self.arm.rig, &self.state));
    return self;
}

static void destroy_bench(bench *self) {
    destroy_figure(&self->arm);
    ls_limits_release(self->limits);
    ls_solver_state_destroy(self->state);
}

static ls_quat limited_with(bench *self, ls_quat rotation, ls_solver_state *state) {
    set_rotation(self->arm.pose, ELBOW, rotation);
    CHECK_OK(ls_limits_apply(self->limits, self->arm.pose, state, 0.1, NULL));
    return local_transform(self->arm.pose, ELBOW).rotation;
}

static ls_quat limited(bench *self, ls_quat rotation) {
    return limited_with(self, rotation, NULL);
}

static ls_quat product(ls_quat a, ls_quat b) {
    const ls_vec3 u = vec3(a.x, a.y, a.z);
    const ls_vec3 v = vec3(b.x, b.y, b.z);
    const ls_vec3 axis = plus(plus(scaled(v, a.w), scaled(u, b.w)), cross(u, v));
    const ls_quat result = {axis.x, axis.y, axis.z, (float)(a.w * b.w - dot(u, v))};
    return result;
}

// The rotation with these angles about Y and Z as its vector.
static ls_quat swing(double y, double z) {
    return turn(0, y / hypot(y, z), z / hypot(y, z), hypot(y, z));
}

static void a_hinge_keeps_its_axis_and_its_range_on_either_hemisphere(void) {
    bench self = make_bench(hinge(ELBOW, Z_AXIS, 0, 120));
    uint32_t moved = 9;
    set_rotation(self.arm.pose, ELBOW, turn(0, 0, 1, 50));
    const uint64_t within = pose_hash(self.arm.pose);
    CHECK_OK(ls_limits_apply(self.limits, self.arm.pose, NULL, 0, &moved));
    CHECK(moved == 0 && pose_hash(self.arm.pose) == within);
    CHECK_QUAT(limited(&self, turn(0, 0, 1, 150)), turn(0, 0, 1, 120), EXACT);
    CHECK_QUAT(limited(&self, turn(0, 0, 1, 150 - 360)), turn(0, 0, 1, 120), EXACT);
    CHECK_QUAT(limited(&self, turn(0, 0, 1, -30)), no_turn(), EXACT);
    // 200 degrees is nearer to 120 than to 360.
    CHECK_QUAT(limited(&self, turn(0, 0, 1, -160)), turn(0, 0, 1, 120), EXACT);
    CHECK_QUAT(limited(&self, product(turn(1, 0, 0, 25), turn(0, 0, 1, 50))), turn(0, 0, 1, 50), EXACT);
    destroy_bench(&self);
}

static void a_limit_is_relative_to_rest(void) {
    const char *const path = "joint";
    const ls_quat at_rest = turn(0, 1, 0, 90);
    const ls_transform rest = transform(ORIGIN, at_rest);
    figure joint = make_figure(build_rig(&path, &rest, 1));
    const ls_limit_desc desc = hinge(0, Z_AXIS, -10, 10);
    ls_limits *limits = build_limits(joint.rig, &desc, 1);
    set_rotation(joint.pose, 0, product(at_rest, turn(0, 0, 1, 45)));
    CHECK_OK(ls_limits_apply(limits, joint.pose, NULL, 0, NULL));
    CHECK_QUAT(local_transform(joint.pose, 0).rotation, product(at_rest, turn(0, 0, 1, 10)), EXACT);
    ls_limits_release(limits);
    destroy_figure(&joint);
}

static void twist_comes_before_swing_and_each_is_limited_alone(void) {
    bench self = make_bench(cone(ELBOW, X_AXIS, 40, 20));
    const ls_quat asked = product(swing(48, 64), turn(1, 0, 0, -70));
    CHECK_QUAT(limited(&self, asked), product(swing(24, 32), turn(1, 0, 0, -20)), EXACT);
    // At 180 degrees every twist fits, and the middle of the range is taken.
    const ls_quat half_turn = {0, 1, 0, 0};
    CHECK_QUAT(limited(&self, half_turn), swing(40, 0), EXACT);
    destroy_bench(&self);
}

static void an_ellipse_projects_radially_or_to_the_nearest_point(void) {
    ls_limit_desc ellipse = cone(ELBOW, X_AXIS, 0, 0);
    ellipse.swing[0] = (float)radians(50);
    ellipse.swing[1] = (float)radians(25);
    bench self = make_bench(ellipse);
    CHECK_QUAT(limited(&self, swing(60, 40)), swing(30, 20), EXACT);
    destroy_bench(&self);

    // The normal at (30, 20) is along (3, 8).
    ellipse.projection = LS_PROJECTION_NEAREST;
    self = make_bench(ellipse);
    CHECK_QUAT(limited(&self, swing(30 + 15, 20 + 40)), swing(30, 20), EXACT);
    destroy_bench(&self);
}

static void state_holds_a_joint_to_the_bound_that_it_left_by(void) {
    bench self = make_bench(hinge(ELBOW, Z_AXIS, -30, 30));
    for (int degrees = 40; degrees <= 300; degrees += 10) {
        CHECK_QUAT(limited_with(&self, turn(0, 0, 1, degrees), self.state), turn(0, 0, 1, 30), EXACT);
    }
    CHECK_OK(ls_solver_state_reset(self.state));
    CHECK_QUAT(limited_with(&self, turn(0, 0, 1, 300), self.state), turn(0, 0, 1, -30), EXACT);
    destroy_bench(&self);

    self = make_bench(cone(ELBOW, X_AXIS, 30, 0));
    for (int degrees = 40; degrees <= 300; degrees += 10) {
        CHECK_QUAT(limited_with(&self, swing(degrees, 0), self.state), swing(30, 0), EXACT);
    }
    destroy_bench(&self);
}

static void a_speed_limit_uses_the_elapsed_time(void) {
    ls_limit_desc slow = hinge(ELBOW, Z_AXIS, 0, 170);
    slow.max_speed = (float)radians(200);
    bench self = make_bench(slow);
    limited_with(&self, no_turn(), self.state);
    CHECK_QUAT(limited_with(&self, turn(0, 0, 1, 90), self.state), turn(0, 0, 1, 20), EXACT);

    ls_ik_options options = ik_options();
    options.limits = self.limits;
    options.state = self.state;
    options.delta_seconds = 0.25;
    const ls_reach_desc desc = reach_desc(HAND, X_AXIS);
    CHECK_EQUAL(reach(self.arm.pose, &desc, &options).outcome, LS_OUTCOME_LIMITED);
    CHECK_QUAT(local_transform(self.arm.pose, ELBOW).rotation, turn(0, 0, 1, 70), EXACT);
    options.delta_seconds = 1;
    CHECK_EQUAL(reach(self.arm.pose, &desc, &options).outcome, LS_OUTCOME_REACHED);
    destroy_bench(&self);
}

static void euler_ranges_become_a_hinge_or_an_ellipse(void) {
    const double degree = radians(1);
    ls_limit_desc desc;
    ls_limit_desc_init(&desc, sizeof desc);
    ls_vec3 min = vec3(0, -80 * degree, 0);
    ls_vec3 max = ORIGIN;
    CHECK_OK(ls_limit_desc_from_euler(ELBOW, &min, &max, 0, &desc));
    CHECK_EQUAL(desc.shape, LS_LIMIT_HINGE);
    bench self = make_bench(desc);
    CHECK_QUAT(limited(&self, turn(0, 1, 0, -100)), turn(0, 1, 0, -80), EXACT);
    destroy_bench(&self);

    min = scaled(vec3(-10, -20, -5), degree);
    max = scaled(vec3(50, 20, 5), degree);
    CHECK_OK(ls_limit_desc_from_euler(ELBOW, &min, &max, 2, &desc));
    self = make_bench(desc);
    CHECK_QUAT(limited(&self, turn(1, 0, 0, 90)), turn(1, 0, 0, 50), EXACT);
    CHECK_QUAT(limited(&self, turn(1, 0, 0, -90)), turn(1, 0, 0, -10), EXACT);
    CHECK_QUAT(limited(&self, turn(0, 0, 1, 90)), turn(0, 0, 1, 5), EXACT);
    destroy_bench(&self);
}

static void a_hinge_picks_the_bend_and_enlarges_the_residual(void) {
    bench self = make_bench(hinge(ELBOW, Y_AXIS, -90, 0));
    ls_ik_options options = ik_options();
    options.limits = self.limits;
    const ls_reach_desc desc = reach_desc(HAND, X_AXIS);
    CHECK_NEAR(reach(self.arm.pose, &desc, NULL).position_residual, 0, EXACT);
    const ls_ik_result result = reach(self.arm.pose, &desc, &options);
    CHECK_EQUAL(result.outcome, LS_OUTCOME_LIMITED);
    CHECK_NEAR(result.position_residual, sqrt(2) - 1, EXACT);
    CHECK_QUAT(local_transform(self.arm.pose, ELBOW).rotation, turn(0, 1, 0, -90), EXACT);
    destroy_bench(&self);
}

static void bad_limits_are_refused(void) {
    ls_rig *rig = build_line(3, X_AXIS);
    ls_limits *limits = NULL;
    ls_limit_desc descs[] = {hinge(ELBOW, Z_AXIS, 0, 90), hinge(ELBOW, Z_AXIS, 0, 90)};
    CHECK_FAILS(ls_limits_build(rig, descs, 2, &limits), LS_ERROR_INVALID_ARGUMENT, "only once");
    descs[1].joint = 3;
    CHECK_FAILS(ls_limits_build(rig, descs, 2, &limits), LS_ERROR_BAD_INDEX, "joint 3");
    descs[0].twist_max = 90;
    CHECK_FAILS(ls_limits_build(rig, descs, 1, &limits), LS_ERROR_INVALID_ARGUMENT, "radians");
    const ls_vec3 no_axis = ORIGIN;
    CHECK_FAILS(ls_limit_desc_hinge(0, &no_axis, 0, 1, descs), LS_ERROR_NOT_FINITE, "axis");
    CHECK(limits == NULL);
    ls_rig_release(rig);
}

int main(void) {
    RUN(a_hinge_keeps_its_axis_and_its_range_on_either_hemisphere);
    RUN(a_limit_is_relative_to_rest);
    RUN(twist_comes_before_swing_and_each_is_limited_alone);
    RUN(an_ellipse_projects_radially_or_to_the_nearest_point);
    RUN(state_holds_a_joint_to_the_bound_that_it_left_by);
    RUN(a_speed_limit_uses_the_elapsed_time);
    RUN(euler_ranges_become_a_hinge_or_an_ellipse);
    RUN(a_hinge_picks_the_bend_and_enlarges_the_residual);
    RUN(bad_limits_are_refused);
    return 0;
}
