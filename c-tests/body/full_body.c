// Full-body IK on the mannequin, alone and in a stack. Its idle pose stands with both ankles 8 cm above the
// floor.

#include "hero.h"

static figure man;
static const ls_setup *setup;
static ls_pose *animated;

static void set_up(const char *text) {
    man = load_mannequin("idle", text, &setup);
    animated = rest_pose(man.rig);
    CHECK_OK(ls_pose_set_sample(animated, man.playhead));
}

static void tear_down(void) {
    ls_pose_destroy(animated);
    destroy_figure(&man);
}

static ls_effector effector(const char *joint, ls_vec3 position) {
    ls_effector self;
    ls_effector_init(&self, sizeof self);
    self.joint = joint_named(man.rig, joint);
    self.position = position;
    return self;
}

static ls_ik_result solve(const ls_effector *effectors, size_t count) {
    ls_ik_result result;
    ls_ik_result_init(&result, sizeof result);
    CHECK_OK(ls_ik_full_body(man.pose, setup, effectors, count, NULL, &result));
    return result;
}

static ls_ik_result reach(const char *joint, ls_vec3 position) {
    const ls_effector only = effector(joint, position);
    return solve(&only, 1);
}

static ls_vec3 animated_position(const char *joint) {
    return model_position(animated, joint_named(man.rig, joint));
}

static double moved(const char *joint) {
    return distance(position_of(&man, joint), animated_position(joint));
}

static double turned(const char *joint) {
    const ls_quat a = local_transform(man.pose, joint_named(man.rig, joint)).rotation;
    const ls_quat b = local_transform(animated, joint_named(man.rig, joint)).rotation;
    const ls_quat between = product(a, (ls_quat){-b.x, -b.y, -b.z, b.w});
    return 2 * asin(distance(vec3(between.x, between.y, between.z), vec3(0, 0, 0))) * 180 / PI;
}

static void check_planted(void) {
    CHECK(moved("foot_l") < 1e-3 && moved("foot_r") < 1e-3 && moved("toe_l") < 1e-3 && moved("toe_r") < 1e-3);
}

static ls_goal_id add_full_body(ls_goal_desc desc) {
    desc.chain.method = LS_METHOD_FULL_BODY;
    return add_goal(&man, &desc);
}

// The shoulder is at a height of 1.42 m, and the arm is 0.545 m long.
#define FAR_AHEAD vec3(0.2, 0.9, 0.8)

static void a_far_reach_bends_the_spine_and_moves_the_pelvis_over_planted_feet(void) {
    set_up("full-body");
    const ls_ik_result result = reach("hand_l", FAR_AHEAD);
    CHECK_EQUAL(result.outcome, LS_OUTCOME_REACHED);
    CHECK_VEC3(position_of(&man, "hand_l"), FAR_AHEAD, 1e-3);
    CHECK(turned("spine") > 5 && moved("pelvis") > 0.02 && result.iterations < 20);
    check_planted();

    const uint64_t solved = pose_hash(man.pose);
    reach("hand_l", vec3(0.4, 1.9, 0));
    reach("hand_l", FAR_AHEAD);
    CHECK_EQUAL(pose_hash(man.pose), solved);

    CHECK_EQUAL(reach("hand_l", animated_position("hand_l")).iterations, 0);
    CHECK_EQUAL(pose_hash(man.pose), pose_hash(animated));

    const ls_ik_result beyond = reach("hand_l", vec3(0.2, 4, 0));
    CHECK(beyond.outcome != LS_OUTCOME_REACHED);
    CHECK_NEAR(beyond.position_residual, distance(position_of(&man, "hand_l"), vec3(0.2, 4, 0)), 1e-4);
    CHECK(position_of(&man, "hand_l").y > 2);
    check_planted();
    tear_down();
}

