// A shared handle that has been retained outlives the reference that it came from.

#include "player.h"

static void a_setups_parts_outlive_it(void) {
    player_assets assets = load_player_assets(mannequin_path());
    ls_rig *rig = ls_rig_retain(assets.rig);
    ls_setup *setup = ls_setup_retain(assets.setup);
    ls_graph *graph = ls_graph_retain(assets.graph);
    ls_contact_track *contacts = ls_contact_track_retain(assets.contacts);
    const uint32_t span_count = ls_contact_track_count(contacts);
    release_player_assets(&assets);

    uint32_t leg = 0;
    CHECK_OK(ls_setup_find_leg(setup, "right", &leg));
    CHECK_EQUAL(leg, 1);
    CHECK_FAILS(ls_setup_find_leg(setup, "tail", &leg), LS_ERROR_NAME_NOT_FOUND, "tail");
    CHECK_EQUAL(ls_graph_state_count(graph), STATE_COUNT);
    CHECK(span_count > 0 && ls_contact_track_count(contacts) == span_count);
    ls_limits *limits = ls_limits_retain(ls_setup_limits(setup));
    ls_tag_track *tags = ls_tag_track_retain(assets.tags);
    ls_contact_track_release(contacts);
    ls_graph_release(graph);
    ls_setup_release(setup);

    CHECK_EQUAL(ls_tag_track_count(tags), 2);
    // The knee rests at 10 degrees, and its limit is 8 below that.
    ls_pose *pose = rest_pose(rig);
    const uint32_t knee = joint_named(rig, "shin_l");
    const ls_transform backwards = transform(local_transform(pose, knee).translation, turn(1, 0, 0, -40));
    CHECK_OK(ls_pose_set_local_transform(pose, knee, &backwards));
    CHECK_OK(ls_limits_apply(limits, pose, NULL, 0, NULL));
    CHECK_QUAT(local_transform(pose, knee).rotation, turn(1, 0, 0, 2), 1e-4);
    ls_pose_destroy(pose);
    ls_tag_track_release(tags);
    ls_limits_release(limits);
    ls_rig_release(rig);
}

static void a_mirror_and_a_joint_set_outlive_their_first_reference(void) {
    const char *const paths[] = {"hips", "hips/leg_l", "hips/leg_r"};
    const ls_transform rest[] = {transform(vec3(0, 1, 0), no_turn()), transform(vec3(1, 0, 0), no_turn()),
                                 transform(vec3(-1, 0, 0), no_turn())};
    ls_rig *rig = build_rig(paths, rest, COUNT(paths));
    ls_mirror_desc sides;
    ls_mirror_desc_init(&sides, sizeof sides);
    sides.left = "_l";
    sides.right = "_r";
    ls_mirror *mirror = NULL;
    CHECK_OK(ls_mirror_build(rig, &sides, &mirror));
    ls_mirror *kept_mirror = ls_mirror_retain(mirror);
    ls_mirror_release(mirror);

    const uint32_t dropped = 2;
    ls_joint_set_desc desc;
    ls_joint_set_desc_init(&desc, sizeof desc);
    desc.dropped = &dropped;
    desc.dropped_count = 1;
    ls_joint_set *set = NULL;
    CHECK_OK(ls_joint_set_build(rig, &desc, &set));
    ls_joint_set *kept_set = ls_joint_set_retain(set);
    ls_joint_set_release(set);
    ls_rig_release(rig);

    CHECK_EQUAL(ls_mirror_partner(kept_mirror, 1), 2);
    CHECK_EQUAL(ls_joint_set_stand_in(kept_set, 2), 0);
    ls_mirror_release(kept_mirror);
    ls_joint_set_release(kept_set);
}

int main(void) {
    RUN(a_setups_parts_outlive_it);
    RUN(a_mirror_and_a_joint_set_outlive_their_first_reference);
    return 0;
}
