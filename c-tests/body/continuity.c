// Nothing pops when a limb changes sides, a far goal fades in, the setup is replaced or the character is
// teleported.

#include "hero.h"

enum { BODIES = 15 };

static ls_goal_id add_reach(figure *self, const char *joint, ls_vec3 target, float ease) {
    ls_goal_desc desc = position_goal(joint_named(self->rig, joint), target);
    desc.chain.method = LS_METHOD_FULL_BODY;
    desc.ease_in = ease;
    return add_goal(self, &desc);
}

static const char *const ROOTS[] = {"full-body", "full-body balance 1", "full-body pinned"};

static void a_goal_out_of_reach_is_reported_as_unreachable(void) {
    for (size_t text = 0; text < COUNT(ROOTS); ++text) {
        figure man = load_mannequin("idle", ROOTS[text], NULL);
        const ls_goal_id goal = add_reach(&man, "hand_l", vec3(0, 0, 0), 0);
        // The hand is 2.1 m of bone from the ankle, and each target is over 2.5 m from it.
        for (int at = 0; at < 12; ++at) {
            const ls_vec3 target = vec3(2.5 * sin(0.5 * at), 1 + 0.1 * at, 2.5 * cos(0.5 * at));
            CHECK_OK(ls_constraints_set_goal_target(man.stack, goal, &target, NULL));
            settle(&man);
            CHECK_EQUAL(goal_report(&man, goal).outcome, LS_OUTCOME_UNREACHABLE);
        }
        destroy_figure(&man);
    }
}

static void half_of_a_goal_out_of_reach_is_half_of_the_reach(void) {
    for (size_t text = 0; text < COUNT(ROOTS); ++text) {
        figure man = load_mannequin("idle", ROOTS[text], NULL);
        settle(&man);
        const ls_vec3 animated = position_of(&man, "hand_l");
        const ls_goal_id goal = add_reach(&man, "hand_l", vec3(0.3, 1.3, 3), 0);
        settle(&man);
        const ls_vec3 furthest = position_of(&man, "hand_l");
        CHECK_OK(ls_constraints_set_goal_weight(man.stack, goal, 0.5F));
        settle(&man);
        CHECK_VEC3(position_of(&man, "hand_l"), scaled(plus(animated, furthest), 0.5), 2e-3);
        CHECK_EQUAL(goal_report(&man, goal).outcome, LS_OUTCOME_UNREACHABLE);
        destroy_figure(&man);
    }
}

// A hand that is 2 m from its goal moves by 2 mm for each thousandth of the weight.
static void a_far_goal_gets_its_full_weight_without_a_step(void) {
    for (size_t text = 0; text < COUNT(ROOTS); ++text) {
        figure twins[] = {load_mannequin("idle", ROOTS[text], NULL),
                          load_mannequin("idle", ROOTS[text], NULL)};
        const ls_goal_id goal = add_reach(&twins[0], "hand_l", vec3(0.3, 1.3, 3), 0);
        add_reach(&twins[1], "hand_l", vec3(0.3, 1.3, 3), 0);
        settle(&twins[1]);
        for (int thousandths = 1; thousandths <= 256; thousandths *= 2) {
            CHECK_OK(ls_constraints_set_goal_weight(twins[0].stack, goal, 1 - 0.001F * (float)thousandths));
            settle(&twins[0]);
            CHECK_NEAR(largest_distance(twins[0].pose, twins[1].pose), 0, 3e-3 * thousandths);
            CHECK_VEC3(position_of(&twins[0], "foot_l"), position_of(&twins[1], "foot_l"), 1e-3);
        }
        destroy_figure(&twins[0]);
        destroy_figure(&twins[1]);
    }
}

static void a_fast_target_is_followed_at_once(void) {
    figure man = load_mannequin("idle", "full-body", NULL);
    const ls_goal_id goal = add_reach(&man, "hand_l", vec3(0, 0, 0), 0);
    // A circle of 15 cm at 4.5 m/s.
    for (int frame = 0; frame < 30; ++frame) {
        const ls_vec3 target = vec3(0.25 + 0.15 * cos(0.5 * frame), 1.2 + 0.15 * sin(0.5 * frame), 0.35);
        CHECK_OK(ls_constraints_set_goal_target(man.stack, goal, &target, NULL));
        step(&man, FRAME);
        CHECK_VEC3(position_of(&man, "hand_l"), target, 1e-3);
    }
    destroy_figure(&man);
}

static void a_new_setup_keeps_a_fading_ragdoll(void) {
    static const char *const texts[] = {"copy toe_l toe_r", "spring toe_l tip 0.05"};
    for (size_t text = 0; text < COUNT(texts); ++text) {
        const ls_setup *setup = NULL;
        figure man = load_mannequin(NULL, "ragdoll", &setup);
        step(&man, FRAME);
        const ls_vec3 pelvis = position_of(&man, "pelvis");
        ls_body_state states[BODIES];
        ls_body_pose poses[BODIES];
        CHECK_OK(ls_constraints_ragdoll_states(man.stack, LS_BODIES_SHOWN, states, BODIES));
        for (int at = 0; at < BODIES; ++at) {
            poses[at] = (ls_body_pose){plus(states[at].position, vec3(1, 0, 0)), states[at].rotation, 1};
        }
        CHECK_OK(ls_constraints_set_ragdoll(man.stack, poses, BODIES, 0));
        step(&man, FRAME);
        CHECK_OK(ls_constraints_set_ragdoll(man.stack, NULL, 0, 0.5F));
        step(&man, 0.125);
        dress(&man, setup, texts[text]);
        step(&man, 0.125);
        // Half of the fade is over.
        CHECK_VEC3(position_of(&man, "pelvis"), plus(pelvis, vec3(0.5, 0, 0)), 1e-3);
        destroy_figure(&man);
    }
}