static void the_root_is_pinned_or_pulled(void) {
    set_up("full-body pinned");
    CHECK(reach("hand_l", vec3(0.2, 1, 1.5)).outcome != LS_OUTCOME_REACHED);
    CHECK(moved("pelvis") == 0 && turned("pelvis") == 0 && turned("spine") > 20);

    setup = dress(&man, setup, "full-body pulled no-feet");
    reach("hand_l", plus(animated_position("hand_l"), vec3(3, 1, 0)));
    CHECK_VEC3(position_of(&man, "pelvis"), plus(animated_position("pelvis"), vec3(3, 1, 0)), 1e-3);
    tear_down();
}

static void joints_are_stiff_excluded_or_limited(void) {
    set_up("full-body");
    reach("hand_l", FAR_AHEAD);
    const double usual = turned("spine");
    setup = dress(&man, setup, "full-body-joint spine stiffness 30\nfull-body-joint clavicle_l exclude");
    animate(&man, 0);
    CHECK_EQUAL(reach("hand_l", FAR_AHEAD).outcome, LS_OUTCOME_REACHED);
    CHECK(turned("spine") < usual / 3 && turned("clavicle_l") == 0);

    // The elbow is bent by 12 degrees at rest, so this lets it fold to a right angle.
    setup = dress(&man, setup, "limit forearm_l hinge 1 0 0 -78 0\nfull-body root clavicle_l pinned");
    animate(&man, 0);
    const ls_vec3 shoulder = position_of(&man, "upper_arm_l");
    CHECK_EQUAL(reach("hand_l", plus(shoulder, vec3(0.1, -0.1, 0.2))).outcome, LS_OUTCOME_LIMITED);
    CHECK_NEAR(distance(position_of(&man, "hand_l"), shoulder), hypot(0.29, 0.255), 1e-3);
    tear_down();
}

static void a_straight_chain_bends_the_way_that_it_prefers(void) {
    for (int side = -1; side <= 1; side += 2) {
        static const char *const paths[] = {"base", "base/a", "base/a/b", "base/a/b/c"};
        const ls_transform bone = transform(vec3(1, 0, 0), no_turn());
        const ls_transform rest[] = {bone, bone, bone, bone};
        man = make_figure(build_rig(paths, rest, 4));
        setup = dress(&man, NULL,
                      side > 0 ? "full-body pinned\nfull-body-joint b bend 0 0 1"
                               : "full-body pinned\nfull-body-joint b bend 0 0 -1");
        reach("c", vec3(3.6, 0, 0));
        CHECK_VEC3(position_of(&man, "b"), vec3(2.8, -0.6 * side, 0), 2e-3);
        destroy_figure(&man);
    }
}

// By the usual shares of a body's mass, which differ a little from the solver's.
static double centre_ahead(const ls_pose *pose) {
    static const char *const joints[] = {"pelvis", "spine",   "chest",   "head",      "shin_l",
                                         "shin_r", "thigh_l", "thigh_r", "forearm_l", "forearm_r"};
    static const double shares[] = {0.12, 0.16, 0.24, 0.08, 0.09, 0.09, 0.06, 0.06, 0.05, 0.05};
    double sum = 0;
    for (size_t at = 0; at < COUNT(joints); ++at) {
        sum += shares[at] * model_position(pose, joint_named(man.rig, joints[at])).z;
    }
    return sum;
}

static void balance_keeps_the_centre_of_mass_over_the_feet(void) {
    set_up("full-body");
    reach("hand_l", vec3(0.2, 0.6, 0.65));
    CHECK(centre_ahead(man.pose) - centre_ahead(animated) > 0.1);
    setup = dress(&man, setup, "full-body balance 1");
    CHECK_EQUAL(reach("hand_l", vec3(0.2, 0.6, 0.65)).outcome, LS_OUTCOME_REACHED);
    CHECK_NEAR(centre_ahead(man.pose), centre_ahead(animated), 0.03);
    check_planted();
    tear_down();
}

