// Driven joints on an arm along +X. `roll` lies between the elbow and the hand, and `sleeve` hangs beside
// them.

#include "hero.h"

static figure arm;

static void set_up(const char *text) {
    static const char *const paths[] = {"shoulder",
                                        "shoulder/cap",
                                        "shoulder/elbow",
                                        "shoulder/elbow/sleeve",
                                        "shoulder/elbow/roll",
                                        "shoulder/elbow/roll/hand",
                                        "strut",
                                        "strut/knob"};
    const ls_transform rest[] = {
        transform(vec3(0, 1, 0), no_turn()),   transform(vec3(0.1, 0, 0), no_turn()),
        transform(vec3(1, 0, 0), no_turn()),   transform(vec3(0.5, 0, 0), turn(0, 0, 1, 90)),
        transform(vec3(0.5, 0, 0), no_turn()), transform(vec3(0.5, 0, 0), no_turn()),
        transform(vec3(0, 0, 0), no_turn()),   transform(vec3(1, 0, 0), no_turn()),
    };
    arm = make_figure(build_rig(paths, rest, COUNT(paths)));
    dress(&arm, NULL, text);
}

static void pose(const char *name, ls_quat rotation) {
    CHECK_OK(ls_pose_set_rest(arm.pose));
    ls_transform local = local_transform(arm.pose, joint_named(arm.rig, name));
    local.rotation = rotation;
    CHECK_OK(ls_pose_set_local_transform(arm.pose, joint_named(arm.rig, name), &local));
    step(&arm, FRAME);
}

static ls_transform local(const char *name) {
    return local_transform(arm.pose, joint_named(arm.rig, name));
}

static void a_twist_is_spread_and_leaves_the_hand_where_it_is(void) {
    set_up("twist hand onto sleeve 0.25 roll 0.5\ntwist shoulder onto cap -0.5");
    const ls_quat wrist = product(turn(0, 1, 0, 30), turn(1, 0, 0, 80));
    pose("hand", wrist);
    CHECK_QUAT(local("roll").rotation, turn(1, 0, 0, 40), 1e-5);
    CHECK_QUAT(local("sleeve").rotation, product(turn(1, 0, 0, 20), turn(0, 0, 1, 90)), 1e-5);
    CHECK_QUAT(model_rotation(arm.pose, joint_named(arm.rig, "hand")), wrist, 1e-5);
    CHECK_EQUAL(count_gizmo_lines(&arm, LS_GIZMO_DRIVER), 3);

    // It follows past half a turn.
    for (int degrees = 100; degrees <= 220; degrees += 20) {
        pose("shoulder", turn(1, 0, 0, degrees));
        CHECK_QUAT(local("cap").rotation, turn(1, 0, 0, -0.5 * degrees), 1e-5);
    }
    destroy_figure(&arm);
}

static void drivers_run_after_ik_and_in_the_order_of_their_dependencies(void) {
    set_up("aim strut cap at 0 1 0 axis 1 0 0\ncopy cap sleeve\ncopy sleeve elbow share 0.5");
    ls_goal_desc bend = orientation_goal(joint_named(arm.rig, "elbow"), turn(0, 0, 1, -60));
    add_goal(&arm, &bend);
    settle(&arm);
    CHECK_QUAT(local("sleeve").rotation, turn(0, 0, 1, 60), 1e-5);
    CHECK_QUAT(local("cap").rotation, turn(0, 0, 1, -30), 1e-5);
    CHECK_VEC3(position_of(&arm, "knob"), unit(vec3(0.6, 1 + sqrt(0.75), 0)), 1e-5);
    const uint64_t once = pose_hash(arm.pose);
    step(&arm, FRAME);
    CHECK_EQUAL(pose_hash(arm.pose), once);
    destroy_figure(&arm);
}

