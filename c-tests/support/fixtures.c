#include "harness.h"

ls_rig *build_rig(const char *const *paths, const ls_transform *rest, size_t count) {
    ls_rig_desc desc;
    ls_rig_desc_init(&desc, sizeof desc);
    desc.joint_paths = paths;
    desc.joint_count = count;
    desc.rest = rest;
    desc.rest_count = count;
    ls_rig *rig = NULL;
    CHECK_OK(ls_rig_build(&desc, &rig));
    return rig;
}

ls_rig *build_arm(void) {
    const char *const paths[] = {"Shoulder", "Shoulder/Elbow", "Shoulder/Elbow/Hand"};
    const ls_transform bone = transform(vec3(1, 0, 0), no_turn());
    const ls_transform rest[] = {transform(vec3(0, 1, 0), no_turn()), bone, bone};
    return build_rig(paths, rest, ARM_JOINT_COUNT);
}

ls_track_desc track(uint32_t channel, uint32_t joint, const double *times, size_t key_count,
                    const float *values) {
    const size_t width = channel == LS_CHANNEL_CURVE ? 1 : channel == LS_CHANNEL_ROTATION ? 4 : 3;
    ls_track_desc desc;
    ls_track_desc_init(&desc, sizeof desc);
    desc.channel = channel;
    desc.joint = joint;
    desc.times = times;
    desc.time_count = key_count;
    desc.values = values;
    desc.value_count = key_count * width;
    return desc;
}

ls_clip *build_clip(const char *name, const char *const *paths, size_t joint_count,
                    const ls_track_desc *tracks, size_t track_count) {
    ls_clip_desc desc;
    ls_clip_desc_init(&desc, sizeof desc);
    desc.name = name;
    desc.joint_paths = paths;
    desc.joint_count = joint_count;
    desc.tracks = tracks;
    desc.track_count = track_count;
    ls_clip *clip = NULL;
    CHECK_OK(ls_clip_build(&desc, &clip));
    return clip;
}

ls_clip *build_turning_clip(const char *name, const char *path, ls_quat from, ls_quat to, double seconds) {
    const double times[] = {0, seconds};
    const float values[] = {from.x, from.y, from.z, from.w, to.x, to.y, to.z, to.w};
    const ls_track_desc rotation = track(LS_CHANNEL_ROTATION, 0, times, 2, values);
    return build_clip(name, &path, 1, &rotation, 1);
}

ls_playhead *playhead_at(const ls_rig *rig, const ls_clip *clip, double time) {
    ls_playhead_options options;
    ls_playhead_options_init(&options, sizeof options);
    options.mode = LS_PLAY_ONCE;
    options.start_time = time;
    ls_playhead *playhead = NULL;
    CHECK_OK(ls_playhead_create(rig, clip, &options, &playhead));
    return playhead;
}

ls_pose *rest_pose(const ls_rig *rig) {
    ls_pose *pose = NULL;
    CHECK_OK(ls_pose_create(rig, NULL, &pose));
    return pose;
}

uint32_t joint_named(const ls_rig *rig, const char *name) {
    uint32_t joint = LS_NO_JOINT;
    CHECK_OK(ls_rig_find_joint(rig, name, &joint));
    return joint;
}

const ls_clip *clip_named(const ls_rig *rig, const char *name) {
    const ls_clip *clip = NULL;
    CHECK_OK(ls_rig_find_clip(rig, name, &clip));
    return clip;
}

ls_transform local_transform(const ls_pose *pose, uint32_t joint) {
    ls_transform local;
    CHECK_OK(ls_pose_local_transform(pose, joint, &local));
    return local;
}

ls_vec3 model_position(const ls_pose *pose, uint32_t joint) {
    ls_mat4 model;
    CHECK_OK(ls_pose_model_transform(pose, joint, &model));
    return transform_point(model, vec3(0, 0, 0));
}

ls_vec3 placed_position(const ls_pose *pose, uint32_t joint) {
    ls_rig_info info;
    ls_rig_info_init(&info, sizeof info);
    CHECK_OK(ls_rig_get_info(ls_pose_rig(pose), &info));
    return transform_point(info.placement, model_position(pose, joint));
}

uint64_t pose_hash(const ls_pose *pose) {
    uint64_t hash = 0;
    for (uint32_t joint = 0; joint < ls_rig_joint_count(ls_pose_rig(pose)); ++joint) {
        const ls_transform local = local_transform(pose, joint);
        unsigned char bytes[sizeof local];
        memcpy(bytes, &local, sizeof local);
        for (size_t i = 0; i < sizeof bytes; ++i) {
            hash = hash * 1000003 + bytes[i];
        }
    }
    return hash;
}
