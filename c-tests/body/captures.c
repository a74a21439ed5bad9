// Full-body IK rebuilds captured poses from a few trackers, starting from the rest pose each time. With
// arguments, it measures those files of mocap/o3de.

#include "hero.h"

#include <stdlib.h>

enum { TRACKERS = 6, MOST_POSES = 400, MOST_JOINTS = 256 };

// The head, the hands, and then the pelvis and the feet.
static const char *const O3DE[] = {"C_head_JNT",   "L_wrist_JNT", "R_wrist_JNT",
                                   "C_pelvis_JNT", "L_foot_JNT",  "R_foot_JNT"};
static const char *const CMU[] = {"Head", "LeftHand", "RightHand", "Hips", "LeftFoot", "RightFoot"};
static const char *const DAZ[] = {"head", "lHand", "rHand", "hip", "lFoot", "rFoot"};
static const char *const MAX[] = {"Head", "LeftWrist", "RightWrist", "Hips", "LeftAnkle", "RightAnkle"};

typedef struct errors {
    // Of the joints from the pelvis to the trackers, and of the trackers.
    double mean;
    double percentile_99;
} errors;

static int compare(const void *a, const void *b) {
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

// The rest pose, with its feet on the capture's floor.
static void stand(figure *self, ls_playhead *playhead, uint32_t foot) {
    CHECK_OK(ls_playhead_seek(playhead, 0.1));
    CHECK_OK(ls_pose_set_sample(self->pose, playhead));
    const float floor_height = model_position(self->pose, foot).y;
    CHECK_OK(ls_pose_set_rest(self->pose));
    ls_rig_info info;
    ls_rig_info_init(&info, sizeof info);
    CHECK_OK(ls_rig_get_info(self->rig, &info));
    ls_transform top = local_transform(self->pose, 0);
    // A BVH file's rest pose has its hips at the origin.
    top.translation.y += info.placement.m[5] > 0 ? floor_height - model_position(self->pose, foot).y : 0;
    CHECK_OK(ls_pose_set_local_transform(self->pose, 0, &top));
}

static errors rebuild(figure *self, const char *const *names, size_t count) {
    const ls_setup *setup = dress(self, NULL, count == TRACKERS ? "full-body" : "full-body avatar");
    const ls_clip *clip = NULL;
    CHECK_OK(ls_rig_clip(self->rig, 0, &clip));
    ls_playhead *playhead = playhead_at(self->rig, clip, 0);
    ls_pose *captured = rest_pose(self->rig);
    ls_effector trackers[TRACKERS];
    int is_body[MOST_JOINTS] = {0};
    for (size_t at = 0; at < TRACKERS; ++at) {
        ls_effector_init(&trackers[at], sizeof trackers[at]);
        trackers[at].joint = joint_named(self->rig, names[at]);
        trackers[at].orientation_weight = 1;
        for (uint32_t joint = trackers[at].joint;
             joint != LS_NO_JOINT && joint >= joint_named(self->rig, names[3]);) {
            is_body[joint] = 1;
            CHECK_OK(ls_rig_joint_parent(self->rig, joint, &joint));
        }
    }
    stand(self, playhead, trackers[4].joint);

    static double misses[TRACKERS * MOST_POSES];
    double sum = 0;
    int joints = 0;
    for (size_t pose = 0; pose < MOST_POSES; ++pose) {
        CHECK_OK(ls_playhead_seek(playhead, ls_clip_duration(clip) * (double)(pose + 1) / MOST_POSES));
        CHECK_OK(ls_pose_set_sample(captured, playhead));
        for (size_t at = 0; at < count; ++at) {
            trackers[at].position = model_position(captured, trackers[at].joint);
            trackers[at].orientation = model_rotation(captured, trackers[at].joint);
        }
        CHECK_OK(ls_ik_full_body(self->pose, setup, trackers, count, NULL, NULL));
        for (uint32_t joint = 0; joint < MOST_JOINTS; ++joint) {
            sum += is_body[joint]
                       ? distance(placed_position(self->pose, joint), placed_position(captured, joint))
                       : 0;
            joints += is_body[joint];
        }
        for (size_t at = 0; at < count; ++at) {
            misses[pose * count + at] = distance(placed_position(self->pose, trackers[at].joint),
                                                 placed_position(captured, trackers[at].joint));
        }
    }
    qsort(misses, count * MOST_POSES, sizeof *misses, compare);
    ls_pose_destroy(captured);
    ls_playhead_destroy(playhead);
    return (errors){sum / joints, misses[count * MOST_POSES * 99 / 100]};
}

static void check_file(const char *folder, const char *name, const char *const *names, double largest_mean) {
    char path[128];
    snprintf(path, sizeof path, "../mocap/%s/%s", folder, name);
    figure self = load_figure(corpus_path(path), NULL);
    const errors six = rebuild(&self, names, TRACKERS);
    const errors three = rebuild(&self, names, 3);
    printf("%s: six trackers %.2f cm, missed by %.2f mm; three %.1f cm, missed by %.2f mm\n", name,
           100 * six.mean, 1000 * six.percentile_99, 100 * three.mean, 1000 * three.percentile_99);
    CHECK(six.mean < largest_mean && six.percentile_99 < 2e-3);
    CHECK(three.mean < 0.12 && three.percentile_99 < 0.01);
    destroy_figure(&self);
}

static void a_fox_lowers_its_head_on_four_planted_paws(void) {
    static const char *const paws[] = {"b_LeftHand_011", "b_RightHand_08", "b_LeftFoot01_017",
                                       "b_RightFoot01_021"};
    ls_load_options options;
    ls_load_options_init(&options, sizeof options);
    options.metres_per_unit = 0.01;
    ls_rig *rig = NULL;
    CHECK_OK(ls_rig_load(corpus_path("gltf/khronos/Fox.glb"), &options, &rig));
    figure fox = make_figure(rig);
    dress(&fox, NULL, "full-body");
    ls_vec3 planted[COUNT(paws)];
    for (size_t paw = 0; paw < COUNT(paws); ++paw) {
        planted[paw] = position_of(&fox, paws[paw]);
    }
    const ls_vec3 shoulder = position_of(&fox, "b_LeftUpperArm_09");
    const ls_vec3 target = plus(position_of(&fox, "b_Head_05"), vec3(0.08, -0.35, 0));
    ls_goal_desc head = position_goal(joint_named(rig, "b_Head_05"), target);
    head.chain.method = LS_METHOD_FULL_BODY;
    add_goal(&fox, &head);
    settle(&fox);
    CHECK_VEC3(position_of(&fox, "b_Head_05"), target, 1e-3);
    CHECK(position_of(&fox, "b_LeftUpperArm_09").y < shoulder.y - 0.05);
    for (size_t paw = 0; paw < COUNT(paws); ++paw) {
        CHECK_VEC3(position_of(&fox, paws[paw]), planted[paw], 1e-3);
    }
    destroy_figure(&fox);
}

static void captured_poses_are_rebuilt(void) {
    check_file("bvh", "cmu2008_01_01.bvh", CMU, 0.025);
    check_file("bvh", "cmu_daz_02_01.bvh", DAZ, 0.015);
    check_file("bvh", "cmu_max_131_01.bvh", MAX, 0.015);
    // Its rest pose lays the chest and the arms along one axis.
    check_file("bvh", "accad_Male2_E3_Advance.bvh", CMU, 0.015);
    check_file("o3de", "RunPivotTurn1.fbx", O3DE, 0.015);
    check_file("o3de", "OutofRange1.fbx", O3DE, 0.015);
}

int main(int count, char **arguments) {
    RUN(a_fox_lowers_its_head_on_four_planted_paws);
    if (count == 1) {
        RUN(captured_poses_are_rebuilt);
    }
    for (int at = 1; at < count; ++at) {
        check_file("o3de", arguments[at], O3DE, 0.015);
    }
    return 0;
}