static void the_budget_and_the_priorities_decide_what_is_met(void) {
    set_up("full-body iterations 1");
    const ls_ik_result hurried = reach("hand_l", vec3(0.2, 0.3, 0.6));
    CHECK(hurried.iterations == 1 && hurried.outcome == LS_OUTCOME_BUDGET_EXHAUSTED);

    setup = dress(&man, setup, "full-body iterations 20");
    ls_effector hands[] = {effector("hand_l", vec3(1, 1.3, 0)), effector("hand_r", vec3(-1, 1.3, 0))};
    for (int winner = 0; winner < 2; ++winner) {
        hands[winner].priority = 10 + winner;
        solve(hands, 2);
        CHECK(distance(model_position(man.pose, hands[winner].joint), hands[winner].position) < 2e-3);
        CHECK(distance(model_position(man.pose, hands[1 - winner].joint), hands[1 - winner].position) > 0.3);
    }
    tear_down();
}

static void an_avatar_stands_under_its_head(void) {
    set_up("full-body avatar");
    // The player has walked to (2, 0, 1), turned to face +X, and crouched by 30 cm.
    ls_effector trackers[] = {effector("head", vec3(2, 1.28, 1)), effector("hand_l", vec3(2.3, 1, 0.75)),
                              effector("hand_r", vec3(2.3, 1, 1.25)), effector("pelvis", vec3(1.75, 0.73, 1)),
                              effector("foot_l", vec3(2, 0.2, 0.8))};
    trackers[0].orientation = turn(0, 1, 0, 90);
    trackers[0].orientation_weight = 1;
    CHECK_EQUAL(solve(trackers, 3).outcome, LS_OUTCOME_REACHED);
    const ls_vec3 foot = position_of(&man, "foot_r");
    CHECK_NEAR(foot.y, animated_position("foot_r").y, 2e-3);
    CHECK(fabs(foot.x - 1.9) < 0.2 && fabs(foot.z - 1.1) < 0.1 &&
          position_of(&man, "shin_r").x > foot.x + 0.1);
    CHECK(degrees_between(model_axis(man.pose, trackers[3].joint, vec3(1, 0, 0)), vec3(0, 0, -1)) < 10);

    CHECK_EQUAL(solve(trackers, 5).outcome, LS_OUTCOME_REACHED);
    CHECK_VEC3(position_of(&man, "pelvis"), trackers[3].position, 1e-3);
    CHECK_VEC3(position_of(&man, "foot_l"), trackers[4].position, 1e-3);
    tear_down();
}

// The head goes down to 20 cm, 5 mm at a time, and tips by so many degrees. The hands end on the floor.
static void lie_down(double pitch) {
    set_up("full-body avatar");
    ls_pose *last = rest_pose(man.rig);
    ls_transform locals[22];
    for (int at = 0; at <= 270; ++at) {
        const double height = 1.55 - 0.005 * at;
        ls_effector trackers[] = {effector("head", vec3(0, height, 0)),
                                  effector("hand_l", vec3(0.3, fmax(height - 0.5, 0.05), 0.35)),
                                  effector("hand_r", vec3(-0.3, fmax(height - 0.5, 0.05), 0.35))};
        trackers[0].orientation = turn(1, 0, 0, pitch * fmin(at / 200.0, 1));
        trackers[0].orientation_weight = 1;
        CHECK_NEAR(solve(trackers, 3).position_residual, 0, 2e-3);
        CHECK(at == 0 || largest_distance(man.pose, last) < 0.05);
        CHECK(position_of(&man, "pelvis").y > 0.03 && position_of(&man, "shin_l").y > -0.02);
        CHECK_OK(ls_pose_local_transforms(man.pose, locals, COUNT(locals)));
        CHECK_OK(ls_pose_set_local_transforms(last, locals, COUNT(locals)));
    }
    ls_pose_destroy(last);
}

static void an_avatar_lies_on_its_front_or_its_back(void) {
    for (int side = -1; side <= 1; side += 2) {
        lie_down(side > 0 ? 50 : -85);
        // The pelvis is 0.6 m from the head, and the feet another 0.85 m.
        CHECK_NEAR(position_of(&man, "pelvis").z, -0.55 * side, 0.1);
        CHECK_NEAR(position_of(&man, "foot_l").z, -1.35 * side, 0.15);
        CHECK(position_of(&man, "pelvis").y < 0.25 && position_of(&man, "foot_l").y < 0.25);
        CHECK(model_axis(man.pose, joint_named(man.rig, "pelvis"), vec3(0, 0, -side)).y > 0.8);
        tear_down();
    }
}

