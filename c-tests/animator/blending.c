// The pose operations, without an animator, against hand calculation.

#include "actor.h"

static ls_rig *rig;
static ls_mixer *mixer;
static ls_pose *pose;

static ls_blend_input input(const ls_playhead *playhead, double weight, const ls_mask *mask) {
    ls_blend_input made;
    ls_blend_input_init(&made, sizeof made);
    made.playhead = playhead;
    made.weight = (float)weight;
    made.mask = mask;
    return made;
}

static ls_playhead *playing(const char *clip, double time) {
    return playhead_at(rig, clip_named(rig, clip), time);
}

// With a reference, the clip is made additive.
static ls_playhead *holding(uint32_t joint, ls_quat rotation, const ls_additive_options *reference) {
    ls_clip *clip = arm_turn("held", joint, rotation, rotation, 1);
    ls_clip *delta = NULL;
    if (reference) {
        CHECK_OK(ls_clip_make_additive(clip, rig, reference, &delta));
        CHECK(ls_clip_is_additive(delta) && !ls_clip_is_additive(clip));
    }
    ls_playhead *playhead = playhead_at(rig, delta ? delta : clip, 0);
    ls_clip_release(clip);
    ls_clip_release(delta);
    return playhead;
}

static ls_additive_options against(uint32_t reference, const char *clip, double time) {
    ls_additive_options options;
    ls_additive_options_init(&options, sizeof options);
    options.reference = reference;
    options.reference_clip = clip ? clip_named(rig, clip) : NULL;
    options.reference_time = time;
    return options;
}

// These two destroy the playheads.
static void lay(ls_blend_input layer, uint32_t mode) {
    CHECK_OK(ls_mixer_layer(mixer, pose, &layer, mode));
    ls_playhead_destroy((ls_playhead *)layer.playhead);
}

static void blend(const ls_blend_input *inputs, size_t count) {
    CHECK_OK(ls_mixer_blend(mixer, pose, inputs, count));
    for (size_t i = 0; i < count; i++) {
        ls_playhead_destroy((ls_playhead *)inputs[i].playhead);
    }
}

static void start_from(ls_playhead *playhead) {
    const ls_blend_input only = input(playhead, 1, NULL);
    blend(&only, 1);
}

static ls_mask *mask_of(float shoulder, float elbow, float hand) {
    const float weights[] = {shoulder, elbow, hand};
    ls_mask *mask = NULL;
    CHECK_OK(ls_mask_create(rig, &mask));
    CHECK_OK(ls_mask_set_weights(mask, weights, COUNT(weights)));
    return mask;
}

static void a_delta_goes_on_the_right(void) {
    const ls_additive_options given = against(LS_ADDITIVE_AS_GIVEN, NULL, 0);
    start_from(holding(ARM_ELBOW, turn(1, 0, 0, 90), NULL));
    lay(input(holding(ARM_ELBOW, turn(0, 1, 0, 90), &given), 1, NULL), LS_LAYER_ADDITIVE);
    // (1 + i)(1 + j) / 2. The other order has -k.
    const ls_quat product = {0.5F, 0.5F, 0.5F, 0.5F};
    CHECK_QUAT(local_transform(pose, ARM_ELBOW).rotation, product, 1e-6);

    // Against a quarter turn about Z that is (1 - k)(1 + i + j + k) / (2 sqrt 2): a quarter turn about X.
    const ls_additive_options frame = against(LS_ADDITIVE_FROM_FRAME, "bend", 1);
    CHECK_OK(ls_pose_set_rest(pose));
    lay(input(holding(ARM_ELBOW, product, &frame), 1, NULL), LS_LAYER_ADDITIVE);
    CHECK_QUAT(local_transform(pose, ARM_ELBOW).rotation, turn(1, 0, 0, 90), 1e-6);
}

static void a_delta_is_a_difference_of_translations_and_a_ratio_of_scales(void) {
    const double times[] = {0, 1};
    const float places[] = {1, 0, 0, 3, 1, 0};
    const float scales[] = {2, 2, 2, 6, 1, 2};
    const ls_track_desc tracks[] = {track(LS_CHANNEL_TRANSLATION, ARM_HAND, times, 2, places),
                                    track(LS_CHANNEL_SCALE, ARM_HAND, times, 2, scales)};
    const ls_additive_options own_start = against(LS_ADDITIVE_FROM_FRAME, NULL, 0);
    ls_clip *clip = arm_clip("grow", tracks, 2);
    ls_clip *delta = NULL;
    CHECK_OK(ls_clip_make_additive(clip, rig, &own_start, &delta));
    CHECK_OK(ls_pose_set_rest(pose));
    lay(input(playhead_at(rig, delta, 1), 0.5, NULL), LS_LAYER_ADDITIVE);
    CHECK_VEC3(local_transform(pose, ARM_HAND).translation, vec3(2, 0.5, 0), 1e-6);
    CHECK_VEC3(local_transform(pose, ARM_HAND).scale, vec3(2, 0.75, 1), 1e-6);
    ls_clip_release(clip);
    ls_clip_release(delta);
}

