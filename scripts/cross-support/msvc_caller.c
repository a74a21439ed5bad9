// A program for MSVC's calling convention, without its C runtime, which Linux does not have.

#include <lissom.h>

#ifndef MANNEQUIN
#define MANNEQUIN "assets/mannequin.usda"
#endif

// The C runtime would define it.
// NOLINTNEXTLINE(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp)
int _fltused;

int main(void) {
    ls_rig *rig;
    const ls_clip *walk;
    ls_playhead *playhead;
    ls_pose *pose;
    uint32_t toe;
    ls_mat4 matrix;
    if (ls_rig_load(MANNEQUIN, NULL, &rig) || ls_rig_find_clip(rig, "walk", &walk) ||
        ls_rig_find_joint(rig, "toe_l", &toe) || ls_playhead_create(rig, walk, NULL, &playhead) ||
        ls_pose_create(rig, NULL, &pose) || ls_playhead_advance(playhead, 8 / 30.0) ||
        ls_pose_set_sample(pose, playhead) || ls_pose_model_transform(pose, toe, &matrix)) {
        return 1;
    }
    // assets/README.md says that the toe is 0.025 m up while the foot is flat.
    return matrix.m[13] > 0.024F && matrix.m[13] < 0.026F ? 0 : 2;
}
