// Full-body IK has no pop on the way through full extension and along limits. It keeps no history, so a step
// that is halved again and again must shrink to nothing. tests/constraints/full_body.rs watches a stack in
// the same way.

#include "hero.h"

enum { STEPS = 200, HALVINGS = 9, JOINTS = 22 };

typedef struct sweep {
    const char *joint;
    ls_vec3 from;
    ls_vec3 to;
} sweep;

typedef struct moment {
    double at;
    ls_transform locals[JOINTS];
} moment;

static figure man;
static const ls_setup *setup;

static moment solve_at(const sweep *path, double at) {
    ls_effector goal;
    ls_effector_init(&goal, sizeof goal);
    goal.joint = joint_named(man.rig, path->joint);
    goal.position = plus(path->from, scaled(minus(path->to, path->from), at));
    animate(&man, 0);
    CHECK_OK(ls_ik_full_body(man.pose, setup, &goal, 1, NULL, NULL));
    moment self;
    self.at = at;
    CHECK_OK(ls_pose_local_transforms(man.pose, self.locals, JOINTS));
    return self;
}

// In degrees.
static double largest_turn(const moment *a, const moment *b) {
    double largest = 0;
    for (int joint = 0; joint < JOINTS; ++joint) {
        const ls_quat from = a->locals[joint].rotation;
        const ls_quat between =
            product(b->locals[joint].rotation, (ls_quat){-from.x, -from.y, -from.z, from.w});
        largest = fmax(largest, distance(vec3(between.x, between.y, between.z), vec3(0, 0, 0)));
    }
    return 2 * asin(fmin(largest, 1)) * 180 / PI;
}

// What is left of a step once its steeper half has been taken several times.
static double pop_between(const sweep *path, moment from, moment to) {
    for (int halving = 0; halving < HALVINGS && largest_turn(&from, &to) > 0.5; ++halving) {
        const moment middle = solve_at(path, (from.at + to.at) / 2);
        *(largest_turn(&from, &middle) > largest_turn(&middle, &to) ? &to : &from) = middle;
    }
    return largest_turn(&from, &to);
}

static void no_joint_pops(void) {
    static const sweep sweeps[] = {
        {"hand_l", {0.25F, 1.3F, 0.15F}, {0.25F, 1.3F, 2.2F}},
        {"hand_l", {0.3F, 1.4F, 0.25F}, {0.3F, 2.6F, 0.25F}},
        {"hand_l", {0.3F, 1, 0}, {0.3F, 0, 0.5F}},
        {"hand_l", {1, 1.3F, 0.3F}, {-1, 1.3F, 0.3F}},
        {"hand_l", {0.5F, 1.2F, 0.6F}, {0.3F, 1.2F, -1}},
        {"foot_l", {0.1F, 0.08F, 0}, {0.1F, 1.1F, 1.2F}},
        {"foot_l", {0.1F, -0.2F, 0}, {0.1F, 0.8F, 0}},
        {"head", {0, 1.7F, 0}, {0, 0.7F, 0.3F}},
        {"pelvis", {0, 1.1F, 0}, {0, 0.2F, -0.1F}},
    };
    static const char *const texts[] = {"full-body", "full-body balance 1", "full-body pinned"};
    for (size_t text = 0; text < COUNT(texts); ++text) {
        man = load_mannequin("idle", texts[text], &setup);
        for (const sweep *path = sweeps; path < sweeps + COUNT(sweeps); ++path) {
            moment last = solve_at(path, 0);
            for (int at = 1; at <= STEPS; ++at) {
                const moment now = solve_at(path, (double)at / STEPS);
                CHECK_NEAR(pop_between(path, last, now), 0, 0.5);
                last = now;
            }
        }
        destroy_figure(&man);
    }
}

// The goal moves by 1 cm a step. An elbow that flipped would move by 20 cm or more.
static void an_arm_follows_a_goal_behind_the_head(void) {
    man = load_mannequin("idle", "full-body", &setup);
    for (int line = 0; line < 6; ++line) {
        const double height = 1.58 + 0.1 * (line % 3);
        const double depth = line < 3 ? -0.15 : -0.3;
        const sweep path = {"hand_l", vec3(0.6, height, depth), vec3(-0.4, height, depth)};
        solve_at(&path, 0);
        for (int at = 1; at <= 100; ++at) {
            const ls_vec3 elbow = position_of(&man, "forearm_l");
            solve_at(&path, at / 100.0);
            CHECK_VEC3(position_of(&man, "forearm_l"), elbow, 0.035);
            CHECK_VEC3(position_of(&man, "hand_l"), vec3(0.6 - at / 100.0, height, depth), 2e-3);
        }
    }
    destroy_figure(&man);
}

int main(void) {
    RUN(no_joint_pops);
    RUN(an_arm_follows_a_goal_behind_the_head);
    return 0;
}