static void a_delta_for_one_joint_leaves_the_others_bit_for_bit(void) {
    const uint32_t references[] = {LS_ADDITIVE_AS_GIVEN, LS_ADDITIVE_FROM_REST, LS_ADDITIVE_FROM_CLIP};
    for (size_t i = 0; i < COUNT(references); i++) {
        const ls_additive_options reference = against(references[i], "bend", 0);
        start_from(playing("veer", 0.37));
        const ls_transform hand = local_transform(pose, ARM_HAND);
        const uint64_t before = pose_hash(pose);
        lay(input(holding(ARM_HAND, turn(0, 0, 1, 20), &reference), 0.7, NULL), LS_LAYER_ADDITIVE);
        CHECK_NEAR(degrees(pose, ARM_HAND), 14, 1e-4);
        CHECK_OK(ls_pose_set_local_transform(pose, ARM_HAND, &hand));
        CHECK(pose_hash(pose) == before);
    }
}

static void a_clip_of_the_wrong_kind_is_refused(void) {
    const ls_additive_options rest = against(LS_ADDITIVE_FROM_REST, NULL, 0);
    ls_playhead *ordinary = playing("bend", 0.5);
    ls_playhead *delta = holding(ARM_HAND, turn(0, 0, 1, 20), &rest);
    const ls_blend_input inputs[] = {input(ordinary, 1, NULL), input(delta, 1, NULL)};
    const uint64_t before = pose_hash(pose);
    CHECK_FAILS(ls_mixer_layer(mixer, pose, inputs, LS_LAYER_ADDITIVE), LS_ERROR_WRONG_CLIP_KIND,
                "'bend' is not additive");
    CHECK_FAILS(ls_mixer_blend(mixer, pose, inputs, 2), LS_ERROR_WRONG_CLIP_KIND, "'held' is additive");
    CHECK_FAILS(ls_pose_set_sample(pose, delta), LS_ERROR_WRONG_CLIP_KIND, "'held' is additive");
    CHECK(pose_hash(pose) == before);
    ls_playhead_destroy(ordinary);
    ls_playhead_destroy(delta);
}

static void a_quarter_of_forty_degrees_over_a_masked_out_base_is_ten(void) {
    const ls_additive_options given = against(LS_ADDITIVE_AS_GIVEN, NULL, 0);
    ls_mask *not_the_elbow = mask_of(1, 0, 1);
    const ls_blend_input base = input(playing("ninety", 0), 1, not_the_elbow);
    blend(&base, 1);
    lay(input(holding(ARM_ELBOW, turn(0, 0, 1, 40), &given), 0.25, NULL), LS_LAYER_ADDITIVE);
    CHECK_NEAR(degrees(pose, ARM_ELBOW), 10, 1e-4);
    ls_mask_destroy(not_the_elbow);
}

// +170 and -170 degrees at equal weights, and 0 degrees in any of three places. Set bits negate an input.
static double seam_blend(double third, size_t slot, unsigned negated) {
    const double angles[] = {0, 170, -170};
    ls_blend_input inputs[3];
    for (size_t i = 0; i < 3; i++) {
        const ls_quat q = turn(0, 0, 1, angles[i]);
        const ls_quat opposite = {-q.x, -q.y, -q.z, -q.w};
        inputs[(i + slot) % 3] = input(holding(ARM_ELBOW, negated >> i & 1U ? opposite : q, NULL),
                                       i ? (1 - third) / 2 : third, NULL);
    }
    blend(inputs, 3);
    return degrees(pose, ARM_ELBOW);
}

static void a_blend_across_the_seam_takes_the_short_arc_and_never_jumps(void) {
    for (size_t slot = 0; slot < 3; slot++) {
        double last = seam_blend(0, slot, 0);
        CHECK_NEAR(fabs(last), 180, 1e-3);
        for (int step = 0; step <= 100; step++) {
            const double angle = seam_blend(step / 100.0, slot, 0);
            CHECK_NEAR(remainder(angle - last, 360), 0, 2.5);
            CHECK_NEAR(remainder(seam_blend(step / 100.0, slot, 1U + (unsigned)step % 7U) - angle, 360), 0,
                       1e-4);
            last = angle;
        }
        CHECK_NEAR(last, 0, 1e-4);
    }
}

