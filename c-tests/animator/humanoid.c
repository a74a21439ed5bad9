// Sync, root motion and mirroring on a real humanoid.

#include "actor.h"

enum { JOINTS = 53, JOG_KEYS = 23, PROBES = 200 };

static ls_rig *rig;
static ls_pose *pose;

static ls_pose *sampled(const ls_clip *clip, double time) {
    ls_playhead *playhead = playhead_at(rig, clip, time);
    CHECK_OK(ls_pose_set_sample(pose, playhead));
    ls_playhead_destroy(playhead);
    return pose;
}

// The jog, starting half a cycle later.
static ls_clip *shifted_jog(void) {
    static double times[JOG_KEYS];
    static ls_vec3 places[JOINTS][JOG_KEYS];
    static ls_quat turns[JOINTS][JOG_KEYS];
    const ls_clip *jog = clip_named(rig, "jog");
    const char *paths[JOINTS];
    ls_track_desc tracks[JOINTS][2];
    for (int key = 0; key < JOG_KEYS; key++) {
        times[key] = key / 24.0;
        sampled(jog, (key + 11) % 22 / 24.0);
        for (uint32_t joint = 0; joint < JOINTS; joint++) {
            places[joint][key] = local_transform(pose, joint).translation;
            turns[joint][key] = local_transform(pose, joint).rotation;
        }
    }
    for (uint32_t joint = 0; joint < JOINTS; joint++) {
        CHECK_OK(ls_rig_joint_path(rig, joint, &paths[joint]));
        tracks[joint][0] = track(LS_CHANNEL_TRANSLATION, joint, times, JOG_KEYS, &places[joint][0].x);
        tracks[joint][1] = track(LS_CHANNEL_ROTATION, joint, times, JOG_KEYS, &turns[joint][0].x);
    }
    return build_clip("shifted", paths, JOINTS, tracks[0], 2 * (size_t)JOINTS);
}

// How far the left foot is ahead of the right.
static double stride(const ls_pose *legs) {
    return placed_position(legs, joint_named(rig, "DEF_foot_L")).z -
           placed_position(legs, joint_named(rig, "DEF_foot_R")).z;
}

// A foot plants when it is furthest ahead of the other. The side is 1 for the left and -1 for the right.
static double plant_time(const char *name, double side) {
    const ls_clip *clip = clip_named(rig, name);
    double best = 0;
    double furthest = 0;
    for (int probe = 0; probe < PROBES; probe++) {
        const double time = ls_clip_duration(clip) * probe / PROBES;
        const double ahead = side * stride(sampled(clip, time));
        best = ahead > furthest ? time : best;
        furthest = fmax(furthest, ahead);
    }
    return best;
}

// The shortest stride at a footfall over four seconds, as a share of the mean of the clips' own.
static double stride_at_footfalls(const char *by, double weight) {
    const double plants[2][2] = {{plant_time("walk", 1), plant_time("walk", -1)},
                                 {plant_time("shifted", 1), plant_time("shifted", -1)}};
    char text[512];
    (void)snprintf(
        text, sizeof text,
        "parameter x float %f\nclip walk\nmarker left %f\nmarker right %f\nevent left %f\nevent right %f\n"
        "clip shifted\nmarker left %f\nmarker right %f\nevent left %f\nevent right %f\n"
        "sync gait %s\nstate move blend1d x sync gait\npoint walk 0\npoint shifted 1",
        weight, plants[0][0], plants[0][1], plants[0][0], plants[0][1], plants[1][0], plants[1][1],
        plants[1][0], plants[1][1], by);
    const actor actor = create_actor_on(rig, text, NULL);
    double shortest = 1;
    int footfalls = 0;
    for (int frame = 0; frame < 960; frame++) {
        tick(actor, 1.0 / 240);
        if (ls_animator_event_count(actor.animator) == 0) {
            continue;
        }
        const int foot = strcmp(event_names(actor), "right") == 0;
        const double own = (1 - weight) * stride(sampled(clip_named(rig, "walk"), plants[0][foot])) +
                           weight * stride(sampled(clip_named(rig, "shifted"), plants[1][foot]));
        shortest = fmin(shortest, stride(posed(actor)) / own);
        for (uint32_t i = 0; by[0] == 'm' && i < ls_animator_active_clip_count(actor.animator); i++) {
            const ls_active_clip clip = active_clip(actor, i);
            CHECK_NEAR(remainder(clip.time - plants[clip.index][foot], ls_clip_duration(clip.clip)), 0, 0.01);
        }
        footfalls++;
    }
    // From 6 steps of the walk to 8.7 of the jog.
    CHECK_NEAR(footfalls, 6 + 2.7 * weight, 1.01);
    destroy_actor(actor);
    return shortest;
}