// The same rig in a file that is Z-up without saying so lies on its face, and must move as it does upright.
static void limits_are_guessed_for_a_rig_that_lies_at_rest(void) {
    const char *paths[22];
    ls_transform rest[COUNT(paths)];
    ls_rig *source = NULL;
    CHECK_OK(ls_rig_load(mannequin_path(), NULL, &source));
    CHECK_OK(ls_rig_rest_pose(source, rest, COUNT(rest)));
    for (uint32_t joint = 0; joint < COUNT(paths); ++joint) {
        CHECK_OK(ls_rig_joint_path(source, joint, &paths[joint]));
    }
    ls_vec3 elbows[2];
    for (int lying = 0; lying < 2; ++lying) {
        rest[0].rotation = turn(1, 0, 0, 90 * lying);
        man = make_figure(build_rig(paths, rest, COUNT(paths)));
        setup = dress(&man, NULL, "full-body pinned");
        CHECK_EQUAL(reach("hand_l", rotated(rest[0].rotation, vec3(0.1, 1.4, 0.3))).outcome,
                    LS_OUTCOME_REACHED);
        elbows[lying] = position_of(&man, "forearm_l");
        destroy_figure(&man);
    }
    CHECK_VEC3(elbows[1], rotated(rest[0].rotation, elbows[0]), 5e-3);
    ls_rig_release(source);
}

static void goals_of_a_stack_have_frames_weights_labels_and_reports(void) {
    set_up("full-body");
    const ls_mat4 world = heading(90, vec3(5, 0, 0));
    stand_at(&man, world);
    ls_goal_desc desc = position_goal(joint_named(man.rig, "hand_l"), transform_point(world, FAR_AHEAD));
    desc.label = "reach";
    const ls_goal_id goal = add_full_body(desc);
    const ls_goal_id palm = add_full_body(orientation_goal(desc.chain.end, turn(0, 1, 0, 90)));
    settle(&man);
    CHECK_VEC3(position_of(&man, "hand_l"), FAR_AHEAD, 1e-3);
    CHECK_QUAT(model_rotation(man.pose, desc.chain.end), no_turn(), 0.01);
    CHECK(goal_report(&man, goal).outcome == LS_OUTCOME_REACHED &&
          goal_report(&man, goal).position_residual < 1e-3);
    CHECK(goal_report(&man, goal).iterations > 1 && goal_report(&man, palm).orientation_residual < 0.01);
    // From the hand to the pelvis, for each goal.
    CHECK(count_gizmo_lines(&man, LS_GIZMO_CHAIN) >= 12);

    CHECK_OK(ls_constraints_suppress_label(man.stack, "reach", 0.5F));
    settle(&man);
    CHECK_VEC3(position_of(&man, "hand_l"), scaled(plus(FAR_AHEAD, animated_position("hand_l")), 0.5), 1e-3);
    CHECK_OK(ls_constraints_release_goal(man.stack, goal));
    CHECK_OK(ls_constraints_release_goal(man.stack, palm));
    settle(&man);
    CHECK(largest_distance(man.pose, animated) < 1e-4);
    tear_down();
}

static void it_keeps_what_the_chains_and_the_feet_have_achieved(void) {
    set_up("full-body");
    const ls_vec3 rail = vec3(-0.3, 1.05, 0.25);
    const ls_goal_desc chains[] = {position_goal(joint_named(man.rig, "hand_r"), rail),
                                   aim_goal(joint_named(man.rig, "head"), vec3(0, 0, 1), vec3(1, 1.5, 4))};
    add_goal(&man, &chains[0]);
    const ls_goal_id look = add_goal(&man, &chains[1]);
    add_full_body(position_goal(joint_named(man.rig, "hand_l"), FAR_AHEAD));
    ls_ground_hit stair;
    ls_ground_hit_init(&stair, sizeof stair);
    stair.position = vec3(0.1, 0.15, 0);
    CHECK_OK(ls_constraints_set_ground(man.stack, 0, &stair));
    settle(&man);
    CHECK_VEC3(position_of(&man, "hand_l"), FAR_AHEAD, 1e-3);
    CHECK_VEC3(position_of(&man, "hand_r"), rail, 1e-3);
    CHECK(goal_report(&man, look).orientation_residual < 0.01);
    CHECK_NEAR(position_of(&man, "foot_l").y, 0.23, 2e-3);
    tear_down();
}

