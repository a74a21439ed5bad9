// The glTF humanoid's walk on two other rigs: planted feet slide under 1 cm more than in the source.

#include "temp_project.h"

enum { STEPS = 160 };

// A joint's path through one loop, at 120 Hz.
typedef struct trail {
    ls_vec3 at[STEPS];
} trail;

static trail trail_of(const ls_rig *rig, const ls_clip *clip, const char *joint) {
    trail found;
    ls_pose *pose = rest_pose(rig);
    for (int step = 0; step < STEPS; ++step) {
        ls_playhead *playhead = playhead_at(rig, clip, ls_clip_duration(clip) * step / STEPS);
        CHECK_OK(ls_pose_set_sample(pose, playhead));
        found.at[step] = placed_position(pose, joint_named(rig, joint));
        ls_playhead_destroy(playhead);
    }
    ls_pose_destroy(pose);
    return found;
}

// The longest run of steps in which the joint is within 5 mm of its lowest and goes backwards.
static void find_contact(const trail *path, int *first, int *count) {
    double lowest = INFINITY;
    for (int step = 0; step < STEPS; ++step) {
        lowest = fmin(lowest, path->at[step].y);
    }
    for (int step = 0, run = 0; step < 2 * STEPS; ++step) {
        const ls_vec3 here = path->at[step % STEPS];
        run = here.y < lowest + 0.005 && path->at[(step + 1) % STEPS].z < here.z ? run + 1 : 0;
        if (run > *count) {
            *count = run;
            *first = step + 1 - run;
        }
    }
}

// How far it gets from where it was planted, while the ground moves by `pace` along Z in each step.
static double slide(const trail *path, int first, int count, double pace) {
    const ls_vec3 start = path->at[first % STEPS];
    double most = 0;
    for (int step = 0; step < count; ++step) {
        const ls_vec3 here = path->at[(first + step) % STEPS];
        most = fmax(most, distance(vec3(here.x, here.y, here.z - pace * step), start));
    }
    return most;
}

static void check_feet(const ls_rig *source, const char *file, const char *const feet[4]) {
    const char *const source_feet[] = {"DEF-foot.L", "DEF-toe.L", "DEF-foot.R", "DEF-toe.R"};
    const ls_clip *walk = clip_named(source, "Walk_Loop");
    ls_rig *target = load_source(corpus_path(file), NULL, 0);
    ls_retargeter *retargeter = NULL;
    ls_clip *retargeted = NULL;
    CHECK_OK(ls_retargeter_create(source, target, NULL, &retargeter));
    CHECK_OK(ls_retargeter_clip(retargeter, walk, &retargeted));
    for (size_t foot = 0; foot < COUNT(source_feet); ++foot) {
        const trail from = trail_of(source, walk, source_feet[foot]);
        const trail to = trail_of(target, retargeted, feet[foot]);
        int first = 0;
        int count = 0;
        find_contact(&from, &first, &count);
        CHECK(count > STEPS / 8);
        const double pace =
            (from.at[(first + count - 1) % STEPS].z - from.at[first % STEPS].z) / (double)(count - 1);
        const double before = slide(&from, first, count, pace);
        const double after = slide(&to, first, count, pace * ls_retargeter_scale(retargeter));
        printf("%s: %.1f mm in the source, %.1f mm here, over %d steps\n", feet[foot], before * 1e3,
               after * 1e3, count);
        CHECK(after < before + 0.01);

        // It stands on the ground, as it does at rest.
        ls_pose *rest = rest_pose(target);
        CHECK_NEAR(to.at[(first + count / 2) % STEPS].y,
                   placed_position(rest, joint_named(target, feet[foot])).y, 0.015);
        ls_pose_destroy(rest);
    }
    ls_clip_release(retargeted);
    ls_retargeter_destroy(retargeter);
    ls_rig_release(target);
}

int main(void) {
    ls_rig *source = load_source(corpus_path("gltf/quaternius/human-base-animations.glb"), NULL, 0);
    const char *const male[] = {"foot_l", "ball_l", "foot_r", "ball_r"};
    const char *const pab[] = {"LeftFoot", "LeftFootThumb1", "RightFoot", "RightFootThumb1"};
    check_feet(source, "gltf/mesh2motion/human-male.glb", male);
    check_feet(source, "usd/pab/rig.usdc", pab);
    ls_rig_release(source);
    return 0;
}