static void walk_and_a_shifted_jog_plant_together_at_every_weight(void) {
    CHECK(ls_clip_duration(clip_named(rig, "walk")) > 1.4 * ls_clip_duration(clip_named(rig, "shifted")));
    double shortest = 1;
    for (int tenths = 0; tenths <= 10; tenths++) {
        shortest = fmin(shortest, stride_at_footfalls("markers", tenths / 10.0));
    }
    const double unmarked = stride_at_footfalls("phase", 0.5);
    printf("stride at a footfall: %.2f of the clips' by markers, %.2f by phase\n", shortest, unmarked);
    CHECK(shortest > 0.95 && unmarked < 0.5);
}

// The largest change of a hand's velocity in a tenth of a frame, with a new transition every third frame.
static double roughness(const char *handover, int period) {
    char text[256];
    (void)snprintf(text, sizeof text,
                   "parameter flip bool\nstate a clip walk\nstate b clip sprint start 0.1\n"
                   "transition a -> b %s when flip\ntransition b -> a %s when not flip",
                   handover, handover);
    const actor actor = create_actor_on(rig, text, NULL);
    ls_vec3 past[2] = {{0, 0, 0}, {0, 0, 0}};
    double largest = 0;
    for (int i = 0; i < 600; i++) {
        set_bool(actor, "flip", i / period % 2);
        tick(actor, 1.0 / 600);
        const ls_vec3 hand = placed_position(posed(actor), joint_named(rig, "DEF_hand_R"));
        const ls_vec3 foreseen =
            vec3(2 * past[1].x - past[0].x, 2 * past[1].y - past[0].y, 2 * past[1].z - past[0].z);
        largest = i < 2 ? 0 : fmax(largest, 600 * distance(hand, foreseen));
        past[0] = past[1];
        past[1] = hand;
    }
    destroy_actor(actor);
    return largest;
}

static void interruptions_jolt_a_hand_no_more_than_the_clips_own_keys(void) {
    const double fading = roughness("fade 0.3", 30);
    const double inertializing = roughness("inertialize 0.3", 30);
    const double undisturbed = roughness("fade 0.3", 300);
    printf("m/s: %.2f fading, %.2f inertializing, %.2f undisturbed\n", fading, inertializing, undisturbed);
    CHECK(fading <= undisturbed && inertializing <= undisturbed && roughness("cut", 30) > 20 * undisturbed);
}

// How many degrees a knee is bent; negative if backwards.
static double knee_bend(const ls_pose *legs, const char *const names[3]) {
    const uint32_t thigh = joint_named(rig, names[0]);
    const ls_vec3 hip = model_position(legs, thigh);
    const ls_vec3 knee = model_position(legs, joint_named(rig, names[1]));
    const ls_vec3 ankle = model_position(legs, joint_named(rig, names[2]));
    ls_mat4 frame;
    CHECK_OK(ls_pose_model_transform(legs, thigh, &frame));
    const ls_vec3 a = vec3(knee.x - hip.x, knee.y - hip.y, knee.z - hip.z);
    const ls_vec3 b = vec3(ankle.x - knee.x, ankle.y - knee.y, ankle.z - knee.z);
    const double about_x = (a.y * b.z - a.z * b.y) * frame.m[0] + (a.z * b.x - a.x * b.z) * frame.m[1] +
                           (a.x * b.y - a.y * b.x) * frame.m[2];
    const double scale = distance(vec3(frame.m[0], frame.m[1], frame.m[2]), vec3(0, 0, 0));
    return atan2(about_x / scale, a.x * b.x + a.y * b.y + a.z * b.z) * 180 / PI;
}

static void inertialization_bends_no_knee_backwards_in_a_stop_or_a_start(void) {
    const char *const legs[2][3] = {{"DEF_thigh_L", "DEF_shin_L", "DEF_foot_L"},
                                    {"DEF_thigh_R", "DEF_shin_R", "DEF_foot_R"}};
    const actor actor = create_actor_on(rig, "state idle clip idle\nstate sprint clip sprint by_host", NULL);
    double least = INFINITY;
    for (uint32_t round = 0; round < 32; round++) {
        CHECK_OK(
            ls_animator_play(actor.animator, (round + 1) % 2, LS_HANDOVER_INERTIALIZE, 0.4, round / 32.0));
        for (int frame = 0; frame < 25; frame++) {
            tick(actor, 1.0 / 60);
            least = fmin(least, fmin(knee_bend(posed(actor), legs[0]), knee_bend(actor.pose, legs[1])));
        }
    }
    printf("least bend: %.1f degrees\n", least);
    CHECK(least > -10);
    destroy_actor(actor);
}

