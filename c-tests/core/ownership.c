// Whatever uses a rig or a clip keeps it alive. The sanitizers see a leak or a second free.

#include "harness.h"

static void handles_may_be_released_in_any_order(void) {
    enum { RIG, CLIP, PLAYHEAD, POSE, PROPS, HANDLES, ORDERS = 120 };
    for (int order = 0; order < ORDERS; ++order) {
        ls_rig *rig = build_arm();
        ls_clip *clip = build_turning_clip("bend", "Shoulder/Elbow", no_turn(), turn(0, 0, 1, 90), 1);
        ls_playhead *playhead = playhead_at(rig, clip, 1);
        ls_pose *pose = rest_pose(rig);
        ls_attachments *props = NULL;
        CHECK_OK(ls_attachments_create(rig, NULL, &props));

        // The order's digits, in the factorial base, pick from what is left.
        int left[] = {RIG, CLIP, PLAYHEAD, POSE, PROPS};
        for (int count = HANDLES, digits = order; count > 0; digits /= count, --count) {
            const int chosen = left[digits % count];
            left[digits % count] = left[count - 1];
            if (chosen == RIG) {
                ls_rig_release(rig);
            } else if (chosen == CLIP) {
                ls_clip_release(clip);
            } else if (chosen == PLAYHEAD) {
                CHECK_TEXT(ls_clip_name(ls_playhead_clip(playhead)), "bend");
                ls_playhead_destroy(playhead);
                playhead = NULL;
            } else if (chosen == POSE) {
                CHECK_EQUAL(joint_named(ls_pose_rig(pose), "Hand"), ARM_HAND);
                ls_pose_destroy(pose);
                pose = NULL;
            } else {
                ls_attachments_destroy(props);
            }
            if (pose && playhead) {
                CHECK_OK(ls_pose_set_sample(pose, playhead));
                CHECK_VEC3(model_position(pose, ARM_HAND), vec3(1, 2, 0), 3e-4);
            }
        }
    }
}

static void a_borrowed_clip_outlives_its_rig_once_retained(void) {
    ls_rig *rig = NULL;
    CHECK_OK(ls_rig_load(mannequin_path(), NULL, &rig));
    CHECK(ls_rig_retain(rig) == rig);
    ls_rig_release(rig);
    ls_clip *walk = ls_clip_retain(clip_named(rig, "walk"));
    ls_rig_release(rig);
    CHECK_TEXT(ls_clip_name(walk), "walk");
    ls_clip_release(walk);
}

int main(void) {
    RUN(handles_may_be_released_in_any_order);
    RUN(a_borrowed_clip_outlives_its_rig_once_retained);
    return 0;
}