static void pose_drivers_add_up_and_fade(void) {
    set_up("pose-driver elbow angle 0 0 1 30 130 joint cap at 0 0.2 0 turn 40 0 0 scale 1 2 1\n"
           "pose-driver elbow cone 1 0 0  0 1 0  20 joint cap at 0 0 0.4\n"
           "drivers max-lod 0");
    pose("elbow", turn(0, 0, 1, 20));
    CHECK_VEC3(local("cap").translation, vec3(0.1, 0, 0), 0);
    pose("elbow", turn(0, 0, 1, 80));
    CHECK_VEC3(local("cap").translation, vec3(0.1, 0.1, 0.2), 1e-5);
    CHECK_QUAT(local("cap").rotation, turn(1, 0, 0, 20), 1e-5);
    CHECK_VEC3(local("cap").scale, vec3(1, 1.5, 1), 1e-5);
    CHECK_OK(ls_constraints_set_lod(arm.stack, 1));
    step(&arm, 0.125);
    CHECK_VEC3(local("cap").translation, vec3(0.1, 0.05, 0.1), 1e-5);
    step(&arm, 0.125);
    CHECK_VEC3(local("cap").translation, vec3(0.1, 0, 0), 0);
    destroy_figure(&arm);
}

static void a_pose_driver_gives_a_blend_shape_its_weight(void) {
    arm = load_figure(source_path("tests/fixtures/arm.gltf"), NULL);
    dress(&arm, NULL, "pose-driver Shoulder angle 0 0 1 0 90 blend-shape Bulge share 0.5");
    pose("Shoulder", turn(0, 0, 1, 45));
    float weights[] = {9, 9};
    CHECK_OK(ls_constraints_driven_blend_shapes(arm.stack, weights, 2));
    CHECK_NEAR(weights[0], 0.25, 1e-6);
    CHECK(weights[1] == 9);
    CHECK_FAILS(ls_constraints_driven_blend_shapes(arm.stack, weights, 0), LS_ERROR_BUFFER_TOO_SMALL,
                "1 are needed");
    destroy_figure(&arm);
}

static void drivers_follow_the_layers_after_ik(void) {
    arm = load_mannequin(NULL, "copy toe_l forearm_r", NULL);
    ls_graph *graph = NULL;
    ls_animator *animator = NULL;
    CHECK_OK(ls_graph_parse(
        arm.rig, "version 2\nlayer base\nstate idle clip idle\nlayer late after_ik\nstate wave clip wave",
        NULL, &graph));
    CHECK_OK(ls_animator_create(graph, NULL, &animator));
    for (int frame = 0; frame < 2; ++frame) {
        CHECK_OK(ls_animator_tick(animator, 0.4));
        CHECK_OK(ls_animator_evaluate(animator, arm.pose, arm.stack));
        // The elbow is bent by 12 degrees at rest, and much further in a wave.
        CHECK(fabsf(local("toe_l").rotation.w) < 0.95F);
        CHECK_QUAT(product(turn(1, 0, 0, -12), local("toe_l").rotation), local("forearm_r").rotation, 1e-5);
    }
    ls_animator_destroy(animator);
    ls_graph_release(graph);
    destroy_figure(&arm);
}

static void a_cycle_is_an_error(void) {
    set_up("");
    check_refused(arm.rig, "copy cap sleeve\ncopy sleeve cap",
                  "line 2: driven joints form a cycle: 'cap' needs 'sleeve' needs 'cap'");
    check_refused(arm.rig, "aim elbow hand", "cycle: 'elbow' needs 'elbow'");
    check_refused(arm.rig, "aim strut hand\ncopy shoulder strut",
                  "cycle: 'strut' needs 'shoulder' needs 'strut'");
    check_refused(arm.rig, "copy cap hand\naim cap knob", "line 2: joint 'cap' is driven by more than one");
    check_refused(arm.rig, "twist hand", "line 1: a twist needs 'onto'");
    check_refused(arm.rig, "pose-driver elbow angle 0 0 1 0 90 blend-shape none",
                  "no blend shape named 'none'");
    destroy_figure(&arm);
}

int main(void) {
    RUN(a_twist_is_spread_and_leaves_the_hand_where_it_is);
    RUN(drivers_run_after_ik_and_in_the_order_of_their_dependencies);
    RUN(pose_drivers_add_up_and_fade);
    RUN(a_pose_driver_gives_a_blend_shape_its_weight);
    RUN(drivers_follow_the_layers_after_ik);
    RUN(a_cycle_is_an_error);
    return 0;
}