static void a_target_on_the_body_moves_with_it(void) {
    set_up("full-body\ntag idle 0 end position hand_r joint pelvis at -0.2 0.1 0.1 full-body");
    const ls_tag_track *tags = NULL;
    CHECK_OK(ls_setup_find_tag_track(setup, "idle", &tags));
    CHECK_OK(ls_playhead_seek(man.playhead, 1));
    CHECK_OK(ls_constraints_feed_tags(man.stack, tags, man.playhead, 1));
    add_full_body(position_goal(joint_named(man.rig, "hand_l"), vec3(0.2, 0.4, 0.5)));
    settle(&man);
    const ls_mat4 pelvis = model_transform(man.pose, joint_named(man.rig, "pelvis"));
    CHECK(moved("pelvis") > 0.1);
    CHECK_VEC3(position_of(&man, "hand_r"), transform_point(pelvis, vec3(-0.2, 0.1, 0.1)), 5e-3);
    tear_down();
}

static void bad_input_is_refused_and_changes_nothing(void) {
    set_up("");
    ls_effector hand = effector("hand_l", FAR_AHEAD);
    CHECK_FAILS(ls_ik_full_body(man.pose, setup, &hand, 1, NULL, NULL), LS_ERROR_INVALID_ARGUMENT,
                "`full-body`");
    ls_goal_desc desc = position_goal(hand.joint, FAR_AHEAD);
    desc.chain.method = LS_METHOD_FULL_BODY;
    ls_goal_id goal = 0;
    CHECK_FAILS(ls_constraints_add_goal(man.stack, &desc, &goal), LS_ERROR_INVALID_ARGUMENT, "`full-body`");
    setup = dress(&man, setup, "full-body");
    CHECK_FAILS(ls_ik_full_body(man.pose, setup, &hand, 17, NULL, NULL), LS_ERROR_INVALID_ARGUMENT,
                "at most 16");
    hand.position.x = NAN;
    CHECK_FAILS(ls_ik_full_body(man.pose, setup, &hand, 1, NULL, NULL), LS_ERROR_NOT_FINITE, "position");
    CHECK_EQUAL(pose_hash(man.pose), pose_hash(animated));
    reach("hand_l", vec3(3e38, -3e38, 1e20));
    CHECK(largest_distance(man.pose, animated) < 5);
    check_refused(man.rig, "\nfull-body balance 2", "line 2: the balance must be from 0 to 1");
    check_refused(man.rig, "full-body pinned free", "'free' cannot follow 'pinned'");
    check_refused(man.rig, "full-body-joint spine stiffness 0", "from 0.01 to 100");
    tear_down();
}

int main(void) {
    RUN(a_far_reach_bends_the_spine_and_moves_the_pelvis_over_planted_feet);
    RUN(the_root_is_pinned_or_pulled);
    RUN(joints_are_stiff_excluded_or_limited);
    RUN(a_straight_chain_bends_the_way_that_it_prefers);
    RUN(balance_keeps_the_centre_of_mass_over_the_feet);
    RUN(the_budget_and_the_priorities_decide_what_is_met);
    RUN(an_avatar_stands_under_its_head);
    RUN(an_avatar_lies_on_its_front_or_its_back);
    RUN(limits_are_guessed_for_a_rig_that_lies_at_rest);
    RUN(goals_of_a_stack_have_frames_weights_labels_and_reports);
    RUN(it_keeps_what_the_chains_and_the_feet_have_achieved);
    RUN(a_target_on_the_body_moves_with_it);
    RUN(bad_input_is_refused_and_changes_nothing);
    return 0;
}