// Both run at 3.5 m/s on a curve. One is moved by 100 m and turned by a right angle on the way.
static void teleport(int rate) {
    figure twins[] = {load_hero(NULL, "", NULL), load_hero(NULL, "", NULL)};
    for (int frame = 0; frame < 26; ++frame) {
        const double angle = 0.35 * frame / rate;
        const ls_vec3 spot = vec3(10 - 10 * cos(angle), 0, 10 * sin(angle));
        const ls_mat4 jump = frame < 21 ? heading(0, vec3(0, 0, 0)) : heading(90, vec3(100, 0, 0));
        stand_at(&twins[0], heading(angle * 180 / PI, spot));
        stand_at(&twins[1], heading(angle * 180 / PI + (frame < 21 ? 0 : 90), transform_point(jump, spot)));
        ls_body_state states[2][BODIES];
        for (int twin = 0; twin < 2; ++twin) {
            step(&twins[twin], 1.0 / rate);
            CHECK_OK(ls_constraints_ragdoll_states(twins[twin].stack, LS_BODIES_SHOWN, states[twin], BODIES));
        }
        CHECK_NEAR(largest_distance(twins[0].pose, twins[1].pose), 0, 2e-3);
        for (int at = 0; at < BODIES; ++at) {
            // In a frame, the velocity turns by 0.35 / 60 radians, which is 0.02 m/s.
            CHECK_VEC3(states[1][at].linear_velocity, transform_vector(jump, states[0][at].linear_velocity),
                       0.03);
            CHECK_VEC3(states[1][at].angular_velocity, states[0][at].angular_velocity, 0.01);
        }
    }
    destroy_figure(&twins[0]);
    destroy_figure(&twins[1]);
}

static void springs_and_bodies_keep_their_speed_through_a_teleport(void) {
    teleport(60);
    teleport(240);
}

// Moves the hand's goal along -X, and rolls back and repeats every frame.
static void reach_behind(ls_vec3 start, double speed, double longest_step, double largest_miss) {
    static char saved[1 << 14];
    figure man = load_figure(corpus_path("gltf/quaternius/human-base-animations.glb"), "Idle_Loop");
    dress(&man, NULL, "full-body");
    const ls_goal_id goal = add_reach(&man, "DEF-hand.L", start, 0);
    settle(&man);
    const ls_vec3 foot = position_of(&man, "DEF-foot.L");
    for (int frame = 1; frame < 120; ++frame) {
        const ls_vec3 elbow = position_of(&man, "DEF-forearm.L");
        const ls_vec3 target = plus(start, vec3(-speed * FRAME * frame, 0, 0));
        size_t size = 0;
        CHECK_OK(ls_constraints_set_goal_target(man.stack, goal, &target, NULL));
        CHECK_OK(ls_constraints_save_state(man.stack, saved, sizeof saved, &size));
        step(&man, FRAME);
        CHECK_NEAR(distance(position_of(&man, "DEF-forearm.L"), elbow), 0, longest_step);
        CHECK_VEC3(position_of(&man, "DEF-foot.L"), foot, 5e-3);
        const double miss = distance(position_of(&man, "DEF-hand.L"), target);
        CHECK_NEAR(miss, 0, largest_miss);
        CHECK(miss < 1.1e-3 || goal_report(&man, goal).outcome != LS_OUTCOME_REACHED);

        const uint64_t shown = pose_hash(man.pose);
        CHECK_OK(ls_constraints_restore_state(man.stack, saved, size));
        CHECK_OK(ls_constraints_solve(man.stack, man.pose, FRAME));
        CHECK_EQUAL(pose_hash(man.pose), shown);
    }
    destroy_figure(&man);
}

// A joint turns by at most 1.6 (2.5 / 60 + 6 d) radians in a frame in which the goal moves by d metres. The
// bounds are that turn on a lever of half a metre.
static void an_arm_that_reaches_behind_the_head_does_not_flip(void) {
    reach_behind(vec3(0.2, 1.6, -0.3), 0, 0.035, 2e-3);
    reach_behind(vec3(0.6, 1.6, -0.3), 0.5, 0.075, 2e-3);
    reach_behind(vec3(0.6, 1.6, -0.4), 0.5, 0.075, 2e-3);
    // Behind the shoulder blade the arm changes sides, and the hand may leave its goal by an arm's length
    // meanwhile.
    reach_behind(vec3(0.6, 1.3, -0.3), 0.5, 0.075, 0.55);
}

int main(void) {
    RUN(a_goal_out_of_reach_is_reported_as_unreachable);
    RUN(half_of_a_goal_out_of_reach_is_half_of_the_reach);
    RUN(a_far_goal_gets_its_full_weight_without_a_step);
    RUN(a_fast_target_is_followed_at_once);
    RUN(a_new_setup_keeps_a_fading_ragdoll);
    RUN(springs_and_bodies_keep_their_speed_through_a_teleport);
    RUN(an_arm_that_reaches_behind_the_head_does_not_flip);
    return 0;
}
