// The project's own character does what assets/README.md says.

#include "harness.h"

static ls_rig *rig;

static ls_vec3 position_at(const char *clip, double frame, const char *joint) {
    ls_pose *pose = rest_pose(rig);
    ls_playhead *playhead = playhead_at(rig, clip_named(rig, clip), frame / 30);
    CHECK_OK(ls_pose_set_sample(pose, playhead));
    const ls_vec3 position = placed_position(pose, joint_named(rig, joint));
    ls_playhead_destroy(playhead);
    ls_pose_destroy(pose);
    return position;
}

static void it_is_bound_at_rest(void) {
    ls_mat4 palette[22];
    CHECK_EQUAL(ls_rig_joint_count(rig), COUNT(palette));
    ls_pose *pose = rest_pose(rig);
    CHECK_OK(ls_pose_skinning_matrices(pose, palette, COUNT(palette)));
    for (size_t joint = 0; joint < COUNT(palette); ++joint) {
        CHECK_MAT4(palette[joint], translation(0, 0, 0), 1e-5);
    }
    CHECK_VEC3(placed_position(pose, joint_named(rig, "foot_l")), vec3(0.09, 0.08, 0), 1e-5);
    ls_pose_destroy(pose);
}

static void its_clips_loop(void) {
    const char *const names[] = {"idle", "walk", "run", "wave"};
    const double frames[] = {120, 32, 22, 54};
    CHECK_EQUAL(ls_rig_clip_count(rig), COUNT(names));
    CHECK(ls_rig_default_clip(rig) == clip_named(rig, "idle"));
    for (size_t i = 0; i < COUNT(names); ++i) {
        CHECK_NEAR(ls_clip_duration(clip_named(rig, names[i])), frames[i] / 30, 1e-9);
        CHECK_VEC3(position_at(names[i], frames[i], "hand_r"), position_at(names[i], 0, "hand_r"), 5e-4);
    }
}

static void check_planted(const char *clip, const char *toe, int first_frame, int last_frame, double speed) {
    const ls_vec3 start = position_at(clip, first_frame, toe);
    for (int frame = first_frame; frame <= last_frame; ++frame) {
        const double travelled = speed * (frame - first_frame) / 30;
        CHECK_VEC3(position_at(clip, frame, toe), vec3(start.x, 0.025, start.z - travelled), 5e-4);
    }
}

static void planted_feet_move_at_one_speed(void) {
    check_planted("walk", "toe_l", 4, 19, 1.3);
    check_planted("walk", "toe_r", 20, 32, 1.3);
    check_planted("run", "toe_l", 2, 7, 3.5);
    check_planted("run", "toe_r", 13, 18, 3.5);
    check_planted("idle", "toe_l", 0, 120, 0);
    check_planted("wave", "toe_r", 0, 54, 0);
}

static void its_mesh_stands_on_the_ground(void) {
    ls_skin *skin = NULL;
    ls_bounds bounds;
    CHECK_OK(ls_skin_create(rig, NULL, &skin));
    CHECK_OK(ls_skin_bounds(skin, 0, LS_SKIN_CURRENT, &bounds));
    CHECK_NEAR(bounds.low.y, 0, 1e-3);
    CHECK_NEAR(bounds.high.y, 1.77, 0.01);
    ls_skin_destroy(skin);
}

int main(void) {
    CHECK_OK(ls_rig_load(mannequin_path(), NULL, &rig));
    RUN(it_is_bound_at_rest);
    RUN(its_mesh_stands_on_the_ground);
    RUN(its_clips_loop);
    RUN(planted_feet_move_at_one_speed);
    ls_rig_release(rig);
    return 0;
}