static void a_fade_out_of_a_roll_never_flips_the_body(void) {
    const actor actor =
        create_actor_on(rig, "state idle clip idle\nstate roll clip roll_rootmotion once by_host", NULL);
    const uint32_t head = joint_named(rig, "DEF_head");
    double largest = 0;
    for (int round = 2; round < 14; round++) {
        CHECK_OK(ls_animator_play(actor.animator, 1, LS_HANDOVER_FADE, 0, round / 24.0));
        tick(actor, 0);
        CHECK_OK(ls_animator_play(actor.animator, 0, LS_HANDOVER_FADE, 0.2, 0));
        ls_vec3 last = placed_position(posed(actor), head);
        for (int step = 0; step < 96; step++) {
            tick(actor, 1.0 / 480);
            const ls_vec3 now = placed_position(posed(actor), head);
            largest = fmax(largest, distance(now, last));
            last = now;
        }
    }
    // The head is 0.7 m from the hips, so a flip would move it by up to twice that.
    printf("largest step of the head: %.3f m\n", largest);
    CHECK(largest < 0.15);
    destroy_actor(actor);
}

static void a_roll_travels_by_its_root_motion_and_stays_in_place(void) {
    const actor actor = create_actor_on(
        rig, "clip roll_rootmotion root_motion planar\nstate s clip roll_rootmotion once", NULL);
    const uint32_t head = joint_named(rig, "DEF_head");
    for (int frame = 1; frame <= 48; frame++) {
        tick(actor, 1.0 / 30);
        const ls_vec3 wanted =
            placed_position(sampled(clip_named(rig, "roll_rootmotion"), frame / 30.0), head);
        const ls_vec3 actual = placed_position(posed(actor), head);
        CHECK_VEC3(vec3(actual.x, actual.y, actual.z + info(actor).location.translation.z), wanted, 1e-3);
        CHECK_VEC3(placed_position(actor.pose, 0), vec3(0, 0, 0), 1e-4);
    }
    // The last key in the file, as Pixar's library reads it.
    CHECK_VEC3(info(actor).location.translation, vec3(0, 0, 4.99143), 1e-3);
    destroy_actor(actor);
}

static void a_mirrored_pose_is_the_mirror_image(void) {
    ls_mirror_desc desc;
    ls_mirror_desc_init(&desc, sizeof desc);
    desc.left = "_L";
    desc.right = "_R";
    ls_mirror *mirror = NULL;
    ls_clip *flipped = NULL;
    CHECK_OK(ls_mirror_build(rig, &desc, &mirror));
    CHECK_OK(ls_clip_make_mirrored(clip_named(rig, "sprint"), mirror, &flipped));
    CHECK_EQUAL(ls_mirror_partner(mirror, joint_named(rig, "DEF_hand_R")), joint_named(rig, "DEF_hand_L"));
    ls_pose *original = rest_pose(rig);
    CHECK_OK(ls_pose_copy(original, sampled(clip_named(rig, "sprint"), 0.125)));
    CHECK_OK(ls_pose_mirror(pose, mirror));
    for (int round = 0; round < 2; round++) {
        for (uint32_t joint = 0; joint < JOINTS; joint++) {
            const ls_vec3 other = placed_position(original, ls_mirror_partner(mirror, joint));
            CHECK_VEC3(placed_position(pose, joint), vec3(-other.x, other.y, other.z), 1e-3);
        }
        sampled(flipped, 0.125);
    }
    ls_pose_destroy(original);
    ls_clip_release(flipped);
    ls_mirror_release(mirror);
}

int main(void) {
    CHECK_OK(ls_rig_load(corpus_path("usd/human/character.usda"), NULL, &rig));
    pose = rest_pose(rig);
    rig = with_clip(rig, shifted_jog());
    RUN(walk_and_a_shifted_jog_plant_together_at_every_weight);
    RUN(interruptions_jolt_a_hand_no_more_than_the_clips_own_keys);
    RUN(inertialization_bends_no_knee_backwards_in_a_stop_or_a_start);
    RUN(a_fade_out_of_a_roll_never_flips_the_body);
    RUN(a_roll_travels_by_its_root_motion_and_stays_in_place);
    RUN(a_mirrored_pose_is_the_mirror_image);
    ls_pose_destroy(pose);
    ls_rig_release(rig);
    return 0;
}
