// Poses from the host, as states, layers and the sources of transitions.

#include "action.h"

static void give_elbow(actor hero, double angle) {
    ls_pose *pose = rest_pose(ls_graph_rig(ls_animator_graph(hero.animator)));
    const ls_transform elbow = transform(vec3(1, 0, 0), turn(0, 0, 1, angle));
    CHECK_OK(ls_pose_set_local_transform(pose, ARM_ELBOW, &elbow));
    CHECK_OK(ls_animator_set_pose(hero.animator, "doll", pose));
    ls_pose_destroy(pose);
}

static void a_pose_fades_and_layers_as_a_clip_does(void) {
    const actor hero = create_actor("parameter go trigger\nstate a clip zero\nlayer top\n state off empty\n"
                                    " state on pose doll\n transition off -> on fade 0.2 when go\n");
    give_elbow(hero, 80);
    fire(hero, "go");
    tick(hero, 0.1);
    CHECK_NEAR(elbow(hero), 40, 1e-3);
    const checkpoint saved = save(hero, NULL);
    give_elbow(hero, -20);
    CHECK_NEAR(elbow(hero), -10, 1e-3);
    CHECK_OK(ls_animator_restore_state(hero.animator, NULL, saved.bytes, saved.size));
    tick(hero, 0.1);
    CHECK_NEAR(elbow(hero), 80, 1e-3);
    CHECK_FAILS(ls_animator_set_pose(hero.animator, "dull", hero.pose), LS_ERROR_NAME_NOT_FOUND, "dull");
    CHECK_FAILS(ls_animator_set_pose(hero.animator, "doll", NULL), LS_ERROR_INVALID_ARGUMENT, "keeps_poses");
    destroy_actor(hero);
}

static void an_inertialization_starts_at_the_poses_place_and_speed(void) {
    for (int is_moving = 0; is_moving < 2; is_moving++) {
        const actor hero = create_actor("parameter go trigger\nstate limp pose doll\nstate up clip zero\n"
                                        "transition limp -> up inertialize 0.5 when go\n");
        for (int frame = 0; frame < 3; frame++) {
            give_elbow(hero, 100 - frame);
            tick(hero, 0.02);
        }
        timeline(hero, is_moving ? 0 : 0.1, 10);
        fire(hero, "go");
        tick(hero, 0.002);
        // It moves by 50 degrees a second, and the decay adds 3 * 98 * (0.002 / 0.5)^2.
        CHECK_NEAR(elbow(hero), 98 - 0.1 * is_moving - 0.0047, 0.005);
        destroy_actor(hero);
    }
}

static void a_snapshot_holds_the_last_pose_shown(void) {
    ls_animator_options options;
    ls_animator_options_init(&options, sizeof options);
    options.keeps_poses = 1;
    ls_rig *rig = arm_with_clips();
    const actor hero = create_actor_on(
        rig, "parameter go trigger\nstate a clip bend\nstate b pose doll\ntransition a -> b when go\n",
        &options);
    tick(hero, 0.1);
    posed(hero);
    tick(hero, 0.4);
    posed(hero);
    CHECK_OK(ls_animator_set_pose(hero.animator, "doll", NULL));
    fire(hero, "go");
    tick(hero, 0.3);
    CHECK_NEAR(elbow(hero), 45, 1e-3);
    destroy_actor(hero);
    ls_rig_release(rig);
}

int main(void) {
    RUN(a_pose_fades_and_layers_as_a_clip_does);
    RUN(an_inertialization_starts_at_the_poses_place_and_speed);
    RUN(a_snapshot_holds_the_last_pose_shown);
    return 0;
}
