// The main job, with nothing but lissom.h: load the mannequin, blend two clips, reach, and write the palette.

#include <lissom.h>

#include <stdio.h>
#include <stdlib.h>

static void check(ls_status status) {
    if (status != LS_OK) {
        printf("%s\n", ls_last_error_message());
        exit(1);
    }
}

static ls_playhead *play(const ls_rig *rig, const char *name) {
    const ls_clip *clip;
    ls_playhead *playhead;
    check(ls_rig_find_clip(rig, name, &clip));
    check(ls_playhead_create(rig, clip, NULL, &playhead));
    return playhead;
}

static float squared_distance(const ls_mat4 *matrix, ls_vec3 point) {
    const float x = matrix->m[12] - point.x, y = matrix->m[13] - point.y, z = matrix->m[14] - point.z;
    return x * x + y * y + z * z;
}

int main(int count, char **arguments) {
    if (count != 2 || !ls_version_is_compatible(LS_VERSION)) {
        return 2;
    }
    ls_rig *rig;
    ls_pose *pose;
    ls_constraints *constraints;
    check(ls_rig_load(arguments[1], NULL, &rig));
    check(ls_pose_create(rig, NULL, &pose));
    check(ls_constraints_create(rig, NULL, &constraints));
    ls_playhead *walk = play(rig, "walk");
    ls_playhead *run = play(rig, "run");

    ls_goal_desc reach;
    ls_goal_id goal;
    ls_goal_desc_init(&reach, sizeof reach);
    check(ls_rig_find_joint(rig, "hand_r", &reach.chain.end));
    reach.position = (ls_vec3){-0.25F, 1.3F, 0.35F};
    check(ls_constraints_add_goal(constraints, &reach, &goal));

    ls_mat4 palette[22], hand;
    for (int frame = 0; frame < 60; ++frame) {
        check(ls_playhead_advance(walk, 1 / 60.0));
        check(ls_playhead_advance(run, 1 / 60.0));
        check(ls_pose_set_blend(pose, walk, run, 0.5F));
        check(ls_constraints_solve(constraints, pose, 1 / 60.0));
        check(ls_pose_skinning_matrices(pose, palette, 22));
    }
    check(ls_pose_model_transform(pose, reach.chain.end, &hand));
    const int has_reached = squared_distance(&hand, reach.position) < 1e-6F;
    // At rest, which is the bind pose, the hand's entry would be the identity.
    const int has_moved = squared_distance(&palette[reach.chain.end], (ls_vec3){0, 0, 0}) > 0.01F;
    printf("Lissom %s: reached %d, moved %d\n", ls_version_string(), has_reached, has_moved);

    ls_playhead_destroy(walk);
    ls_playhead_destroy(run);
    ls_constraints_destroy(constraints);
    ls_pose_destroy(pose);
    ls_rig_release(rig);
    return !(has_reached && has_moved);
}
