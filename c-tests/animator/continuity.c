// Blends that pass half a turn, and inertialization that would overshoot.

#include "actor.h"

enum { KEYS = 25 };

// The arm with three more clips of 1 s, which turn the elbow about Z:
//   spin     from 0 to 360 degrees
//   wobble   from 150 degrees to 210 and back
//   kick     from 120 degrees to 0 in 1/6 s, and then still
static ls_rig *rig;

static ls_clip *elbow_clip(const char *name, double (*degrees_at)(double)) {
    double times[KEYS];
    ls_quat turns[KEYS];
    for (int key = 0; key < KEYS; key++) {
        times[key] = key / (KEYS - 1.0);
        turns[key] = turn(0, 0, 1, degrees_at(times[key]));
    }
    const ls_track_desc keys = track(LS_CHANNEL_ROTATION, ARM_ELBOW, times, KEYS, &turns[0].x);
    return arm_clip(name, &keys, 1);
}

static double spin(double time) {
    return 360 * time;
}

static double wobble(double time) {
    return 210 - 120 * fabs(time - 0.5);
}

static double kick(double time) {
    return fmax(0, 120 - 720 * time);
}

// The elbow's path, in degrees that go on counting past 180.
typedef struct path {
    double angle;
    double least;
    double most;
    double largest_step;
} path;

static void extend(path *seen, double angle) {
    const double step = remainder(angle - seen->angle, 360);
    seen->angle += step;
    seen->least = fmin(seen->least, seen->angle);
    seen->most = fmax(seen->most, seen->angle);
    seen->largest_step = fmax(seen->largest_step, fabs(step));
}

// At 240 Hz.
static path play(const char *text, ls_rotation_blend blend, double seconds) {
    ls_animator_options options;
    ls_animator_options_init(&options, sizeof options);
    options.rotation_blend = blend;
    const actor actor = create_actor_on(rig, text, &options);
    const double start = elbow(actor);
    path seen = {start, start, start, 0};
    for (int i = 0; i < seconds * 240; i++) {
        tick(actor, 1.0 / 240);
        extend(&seen, elbow(actor));
    }
    destroy_actor(actor);
    return seen;
}

static void a_blend_keeps_its_way_round_past_half_a_turn(void) {
    const char *const graphs[] = {
        "state a clip spin\nstate b clip zero\ntransition a -> b fade 0.3 when time >= 0.35",
        "state a clip zero\nstate b clip spin start 0.35\ntransition a -> b fade 0.3",
        // Three clips at once.
        "state a clip spin start 0.35\nstate b clip zero\nstate c clip thirty\n"
        "transition a -> b fade 0.4\ntransition b -> c fade 0.4 when time >= 0.05",
        // A layer fades in, over a clip and over the rest pose, and one fades out.
        "mask m\njoint Elbow 1\nlayer a\nstate s clip spin start 0.35\n"
        "layer b mask m\nstate off empty\nstate on clip zero\ntransition off -> on fade 0.3",
        "state off empty\nstate on clip spin start 0.35\ntransition off -> on fade 0.3",
        "layer a\nstate s clip zero\n"
        "layer b\nstate on clip spin start 0.35\nstate off empty\ntransition on -> off fade 0.3",
        "clip more from spin additive rest\nlayer a\nstate s clip thirty\n"
        "layer b additive\nstate off empty\nstate on clip more start 0.35\ntransition off -> on fade 0.3",
        // A layer in model space fades in, one lies over a fade, and one beneath a fade.
        "mask m\njoint Elbow 1\nlayer a\nstate s clip spin start 0.35\n"
        "layer b model_space mask m\nstate off empty\nstate on clip zero\ntransition off -> on fade 0.3",
        "mask m\njoint Hand 1\nlayer a\nstate a clip spin start 0.35\nstate b clip zero\n"
        "transition a -> b fade 0.3\nlayer b model_space mask m\nstate s clip zero",
        "mask m\njoint Hand 1\nlayer a\nstate s clip zero\nlayer b model_space mask m\nstate s clip zero\n"
        "layer c\nstate off empty\nstate on clip spin start 0.35\ntransition off -> on fade 0.3",
        // One has a constant weight, and one a partial mask.
        "layer a\nstate s clip wobble\nlayer b model_space weight 0.5\nstate s clip zero",
        "mask m\njoint Elbow 0.5\nlayer a\nstate s clip wobble\nlayer b model_space mask m\nstate s clip "
        "zero",
        // It is interrupted while it goes the long way.
        "state a clip spin start 0.4\nstate b clip zero\nstate c clip thirty\n"
        "transition a -> b fade 0.4\ntransition b -> c inertialize 0.3 when time >= 0.2"};
    for (size_t i = 0; i < 2 * COUNT(graphs); i++) {
        // The fastest covers 180 degrees in 0.3 s, at 1.5 times the mean speed and 4 / pi of that for nlerp:
        // 4.8 degrees a step, and the spin adds its share of 1.5. The short arc would jump by up to 180.
        CHECK_NEAR(play(graphs[i / 2], (ls_rotation_blend)(i % 2), 1).largest_step, 0, 7);
    }
}

static void a_blend_space_stays_on_its_side_however_often_its_clips_pass_half_a_turn(void) {
    const path seen =
        play("parameter x float 0.5\nstate s blend1d x\npoint zero 0\npoint wobble 1", LS_BLEND_NLERP, 3);
    CHECK_NEAR(seen.least, 75, 0.01);
    CHECK_NEAR(seen.most, 105, 0.01);
}