static void weights_are_normalised_for_each_joint(void) {
    ls_mask *half_elbow = mask_of(0, 0.5F, 0);
    const ls_blend_input inputs[] = {input(playing("slide", 1), 1, NULL),
                                     input(playing("sixty", 0), 4, half_elbow),
                                     input(playing("zero", 0), 1, NULL)};
    blend(inputs, 3);
    CHECK_VEC3(local_transform(pose, ARM_SHOULDER).translation, vec3(1, 1.5, 0), 1e-6);
    CHECK_NEAR(degrees(pose, ARM_ELBOW), 30, 1e-4);
    const ls_blend_input weightless = input(playing("sixty", 0), 0, NULL);
    blend(&weightless, 1);
    CHECK_VEC3(model_position(pose, ARM_HAND), vec3(2, 1, 0), 0);
    ls_mask_destroy(half_elbow);
}

static void layers_act_in_order_at_weight_times_mask(void) {
    ls_mask *mask = mask_of(0, 0, 0);
    float weights[ARM_JOINT_COUNT];
    CHECK_OK(ls_mask_set_subtree(mask, ARM_SHOULDER, 0.9F, 2));
    CHECK_OK(ls_mask_weights(mask, weights, COUNT(weights)));
    CHECK_VEC3(vec3(weights[0], weights[1], weights[2]), vec3(0.3, 0.6, 0.9), 1e-6);
    CHECK_OK(ls_mask_set_joint(mask, ARM_ELBOW, 0.625F));
    CHECK_FAILS(ls_mask_set_joint(mask, ARM_ELBOW, 2), LS_ERROR_INVALID_ARGUMENT, "from 0 to 1");
    start_from(playing("zero", 0));
    lay(input(playing("sixty", 0), 0.8, mask), LS_LAYER_OVERRIDE);
    CHECK_NEAR(degrees(pose, ARM_ELBOW), 30, 1e-4);
    lay(input(playing("ninety", 0), 0.5, NULL), LS_LAYER_OVERRIDE);
    CHECK_NEAR(degrees(pose, ARM_ELBOW), 60, 1e-4);
    ls_mask_destroy(mask);
}

static void a_model_space_layer_makes_up_for_the_parent(void) {
    ls_mask *forearm = mask_of(0, 1, 0);
    start_from(holding(ARM_SHOULDER, turn(0, 0, 1, 40), NULL));
    lay(input(playing("ninety", 0), 1, forearm), LS_LAYER_MODEL_SPACE);
    CHECK_NEAR(degrees(pose, ARM_SHOULDER), 40, 1e-4);
    CHECK_NEAR(degrees(pose, ARM_ELBOW), 50, 1e-4);
    CHECK_NEAR(degrees(pose, ARM_HAND), 0, 0);
    ls_mask_destroy(forearm);
}

static double lid(void) {
    float value = -1;
    uint32_t index = 1;
    CHECK_OK(ls_curves_find(ls_mixer_curves(mixer), "lid", &index));
    CHECK(index == 0 && ls_curves_count(ls_mixer_curves(mixer)) == 1);
    CHECK_OK(ls_curves_values(ls_mixer_curves(mixer), &value, 1));
    return value;
}

static void curves_blend_with_the_pose(void) {
    ls_mask *mask = mask_of(0, 1, 1);
    const ls_blend_input inputs[] = {input(playing("blink", 0.8), 3, NULL),
                                     input(playing("zero", 0), 1, NULL)};
    blend(inputs, 2);
    CHECK_NEAR(lid(), 0.6, 1e-6);
    lay(input(playing("sixty", 0), 1, mask), LS_LAYER_OVERRIDE);
    CHECK_NEAR(lid(), 0.6, 1e-6);
    lay(input(playing("blink", 0.2), 0.5, mask), LS_LAYER_OVERRIDE);
    CHECK_NEAR(lid(), 0.4, 1e-6);
    lay(input(playing("sixty", 0), 0.25, NULL), LS_LAYER_OVERRIDE);
    CHECK_NEAR(lid(), 0.3, 1e-6);
    const ls_additive_options middle = against(LS_ADDITIVE_FROM_FRAME, NULL, 0.5);
    ls_clip *delta = NULL;
    CHECK_OK(ls_clip_make_additive(clip_named(rig, "blink"), rig, &middle, &delta));
    lay(input(playhead_at(rig, delta, 0.9), 0.5, NULL), LS_LAYER_ADDITIVE);
    CHECK_NEAR(lid(), 0.5, 1e-6);
    ls_clip_release(delta);
    ls_mask_destroy(mask);
}