static void a_blend_that_nears_a_whole_turn_eases_back_to_the_short_arc(void) {
    const char *const graphs[] = {"parameter x float 0.5\nstate s blend1d x\npoint zero 0\npoint spin 1",
                                  "parameter x float 0.45\nstate s blend1d x\npoint zero 0\npoint spin 1",
                                  "state a clip spin\nstate b clip zero\ntransition a -> b fade 2",
                                  "clip more from spin additive rest\nlayer a\nstate s clip zero\nlayer b "
                                  "additive weight 0.5\nstate s clip more"};
    for (size_t i = 0; i < 2 * COUNT(graphs); i++) {
        CHECK_NEAR(play(graphs[i / 2], (ls_rotation_blend)(i % 2), 3).largest_step, 0, 8);
    }
}

static void the_way_round_is_in_a_checkpoint_and_a_batch_gives_the_same_pose(void) {
    const char *text = "parameter x float 0.5\nstate s blend1d x\npoint zero 0\npoint wobble 1";
    const actor original = create_actor_on(rig, text, NULL);
    for (int i = 0; i < 5; i++) {
        tick(original, 0.1);
    }
    const checkpoint saved = save(original, NULL);
    CHECK(saved.size <= info(original).largest_state_size);

    actor copies[16];
    ls_character characters[COUNT(copies)];
    for (size_t i = 0; i < COUNT(copies); i++) {
        copies[i].pose = rest_pose(rig);
        CHECK_OK(ls_animator_create(ls_animator_graph(original.animator), NULL, &copies[i].animator));
        CHECK_OK(ls_animator_restore_state(copies[i].animator, NULL, saved.bytes, saved.size));
        ls_character_init(&characters[i], sizeof characters[i]);
        characters[i].animator = copies[i].animator;
        characters[i].pose = copies[i].pose;
    }
    CHECK_NEAR(elbow(copies[0]), 105, 0.01);
    ls_batch *batch = NULL;
    ls_batch_frame frame;
    ls_batch_frame_init(&frame, sizeof frame);
    frame.delta_seconds = 0.1;
    ls_mat4 palettes[COUNT(copies)][ARM_JOINT_COUNT];
    frame.palettes = palettes;
    frame.palette_stride_bytes = sizeof palettes[0];
    frame.palette_capacity_bytes = sizeof palettes;
    CHECK_OK(ls_batch_create(NULL, &batch));
    CHECK_OK(ls_batch_run(batch, characters, COUNT(characters), &frame));
    tick(original, 0.1);
    CHECK_NEAR(elbow(original), 99, 0.01);
    for (size_t i = 0; i < COUNT(copies); i++) {
        CHECK(pose_hash(copies[i].pose) == pose_hash(original.pose));
        destroy_actor(copies[i]);
    }
    ls_batch_destroy(batch);
    destroy_actor(original);
}

static void inertialization_goes_little_beyond_both_clips(void) {
    // Unlimited, the first would reach -25 degrees by its velocity. In the second the kick would straighten
    // the elbow while most of the offset is still added, to -74.
    const char *const graphs[] = {
        "state a clip kick once start 0.15\nstate b clip zero\ntransition a -> b inertialize 0.4 when time > "
        "0",
        "state a clip zero\nstate b clip kick once\ntransition a -> b inertialize 0.4"};
    for (size_t i = 0; i < COUNT(graphs); i++) {
        const path seen = play(graphs[i], LS_BLEND_NLERP, 0.5);
        CHECK_NEAR(seen.least, 0, 10);
        CHECK_NEAR(seen.largest_step, 0, 6);
        CHECK_NEAR(seen.angle, 0, 1e-3);
    }
}

static void an_inertializer_limits_its_overshoot_too(void) {
    ls_inertializer *inertializer = NULL;
    CHECK_OK(ls_inertializer_create(rig, &inertializer));
    ls_pose *pose = rest_pose(rig);
    path seen = {120, 120, 120, 0};
    for (int frame = 0; frame < 160; frame++) {
        ls_playhead *playhead =
            playhead_at(rig, clip_named(rig, frame < 38 ? "kick" : "zero"), frame / 240.0);
        CHECK_OK(ls_pose_set_sample(pose, playhead));
        CHECK_OK(frame == 38 ? ls_inertializer_start(inertializer, 0.4) : LS_OK);
        CHECK_OK(ls_inertializer_apply(inertializer, pose, 1.0 / 240));
        extend(&seen, degrees(pose, ARM_ELBOW));
        ls_playhead_destroy(playhead);
    }
    CHECK_NEAR(seen.least, 0, 10);
    CHECK_NEAR(seen.largest_step, 3, 0.01);
    ls_pose_destroy(pose);
    ls_inertializer_destroy(inertializer);
}

int main(void) {
    rig = with_clip(arm_with_clips(), elbow_clip("spin", spin));
    rig = with_clip(with_clip(rig, elbow_clip("wobble", wobble)), elbow_clip("kick", kick));
    RUN(a_blend_space_stays_on_its_side_however_often_its_clips_pass_half_a_turn);
    RUN(a_blend_that_nears_a_whole_turn_eases_back_to_the_short_arc);
    RUN(the_way_round_is_in_a_checkpoint_and_a_batch_gives_the_same_pose);
    RUN(inertialization_goes_little_beyond_both_clips);
    RUN(an_inertializer_limits_its_overshoot_too);
    RUN(a_blend_keeps_its_way_round_past_half_a_turn);
    ls_rig_release(rig);
    return 0;
}