// Switches between 90 degrees a second and -45 from another slot, in the frames that `switches` picks.
static void inertialize(int period, int last_switch) {
    const double step = 1.0 / 600;
    ls_inertializer *inertializer = NULL;
    CHECK_OK(ls_inertializer_create(rig, &inertializer));
    int side = 0;
    double last = 0;
    double speed = 0;
    for (int frame = 0; frame <= last_switch + 180; frame++) {
        if (frame > 0 && frame <= last_switch && frame % period == 0) {
            side = !side;
            CHECK_OK(ls_inertializer_start(inertializer, 0.3));
        }
        const double target = side ? 80 - 45 * frame * step : 90 * frame * step;
        const ls_transform bent = transform(vec3(1, 0, 0), turn(0, 0, 1, target));
        CHECK_OK(ls_pose_set_local_transform(pose, ARM_ELBOW, &bent));
        const uint64_t animated = pose_hash(pose);
        CHECK_OK(ls_inertializer_apply(inertializer, pose, step));
        const double angle = degrees(pose, ARM_ELBOW);
        // The cubic's acceleration, at most 6 * 80 / 0.3^2 + 4 * 300 / 0.3, changes the speed by 16 in a
        // step. The switch alone would change it by 135.
        CHECK(frame < 2 || fabs((angle - last) / step - speed) < 20);
        speed = (angle - last) / step;
        last = angle;
        CHECK(frame != last_switch + 170 ||
              (ls_inertializer_is_active(inertializer) && pose_hash(pose) != animated));
        CHECK(frame != last_switch + 180 ||
              (!ls_inertializer_is_active(inertializer) && pose_hash(pose) == animated));
    }
    ls_inertializer_destroy(inertializer);
}

static void an_offset_decays_smoothly_in_finite_time_however_often_it_is_interrupted(void) {
    inertialize(30, 30);
    inertialize(30, 300);
    inertialize(3, 300);
}

static void poses_serve_as_inputs_and_bad_inputs_are_refused(void) {
    ls_pose *straight = rest_pose(rig);
    ls_pose *bent = rest_pose(rig);
    start_from(playing("sixty", 0));
    CHECK_OK(ls_pose_copy(bent, pose));
    CHECK_OK(ls_pose_interpolate(pose, straight, bent, 0.5F));
    CHECK_NEAR(degrees(pose, ARM_ELBOW), 30, 1e-4);
    ls_blend_input from_pose = input(NULL, 0.5, NULL);
    CHECK_FAILS(ls_mixer_blend(mixer, pose, &from_pose, 1), LS_ERROR_INVALID_ARGUMENT,
                "a playhead or a pose");
    from_pose.pose = pose;
    CHECK_FAILS(ls_mixer_blend(mixer, pose, &from_pose, 1), LS_ERROR_INVALID_ARGUMENT, "another pose");
    from_pose.pose = bent;
    lay(from_pose, LS_LAYER_OVERRIDE);
    CHECK_NEAR(degrees(pose, ARM_ELBOW), 45, 1e-4);
    from_pose.weight = NAN;
    CHECK_FAILS(ls_mixer_blend(mixer, pose, &from_pose, 1), LS_ERROR_NOT_FINITE, "weight");
    CHECK_FAILS(ls_mixer_blend(mixer, pose, NULL, 1), LS_ERROR_NULL_ARGUMENT, "ls_blend_input");
    ls_pose_destroy(straight);
    ls_pose_destroy(bent);
}

int main(void) {
    rig = arm_with_clips();
    pose = rest_pose(rig);
    CHECK_OK(ls_mixer_create(rig, NULL, &mixer));
    RUN(a_delta_goes_on_the_right);
    RUN(a_delta_is_a_difference_of_translations_and_a_ratio_of_scales);
    RUN(a_delta_for_one_joint_leaves_the_others_bit_for_bit);
    RUN(a_clip_of_the_wrong_kind_is_refused);
    RUN(a_quarter_of_forty_degrees_over_a_masked_out_base_is_ten);
    RUN(a_blend_across_the_seam_takes_the_short_arc_and_never_jumps);
    RUN(weights_are_normalised_for_each_joint);
    RUN(layers_act_in_order_at_weight_times_mask);
    RUN(a_model_space_layer_makes_up_for_the_parent);
    RUN(curves_blend_with_the_pose);
    RUN(an_offset_decays_smoothly_in_finite_time_however_often_it_is_interrupted);
    RUN(poses_serve_as_inputs_and_bad_inputs_are_refused);
    ls_mixer_destroy(mixer);
    ls_pose_destroy(pose);
    ls_rig_release(rig);
    return 0;
}
